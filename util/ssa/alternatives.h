/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The few addresses that a branch-free choice, or a join, leaves an access to pick from. */
#pragma once

#include "util/ssa/ssa.h"
#include "util/types/member_path.h"

struct alternatives {
	u32 node; /* which they all share */
	u32 count;
	s64 offsets[SPAN_MAX_ALTERNATIVES + 1]; /* distinct, and in order */
};

/* False unless @address is one node plus one of two or more known constants. */
bool alternatives_of(const struct ssa *ssa, struct value address, struct alternatives *found);
/* The same for where @address is in a loop's first turn, or with an index of 0, however far apart.
 */
bool alternative_starts_of(const struct ssa *ssa, struct value address, struct alternatives *found);
