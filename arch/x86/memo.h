/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What capstone said of instructions before. It is slow, and compilers repeat themselves: a few
 * thousand forms, with other displacements and immediates, make up a whole kernel.
 */
#pragma once

#include "arch/x86/lower.h"

struct memo;

/* Free it with g_free(). */
struct memo *memo_create(void);

/* Fill @general, which has its encoding and instruction. It lasts until the next call. */
bool memo_find(struct memo *memo, const u8 *code, struct general *general);
/* Keep the form of @general, which is what capstone @decoded from @code. */
void memo_add(struct memo *memo, const u8 *code, const cs_insn *decoded,
	      const struct general *general);
