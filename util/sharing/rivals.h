/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The latest accesses, in fixed memory, and which of them another one contends with. */
#pragma once

#include "util/session/session.h"

struct sighting {
	/* These say which memory it is. Where that is shared, @address is the offset in it. */
	u64 space, address;
	u64 virtual_address;
	u64 time;      /* on a clock that stops while the program seems to wait for a CPU */
	u64 real_time; /* the sample's own */
	/* A timer shows that its thread has not slept or waited since then; else 0. */
	u64 running_since;
	u64 arrival; /* the latest serial when its thread drew its first sample */
	struct site *site;
	struct target *target;
	u32 pauses; /* how often the clock has stopped */
	u32 tid, cpu;
	u16 width;
	bool writes, in_kernel;
	u32 tag; /* the caller's */

	/* The rest is set when it is remembered. */
	u64 serial; /* later ones have higher numbers */
	/* For how long, and for how many sightings, its thread has had the place to itself. */
	u64 spell;
	u32 spell_count;
	bool was_brief[2]; /* the spell before this one, and the one before that */
};

struct rivals;

/* What a consumer must ask for, to give its hits to rivals_observe(). */
#define RIVALS_FIELDS (HIT_DATA_LINE | HIT_ALLOCATION)

/* Which memory the data address of @hit is in, as in struct sighting. */
void hit_find_memory(const struct hit *hit, u64 *space, u64 *address);

struct rivals *rivals_create(const struct metrics *metrics);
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
 * result lasts until the next call. @sighting is that of the latest hit observed.
 */
const struct sighting *rivals_meet(struct rivals *rivals, u64 place, struct sighting *sighting,
				   u64 window);

/* Whether the place went back and forth between two CPUs, and was not each one's for a while. */
bool sightings_interleave(const struct sighting *sighting, const struct sighting *rival);

/* What the meetings of two parties add up to. */
struct turns {
	/* Meetings in which both had come back since the one before, and neither had stayed long.
	 */
	u64 count, last_serial;
	u64 meetings, simultaneous;
};

void turns_count(struct turns *turns, const struct sighting *sighting,
		 const struct sighting *rival);
/* A hand-over, such as of an object that one thread fills before others read it, does not recur. */
bool turns_recur(const struct turns *turns);
/* They recur, and the threads were seen to run at once. */
bool turns_make_fight(const struct turns *turns);
