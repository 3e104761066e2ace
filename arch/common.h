/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the tables of the architectures share. */
#pragma once

#include "arch/arch.h"

extern const struct arch arch_x86, arch_arm64;

/* An @alignment of 0 counts as 1. */
static inline u64 align_to(u64 value, u64 alignment)
{
	return alignment ? (value + alignment - 1) / alignment * alignment : value;
}

/* Give an argument the next stack slots, which are multiples of 8 bytes. */
void abi_place_on_stack(struct abi_cursor *cursor, u64 size, u32 alignment,
			struct abi_place *place);
void abi_place_add_part(struct abi_place *place, u8 reg, u8 offset, u8 size);

/* The role of a symbol that means the same on every architecture. */
struct special_symbol common_special_symbol(const char *name);

/* Step over @bytes, none of which is zero, if @code starts with them. */
bool skip_bytes(struct cursor *code, const char *bytes);
