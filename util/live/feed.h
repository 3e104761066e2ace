/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The recorder in a thread of its own, so that the rings are read however long an analysis takes.
 */
#pragma once

#include "util/live/recent.h"
#include "util/record/destination.h"
#include "util/record/recorder.h"

#define FEED_SECONDS 30
#define FEED_MEGABYTES 16

struct feed;

/* Returns once sampling has begun. @plan and what @options points to must outlive the feed. */
struct feed *feed_create(struct plan *plan, const struct recorder_options *options, GError **error);
/* Accepts NULL. */
void feed_destroy(struct feed *feed);

/* Whether the target has gone, or else the recorder has failed and @error is set. */
bool feed_has_ended(struct feed *feed, GError **error);

/* See recent.h. */
GByteArray *feed_take(struct feed *feed, unsigned int parts, struct recent_gaps *gaps);
GByteArray *feed_copy(struct feed *feed);
/* Write @records, from one of those, as a whole perf.data. */
bool feed_write(struct feed *feed, const GByteArray *records, const struct destination *destination,
		GError **error);
