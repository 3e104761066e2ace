/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the vector instructions do, and the integer ones that live among their opcodes. MMX, SSE,
 * AVX and AVX-512 share opcodes, so one table serves them all.
 */
#pragma once

#include "arch/x86/encoding.h"

/* The size of an operand in memory, where it is not a plain number of bytes. */
enum form_size {
	SIZE_VECTOR = 128,
	SIZE_HALF, /* of the vector; these three follow SIZE_VECTOR in order */
	SIZE_QUARTER,
	SIZE_EIGHTH,
	SIZE_BY_PREFIX, /* the vector, or one float with f3, or one double with f2 */
	SIZE_BY_W,	/* 4 or 8 */
	SIZE_INTEGER,	/* 2, 4 or 8 */
	SIZE_WIDENED, /* half of the vector, unless EVEX says that the elements are wide already */
	SIZE_DUPLICATE, /* 8 bytes for a short vector, else all of it */
	SIZE_MASK,	/* of kmov */
};

enum form_destination {
	TO_REG,
	TO_RM,	 /* a register, or memory */
	TO_VVVV, /* without VEX, the r/m register */
	TO_NOTHING,
	TO_RCX,
	TO_XMM0,
};

enum form_trait {
	FLOAT = 1 << 0,
	INTEGER = 1 << 1,
	SETS_FLAGS = 1 << 2,
	GENERAL_REG = 1 << 3,  /* the reg field names a general register, and so does vvvv */
	GENERAL_RM = 1 << 4,   /* the r/m field does */
	MOVES = 1 << 5,	       /* the low bytes of the source become those of the destination */
	KEEPS_LOW = 1 << 6,    /* the low 8 bytes are those of the first source */
	SELF_ZEROES = 1 << 7,  /* with two equal sources the result is 0 */
	TO_MASK = 1 << 8,      /* with EVEX, the destination is a mask register */
	MMX = 1 << 9,	       /* without a prefix, the registers are MMX's */
	PICKS_LANE = 1 << 10,  /* the immediate chooses an element to insert or extract */
	GATHERS = 1 << 11,     /* the index is a vector */
	PACKS = 1 << 12,       /* expands or compresses: a displacement counts elements */
	WRITES_VVVV = 1 << 13, /* as well as the destination, unless it has EVEX */
	UPDATES = 1 << 14,     /* memory is both read and written, atomically */
	HALVES = 1 << 15,      /* the element that a broadcast reads has 2 bytes */
};

/* A form that names no prefix holds for all of them, and likewise for schemes. */
enum {
	ANY = 0,
	NP = 1 << SELECT_NONE,
	P66 = 1 << SELECT_66,
	PF3 = 1 << SELECT_F3,
	PF2 = 1 << SELECT_F2,
	PREFIXES = NP | P66 | PF3 | PF2,
	LEGACY = 16 << SCHEME_LEGACY,
	VEX = 16 << SCHEME_VEX,
	EVEX = 16 << SCHEME_EVEX,
	SCHEMES = LEGACY | VEX | EVEX,
};

static inline bool form_covers(u8 first, u8 last, u8 variants, const struct encoding *encoding)
{
	return encoding->opcode >= first && encoding->opcode <= last &&
	       (!(variants & PREFIXES) || variants & NP << encoding->selector) &&
	       (!(variants & SCHEMES) || variants & LEGACY << encoding->scheme);
}

struct form {
	u8 first, last; /* opcodes */
	u8 variants;	/* which prefixes and schemes it holds for */
	u8 size;	/* bytes, or enum form_size */
	u8 destination; /* enum form_destination */
	u16 traits;	/* enum form_trait */
};

/* NULL if the instruction is not of this kind. */
const struct form *form_find(const struct encoding *encoding);
