/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How an architecture's ELF files are linked and loaded: relocations, and the stubs of the PLT. */
#pragma once

#include "util/base/cursor.h"

/* What the dynamic loader puts into a word. */
enum relocation_effect {
	EFFECT_OTHER,
	EFFECT_RELATIVE,
	EFFECT_SYMBOL,
	EFFECT_RESOLVER,
	EFFECT_TLS_OFFSET,
	EFFECT_TLS_MODULE,
	EFFECT_TLS_DESCRIPTOR,
};

/* What a relocation of a module writes: the bits of @mask, in a word of @size bytes. */
struct relocated_bits {
	u8 size;
	u64 mask, bits;
};

static inline struct relocated_bits whole_word(u8 size, u64 value)
{
	return (struct relocated_bits){ size, UINT64_MAX, value };
}

struct linking {
	enum relocation_effect (*dynamic_effect)(u32 type);
	/* @value is the symbol plus the addend. A type that we do not know gives a size of 0. */
	struct relocated_bits (*relocate)(u32 type, u64 value, u64 place);

	u8 stub_alignment;
	/*
	 * The slot of the GOT that the stub at @address jumps through, or 0 if there is no stub.
	 * Leaves @code after what it has read.
	 */
	u64 (*stub_slot)(struct cursor *code, u64 address);
};
