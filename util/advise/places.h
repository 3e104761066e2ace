/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The structs that an access lies in, from the outermost in, and its member in each. */
#pragma once

#include "util/types/member_path.h"

struct place {
	struct type *record; /* not interned */
	u32 member;	     /* its index in @record */
	/*
	 * In the member. An open index stands for its whole array, or if that is long for
	 * somewhere in it, which is a width of 0.
	 */
	u32 offset, width;
	bool is_first;	   /* of the members of this record that the access surely lies in */
	bool is_undecided; /* the access may have gone to another member instead */
	bool has_start;	   /* the record starts @distance bytes before the access */
	u64 distance;
};

/* A new array of struct place. It stops at a union whose arm is not known. */
GArray *span_places(const struct type_span *span);
