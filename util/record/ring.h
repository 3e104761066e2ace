/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A buffer that the kernel fills with one CPU's records, and its AUX area for a trace. */
#pragma once

#include <glib.h>
#include <linux/perf_event.h>
#include <stdbool.h>

#include "util/base/ints.h"

struct ring {
	struct perf_event_mmap_page *control; /* NULL while it is not mapped */
	u8 *data, *trace;
	size_t data_size, trace_size;
	bool was_full; /* when records were last taken, another might not have fitted */
};

/* Sizes are a power of two of pages; @trace_size may be 0. Gives 0 or an errno. */
int ring_map(struct ring *ring, int fd, size_t data_size, size_t trace_size);
void ring_unmap(struct ring *ring);

/* Move the records that are waiting, all whole, to the end of @records. */
void ring_take_records(struct ring *ring, GByteArray *records);
/* The same for the trace. Returns how much of it had been taken before. */
u64 ring_take_trace(struct ring *ring, GByteArray *trace);

/* Append a TIME_CONV record, if the kernel says how the hardware's counter gives its clock. */
void ring_describe_clock(const struct ring *ring, GByteArray *records);
