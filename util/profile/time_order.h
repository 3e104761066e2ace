/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Putting records in time order without holding them. A first pass notes where they lie, as chunks
 * of a few pages with the earliest time in each. Later passes load a chunk only when its time has
 * come, and merge the ascending runs of the chunks that are loaded.
 *
 * That needs no FINISHED_ROUND records, and memory follows the number of rings, not the file.
 */
#pragma once

#include <linux/perf_event.h>

#include "util/profile/input.h"

struct time_order;

/* How much may be loaded at once. Beyond it a chunk waits, and its records come late. */
#define TIME_ORDER_MEMORY (64 << 20)

struct time_order *time_order_create(size_t memory);
void time_order_destroy(struct time_order *order);

/*
 * Note the next record. Those with equal times keep the order in which they were added. False if
 * there are too many chunks.
 */
bool time_order_add(struct time_order *order, const struct input *input, u64 offset, u16 size,
		    u64 time);
/* Note a record that will not be wanted, so that it does not end a chunk. */
void time_order_pass_over(struct time_order *order, const struct input *input, u64 offset,
			  u16 size);

struct time_order_client {
	/*
	 * False for a record that was passed over or is not wanted. *@time starts as that of the
	 * record before, which one that has no time of its own keeps.
	 */
	bool (*get_time)(void *context, const struct perf_event_header *record, u64 *time);
	/* @record is aligned to 8 bytes. */
	void (*deliver)(void *context, const struct perf_event_header *record);
};

/* Deliver all records, and count those that came after a later one. */
bool time_order_run(const struct time_order *order, const struct time_order_client *client,
		    void *context, u64 *late, GError **error);
