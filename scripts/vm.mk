# SPDX-License-Identifier: GPL-2.0-or-later
# `make test-vm` records Debian's kernels in an emulator and checks the answers, by DWARF and by
# BTF. It is not part of `make test`, since it unpacks 2 GB for each architecture into VM_CACHE.

VM_CACHE ?= build/vm

vm_sysroot = $(abspath $(VM_CACHE))/arm64/sysroot
vm_packages = $(vm_sysroot)/usr/lib/aarch64-linux-gnu/pkgconfig:$(vm_sysroot)/usr/share/pkgconfig
vm_arm64_program = $(BUILD)/arm64/datatype-prof

# $(call check_guest,ARCH,PROGRAM): this machine's build reads what PROGRAM records in the guest.
check_guest = DTP_PROGRAM=$(abspath $(PROGRAM)) DTP_BUILD=$(abspath $(BUILD)) \
	DTP_VM_ARCH=$(1) DTP_VM_CACHE=$(abspath $(VM_CACHE))/$(1) DTP_VM_PROGRAM=$(abspath $(2)) \
	$(PYTHON) -B -m pytest -q -rP tests/vm/check_kernel.py

.PHONY: test-vm test-vm-amd64 test-vm-arm64 vm-deps

test-vm: test-vm-amd64 test-vm-arm64

vm-deps:
	scripts/install-deps tests/vm/packages.txt

test-vm-amd64: all vm-deps
	tests/vm/fetch-kernel amd64 $(VM_CACHE)/amd64
	$(call check_guest,amd64,$(PROGRAM))

$(vm_sysroot)/complete:
	scripts/make-sysroot arm64 $(@D)
	touch $@

test-vm-arm64: all vm-deps $(vm_sysroot)/complete
	tests/vm/fetch-kernel arm64 $(VM_CACHE)/arm64
	PKG_CONFIG_SYSROOT_DIR=$(vm_sysroot) PKG_CONFIG_LIBDIR=$(vm_packages) $(MAKE) all \
		CC='aarch64-linux-gnu-gcc --sysroot=$(vm_sysroot)' BUILD=$(BUILD)/arm64 \
		PROGRAM=$(vm_arm64_program)
	$(call check_guest,arm64,$(vm_arm64_program))
