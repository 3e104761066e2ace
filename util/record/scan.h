/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The one look that records get on their way from a ring to the file. */
#pragma once

#include "util/record/hits.h"
#include "util/record/kernel_maps.h"

struct record_totals {
	u64 samples;
	u64 timer_samples;     /* those of the scan's @timer */
	u64 exits;	       /* of threads */
	u64 lost;	       /* records that the kernel did not put in a ring */
	u64 lost_with_room;    /* those of them for which the ring was not too full */
	bool unwinding_lagged; /* so that the rings were left to fill */
	u64 unusable;	       /* samples that the hardware or its driver dropped */
	u64 throttles;	      /* times that the kernel paused an event for interrupting too often */
	u64 trace_bytes;      /* counted by whoever writes the trace */
	u64 trace_gaps;	      /* times that the AUX area was full */
	u64 trace_collisions; /* pieces of the trace in which the sampler was busy when it was due
			       */
	u64 allocations, lost_allocations; /* in user space; the lost ones may be frees too */
	u64 kernel_heap_events;		   /* allocations and frees, which are not among @samples */
	u64 first_time, last_time;
};

struct scan {
	const GPtrArray *events;
	GHashTable *events_by_id;
	const struct event *timer; /* the caller may set it */
	struct hits *hits;
	const struct kernel_maps *kernel;
	struct record_totals totals;
	/* A kernel address lay outside the kernel's own text. The caller clears it. */
	bool saw_module;
};

/* @events must have their ids. */
void scan_init(struct scan *scan, const GPtrArray *events, struct hits *hits,
	       const struct kernel_maps *kernel);
void scan_deinit(struct scan *scan);

/* The event of which @record is a sample, or NULL. */
const struct event *scan_event_of(const struct scan *scan, const struct perf_event_header *record);

/* Count @records, note their binaries, and take out the samples that their event does not want. */
void scan_records(struct scan *scan, GByteArray *records);
