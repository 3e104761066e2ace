/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What it takes to follow an architecture's call frame information from a sampled stack. */
#pragma once

#include "util/base/ints.h"

struct unwinding {
	u64 kept_regs;	  /* the general registers that a callee must preserve */
	u8 link_reg;	  /* holds the return address at a function's entry; or REG_NONE */
	u8 perf_pc;	  /* the instruction pointer's bit in perf's sample_regs masks */
	u8 plt_head_size; /* of the code before the first stub, which moves the stack pointer */
	u8 stub_tail;	  /* how far into a stub its last instruction can start, past any mark */
	u8 shortest_call, longest_call;
	/*
	 * The widths that a user address can have, widest first and ending in 0. A signed return
	 * address has its signature in the bits above, and a sample does not say how many they are.
	 */
	u8 address_bits[6];
};
