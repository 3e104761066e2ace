# SPDX-License-Identifier: GPL-2.0-or-later
# `make test-vm` records Debian's kernel in an emulator and checks the answers, by DWARF and by BTF.
# It is not part of `make test`, since it unpacks 2 GB into VM_CACHE.

VM_CACHE ?= build/vm

.PHONY: test-vm

test-vm: all
	scripts/install-deps tests/vm/packages.txt
	tests/vm/fetch-kernel $(VM_CACHE)
	DTP_PROGRAM=$(abspath $(PROGRAM)) DTP_BUILD=$(abspath $(BUILD)) \
		DTP_VM_CACHE=$(abspath $(VM_CACHE)) \
		$(PYTHON) -B -m pytest -q -rP -o pythonpath=tests tests/vm/check_kernel.py
