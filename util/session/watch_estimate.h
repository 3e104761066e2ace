/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * From the hits of short turns to the accesses of the whole run.
 *
 * A turn stands for the time since its piece was last watched, so a hit counts for that time
 * divided by the progress that the program made in the turn. Progress is the turn's length less
 * what its hits took. But a hit takes microseconds, and a busy member is used every few
 * nanoseconds. Such a turn is *saturated*: it is all hits, and its progress is lost in their
 * jitter. What it still gives exactly is the ratios between the pieces that were armed together.
 * The rates of all busy pieces are fitted to those ratios, and then scaled to the least that would
 * saturate their turns. Their shares are therefore estimates, and their counts lower bounds.
 */
#pragma once

#include "util/session/watch_turns.h"

/* The estimate is made again without each of this many parts of the turns: a jackknife. */
#define WATCH_REPLICAS 16

/* Some bytes of a subject, in all its instances. */
struct piece_estimate {
	u32 subject;
	u64 offset, length, places;
	u32 turns; /* in which the target ran, and the instance is trusted */
	u64 hits;
	double accesses;
	double replicas[WATCH_REPLICAS];
	double unseen; /* so many accesses would have given one hit */
};

struct watch_estimate {
	GArray *pieces;			   /* struct piece_estimate */
	double (*weights)[WATCH_MAX_AIMS]; /* of a hit, by part and aim; 0 if it is not trusted
					    */
	double accesses;
	double saturated; /* the part of @accesses that comes from saturated turns */
};

void watch_estimate_init(struct watch_estimate *estimate, const struct watch_turns *log);
void watch_estimate_deinit(struct watch_estimate *estimate);
