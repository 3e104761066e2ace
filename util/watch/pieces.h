/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A type cut into what one debug register can watch: 1, 2, 4 or 8 aligned bytes of one member. */
#pragma once

#include "util/types/type.h"

#define PIECE_MAX_DIMENSIONS 4

/* In a long array, one piece stands for the same bytes of every element. */
struct watch_piece {
	u64 offset;
	u32 length;
	u32 depth; /* in how many structs below the type it lies, wrappers such as atomic_t aside */
	u32 dimension_count;
	struct piece_dimension {
		u64 count, stride;
	} dimensions[PIECE_MAX_DIMENSIONS];
};

/*
 * The pieces of @type, or of its member with the dotted name @member unless that is NULL, as a new
 * array. NULL if there is no such member.
 */
GArray *pieces_of(struct type *type, const char *member);

/* How many places @piece stands for. */
u64 piece_places(const struct watch_piece *piece);
/* The offset of the place with this @number, which is below piece_places(). */
u64 piece_offset_at(const struct watch_piece *piece, u64 number);
