/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a session knows of the inputs that were recorded with --watch. */
#pragma once

#include "util/session/session.h"
#include "util/session/watch_turns.h"

/* If this input has a watch log, read it and estimate. Call it before the input's pass. */
void watched_read(struct session *session, u32 input);

/* How many accesses a hit of `record --watch` stands for; 0 if its object is not trusted. */
u64 watched_period(const struct session *session, u32 input, const struct profile_sample *hit);

/*
 * What such a hit was aimed at, or NULL for any other sample. *@type is the interned type that
 * holds it, or NULL if that cannot be found; *@variable is the name of the one variable that was
 * watched, or NULL.
 */
const struct watch_aim *watched_aim(struct session *session, const struct hit *hit,
				    struct type **type, const char **variable);

/* What the watchpoints say of some bytes of a type. */
struct watched_bytes {
	u32 pieces;	 /* how many of those there had a turn: see util/watch/pieces.h */
	bool is_sampled; /* an array among them had fewer turns than it has elements */
	bool is_brief;	 /* one of them had no hit, but in too few turns to tell */
	u64 hits;
	double accesses;
	/* Half the width of a 95% interval. Without hits, the most accesses that are likely. */
	double error;
};

struct watched_type {
	bool is_watched;
	u64 instances;
};

struct watched_type watched_type(struct session *session, struct type *type);
/* Below an array, @offset is in element 0. */
struct watched_bytes watched_bytes(struct session *session, struct type *type, u64 offset,
				   u64 size);
