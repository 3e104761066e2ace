// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/live/feed.h"

#include "util/record/writer.h"

/* The writer copies what it is given, so it gets no more than this at a time. */
#define PIECE_SIZE (256 << 10)

struct feed {
	struct sink sink;
	struct plan *plan;
	struct recorder_options options;
	struct features features;
	GThread *thread;

	GMutex lock; /* for what follows */
	GCond has_news;
	struct recent *recent;
	bool has_begun, has_ended;
	GError *error;
};

#define LOCK(feed) g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&(feed)->lock)

static void add_records(struct sink *sink, const GByteArray *records)
{
	struct feed *feed = (struct feed *)sink;

	LOCK(feed);
	recent_add(feed->recent, records);
}

static void end_round(struct sink *sink)
{
	struct feed *feed = (struct feed *)sink;

	LOCK(feed);
	recent_end_round(feed->recent);
	feed->has_begun = true;
	g_cond_signal(&feed->has_news);
}

static void *run(void *context)
{
	struct feed *feed = context;
	struct recorder_result result;
	GError *error = NULL;

	recorder_run(feed->plan, &feed->options, &result, &error);
	LOCK(feed);
	/* After two rounds without records, the order of all is certain. */
	recent_end_round(feed->recent);
	recent_end_round(feed->recent);
	feed->has_begun |= result.has_started;
	feed->has_ended = true;
	feed->error = error;
	g_cond_signal(&feed->has_news);
	return NULL;
}

static bool wait_for_start(struct feed *feed)
{
	LOCK(feed);
	while (!feed->has_begun && !feed->has_ended)
		g_cond_wait(&feed->has_news, &feed->lock);
	return feed->has_begun;
}

struct feed *feed_create(struct plan *plan, const struct recorder_options *options, GError **error)
{
	struct recent_limits limits = { FEED_MEGABYTES << 20, FEED_SECONDS * UINT64_C(1000000000) };
	struct feed *feed = g_new(struct feed, 1);

	*feed = (struct feed){ { add_records, end_round },
			       plan,
			       *options,
			       .recent = recent_create(plan->tracker, limits) };
	feed->options.sink = &feed->sink;
	g_mutex_init(&feed->lock);
	g_cond_init(&feed->has_news);
	feed->thread = g_thread_new("recorder", run, feed);
	if (!wait_for_start(feed)) {
		feed_has_ended(feed, error);
		feed_destroy(feed);
		return NULL;
	}
	features_init(&feed->features, plan, options->command_line);
	return feed;
}

void feed_destroy(struct feed *feed)
{
	if (!feed)
		return;
	g_atomic_int_set(&feed->sink.has_enough, TRUE);
	g_thread_join(feed->thread);
	features_deinit(&feed->features);
	recent_destroy(feed->recent);
	g_clear_error(&feed->error);
	g_cond_clear(&feed->has_news);
	g_mutex_clear(&feed->lock);
	g_free(feed);
}

bool feed_has_ended(struct feed *feed, GError **error)
{
	LOCK(feed);
	if (error && feed->error)
		*error = g_error_copy(feed->error);
	return feed->has_ended;
}

GByteArray *feed_take(struct feed *feed, unsigned int parts, struct recent_gaps *gaps)
{
	LOCK(feed);
	return recent_take(feed->recent, parts, gaps);
}

GByteArray *feed_copy(struct feed *feed)
{
	LOCK(feed);
	return recent_copy(feed->recent);
}

/* The records are in order, so each piece can be a round, after which perf lets go of them. */
static bool write_pieces(struct writer *writer, const GByteArray *records, GError **error)
{
	for (size_t start = 0, end = 0; start < records->len; start = end) {
		while (end - start < PIECE_SIZE && records_next(records, &end))
			;
		writer_add_records(writer, &(GByteArray){ records->data + start, end - start });
		writer_end_round(writer);
		if (!writer_flush(writer, error))
			return false;
	}
	return writer_flush(writer, error);
}

bool feed_write(struct feed *feed, const GByteArray *records, const struct destination *destination,
		GError **error)
{
	struct writer *writer =
		writer_create(destination, feed->plan->events, &feed->features, 0, error);
	bool ok = writer && write_pieces(writer, records, error) && writer_finish(writer, error);

	writer_destroy(writer);
	return ok;
}
