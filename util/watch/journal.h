/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The watcher's records, as util/profile/watch_log.h has them, on their way to the recorder. */
#pragma once

#include "util/profile/watch_log.h"
#include "util/record/plan.h"

/* The fields of struct raw_sample. */
#define RAW_SAMPLE_FIELDS                                                                          \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |            \
	 PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU | PERF_SAMPLE_REGS_INTR)

/* A sample as the kernel gives it for any of the watcher's own events. */
struct raw_sample {
	struct perf_event_header header;
	u64 id, ip;
	u32 pid, tid;
	u64 time, address;
	u32 cpu, reserved;
	u64 regs_abi;
	u64 regs[];
};

static inline bool raw_sample_in_kernel(const struct raw_sample *sample)
{
	return (sample->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
}

struct journal {
	struct event *hits, *log; /* the plan's */
	u64 time;		  /* the latest that the kernel has given to any record */
	GMutex lock;
	GByteArray *records;
};

/* Add the two events to @plan. They describe the records and are never opened. */
void journal_init(struct journal *journal, struct plan *plan, const char *name);
/* It is the kernel's memory that is watched, and not a program's. */
void journal_set_kernel(struct journal *journal);
void journal_deinit(struct journal *journal);

void journal_add_entry(struct journal *journal, const void *entry, size_t size);
void journal_add_hit(struct journal *journal, const struct raw_sample *hit, struct watch_tag tag);

/* Move what is waiting to the end of @records. Any thread may call this. */
void journal_take(struct journal *journal, GByteArray *records);
