/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Lowered instructions as text, and tables of what assembly should lower to. */
#pragma once

#include "arch/arch.h"

/*
 * The memory operands, the operations, the flow of control and the flags, joined by "; ". An
 * operand reads "rw8[rdi+rsi*4+16]". A width other than 8 follows its operation, as "/4", or as
 * "/s4" if it is signed. The caller frees the text.
 */
char *insn_describe(const struct arch *arch, const struct insn *insn);

struct lowering {
	const char *assembly; /* one instruction */
	const char *expected; /* its description, were it at address 0x1000 */
};

/* Assemble each case with clang, lower it, and fail the test if any is not as expected. */
void check_lowerings(const char *arch_name, const struct lowering *cases, size_t count);
