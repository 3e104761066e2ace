/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What an instruction does to each byte of the vector registers. struct insn follows only their
 * low word; this fuller account is asked for only in functions that have vector code.
 */
#pragma once

#include <string.h>

#include "arch/insn.h"

/* The longest vector, and the most memory that one instruction moves. */
#define LANE_MAX_BYTES 64
#define LANE_MAX_SOURCES 5
#define LANE_MAX_OPS 8

/* Operands are the registers of insn.h, and these. */
enum {
	LANE_MASK = REG_COUNT,	     /* 8 mask registers, with one bit for each element */
	LANE_MEMORY = LANE_MASK + 8, /* the instruction's memory operand */
};

/* An entry of a map is made by lane_byte() or lane_literal(), or is LANE_SIGN. */
enum {
	LANE_ZERO = LANE_MAX_SOURCES * LANE_MAX_BYTES,
	LANE_SIGN = LANE_ZERO + 256, /* copies of the top bit of the byte before */
};

enum lane_kind {
	LANE_ANY,     /* each byte of the result may depend on every byte of the sources */
	LANE_MOVE,    /* each byte is what @map says */
	LANE_CONVERT, /* each byte depends on @number bytes, from the one that @map names */

	/* Each element depends only on the same element of the sources. */
	LANE_EACH,
	LANE_ADD,
	LANE_SUBTRACT,
	LANE_MULTIPLY,
	LANE_AND,
	LANE_SHIFT_LEFT, /* these three by @number bits */
	LANE_SHIFT_RIGHT,
	LANE_SHIFT_SIGNED,

	/* Source 2 has a bit for each element, which picks source 1 if set, and else source 0. */
	LANE_BLEND,
	/* The same, but by the top bit of each element of source 2. */
	LANE_BLEND_BY_SIGN,
	/*
	 * Source 0 has indexes into the other sources, which are tables of @number bytes each. A
	 * result that is longer than one table is made of several such permutations side by side.
	 */
	LANE_PERMUTE,
	/*
	 * Source 0 has an index of @index_bytes for each element, which is multiplied by @number
	 * and added to the memory operand. A scatter has the data as source 1, and no @dst.
	 */
	LANE_GATHER,
};

/* What an index past the end of the tables selects. */
enum lane_overflow {
	LANE_WRAPS,
	LANE_ZERO_IF_NEGATIVE, /* and otherwise it wraps */
	LANE_ZERO_IF_PAST,
};

struct lane_op {
	u8 kind; /* enum lane_kind */
	u8 dst;	 /* REG_NONE if the result goes somewhere that is not followed, such as the flags */
	u8 size; /* of the result in bytes; the rest of @dst is cleared */
	u8 element;
	u8 number;
	u8 index_bytes;
	bool is_index_unsigned;
	u8 overflow; /* enum lane_overflow */
	u8 source_count;
	u8 sources[LANE_MAX_SOURCES]; /* REG_NONE reads as zeroes */
	u16 map[LANE_MAX_BYTES];
};

/* Operations run in order, and each sees the results of those before it. */
struct lane_insn {
	u8 count;
	u8 memory_bytes; /* how long LANE_MEMORY is, if struct insn gives no width */
	struct lane_op ops[LANE_MAX_OPS];
};

static inline u16 lane_byte(unsigned int source, unsigned int byte)
{
	return source * LANE_MAX_BYTES + byte % LANE_MAX_BYTES;
}

static inline u16 lane_literal(u8 value)
{
	return LANE_ZERO + value;
}

/* Add an operation, whose map starts as a copy of source 0. */
static inline struct lane_op *lane_emit_from(struct lane_insn *insn, enum lane_kind kind, u8 dst,
					     u8 size, u8 element, const u8 *sources, u8 count)
{
	struct lane_op *op = &insn->ops[insn->count++];

	*op = (struct lane_op){ kind, dst, size, element, .source_count = count };
	memcpy(op->sources, sources, count);
	for (int i = 0; i < LANE_MAX_BYTES; i++)
		op->map[i] = i;
	return op;
}

#define lane_emit(insn, kind, dst, size, element, ...)                                             \
	lane_emit_from(insn, kind, dst, size, element, (const u8[]){ __VA_ARGS__ },                \
		       sizeof((const u8[]){ __VA_ARGS__ }))

/* Element @to of the result is element @from of a source. */
static inline void lane_pick(struct lane_op *op, unsigned int to, unsigned int source,
			     unsigned int from)
{
	for (unsigned int i = 0; i < op->element; i++)
		op->map[(to * op->element + i) % LANE_MAX_BYTES] =
			lane_byte(source, from * op->element + i);
}

/* Each element of the result is @width bytes of source 0, extended; they lie @step apart there. */
static inline void lane_resize(struct lane_op *op, unsigned int first, unsigned int step,
			       unsigned int width, bool is_signed)
{
	for (unsigned int i = 0; i < op->size; i++) {
		unsigned int byte = i % op->element;

		op->map[i] = byte < width ? lane_byte(0, first + i / op->element * step + byte)
			     : is_signed  ? LANE_SIGN
					  : LANE_ZERO;
	}
}

/* @dst gets @size bytes, in which the 8 of @pattern repeat. */
static inline void lane_emit_constant(struct lane_insn *insn, u8 dst, u8 size, u64 pattern)
{
	struct lane_op *op = lane_emit(insn, LANE_MOVE, dst, size, 1, REG_NONE);

	for (int i = 0; i < size; i++)
		op->map[i] = lane_literal(pattern >> i % 8 * 8);
}
