// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/scan.h"

#include "util/base/cursor.h"

void scan_init(struct scan *scan, const GPtrArray *events, struct hits *hits,
	       const struct kernel_maps *kernel)
{
	*scan = (struct scan){ .events = events, .hits = hits, .kernel = kernel };
	scan->events_by_id = g_hash_table_new(g_int64_hash, g_int64_equal);
	for (guint i = 0; i < events->len; i++) {
		struct event *event = events->pdata[i];

		for (guint j = 0; j < event->ids->len; j++)
			g_hash_table_insert(scan->events_by_id, &g_array_index(event->ids, u64, j),
					    event);
	}
}

void scan_deinit(struct scan *scan)
{
	g_clear_pointer(&scan->events_by_id, g_hash_table_unref);
}

const struct event *scan_event_of(const struct scan *scan, const struct perf_event_header *record)
{
	const struct event *first = scan->events->pdata[0];

	if (record->type != PERF_RECORD_SAMPLE)
		return NULL;
	if (!(first->attr.sample_type & PERF_SAMPLE_IDENTIFIER))
		return first;
	return record->size > sizeof(*record) ? g_hash_table_lookup(scan->events_by_id, record + 1)
					      : NULL;
}

static void note_address(struct scan *scan, u32 pid, bool in_kernel, u64 address)
{
	if (in_kernel && address >= scan->kernel->text_start && address < scan->kernel->text_end)
		return;
	scan->saw_module |= in_kernel;
	hits_add_address(scan->hits, in_kernel ? KERNEL_PID : pid, address);
}

static void note_call_chain(struct scan *scan, u32 pid, struct cursor *cursor)
{
	bool in_kernel = false;

	for (u64 left = cursor_u64(cursor); left && !cursor->overrun; left--) {
		u64 address = cursor_u64(cursor);

		if (address >= PERF_CONTEXT_MAX)
			in_kernel = address == PERF_CONTEXT_KERNEL;
		else
			note_address(scan, pid, in_kernel, address);
	}
}

static bool is_wanted(const struct event *event, const struct perf_event_header *sample,
		      bool in_kernel)
{
	union perf_mem_data_src source;

	if (in_kernel ? event->drops_kernel : event->drops_user)
		return false;
	if (!event->kept_operations)
		return true;
	/* It is the last field that a memory sampler is asked for, but for the cgroup. */
	size_t words = event->attr.sample_type & PERF_SAMPLE_CGROUP ? 2 : 1;

	memcpy(&source, (const u8 *)sample + sample->size - words * sizeof(u64), sizeof(source));
	return source.mem_op & event->kept_operations;
}

static bool scan_sample(struct scan *scan, const struct perf_event_header *header)
{
	struct cursor cursor = cursor_over(header + 1, header->size - sizeof(*header));
	bool in_kernel = (header->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
	const struct event *event = scan_event_of(scan, header);
	struct record_totals *totals = &scan->totals;

	if (!event || !is_wanted(event, header, in_kernel))
		return false;
	if (event->attr.sample_type & PERF_SAMPLE_IDENTIFIER)
		cursor_take(&cursor, sizeof(u64));

	u64 fields = event->attr.sample_type;
	u64 ip = cursor_u64(&cursor);
	u32 pid = cursor_u32(&cursor);

	cursor_take(&cursor, sizeof(u32));
	u64 time = cursor_u64(&cursor);

	totals->samples += !event->follows_heap && !event_is_software(event, PERF_COUNT_SW_DUMMY);
	totals->timer_samples += event == scan->timer;
	totals->kernel_heap_events += event->follows_heap;
	totals->first_time = totals->first_time ? MIN(totals->first_time, time) : time;
	totals->last_time = MAX(totals->last_time, time);
	note_address(scan, pid, in_kernel, ip);
	if (fields & PERF_SAMPLE_CALLCHAIN) {
		u64 between = fields & (PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD);

		cursor_take(&cursor, __builtin_popcountll(between) * sizeof(u64));
		note_call_chain(scan, pid, &cursor);
	}
	return true;
}

/* False if the record is to be left out. */
static bool scan_record(struct scan *scan, void *record)
{
	struct record_totals *totals = &scan->totals;

	switch (((const struct perf_event_header *)record)->type) {
	case PERF_RECORD_SAMPLE:
		return scan_sample(scan, record);
	case PERF_RECORD_MMAP2:
		hits_add_mapping(scan->hits, record);
		break;
	case PERF_RECORD_FORK:
		hits_add_fork(scan->hits, record);
		break;
	case PERF_RECORD_EXIT:
		totals->exits++;
		break;
	case PERF_RECORD_LOST:
		totals->lost += ((const struct lost_record *)record)->count;
		break;
	case PERF_RECORD_LOST_SAMPLES:
		totals->unusable += ((const struct lost_samples_record *)record)->count;
		break;
	case PERF_RECORD_THROTTLE:
		totals->throttles++;
		break;
	case PERF_RECORD_AUX:
		totals->trace_gaps +=
			!!(((const struct aux_record *)record)->flags & PERF_AUX_FLAG_TRUNCATED);
		totals->trace_collisions +=
			!!(((const struct aux_record *)record)->flags & PERF_AUX_FLAG_COLLISION);
		break;
	}
	return true;
}

void scan_records(struct scan *scan, GByteArray *records)
{
	struct perf_event_header *record;
	size_t kept = 0;

	for (size_t at = 0; (record = records_next(records, &at));) {
		size_t size = record->size;

		if (!scan_record(scan, record))
			continue;
		if (kept + size != at)
			memmove(records->data + kept, record, size);
		kept += size;
	}
	g_byte_array_set_size(records, kept);
}
