// SPDX-License-Identifier: GPL-2.0-or-later
/* Finding a row takes two cache misses. Hits are charged a batch at a time, so that those overlap.
 */
#include "util/report/histogram_feed.h"

#define RECENT_ROWS 65536
#define BATCH_SIZE 16

struct waiting_hit {
	struct site *site;
	struct amounts amounts;
	u32 event;
	struct histogram_row **recent; /* where its row is, if that was charged lately */
};

struct histogram_feed {
	struct histogram *histogram;
	struct histogram_row **recent_rows; /* by their hash, in front of the histogram's index */
	struct waiting_hit batch[BATCH_SIZE];
	struct key_value *values; /* those of each hit of the batch in turn */
	u32 batch_size;
};

static bool has_values(const struct histogram_row *row, const struct key_value *values)
{
	for (u32 i = 0; i < row->key_count; i++) {
		if (row->values[i].text != values[i].text ||
		    row->values[i].number != values[i].number)
			return false;
	}
	return true;
}

static void charge_batch(struct histogram_feed *feed)
{
	struct histogram *histogram = feed->histogram;
	struct waiting_hit *end = feed->batch + feed->batch_size;
	const struct key_value *values = feed->values;
	struct hit hit = { 0 };

	for (struct waiting_hit *waiting = feed->batch; waiting < end; waiting++) {
		const char *row = (const char *)*waiting->recent;

		for (size_t line = 0; row && line < 3; line++)
			__builtin_prefetch(row + line * CACHE_LINE_SIZE);
	}
	for (struct waiting_hit *waiting = feed->batch; waiting < end; waiting++) {
		if (!*waiting->recent || !has_values(*waiting->recent, values))
			*waiting->recent = histogram_row(histogram, values);
		hit.site = waiting->site;
		hit.amounts = waiting->amounts;
		hit.event = waiting->event;
		histogram_charge(histogram, *waiting->recent, &hit);
		values += histogram->keys.count;
	}
	feed->batch_size = 0;
}

static void add_hit(const struct hit *hit, void *context)
{
	struct histogram_feed *feed = context;
	const struct sort_keys *keys = &feed->histogram->keys;
	struct key_value *values = feed->values + (size_t)feed->batch_size * keys->count;

	for (u32 i = 0; i < keys->count; i++)
		values[i] = keys->at[i]->value(feed->histogram->session, hit);

	struct histogram_row **recent =
		&feed->recent_rows[key_values_hash(values, keys->count) % RECENT_ROWS];

	__builtin_prefetch(recent);
	feed->batch[feed->batch_size++] =
		(struct waiting_hit){ hit->site, hit->amounts, hit->event, recent };
	if (feed->batch_size == BATCH_SIZE)
		charge_batch(feed);
}

static void unweigh(void *context)
{
	struct histogram_feed *feed = context;

	charge_batch(feed);
	histogram_unweigh(feed->histogram);
}

struct histogram_feed *histogram_feed_subscribe(struct session *session,
						const struct sort_keys *keys)
{
	struct histogram_feed *feed = g_new(struct histogram_feed, 1);

	*feed = (struct histogram_feed){
		.histogram = histogram_create(session, keys),
		.recent_rows = g_new0(struct histogram_row *, RECENT_ROWS),
		.values = g_new(struct key_value, (size_t)BATCH_SIZE * keys->count),
	};
	session_subscribe(session, &(struct consumer){ add_hit, .unweigh = unweigh, feed,
						       sort_keys_fields(keys) });
	return feed;
}

void histogram_feed_destroy(struct histogram_feed *feed)
{
	if (!feed)
		return;
	histogram_destroy(feed->histogram);
	g_free(feed->recent_rows);
	g_free(feed->values);
	g_free(feed);
}

struct histogram *histogram_feed_finish(struct histogram_feed *feed)
{
	charge_batch(feed);
	return g_steal_pointer(&feed->histogram);
}
