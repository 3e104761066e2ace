/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What `record --watch` puts in a perf.data. Hits are ordinary samples of one breakpoint event,
 * with the watched address, a period of 1, and a struct watch_tag as their raw data. What was
 * watched when is in the raw data of a dummy event's samples, one entry in each. Entries come
 * before those that refer to them. A reader passes over kinds that it does not know.
 *
 * Clocks here are the nanoseconds that the target has run, on all CPUs together, less what
 * watching took.
 */
#pragma once

#include "util/profile/profile.h"

#define WATCH_EVENT_PREFIX "watch:"
#define WATCH_LOG_EVENT_NAME "watch-log"
#define WATCH_MAX_AIMS 4

enum watch_entry_kind {
	WATCH_ENTRY_SUBJECT = 1,
	WATCH_ENTRY_INSTANCE,
	WATCH_ENTRY_END,
	WATCH_ENTRY_TURN,
};

/* A type that is watched. Its name and its image's path follow, each with a terminator. */
struct watch_subject_entry {
	u32 kind, id; /* each kind's ids count from 0 */
	u64 size, type_id;
	u8 is_variable; /* the name is not the type's, but the symbol of the variable that was named
			 */
	u8 in_kernel, build_id_size, reserved;
	u8 build_id[BUILD_ID_MAX];
};

/* An object of that type, or an array of them. */
struct watch_instance_entry {
	u32 kind, id;
	u32 subject, reserved;
	u64 count;
	u64 clock; /* when it was found */
};

/* The instance is not known to have lasted beyond @clock, so later turns say nothing of it. */
struct watch_end_entry {
	u32 kind, instance;
	u64 clock;
};

/* What one register watched. */
struct watch_aim {
	u64 address;
	u64 offset; /* in the subject; in a long array, that of the first element */
	u64 pieces; /* how many such places the one at @address was drawn from, in one object */
	u32 instance, length;
};

/* How long the target ran on one CPU during a turn, with the time that its hits took. */
struct watch_exposure {
	u32 cpu, nanoseconds;
};

/* Registers that were armed together. The aims follow, and then the exposures. */
struct watch_turn_entry {
	u32 kind, id;
	u64 clock;
	u32 hit_cost; /* in nanoseconds, as the recorder measured it on itself */
	u16 aim_count, exposure_count;
};

struct watch_tag {
	u32 turn, aim;
};

static inline bool event_has_watch_log(const struct profile_event *event)
{
	return event->kind == EVENT_SIDE_BAND && (event->fields & PERF_SAMPLE_RAW) &&
	       g_str_equal(event->name, WATCH_LOG_EVENT_NAME);
}

static inline bool event_has_watch_tags(const struct profile_event *event)
{
	return event->kind == EVENT_WATCHPOINT && (event->fields & PERF_SAMPLE_RAW) &&
	       g_str_has_prefix(event->name, WATCH_EVENT_PREFIX);
}
