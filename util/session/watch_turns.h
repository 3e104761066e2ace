/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The log of `record --watch` (util/profile/watch_log.h), read into memory and checked. */
#pragma once

#include "util/profile/watch_log.h"

struct logged_subject {
	struct watch_subject_entry entry;
	char *name, *path;
};

struct logged_instance {
	u32 subject;
	u64 count;
	u64 start, end; /* by the log's clock; it is trusted between them */
};

/* One turn on one CPU. */
struct turn_part {
	u32 cpu;
	double exposure;
	u32 hits[WATCH_MAX_AIMS];
	u32 traps; /* fewer than the hits if one instruction touched several aims */
	u64 last_time;
};

struct logged_turn {
	u64 clock;
	double hit_cost;
	u32 aim_count;
	struct watch_aim aims[WATCH_MAX_AIMS];
	u32 first_part, part_count;
};

/* Each array is of one of the structs above, by id. */
struct watch_turns {
	GArray *subjects, *instances, *turns, *parts;
};

/* This goes through all of @profile. It gives NULL if that has no such log. */
struct watch_turns *watch_turns_read(struct profile *profile);
/* Accepts NULL. */
void watch_turns_destroy(struct watch_turns *log);

static inline struct logged_turn *watch_turn_at(const struct watch_turns *log, u32 index)
{
	return &g_array_index(log->turns, struct logged_turn, index);
}

static inline struct logged_instance *watch_instance_of(const struct watch_turns *log,
							const struct watch_aim *aim)
{
	return &g_array_index(log->instances, struct logged_instance, aim->instance);
}

static inline struct turn_part *watch_part_at(const struct watch_turns *log, u32 index)
{
	return &g_array_index(log->parts, struct turn_part, index);
}

/* Find the turn, the aim and the part of a hit. False if the log lacks them. */
bool watch_turns_place(const struct watch_turns *log, const struct profile_sample *hit,
		       struct watch_tag *tag, u32 *part);
