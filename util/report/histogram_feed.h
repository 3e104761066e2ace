/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Fills a histogram as the session is read, for keys with too many values to keep by site. */
#pragma once

#include "util/report/histogram.h"

struct histogram_feed;

struct histogram_feed *histogram_feed_subscribe(struct session *session,
						const struct sort_keys *keys);
/* Accepts NULL. */
void histogram_feed_destroy(struct histogram_feed *feed);
DEFINE_AUTOPTR(histogram_feed)

/* Hand the histogram over, once the session has been read. */
struct histogram *histogram_feed_finish(struct histogram_feed *feed);
