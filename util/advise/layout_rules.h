/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The rules by which a compiler lays out one struct, worked out from where its members are, so
 * that they can be applied to another order. x86-64 and arm64 agree on them, but for _BitInt.
 */
#pragma once

#include <string.h>

#include "util/base/cleanup.h"
#include "util/types/type.h"

/* What moves as one: a member, or a run of bit-fields. */
struct chunk {
	u32 first, count; /* its members */
	u32 alignment;
	u64 size;
};

struct slot {
	u32 chunk;
	u32 alignment; /* in this struct */
	u32 requested; /* the same if its declaration must ask for that, else 0 */
	/* The unnamed bit-fields before it: one of no width and so many bytes, then so many bits.
	 */
	u8 gap_unit, gap_bits;
};

struct layout_rules {
	struct type *type;
	const struct member *members;
	struct slot *slots; /* one for each member */
	u32 count;
	struct chunk *chunks;
	u32 chunk_count;

	u32 pack; /* 0, or as in #pragma pack; 1 also stands for the attribute */
	u32 alignment;
	u32 member_alignment; /* what the members alone would give it */
	bool is_understood; /* these rules give its layout, and that of the types defined within it
			     */
	bool has_guessed_alignment; /* a gap was taken to mean one, as BTF records none */

	/* Base classes and the vtable pointer: the first chunks, which the compiler places. */
	u32 fixed_count;
	/* The others start at one of these: debug info does not say if a base's padding is used. */
	u64 earliest_start, start;
	bool has_tail;	      /* the last chunk is open-ended, and must stay last */
	const char *obstacle; /* why no other order can be worked out, or NULL */
};

/* @record is a complete struct or union. */
struct layout_rules *layout_rules_create(struct type *record);
void layout_rules_destroy(struct layout_rules *rules);
DEFINE_AUTOPTR(layout_rules)

/* An order of a struct's chunks and the layout that it gives. Fill it with arrangement_add(). */
struct arrangement {
	const struct layout_rules *rules;
	u32 *order, count;
	u32 *requested; /* for each chunk, an alignment that was added, or 0 */
	u64 *bits;	/* for each member, where it starts */
	u64 end;	/* of what has been placed, in bits */
	u32 alignment;
};

struct arrangement *arrangement_create(const struct layout_rules *rules);
/* The layout as it is. */
struct arrangement *arrangement_as_declared(const struct layout_rules *rules);
void arrangement_destroy(struct arrangement *arrangement);
DEFINE_AUTOPTR(arrangement)

/* Place the chunk with this @index next, asking for @alignment unless that is 0. */
void arrangement_add(struct arrangement *arrangement, u32 index, u32 alignment);

u64 arrangement_size(const struct arrangement *arrangement);
u64 arrangement_hole_bytes(const struct arrangement *arrangement);

static inline bool type_is_bit_int(const struct type *type)
{
	return type->kind == TYPE_INTEGER && type->name && strstr(type->name, "_BitInt");
}

static inline u64 round_up_to(u64 value, u64 step)
{
	return step ? (value + step - 1) / step * step : value;
}

/* The first byte that nothing has been placed in. */
static inline u64 arrangement_end(const struct arrangement *arrangement)
{
	return (arrangement->end + 7) / 8;
}

/* The byte at which @chunk would start if it came next. */
static inline u64 arrangement_next_offset(const struct arrangement *arrangement, u32 chunk)
{
	return round_up_to(arrangement_end(arrangement),
			   arrangement->rules->chunks[chunk].alignment);
}
