// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/collector.h"

#include "util/record/alloc_records.h"
#include "util/record/trace.h"

/* Rings are read long before they fill, to open each new binary while it is still there. */
#define ROUND_MILLISECONDS 20
/* A thread whose ring of allocations is full waits until it is read. */
#define ALLOCS_ROUND_MILLISECONDS 4
/* A thread can be preempted between stamping an event and sending it; perf sorts within this. */
#define ALLOCS_SORTING_MICROSECONDS 500000
/* What a recorder that is killed can lose. */
#define FLUSH_MICROSECONDS 100000
#define FLUSH_SIZE (256 * 1024)

void collector_init(struct collector *collector, const struct plan *plan, struct channels *channels,
		    struct alloc_rings *allocs, struct kernel_maps *kernel, struct scan *scan,
		    struct writer *writer)
{
	*collector = (struct collector){
		.plan = plan,
		.channels = channels,
		.allocs = allocs,
		.kernel = kernel,
		.scan = scan,
		.writer = writer,
		.unwinder = unwinder_create(plan, scan),
		.records = g_byte_array_new(),
		.reported_lost = g_new0(u64, channels->cpu_count),
		.taken = g_new0(GByteArray *, channels->cpu_count + 1),
	};
	for (size_t i = 0; i < channels->cpu_count; i++)
		collector->taken[i] = g_byte_array_new();
}

void collector_deinit(struct collector *collector)
{
	g_clear_pointer(&collector->unwinder, unwinder_destroy);
	g_clear_pointer(&collector->records, g_byte_array_unref);
	g_free(collector->reported_lost);
	for (GByteArray **each = collector->taken; each && *each; each++)
		g_byte_array_unref(*each);
	g_free(collector->taken);
}

static void pass_on(struct collector *collector, GByteArray *records)
{
	const struct perf_event_header *record;

	scan_records(collector->scan, records);
	if (collector->allocs)
		alloc_records_show(collector->allocs, records, collector->plan->tracker);
	for (size_t at = 0; collector->unwinder && (record = records_next(records, &at));)
		unwinder_note(collector->unwinder, record);
	writer_add_records(collector->writer, records);
	g_byte_array_set_size(records, 0);
}

void collector_pass_records(struct collector *collector)
{
	pass_on(collector, collector->records);
}

/* After the kernel's rings, so that a process whose exit is in the file has all its frees there. */
static void read_allocs(struct collector *collector, bool is_last)
{
	struct alloc_records target = { collector->plan->alloc_carrier, collector->scan,
					collector->records };
	struct alloc_sink sink = alloc_records_sink(&target);

	if (is_last)
		alloc_rings_finish(collector->allocs, &sink);
	else
		collector->allocs_are_busy = alloc_rings_drain(collector->allocs, &sink);
	if (collector->companion)
		collector->companion->see_allocs(collector->companion, collector->records);
	writer_add_records(collector->writer, collector->records);
	g_byte_array_set_size(collector->records, 0);
}

static void pass_on_unwound(struct collector *collector, bool wait)
{
	unwinder_end_round(collector->unwinder);
	collector->scan->totals.unwinding_lagged |= unwinder_is_behind(collector->unwinder);
	collector->written_rounds = unwinder_collect(collector->unwinder, wait, collector->records);
	collector_pass_records(collector);
}

/*
 * At the end of a round, a reader gives out all that is no later than what came before the previous
 * end. So the samples of one more round than had been read by then must be in the file.
 */
static void end_round(struct collector *collector)
{
	gint64 now = g_get_monotonic_time();

	collector->rounds++;
	if (collector->unwinder)
		pass_on_unwound(collector, false);
	else
		collector->written_rounds = collector->rounds;
	if (collector->written_rounds > collector->marked_rounds &&
	    (!collector->allocs || now - collector->round_ended_at > ALLOCS_SORTING_MICROSECONDS)) {
		writer_end_round(collector->writer);
		collector->marked_rounds = collector->rounds;
		collector->round_ended_at = now;
	}
	hits_end_round(collector->scan->hits);
}

int collector_longest_wait(const struct collector *collector)
{
	if (!collector->allocs)
		return ROUND_MILLISECONDS;
	return collector->allocs_are_busy ? 1 : ALLOCS_ROUND_MILLISECONDS;
}

/* True if the rings should be read again at once. */
static bool read_rings(struct collector *collector)
{
	struct channels *channels = collector->channels;
	struct record_totals *totals = &collector->scan->totals;

	if (collector->timers)
		cpu_timers_take(collector->timers);
	for (size_t i = 0; i < channels->cpu_count; i++) {
		if (channels->cpus[i].ring.control)
			ring_take_records(&channels->cpus[i].ring, collector->taken[i]);
	}
	bool is_urgent = collector->timers && cpu_timers_merge(collector->timers, collector->taken);

	for (size_t i = 0; i < channels->cpu_count; i++) {
		u64 lost_before = totals->lost;

		if (collector->unwinder)
			unwinder_take_samples(collector->unwinder, &collector->taken[i]);
		pass_on(collector, collector->taken[i]);
		collector->reported_lost[i] += totals->lost - lost_before;
		totals->trace_bytes += trace_drain(channels, i, collector->writer);
	}
	return is_urgent;
}

void collector_read_round(struct collector *collector)
{
	struct scan *scan = collector->scan;

	if (read_rings(collector))
		read_rings(collector);
	if (collector->companion)
		collector->companion->take_records(collector->companion, collector->records);
	hits_describe_moved_text(scan->hits, collector->plan->tracker, collector->records);
	collector_pass_records(collector);
	if (scan->saw_module && collector->kernel->text_start) {
		kernel_maps_describe_modules(collector->kernel, collector->plan->tracker,
					     collector->records);
		collector_pass_records(collector);
	}
	scan->saw_module = false;
	if (collector->allocs)
		read_allocs(collector, false);
	end_round(collector);
}

bool collector_flush_if_due(struct collector *collector, GError **error)
{
	gint64 now = g_get_monotonic_time();

	if (now - collector->flushed_at < FLUSH_MICROSECONDS &&
	    writer_queued_size(collector->writer) < FLUSH_SIZE)
		return true;
	collector->flushed_at = now;
	return writer_flush(collector->writer, error);
}

/*
 * The kernel reports a loss only with the next record that fits, and there may have been none. At a
 * high rate, some kernels also count samples as lost that never came to the ring.
 */
static void add_unreported_losses(struct collector *collector)
{
	for (size_t i = 0; i < collector->channels->cpu_count; i++) {
		const struct cpu_channels *cpu = &collector->channels->cpus[i];
		u64 lost = channels_read_lost(cpu);

		if (lost <= collector->reported_lost[i])
			continue;
		lost -= collector->reported_lost[i];
		records_add_lost(collector->records, collector->plan->tracker, cpu->cpu,
				 collector->scan->totals.last_time, lost);
		if (!cpu->ring.was_full)
			collector->scan->totals.lost_with_room += lost;
	}
	collector_pass_records(collector);
}

bool collector_finish(struct collector *collector, GError **error)
{
	collector_read_round(collector);
	if (collector->unwinder) {
		pass_on_unwound(collector, true);
		hits_end_round(collector->scan->hits);
	}
	add_unreported_losses(collector);
	if (collector->allocs)
		read_allocs(collector, true);
	return writer_flush(collector->writer, error);
}
