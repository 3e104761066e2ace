// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/records.h"

#include "util/record/bytes.h"

struct perf_event_header *records_next(const GByteArray *records, size_t *offset)
{
	size_t left = records->len - *offset;

	if (left < sizeof(struct perf_event_header))
		return NULL;
	struct perf_event_header *record = (void *)(records->data + *offset);

	if (record->size < sizeof(*record) || record->size > left)
		return NULL;
	*offset += record->size;
	return record;
}

struct build_id mmap2_build_id(const struct mmap2_record *record)
{
	struct build_id id = {};

	if (record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
		id.size = MIN(record->build_id_size ?: record->digest_size, BUILD_ID_MAX);
	memcpy(id.bytes, record->build_id, id.size);
	return id;
}

void mmap2_set_build_id(struct mmap2_record *record, const struct build_id *id)
{
	record->header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	record->digest_size = build_id_is_digest(id) ? id->size : 0;
	record->build_id_size = id->size - record->digest_size;
	memset(record->reserved, 0, sizeof(record->reserved));
	memset(record->build_id, 0, sizeof(record->build_id));
	memcpy(record->build_id, id->bytes, id->size);
}

/* Every event's samples have TID, TIME and CPU, so every record ends with those. */
static void end_record(GByteArray *records, size_t start, const struct event *tracker, u32 pid,
		       u32 tid, u64 time, u32 cpu)
{
	bytes_add_u32(records, pid);
	bytes_add_u32(records, tid);
	bytes_add_u64(records, time);
	bytes_add_u32(records, cpu);
	bytes_add_u32(records, 0);
	if (tracker->attr.sample_type & PERF_SAMPLE_IDENTIFIER)
		bytes_add_u64(records, g_array_index(tracker->ids, u64, 0));
	bytes_end_record(records, start);
}

u64 record_time(const struct perf_event_header *record, const struct event *tracker)
{
	size_t words = tracker->attr.sample_type & PERF_SAMPLE_IDENTIFIER ? 3 : 2;
	u64 time;

	memcpy(&time, (const u8 *)record + record->size - words * sizeof(u64), sizeof(time));
	return time;
}

void records_add_mmap2(GByteArray *records, const struct event *tracker,
		       const struct mmap2_record *fields, const char *path)
{
	records_add_mmap2_at(records, tracker, fields, path, 0);
}

void records_add_mmap2_at(GByteArray *records, const struct event *tracker,
			  const struct mmap2_record *fields, const char *path, u64 time)
{
	size_t start = bytes_begin_record(records, PERF_RECORD_MMAP2, fields->header.misc);

	bytes_add(records, (const u8 *)fields + sizeof(fields->header),
		  sizeof(*fields) - sizeof(fields->header));
	bytes_add_text(records, path, sizeof(u64));
	end_record(records, start, tracker, fields->pid, fields->tid, time, 0);
}

void records_add_comm(GByteArray *records, const struct event *tracker, u32 pid, u32 tid,
		      const char *comm)
{
	size_t start = bytes_begin_record(records, PERF_RECORD_COMM, 0);
	char short_comm[16];

	g_strlcpy(short_comm, comm, sizeof(short_comm));
	bytes_add_u32(records, pid);
	bytes_add_u32(records, tid);
	bytes_add_text(records, short_comm, sizeof(u64));
	end_record(records, start, tracker, pid, tid, 0, 0);
}

void records_add_cgroup(GByteArray *records, const struct event *tracker, u64 id, const char *path)
{
	size_t start = bytes_begin_record(records, PERF_RECORD_CGROUP, 0);

	bytes_add_u64(records, id);
	bytes_add_text(records, path, sizeof(u64));
	end_record(records, start, tracker, 0, 0, 0, 0);
}

void records_add_lost(GByteArray *records, const struct event *tracker, int cpu, u64 time,
		      u64 count)
{
	size_t start = bytes_begin_record(records, PERF_RECORD_LOST, 0);

	bytes_add_u64(records, g_array_index(tracker->ids, u64, 0));
	bytes_add_u64(records, count);
	end_record(records, start, tracker, 0, 0, time, cpu);
}

void records_add_cpu_time(GByteArray *records, const struct event *timer, u64 time, u64 nanoseconds)
{
	size_t start = bytes_begin_record(records, PERF_RECORD_READ, 0);

	bytes_add_u64(records, UINT64_MAX); /* pid and tid */
	bytes_add_u64(records, nanoseconds);
	bytes_add_u64(records, g_array_index(timer->ids, u64, 0));
	if (timer->attr.read_format & PERF_FORMAT_LOST)
		bytes_add_u64(records, 0);
	end_record(records, start, timer, -1, -1, time, 0);
}

void records_add_raw_sample(GByteArray *records, const struct event *event, u32 pid, u32 tid,
			    u64 time, const void *payload, u32 size)
{
	size_t start = bytes_begin_record(records, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
	u64 fields[] = { g_array_index(event->ids, u64, 0), 0, (u64)tid << 32 | pid, time, 0 };
	u32 padded_size = round_up(sizeof(u32) + size, sizeof(u64)) - sizeof(u32);

	bytes_add(records, fields, sizeof(fields));
	bytes_add_u32(records, padded_size);
	bytes_add(records, payload, size);
	bytes_add_zeroes(records, padded_size - size);
	bytes_end_record(records, start);
}
