/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The search for a better order. */
#pragma once

#include "util/advise/demand.h"

struct reorder_limits {
	u32 header_chunks;  /* the first ones, which stay whatever it costs */
	bool aligns_object; /* neighbours fight, so it must start on a line */
};

/* A new arrangement that is clearly better than the present one, or NULL. */
struct arrangement *reorder(const struct demand *demand, const struct reorder_limits *limits);

/* Whether @new ends enough fights, or saves enough fetches, to be clearly better than @old. */
bool measure_is_worth_a_patch(const struct demand *demand, const struct measure *new,
			      const struct measure *old);

/* An array without elements that is not last: code uses its address to mark off a range. */
bool chunk_is_marker(const struct layout_rules *rules, u32 chunk);

/* Whether the last chunk is of a kind that is often allocated at another size than declared. */
bool chunk_may_be_tail(const struct demand *demand);

/* For each chunk, whether a patch must move it. The caller frees the result. */
bool *find_moves(const struct demand *demand, const struct arrangement *arrangement);
