// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/session/held_events.h"

#define FIRST_CAPACITY 256

void held_events_init(struct held_events *held)
{
	*held = (struct held_events){ 0 };
	arena_init(&held->arena);
	held->arena_start = obstack_alloc(&held->arena, 1);
}

void held_events_deinit(struct held_events *held)
{
	arena_deinit(&held->arena);
	g_free(held->events);
}

void held_events_clear(struct held_events *held)
{
	held->count = held->bytes = 0;
	obstack_free(&held->arena, held->arena_start);
	held->arena_start = obstack_alloc(&held->arena, 1);
}

struct held_event *held_events_add(struct held_events *held, enum held_kind kind)
{
	if (held->count == held->capacity) {
		held->capacity = MAX(2 * held->capacity, FIRST_CAPACITY);
		held->events = g_renew(struct held_event, held->events, held->capacity);
	}
	held->bytes += sizeof(struct held_event);
	held->events[held->count].kind = kind;
	held->events[held->count].site = NULL;
	return &held->events[held->count++];
}

const void *held_events_copy(struct held_events *held, const void *bytes, size_t size)
{
	held->bytes += size;
	return size ? obstack_copy(&held->arena, bytes, size) : NULL;
}

struct held_event *held_events_add_sample(struct held_events *held,
					  const struct profile_sample *sample)
{
	struct held_event *event = held_events_add(held, HELD_SAMPLE);

	event->sample = *sample;
	if (sample->regs.mask)
		event->sample.regs.values =
			held_events_copy(held, sample->regs.values,
					 __builtin_popcountll(sample->regs.mask) * sizeof(u64));
	if (sample->callchain)
		event->sample.callchain = held_events_copy(held, sample->callchain,
							   sample->callchain_length * sizeof(u64));
	if (sample->raw)
		event->sample.raw = held_events_copy(held, sample->raw, sample->raw_size);
	return event;
}
