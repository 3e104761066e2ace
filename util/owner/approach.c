// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/owner/approach.h"

#include "util/owner/typing.h"

/* memcpy and its like touch what they were given, at any distance into it. */
static bool is_anywhere_in_buffer(struct approach approach)
{
	return !approach.is_load && (!approach.span || (approach.span->type->size == 1 &&
							!type_is_record(approach.span->type)));
}

struct approach approach_across(struct approach approach)
{
	if (!approach.has_crossed && is_anywhere_in_buffer(approach) &&
	    (approach.offset >= 0 || approach.stride))
		approach.offset = approach.stride = 0;
	approach.has_crossed = true;
	return approach;
}

bool approach_finds_member(struct approach approach, const struct path_link *link,
			   const char *variable, struct own_member *found)
{
	struct pointer pointer = link_pointer(link);
	const struct type_span *inner = approach.span;
	struct span_match match;
	struct type_span span;

	/* Within one function, the engine has weighed this type already. */
	if (!approach.has_crossed || approach.is_settled)
		return false;
	pointer.offset += (u64)approach.offset;
	pointer.stride = approach.stride;
	if (!pointer_span(pointer, approach.is_load ? sizeof(u64) : 0, &span))
		return false;
	if (is_anywhere_in_buffer(approach))
		return !pointer_hops_between_arrays(pointer) && own_member_from(&span, found);
	span_match(&span, &match);
	if (inner ? !type_embeds(span.type, span.offset, inner->type, inner->offset)
		  : match.fit != FIT_EXACT || match.leaves->type->kind != TYPE_POINTER)
		return false;
	span.inner = inner ? inner->type : NULL;
	return own_member_at(&span, variable, found);
}
