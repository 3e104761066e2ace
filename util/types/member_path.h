/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From bytes of a type to the members that own them. */
#pragma once

#include "util/types/type.h"

#define SPAN_MAX_ALTERNATIVES 5

/* Some bytes of a type, and whatever helps to choose between members that overlap there. */
struct type_span {
	struct type *type; /* stripped, and never an array */
	/* Into @type. An open index counts as element 0, a constant one as itself. */
	u64 offset;
	u64 bits;	      /* those used, from the first byte's lowest; 0 if not known */
	struct type *inner;   /* a type that is known to lie on the way, or NULL */
	struct type *pointee; /* what the value is known to point to, or NULL */
	u32 width;	      /* 0 if not known, which selects the first byte */
	/* If the code picks one of several members: how far the others are past @offset, or 0. */
	u16 alternatives[SPAN_MAX_ALTERNATIVES];
	/*
	 * Of a vector: a bit for each byte from @offset on that is used, or 0. Each member among
	 * them is named, and those past the end of @type are in the next elements of its array.
	 */
	u64 used;
	bool is_float : 1, is_integer : 1;
	bool is_two_values : 1; /* a pair of registers is loaded, and more than copied */
	bool is_indexed : 1;	/* a run-time index is part of the address */
};

/* Whether the code picks one of several members, so that @offset is only the lowest it may be. */
static inline bool span_is_choice(const struct type_span *span)
{
	return span->alternatives[0];
}

/* Fill @offsets with each that @span may have, in rising order. Returns their number. */
u32 span_offsets(const struct type_span *span, u64 offsets[SPAN_MAX_ALTERNATIVES + 1]);

/* One innermost member, and the way to it. */
struct member_path {
	u32 depth;
	/* Paths with the same number are alternatives: a union's arms, bit-fields, or a choice. */
	u32 group;
	struct member_step {
		struct type *record;	     /* stripped */
		const struct member *member; /* one of @record's */
		u64 offset;		     /* of the access in @record; negative ones are 0 */
	} steps[TYPE_MAX_DEPTH];
};

/* At most this many paths are given for one span. */
#define SPAN_MAX_PATHS 64

/*
 * Every innermost member that @span touches, in order, as a new array of struct member_path. It is
 * empty for a scalar or a hole. The paths of a group are next to each other.
 */
GArray *span_members(const struct type_span *span);

/* "cfs.load.weight", "cells[].age". The caller frees it. */
char *member_path_name(const struct member_path *path);

/*
 * The member's name, or "". Alternatives, and members that one access serves together, are joined
 * by "|". The caller frees it.
 */
char *span_member_name(const struct type_span *span);

/*
 * Whether the @size bytes from the start of @span are all in one member, or in no record. A run of
 * unknown length, whose @size is 0, needs an array of scalars to explain it.
 */
bool span_run_is_one_member(const struct type_span *span, u64 size);

/* If @span lies in the payload of some raw storage, make it one of the payload alone. */
void span_enter_payload(struct type_span *span);

/* Fill @span for the bytes at @offset in an object of any @type, an array too. */
bool span_in_object(struct type *type, u64 offset, u32 width, struct type_span *span);

/* How well some bytes match the members there. */
enum fit {
	FIT_NONE,    /* a hole, or past the end */
	FIT_PART,    /* inside a member, or across its edge */
	FIT_SEVERAL, /* from the start of one member over the next */
	FIT_EXACT,
};

#define MATCH_MAX_LEAVES 8

struct span_match {
	enum fit fit;
	bool has_bit_field;
	bool is_in_union;
	bool is_in_buffer; /* in an array of integers, which code often casts */
	s64 buffer_offset;
	/* The first member and its alternatives. A scalar is its own leaf, with no member. */
	u32 leaf_count;
	struct leaf {
		struct type *record;
		const struct member *member;
		struct type *type; /* stripped, and never an array */
	} leaves[MATCH_MAX_LEAVES];
};

void span_match(const struct type_span *span, struct span_match *match);

/* Whether the byte at @offset in @outer is the byte at @inner_offset of an @inner inside it. */
bool type_embeds(struct type *outer, u64 offset, struct type *inner, u64 inner_offset);

/* Whether the byte at @offset in @type is in an array that steps of @stride bytes can walk. */
bool type_has_array_at(struct type *type, u64 offset, u64 stride);

/* What the pointer at @span points to, if a struct around it knows better than its own type. */
struct type *span_erased_pointee(const struct type_span *span);
/* What the one pointer at @span points to; NULL for void, or if there is no such pointer. */
struct type *span_pointee(const struct type_span *span);
