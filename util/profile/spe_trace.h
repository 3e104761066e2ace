/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Arm SPE in perf.data. The first pass decodes the AUX trace into records of our own, one for each
 * load or store, which are then put in time order with the others and given their threads.
 */
#pragma once

#include "util/profile/perf_file.h"

/* The type of those records. They exist only in the temporary file. */
#define SPE_SAMPLE_RECORD 0x5350450

struct spe_trace;

/* Where decoded records go. */
struct spe_output {
	void (*add)(void *context, const void *record, u16 size, u64 time);
	void *context;
	u64 latest_time; /* in the file so far, for a trace without timestamps */
};

struct spe_trace *spe_trace_create(struct perf_file *file);
void spe_trace_destroy(struct spe_trace *trace);

/* The bodies of AUXTRACE_INFO and TIME_CONV. False if damaged. */
bool spe_trace_set_info(struct spe_trace *trace, struct cursor body);
bool spe_trace_set_clock(struct spe_trace *trace, struct cursor body);
bool spe_trace_is_present(const struct spe_trace *trace);

/* Decode the bytes of @piece, which are at @offset. Traces of other kinds are ignored. */
void spe_trace_add(struct spe_trace *trace, const struct perf_record_auxtrace *piece,
		   struct window *window, u64 offset, const struct spe_output *output);
void spe_trace_finish(struct spe_trace *trace, const struct spe_output *output);
/* How many records were neither loads nor stores. */
u64 spe_trace_other_count(const struct spe_trace *trace);
/* Make the traced event say what its samples carry, and not what its attr does. */
void spe_trace_describe_event(const struct spe_trace *trace);

/* Which thread runs on each CPU, and which process each thread is in, as time goes by. */
struct spe_threads;

struct spe_threads *spe_threads_create(void);
void spe_threads_destroy(struct spe_threads *threads);
void spe_threads_update(struct spe_threads *threads, u32 type, const struct side_band *record);

/* False if @record has the type but is not one of ours. */
bool spe_sample_time(const struct perf_event_header *record, u64 *time);
void spe_trace_get_sample(const struct spe_trace *trace, const struct spe_threads *threads,
			  const struct perf_event_header *record, struct profile_sample *sample);
