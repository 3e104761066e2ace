# SPDX-License-Identifier: GPL-2.0-or-later
# Each tests/fuzz/NAME.c is a libFuzzer target. `make fuzz` runs them all, one after another;
# `make fuzz-NAME` runs one. Each stops after FUZZ_SECONDS or FUZZ_RUNS inputs. The readers
# and the lexer take 5,000 to 10,000 inputs a second, so ten million need FUZZ_SECONDS=2400.
#
# The corpus, build/fuzz/corpus/NAME, is kept between runs. It starts from the small files that
# tests/*/test_NAME.py leaves behind, and from those that tests/fuzz/NAME.py writes into the
# current folder; either may be missing. An input that fails is saved as build/fuzz/NAME-crash-*,
# and `build/fuzz/tests/fuzz/NAME FILE` runs it again.

FUZZ_SECONDS ?= 600
FUZZ_RUNS ?= 10000000
FUZZ_CC ?= clang
FUZZ_BUILD := build/fuzz
FUZZ_NAMES := $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZ_MAX_BYTES := 16384
FUZZ_MAX_LENGTH := $(FUZZ_MAX_BYTES)
FUZZ_SANITIZERS := -O1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
# By default, ASan's stack for each allocation and its fresh pages cost more than the code under
# test. An input that is run again gets the whole report.
FUZZ_ASAN_OPTIONS := malloc_context_size=0:quarantine_size_mb=8:allocator_release_to_os_interval_ms=-1

.PHONY: fuzz $(FUZZ_NAMES:%=fuzz-%)

fuzz:
	@set -e; for name in $(FUZZ_NAMES); do $(MAKE) --no-print-directory fuzz-$$name; done

$(FUZZ_NAMES:%=fuzz-%): fuzz-%: $(FUZZ_BUILD)/corpus/%
	@$(MAKE) --no-print-directory CC='$(FUZZ_CC)' BUILD=$(FUZZ_BUILD) \
		SANITIZE_FLAGS='$(FUZZ_SANITIZERS)' $(FUZZ_BUILD)/tests/fuzz/$*
	G_SLICE=always-malloc G_DEBUG=fatal-criticals DEBUGINFOD_URLS= TMPDIR=/dev/shm \
		ASAN_OPTIONS=$(FUZZ_ASAN_OPTIONS) \
		$(FUZZ_BUILD)/tests/fuzz/$* -max_total_time=$(FUZZ_SECONDS) -timeout=20 \
		-runs=$(FUZZ_RUNS) -entropic_scale_per_exec_time=1 \
		-max_len=$(FUZZ_MAX_LENGTH) -artifact_prefix=$(FUZZ_BUILD)/$*- -print_final_stats=1 \
		$(FUZZ_FLAGS) $^

# These take their input a byte at a time, which needs no help from traced comparisons.
BYTEWISE_SOURCES := $(wildcard util/patch/*.c) arch/arm64/spe.c tests/fuzz/lexer.c
$(BYTEWISE_SOURCES:%.c=$(FUZZ_BUILD)/%.o): override SANITIZE_FLAGS += \
	-fno-sanitize-coverage=trace-cmp

fuzz-callgrind fuzz-perf_data fuzz-spe: FUZZ_MAX_LENGTH := 4096
fuzz-lexer: FUZZ_MAX_LENGTH := 1024
fuzz-rows: $(addprefix $(FUZZ_BUILD)/corpus/,callgrind perf_data spe)

$(FUZZ_BUILD)/corpus/%: | all
	rm -rf $@.new && mkdir -p $@.new
	$(if $(wildcard tests/*/test_$*.py),DTP_PROGRAM=$(abspath $(PROGRAM)) \
		$(PYTHON) -B -m pytest -q --basetemp=$@.new/tests tests/*/test_$*.py)
	$(if $(wildcard tests/fuzz/$*.py),cd $@.new && \
		PYTHONPATH=$(CURDIR)/tests/support $(PYTHON) -B $(CURDIR)/tests/fuzz/$*.py)
	find $@.new ! -type d \( ! -type f -o -size +$(FUZZ_MAX_BYTES)c -o -executable \) -delete
	mv $@.new $@

$(FUZZ_NAMES:%=$(BUILD)/tests/fuzz/%): %: %.o $(BUILD)/libtestsupport.a $(CORE)
	@$(LINK) -fsanitize=fuzzer -o $@ $^ $(LIBS) -lcmocka
