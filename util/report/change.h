/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The change in a mean between two sets of runs, and how far it can be trusted. */
#pragma once

#include <stdbool.h>

#include "util/base/ints.h"

enum side {
	BEFORE,
	AFTER
};

/* One figure, as the runs of one side gave it. */
struct series {
	u32 runs;
	double mean;
	double variance; /* from run to run */
	double least_variance;
};

/*
 * A few runs can agree by luck, more closely than the way they were measured allows. So the
 * variance is at least @least_variance.
 */
struct series series_of(const u64 *values, u32 runs, double least_variance);

static inline double change_of(const struct series sides[2])
{
	return sides[AFTER].mean - sides[BEFORE].mean;
}

struct interval {
	double low, high; /* around change_of() */
	double noise; /* the largest change in its direction whose interval would still hold 0 */
};

/*
 * An interval that misses the true change with probability @risk at most. It is found for the
 * ratio of the means, each plus @offset: the size below which a mean's noise is no longer in
 * proportion to it. Each side needs two runs, @offset must be positive, and @risk below 0.04.
 * @may_drift widens it for sides that were measured at different times.
 */
struct interval change_interval(const struct series sides[2], double offset, double risk,
				bool may_drift);

/*
 * The same for runs that were made in pairs, so that what the machine did to both of a pair cancels
 * out. @values has each side's figures, pair by pair.
 */
struct interval paired_interval(const struct series sides[2], const u64 *const values[2],
				double offset, double risk);
