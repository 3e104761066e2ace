/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * `perf record --call-graph dwarf` copies the top of the stack into each sample, with whatever
 * secrets lie there. This clears all of it that unwinding does not need. The result is still
 * perf.data, and gives the same call chains.
 */
#pragma once

#include "util/profile/input.h"
#include "util/profile/profile.h"

bool profile_has_stack_copies(const struct profile *profile);

/*
 * A new array of temporary inputs, one for each of the profile's. In their stacks, a word is kept
 * only if it is in the set @return_addresses, or points further up the same stack.
 */
GPtrArray *profile_scrub_stacks(struct profile *profile, GHashTable *return_addresses,
				GError **error);
