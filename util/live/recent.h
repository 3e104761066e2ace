/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The latest records of a recording that goes on, in time order and in bounded memory. Older ones
 * live on only in a backdrop. For one thread at a time.
 */
#pragma once

#include "util/record/records.h"

struct recent;

struct recent_limits {
	size_t bytes;
	u64 nanoseconds; /* records that have not been taken are kept for longer */
};

/* Every event's samples start as those of @tracker do. */
struct recent *recent_create(const struct event *tracker, struct recent_limits limits);
void recent_destroy(struct recent *recent);

/* These two are as in struct sink. Records count as there once their order is certain. */
void recent_add(struct recent *recent, const GByteArray *records);
void recent_end_round(struct recent *recent);

/* What was missed between two takes. */
struct recent_gaps {
	u64 lost;    /* records that did not fit in a ring */
	u64 skipped; /* samples that were not taken in time */
};

enum recent_parts {
	RECENT_SAMPLES = 1 << 0,
	RECENT_BACKDROP = 1 << 1, /* for a reader that has seen nothing before */
};

/*
 * A new array of the records since the last take, with @parts (enum recent_parts). If some have
 * been dropped, the backdrop comes in their place. This adds to *@gaps.
 */
GByteArray *recent_take(struct recent *recent, unsigned int parts, struct recent_gaps *gaps);
/* A new array of all that is kept, which can be read alone. */
GByteArray *recent_copy(const struct recent *recent);
