// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/live/recent.h"

#include "util/base/sorted.h"
#include "util/live/backdrop.h"
#include "util/record/bytes.h"

#define ROUNDS_BETWEEN_SWEEPS 500

/* The records that one round has settled. */
struct slice {
	u64 last_time;
	size_t size;
	u8 bytes[];
};

struct waiting {
	u64 time;
	size_t offset;
};

struct recent {
	const struct event *tracker;
	struct recent_limits limits;

	GByteArray *unsorted, *spare;
	u64 latest_time, certain_time; /* of any record; of those before the last round's end */
	u64 rounds;

	GQueue slices;
	size_t size;   /* of those */
	guint untaken; /* how many of them, at the end */

	struct backdrop *backdrop; /* as of @dropped_time */
	u64 dropped_time;
	bool has_dropped_untaken;
	struct recent_gaps gaps;
};

struct recent *recent_create(const struct event *tracker, struct recent_limits limits)
{
	struct recent *recent = g_new(struct recent, 1);

	*recent = (struct recent){ tracker, limits, g_byte_array_new(), g_byte_array_new(),
				   .backdrop = backdrop_create(tracker) };
	return recent;
}

void recent_destroy(struct recent *recent)
{
	backdrop_destroy(recent->backdrop);
	g_queue_clear_full(&recent->slices, g_free);
	g_byte_array_unref(recent->spare);
	g_byte_array_unref(recent->unsorted);
	g_free(recent);
}

void recent_add(struct recent *recent, const GByteArray *records)
{
	bytes_add(recent->unsorted, records->data, records->len);
}

static const struct perf_event_header *next_in(const struct slice *slice, size_t *offset)
{
	return records_next(&(GByteArray){ (u8 *)slice->bytes, slice->size }, offset);
}

static void drop_oldest(struct recent *recent)
{
	bool is_untaken = recent->untaken == recent->slices.length;
	g_autofree struct slice *slice = g_queue_pop_head(&recent->slices);
	const struct perf_event_header *record;

	for (size_t at = 0; (record = next_in(slice, &at));) {
		backdrop_apply(recent->backdrop, record);
		recent->gaps.skipped += is_untaken && record->type == PERF_RECORD_SAMPLE;
	}
	recent->size -= slice->size;
	recent->dropped_time = slice->last_time;
	recent->untaken -= is_untaken;
	recent->has_dropped_untaken |= is_untaken;
}

static bool keeps_too_much(struct recent *recent)
{
	const struct slice *oldest = g_queue_peek_head(&recent->slices);

	return recent->size > recent->limits.bytes ||
	       (recent->untaken < recent->slices.length &&
		recent->latest_time - oldest->last_time > recent->limits.nanoseconds);
}

static const struct perf_event_header *record_of(const struct recent *recent,
						 const struct waiting *waiting)
{
	return (const void *)(recent->unsorted->data + waiting->offset);
}

/* @due is an array of struct waiting, whose records take @size bytes. */
static void add_slice(struct recent *recent, GArray *due, size_t size)
{
	struct slice *slice = g_malloc(sizeof(*slice) + size);

	*slice = (struct slice){ recent->certain_time };
	sort_by(due, struct waiting, time);
	for (guint i = 0; i < due->len; i++) {
		const struct perf_event_header *record =
			record_of(recent, &g_array_index(due, struct waiting, i));

		memcpy(slice->bytes + slice->size, record, record->size);
		slice->size += record->size;
		if (record->type == PERF_RECORD_LOST)
			recent->gaps.lost += ((const struct lost_record *)record)->count;
	}
	g_queue_push_tail(&recent->slices, slice);
	recent->size += size;
	recent->untaken++;
}

void recent_end_round(struct recent *recent)
{
	g_autoptr(GArray) due = array_of(struct waiting);
	GByteArray *later = g_byte_array_set_size(recent->spare, 0);
	const struct perf_event_header *record;
	size_t size = 0;

	for (size_t at = 0; (record = records_next(recent->unsorted, &at));) {
		u64 time = record->type == PERF_RECORD_SAMPLE
				   ? sample_head(record, recent->tracker)->time
				   : record_time(record, recent->tracker);

		recent->latest_time = MAX(recent->latest_time, time);
		if (time > recent->certain_time) {
			bytes_add(later, record, record->size);
			continue;
		}
		g_array_append_val(due, ((struct waiting){ time, at - record->size }));
		size += record->size;
	}
	if (size)
		add_slice(recent, due, size);
	recent->spare = recent->unsorted;
	recent->unsorted = later;
	recent->certain_time = recent->latest_time;
	while (keeps_too_much(recent))
		drop_oldest(recent);
	if (++recent->rounds % ROUNDS_BETWEEN_SWEEPS == 0)
		backdrop_sweep(recent->backdrop, recent->dropped_time, recent->latest_time);
}

static void add_wanted(GByteArray *records, const struct slice *slice, bool wants_samples)
{
	const struct perf_event_header *record;

	for (size_t at = 0; (record = next_in(slice, &at));) {
		if (record->type == PERF_RECORD_SAMPLE ? wants_samples
						       : record->type != PERF_RECORD_LOST)
			bytes_add(records, record, record->size);
	}
}

GByteArray *recent_take(struct recent *recent, unsigned int parts, struct recent_gaps *gaps)
{
	bool is_afresh = (parts & RECENT_BACKDROP) || recent->has_dropped_untaken;
	GByteArray *records = g_byte_array_new();
	guint left = recent->slices.length;

	if (is_afresh)
		backdrop_describe(recent->backdrop, records);
	for (const GList *link = recent->slices.head; link; link = link->next, left--) {
		if (is_afresh || left <= recent->untaken)
			add_wanted(records, link->data,
				   (parts & RECENT_SAMPLES) && left <= recent->untaken);
	}
	gaps->lost += recent->gaps.lost;
	gaps->skipped += recent->gaps.skipped;
	recent->gaps = (struct recent_gaps){ 0 };
	recent->untaken = 0;
	recent->has_dropped_untaken = false;
	return records;
}

GByteArray *recent_copy(const struct recent *recent)
{
	GByteArray *records = g_byte_array_new();

	backdrop_describe(recent->backdrop, records);
	for (const GList *link = recent->slices.head; link; link = link->next) {
		const struct slice *slice = link->data;

		bytes_add(records, slice->bytes, slice->size);
	}
	return records;
}
