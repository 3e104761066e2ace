/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A value as a sum of multiples of nodes that are not sums themselves. */
#pragma once

#include "util/ssa/value.h"

#define MAX_TERMS 8

struct terms {
	s64 constant;
	u64 stride; /* any multiple of this is added too */
	u32 count;
	struct term {
		u32 node;
		s64 factor;
	} at[MAX_TERMS];
};

/*
 * Afterwards only terms with a factor of 1 are left, of which one is the pointer if @value is an
 * address. The others have gone into the stride. False if there are too many.
 */
bool terms_of(const struct graph *graph, struct value value, struct terms *terms);
