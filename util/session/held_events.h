/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Copies of a stretch of events, kept until the functions that their samples fell in are analysed.
 */
#pragma once

#include "util/base/arena.h"
#include "util/session/hit.h"

enum held_kind {
	HELD_SAMPLE,
	HELD_COST,
	HELD_MMAP,
	HELD_COMM,
	HELD_FORK,
	HELD_EXIT,
	HELD_LOST,
};

struct held_event {
	u8 kind; /* enum held_kind */
	/* Of a sample or a cost. A sample that only the heap wants has no site. */
	struct site *site;
	const char *comm;
	u64 bias;
	union {
		struct profile_sample sample;
		struct profile_cost cost;
		struct profile_mmap map;
		struct profile_comm name;
		struct profile_task task;
		struct profile_lost lost;
	};
};

struct held_events {
	struct held_event *events;
	size_t count, capacity;
	size_t bytes; /* with what the events point to */
	struct obstack arena;
	void *arena_start;
};

void held_events_init(struct held_events *held);
void held_events_deinit(struct held_events *held);
void held_events_clear(struct held_events *held);

/* A new event, of which only the kind is set. It may move when the next is added. */
struct held_event *held_events_add(struct held_events *held, enum held_kind kind);
/* The same, with a copy of @sample and of all that it points to. */
struct held_event *held_events_add_sample(struct held_events *held,
					  const struct profile_sample *sample);
/* A copy that lasts until the events are cleared. */
const void *held_events_copy(struct held_events *held, const void *bytes, size_t size);
