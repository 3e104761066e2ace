/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Telling the struct around a pointer's type from all the accesses that are made through it. */
#pragma once

#include "util/flow/candidates.h"

/* Whether the debug info lacks the variables that would show a cast. */
static inline bool needs_footprints(const struct inference *inference)
{
	return inference->code->debug && !inference->code->debug->ops->function;
}

/* Whether the access is past a last member that is an array of one, as a small bitmap is. */
bool candidate_overruns(const struct candidate *candidate);

/* Make @candidate, which does not hold the bytes at @address, that of the one struct that does. */
bool candidate_find_by_footprint(struct candidate *candidate, struct inference *inference,
				 struct value address, u32 width);
