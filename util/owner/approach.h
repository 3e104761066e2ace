/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How a walk has come to a link, and the member of the program's own that this may show. */
#pragma once

#include "util/owner/own_member.h"
#include "util/owner/walk.h"
#include "util/ssa/value.h"

/* The bytes that the last hop touched, as seen from the link that the walk has reached. */
struct approach {
	const struct type_span *span; /* as the function that touched them has it, or NULL */
	s64 offset;
	u64 stride;
	bool is_load;	  /* of a pointer on the way, and not the sampled access */
	bool is_settled;  /* their outermost struct is known already */
	bool has_crossed; /* a call, since that hop */
};

static inline struct approach approach_by(struct approach approach, struct path path)
{
	approach.offset += (u64)path.offset;
	approach.stride = gcd(approach.stride, path.stride);
	return approach;
}

/* The approach on the other side of a call. */
struct approach approach_across(struct approach approach);

/*
 * A callee knows a vector, or a lock, but not whose it is. If @link points into one of the
 * program's own structs, find the member that holds the bytes there.
 */
bool approach_finds_member(struct approach approach, const struct path_link *link,
			   const char *variable, struct own_member *found);
