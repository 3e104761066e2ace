/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kernel's records that the recorder looks into, or makes up for what came before it. */
#pragma once

#include "util/base/build_id.h"
#include "util/record/event.h"

/* The pid of the kernel's and its modules' mappings. */
#define KERNEL_PID ((u32)-1)

struct mmap2_record {
	struct perf_event_header header;
	u32 pid, tid;
	u64 start, size, file_offset;
	union {
		struct {
			u32 major, minor;
			u64 inode, inode_generation;
		};
		/* With PERF_RECORD_MISC_MMAP_BUILD_ID. */
		struct {
			/* perf would refuse a file for lacking our digest as its build id. */
			u8 build_id_size, digest_size, reserved[2];
			u8 build_id[BUILD_ID_MAX];
		};
	};
	u32 protection, flags;
	char path[];
};

/* Also an exit. */
struct fork_record {
	struct perf_event_header header;
	u32 pid, parent_pid, tid, parent_tid;
	u64 time;
};

struct comm_record {
	struct perf_event_header header;
	u32 pid, tid;
	char name[];
};

struct lost_record {
	struct perf_event_header header;
	u64 id, count;
};

struct lost_samples_record {
	struct perf_event_header header;
	u64 count;
};

struct aux_record {
	struct perf_event_header header;
	u64 offset, size, flags;
};

/* What follows a sample's header and any id. */
struct sample_head {
	u64 ip;
	u32 pid, tid;
	u64 time;
};

static inline const struct sample_head *sample_head(const struct perf_event_header *sample,
						    const struct event *event)
{
	return (const void *)((const u64 *)(sample + 1) +
			      !!(event->attr.sample_type & PERF_SAMPLE_IDENTIFIER));
}

/* The record at *@offset, which is moved past it. NULL at the end. */
struct perf_event_header *records_next(const GByteArray *records, size_t *offset);

/* Of size 0 if it has none. */
struct build_id mmap2_build_id(const struct mmap2_record *record);
void mmap2_set_build_id(struct mmap2_record *record, const struct build_id *id);
/* Of a record from @tracker that is no sample. */
u64 record_time(const struct perf_event_header *record, const struct event *tracker);

/* Each appends a record as if from @tracker. Those without a time come before all others. */
void records_add_mmap2(GByteArray *records, const struct event *tracker,
		       const struct mmap2_record *fields, const char *path);
void records_add_mmap2_at(GByteArray *records, const struct event *tracker,
			  const struct mmap2_record *fields, const char *path, u64 time);
void records_add_comm(GByteArray *records, const struct event *tracker, u32 pid, u32 tid,
		      const char *comm);
void records_add_cgroup(GByteArray *records, const struct event *tracker, u64 id, const char *path);
void records_add_lost(GByteArray *records, const struct event *tracker, int cpu, u64 time,
		      u64 count);
/* A READ record of no task: how long all of @timer's tasks ran in the modes that it samples. */
void records_add_cpu_time(GByteArray *records, const struct event *timer, u64 time,
			  u64 nanoseconds);

/* A sample of @event, which has no ip or CPU to speak of, and carries @size bytes. */
void records_add_raw_sample(GByteArray *records, const struct event *event, u32 pid, u32 tid,
			    u64 time, const void *payload, u32 size);
