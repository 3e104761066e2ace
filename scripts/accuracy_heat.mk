# SPDX-License-Identifier: GPL-2.0-or-later
# `make accuracy-heat` records hot loops whose data is known by address, and says how much of their
# heat is charged to the right data. tests/accuracy/heat/score.py explains the figures.
#
#   HEAT='...'     any of c-gcc, c-clang, c++-gcc, c++-clang, c++-libc++ and rust
#   RECORD=1       record again; otherwise a kept recording is only scored again
#   HEAT_DIR=DIR   keep programs, recordings and misses here: one for each set of compilers
#   HEAT_GCC, HEAT_GXX, HEAT_CLANG, HEAT_CLANGXX, HEAT_RUSTC   the compilers

HEAT_GCC ?= gcc
HEAT_GXX ?= g++
HEAT_CLANG ?= clang
HEAT_CLANGXX ?= clang++
HEAT_RUSTC ?= rustc
HEAT_DIR ?= build/heat
HEAT ?= c-gcc c-clang c++-gcc c++-clang \
	$(if $(wildcard /usr/include/c++/v1 /usr/lib/llvm-*/include/c++/v1),c++-libc++) rust
HEAT_SOURCES := tests/accuracy/heat
HEAT_FLAGS := -O3 -march=native -g -I.

heat_compiler_c-gcc = $(HEAT_GCC)
heat_compiler_c-clang = $(HEAT_CLANG)
heat_compiler_c++-gcc = $(HEAT_GXX)
heat_compiler_c++-clang = $(HEAT_CLANGXX)
heat_compiler_c++-libc++ = $(HEAT_CLANGXX) -stdlib=libc++

.PHONY: accuracy-heat

accuracy-heat: all $(HEAT:%=$(HEAT_DIR)/%/kernels) $(HEAT:%=$(HEAT_DIR)/%/kernels.layouts)
	@$(call accuracy_script,heat.score) $(if $(RECORD),--record) $(HEAT:%=$(HEAT_DIR)/%)

# It has no debug info, since it is no part of the programs that are measured.
$(HEAT_DIR)/witness.o: $(HEAT_SOURCES)/witness.c $(HEAT_SOURCES)/witness.h
	@mkdir -p $(@D)
	$(HEAT_GCC) -O2 -D_GNU_SOURCE -I. -c -o $@ $<

$(HEAT_DIR)/c-%/kernels: $(HEAT_SOURCES)/kernels.c $(HEAT_DIR)/witness.o
	@mkdir -p $(@D)
	$(heat_compiler_c-$*) $(HEAT_FLAGS) -pthread -o $@ $^

$(HEAT_DIR)/c++-%/kernels: $(HEAT_SOURCES)/kernels.cc $(HEAT_DIR)/witness.o
	@mkdir -p $(@D)
	$(heat_compiler_c++-$*) -std=c++17 $(HEAT_FLAGS) -pthread -o $@ $^

$(HEAT_DIR)/rust/kernels: $(HEAT_SOURCES)/kernels.rs $(HEAT_DIR)/witness.o
	@mkdir -p $(@D)
	MAKEFLAGS= $(HEAT_RUSTC) --edition 2021 -g -C opt-level=3 -C target-cpu=native \
		-C link-arg=$(HEAT_DIR)/witness.o -C link-arg=-lc -o $@ $<

$(HEAT_DIR)/%/kernels.layouts: $(HEAT_DIR)/%/kernels | $(CORPORA)/layouts
	@$(CORPORA)/layouts $< >$@
