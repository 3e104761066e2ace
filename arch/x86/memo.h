/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Instructions that were lowered before. Capstone is slow, and compilers repeat themselves.
 */
#pragma once

#include "arch/insn.h"

struct memo;

/* Free it with g_free(). */
struct memo *memo_create(void);

bool memo_find(const struct memo *memo, const u8 *code, size_t size, u64 address,
	       struct insn *insn);
/* Keep @insn, which was lowered from @code, if it is small and does not depend on its address. */
void memo_add(struct memo *memo, const u8 *code, size_t size, const struct insn *insn);
