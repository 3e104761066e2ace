# SPDX-License-Identifier: GPL-2.0-or-later
# `make deps GOAL...` installs those lists of scripts/packages/ that the goals need.

# $(call lists_for,GOALS,LISTS) is LISTS if one of GOALS was asked for. Alone, `make deps` prepares
# for `make install`.
lists_for = $(if $(filter $(1),$(or $(filter-out deps,$(MAKECMDGOALS)),install)),$(2))

PACKAGE_LISTS = build \
	$(call lists_for,man install deb lint lint-deb test-programs,man) \
	$(call lists_for,dist deb lint lint-deb,dist) \
	$(call lists_for,lint lint-% format,lint) \
	$(call lists_for,accuracy,accuracy) \
	$(call lists_for,accuracy-heat,test) \
	$(call lists_for,bench,bench) \
	$(call lists_for,fuzz fuzz-%,fuzz) \
	$(call lists_for,fuzz fuzz-% test-programs test-vm,test) \
	$(call lists_for,test,$(basename $(notdir $(wildcard scripts/packages/*.txt))))
KERNEL_CORPUS_LIST = $(if $(filter vmlinux-%,$(CORPUS)),tests/accuracy/kernel-packages.txt)

.PHONY: deps

deps:
	scripts/install-deps $(sort $(PACKAGE_LISTS:%=scripts/packages/%.txt) \
		$(call lists_for,accuracy,$(KERNEL_CORPUS_LIST)))
