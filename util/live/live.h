/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A session that follows a recording as it is made. At each refresh the new records become a small
 * perf.data in memory, whose events go through the session's one pass, and older samples decay.
 */
#pragma once

#include "util/live/feed.h"
#include "util/session/session.h"

/* Of so many samples, one is dropped at each refresh. */
#define LIVE_DECAY 8

struct live_options {
	struct plan *plan;
	struct recorder_options recorder; /* without an output */
	struct session_options session;	  /* without inputs */
	unsigned int fields;		  /* enum hit_field: what the session keeps */
	const char *save_path;		  /* NULL for a new name each time */
	gint64 delay;			  /* between refreshes, in microseconds */
};

struct live {
	struct live_options options;
	bool zeroes; /* a refresh keeps no older sample; the caller may set it */

	/* The rest is there to be read. */
	struct session *session; /* NULL until the first live_read(), and after live_forget() */
	GByteArray *paused;	 /* unless it is NULL: what was recent when the pause began */
	struct recent_gaps gaps; /* they decay as the samples do */

	struct feed *feed;
	struct pass *pass;
	struct decay *decay;
	u64 read_count; /* into this session, like the next three */
	gint64 opened_at;
	size_t warm_size;
	bool has_misjudged_event;
};

/* Start to sample. What @options points to must outlive it. */
struct live *live_create(const struct live_options *options, GError **error);
void live_destroy(struct live *live);
DEFINE_AUTOPTR(live)

/*
 * Let the samples decay, and add the new ones; in a pause, only follow the mappings. This may take
 * long. Call metrics_finish() before the session is next visited.
 */
bool live_read(struct live *live, GError **error);
void live_pause(struct live *live, bool pauses);

/* Whether a file was overwritten under the session, which then must show nothing new. */
bool live_has_lost_file(const struct live *live);
/*
 * A session remembers every binary, function and call path that it has met. Once that has made it
 * much larger than what runs now needs, or it has lost a file, it is worn: forget it, and
 * the next read makes another.
 */
bool live_is_worn(struct live *live);
void live_forget(struct live *live);

/* Write what is recent, or was at the pause. Returns the file's name, which the caller frees. */
char *live_save(struct live *live, GError **error);
/* A sentence on what the figures miss, or NULL. The caller frees it. */
char *live_describe_gaps(const struct live *live);
