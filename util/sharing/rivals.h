/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The latest accesses, in fixed memory, and which of them another one contends with. */
#pragma once

#include "util/session/session.h"

struct sighting {
	u64 space; /* equal where the same address is the same memory */
	u64 address;
	u64 time;    /* on a clock that stops while the program seems to wait for a CPU */
	u64 serial;  /* set when it is remembered: later ones have higher numbers */
	u64 spell;   /* set then too: for how long its thread has had the place to itself */
	u64 arrival; /* the latest serial when its thread drew its first sample */
	struct site *site;
	struct target *target;
	u32 pauses; /* how often the clock has stopped */
	u32 tid, cpu;
	u16 width;
	bool writes, in_kernel;
	u32 tag; /* the caller's */
};

struct rivals;

struct rivals *rivals_create(void);
void rivals_destroy(struct rivals *rivals);
DEFINE_AUTOPTR(rivals)

/* Give this every hit that a consumer gets. False if @hit does not say which data it used. */
bool rivals_observe(struct rivals *rivals, const struct hit *hit, struct sighting *sighting);
/* Whether the hits so far, with an address or not, are of more than one thread. */
bool rivals_saw_several_threads(const struct rivals *rivals);

/*
 * Remember @sighting under @place, which names a line or an object in its space. Returns another
 * thread's sighting of that place from the last @window nanoseconds, of which one of the two wrote;
 * or NULL. Of several, each is as likely, so that a rival is blamed as often as it comes. The
 * result lasts until the next call.
 */
const struct sighting *rivals_meet(struct rivals *rivals, u64 place, struct sighting *sighting,
				   u64 window);

/* Whether the threads of @sighting and of its @rival ran at once, and not one after the other. */
bool sightings_interleave(const struct sighting *sighting, const struct sighting *rival);

/* Meetings in which both had come back since the one before, and neither had stayed long. */
struct turns {
	u64 count, last_serial;
};

void turns_count(struct turns *turns, const struct sighting *a, const struct sighting *b);
/* A hand-over, such as of an object that one thread fills before others read it, is no fight. */
bool turns_make_fight(const struct turns *turns);
