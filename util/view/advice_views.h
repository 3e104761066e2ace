/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sharing and advice as tables. What a table is made from must outlive its rows' items. */
#pragma once

#include "util/advise/advice.h"
#include "util/view/table.h"

/* Watchpoints, page faults and callgrind's counts say nothing of what an access costs. */
static inline bool metrics_weigh_time(const struct metrics *metrics)
{
	return metrics->lead && metrics->lead->unit <= WEIGHT_NANOSECONDS;
}

/* Only the pairs that involve @type, unless it is NULL. Items are struct sharing_pair. */
struct table *view_sharing(const struct sharing *sharing, struct type *type,
			   enum audience audience);
/* The same, without the pairs that cost less than @percent_limit or have none of the @owners. */
struct table *view_sharing_above(const struct sharing *sharing, struct type *type,
				 const char *const *owners, enum audience audience,
				 double percent_limit);

/*
 * The verdict, the members and the warnings. People should also be shown advice.code, as it is and
 * unwrapped. Items are struct advised_member.
 */
struct table *view_advice(const struct advice *advice, enum audience audience);

/* @ranking is from advisor_rank(). Items are struct type, or NULL for a finding on none. */
struct table *view_advice_ranking(const struct advisor *advisor, const GPtrArray *ranking,
				  enum audience audience);
