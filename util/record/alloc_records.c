// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/alloc_records.h"

#include "util/record/records.h"

static void add_batch(void *context, u32 pid, u32 tid, u64 time, const void *bytes, u32 size)
{
	struct alloc_records *target = context;

	records_add_raw_sample(target->records, target->carrier, pid, tid, time, bytes, size);
}

static void add_frame(void *context, u32 pid, u64 address)
{
	struct alloc_records *target = context;

	hits_add_address(target->scan->hits, pid, address);
}

struct alloc_sink alloc_records_sink(struct alloc_records *target)
{
	struct record_totals *totals = &target->scan->totals;

	return (struct alloc_sink){ add_batch, add_frame, target, &totals->allocations,
				    &totals->lost_allocations };
}

/* False if the record is of no interest. */
static bool read_record(const struct perf_event_header *record, struct happening *happening)
{
	const struct fork_record *task = (const void *)record;
	const struct comm_record *comm = (const void *)record;
	const struct mmap2_record *map = (const void *)record;

	switch (record->type) {
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		*happening = (struct happening){ record->type == PERF_RECORD_FORK ? FORKS : EXITS,
						 task->pid, task->parent_pid };
		return task->pid == task->tid;
	case PERF_RECORD_COMM:
		*happening = (struct happening){ EXECS, comm->pid };
		g_strlcpy(happening->name, comm->name, sizeof(happening->name));
		return record->misc & PERF_RECORD_MISC_COMM_EXEC;
	case PERF_RECORD_MMAP2:
		*happening = (struct happening){ MAPS_LIBRARY, map->pid };
		return g_str_has_suffix(map->path, "/" PRELOAD_LIBRARY);
	default:
		return false;
	}
}

void alloc_records_show(struct alloc_rings *rings, const GByteArray *records,
			const struct event *tracker)
{
	const struct perf_event_header *record;
	struct happening happening;

	for (size_t at = 0; (record = records_next(records, &at));) {
		if (!read_record(record, &happening))
			continue;
		happening.time = record_time(record, tracker);
		alloc_rings_see(rings, &happening);
	}
}
