# SPDX-License-Identifier: GPL-2.0-or-later
# make bench [PERF=path/to/perf] [RECORDINGS='a.data b.data,vmlinux=FILE,symfs=DIR'] [BENCH_FLAGS=...]
# `scripts/bench --help` lists the flags.

PERF ?= perf

.PHONY: bench

bench: all
	$(PYTHON) -B scripts/bench --program $(PROGRAM) --perf $(PERF) --folder build/bench \
		$(BENCH_FLAGS) $(RECORDINGS)
