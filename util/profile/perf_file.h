/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The perf.data reader's state, shared by its parts. */
#pragma once

#include "util/profile/perf_format.h"
#include "util/profile/reader.h"
#include "util/profile/time_order.h"
#include "util/profile/user_stack.h"

#define PERF_NO_TIME UINT64_MAX
#define ID_CACHE_SIZE 4096

/* Where a sample's fields of fixed place are: in words from its header, or 0 if it lacks one. */
struct sample_layout {
	u8 ip, tid, time, addr, cpu, period;
	u8 head_size; /* in bytes, up to the end of those */
	bool has_tail;
};

/* What is known of an event beside its struct profile_event. */
struct perf_source {
	struct sample_layout layout;
	bool saw_memory_op; /* some sample says that it is a load or a store */
	bool keeps_only_memory_ops;
	bool is_always_exact; /* whether or not a sample has PERF_RECORD_MISC_EXACT_IP */
	bool repeats_latency; /* its samples are copies of another event's, which has the latency */
	u64 period_unit; /* if not 0, a sample's period counts records that each stand for this */
	bool has_late_user_regs, has_late_interrupt_regs;
	bool has_chain_marks, has_stack_copies, has_call_stacks; /* one at most */
};

struct perf_file {
	struct profile *profile;
	struct perf_source *sources; /* one for each of the info's events */
	GHashTable *event_by_id;     /* to the index plus one */
	/* The same by an id's low bits. The kernel counts them up, so few collide. */
	struct cached_id {
		u64 id;
		int event; /* the index plus one */
	} id_cache[ID_CACHE_SIZE];
	/* Where the id is: in words from a sample's header, and from another record's end. */
	u8 sample_id_word, trailer_id_word;
	struct perf_file_section data; /* where the first input has its records */
	bool is_pipe;
	bool is_timed; /* mappings have times, so that samples can be sorted among them */

	/* Features that describe events, which in a pipe may come before the events do. */
	GBytes *descriptions, *pmu_mappings;
	struct tracing_data *tracing;
	char *cpu_id;
	int timer; /* the event that the counts' cpu_time is of */

	struct time_order *order;
	struct input *spool; /* records that are not plain in the file: unpacked, or from SPE */
	struct spe_trace *spe;
	struct deferred_chains *deferred;
};

/* The fields that end the kernel's other records when sample_id_all is set. */
struct sample_id {
	u32 pid, tid, cpu;
	bool has_time;
	u64 time;
};

/* A sample, with the parts that the visitor does not see. */
struct perf_sample {
	struct profile_sample public;
	struct cursor counters; /* PERF_SAMPLE_READ, for perf_next_counter() */
	struct user_stack user_stack;
	struct cursor stack_room; /* set only with PERF_SAMPLE_STACK_USER */
};

/* Any record but a sample, as the visitor will get it. */
struct side_band {
	struct sample_id id;
	union {
		struct profile_mmap map;
		struct profile_comm comm;
		struct profile_task task; /* a switch has the thread that runs from now on */
		struct profile_lost lost;
	};
};

static inline struct cursor record_body(const void *record, const struct perf_event_header *header)
{
	return cursor_over((const u8 *)record + sizeof(*header), header->size - sizeof(*header));
}

static inline u64 word_at(const void *bytes, size_t index)
{
	u64 word;

	memcpy(&word, (const u8 *)bytes + index * sizeof(word), sizeof(word));
	return word;
}

static inline enum cpu_mode perf_mode_of(u16 misc)
{
	u16 mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;

	G_STATIC_ASSERT(CPU_MODE_GUEST_USER == PERF_RECORD_MISC_GUEST_USER);
	return mode <= CPU_MODE_GUEST_USER ? mode : CPU_MODE_UNKNOWN;
}

/* The index of the event that has @id, or -1. */
static inline int perf_event_by_id(const struct perf_file *file, u64 id)
{
	const struct cached_id *cached = &file->id_cache[id % ID_CACHE_SIZE];

	if (cached->id == id)
		return cached->event - 1;
	return GPOINTER_TO_INT(g_hash_table_lookup(file->event_by_id, GSIZE_TO_POINTER(id))) - 1;
}

static inline struct cursor cursor_of_bytes(GBytes *bytes)
{
	return cursor_over(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

/* perf_header.c */

/* Read the header, events and features of the first input, and say where its records lie. */
bool perf_read_header(struct perf_file *file, struct perf_file_section *data, GError **error);
/* False if the feature is damaged. */
bool perf_add_feature(struct perf_file *file, u64 feature, struct cursor content);
bool perf_add_build_id(struct perf_file *file, u16 misc, struct cursor body);
/* The bytes of a section, or NULL if the input lacks them or they are past the limit. */
GBytes *perf_read_section(const struct input *input, struct perf_file_section section);
/* A string in a feature. */
const char *perf_take_string(struct cursor *cursor);

/* perf_events.c */

bool perf_add_event(struct perf_file *file, struct cursor attr, struct cursor ids, GError **error);
/* Name and class the events, once the whole file has been seen. */
void perf_finish_events(struct perf_file *file);

/*
 * The parsers below need at least one event, and give false for a damaged record. They set *@time
 * only if the record has one.
 */

/* perf_record.c */

/* Whether records of this type go through time ordering. */
bool perf_is_ordered_type(u32 type);
/* Name a cgroup. An id is never used again, so the record's time does not matter. */
bool perf_add_cgroup(struct perf_file *file, struct cursor body);
void perf_side_band_time(const struct perf_file *file, struct cursor body, u64 *time);
bool perf_parse_side_band(const struct perf_file *file, const struct perf_event_header *header,
			  struct cursor body, struct side_band *record);

/* perf_sample.c: a @record without a type may be at any alignment. */

struct sample_layout perf_sample_layout(u64 sample_type);
void perf_sample_time(const struct perf_file *file, const void *record, u64 *time);
/* For the first pass. It also sets the event's @saw_memory_op. */
bool perf_check_sample(struct perf_file *file, const void *record, u64 *time);
bool perf_parse_sample(const struct perf_file *file, const struct perf_event_header *record,
		       struct perf_sample *sample);
/* Take the next value from a sample's counters. @id is 0 if ids were not recorded. */
bool perf_next_counter(struct cursor *counters, u64 read_format, u64 *id, u64 *value);

/* perf_scan.c */

/* The first pass: count and check all records, and note their places and times. */
bool perf_scan(struct perf_file *file, struct perf_file_section data, GError **error);
