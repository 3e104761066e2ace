// SPDX-License-Identifier: GPL-2.0-or-later
// SPDX-License-Identifier: GPL-2.0-or-later
/* Which global, or which variable in the frame, an address is in, whatever its type is there. */
#include "util/flow/candidates.h"

u64 source_seniority(const struct code *code, const struct claim_source *source)
{
	const struct scope *scopes = (struct scope *)code->info->scopes->data;
	u64 depth = 0;

	if (source->variable == NONE)
		return BIT(32) - 1;
	for (u32 frame =
		     scopes[g_array_index(code->info->variables, struct variable, source->variable)
				    .scope]
			     .frame;
	     frame; frame = scopes[scopes[frame].parent].frame)
		depth++;
	return depth << 32 | source->variable;
}

static bool holds_address(const struct pointer *pointer)
{
	u64 size = type_size(pointer->type);

	return pointer->offset >= -(s64)pointer->stride &&
	       (!size || pointer->offset < (s64)(size + pointer->stride));
}

/* An inlined function's parameter may share its place with what it was given. */
static bool outranks(const struct code *code, const struct candidate *a, const struct candidate *b)
{
	u64 a_size = type_size(a->pointer.type), b_size = type_size(b->pointer.type);
	bool a_is_inside = (u64)a->pointer.offset < a_size,
	     b_is_inside = (u64)b->pointer.offset < b_size;

	if ((a->rank >= RANK_EARLIER) != (b->rank >= RANK_EARLIER))
		return a->rank >= RANK_EARLIER;
	if (a_is_inside != b_is_inside)
		return a_is_inside;
	return a_size != b_size
		       ? a_size > b_size
		       : source_seniority(code, &a->source) < source_seniority(code, &b->source);
}

/*
 * Compilers move code out of a variable's scope. It is still that variable's there, if no other
 * ever has the same place.
 */
const struct candidate *choose_object(struct candidates *candidates, struct inference *inference,
				      struct value value, u32 at)
{
	const struct candidate *best = NULL;
	u32 count = 0;

	candidates_gather_objects(candidates, inference, value, at);
	for_each_candidate(candidate, candidates) {
		if (!holds_address(&candidate->pointer))
			continue;
		count++;
		if (!best || outranks(inference->code, candidate, best))
			best = candidate;
	}
	return best && (best->rank >= RANK_EARLIER || (count == 1 && best->source.is_lifelong))
		       ? best
		       : NULL;
}
