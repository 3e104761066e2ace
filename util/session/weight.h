/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a sample stands for, in which unit, and which events' weights may be added. */
#pragma once

#include "util/profile/profile.h"

/* Where a recording has several of these, percentages are of the one that is listed first. */
enum weight_unit {
	WEIGHT_LATENCY,	    /* cycles that accesses took: the period times the latency */
	WEIGHT_CYCLES,	    /* the period of a counter of the core's cycles */
	WEIGHT_NANOSECONDS, /* the period of a clock */
	/* The rest are not time. Each is its period. */
	WEIGHT_WATCHED_ACCESSES,
	WEIGHT_EVENTS, /* page faults, cache misses, callgrind's reads: each event has its own */
	WEIGHT_TRACEPOINT_HITS,
};

/* What one sample adds to a cost, or the sum of several. With callgrind, a sample is one event. */
struct amounts {
	u64 samples, period, weight;
	/* Of samples with a measured latency: their weight, and their period. */
	u64 latency, timed_period;
	double weight_squares; /* the variance of @weight, as samples come by chance */
};

static inline void amounts_add(struct amounts *sum, const struct amounts *more)
{
	sum->samples += more->samples;
	sum->period += more->period;
	sum->weight += more->weight;
	sum->latency += more->latency;
	sum->timed_period += more->timed_period;
	sum->weight_squares += more->weight_squares;
}

static inline struct amounts amounts_of_count(u64 count)
{
	return (struct amounts){ .samples = count, .period = count, .weight = count };
}

enum weight_unit weight_unit_of(const struct profile_event *event);
/* "latency cycles", "cycles", "ns" or "events". */
const char *weight_unit_name(enum weight_unit unit);

/* @unit is that of @event. */
struct amounts weigh_sample(const struct profile_event *event, enum weight_unit unit,
			    const struct profile_sample *sample);

/* Whether two events measure one thing, as cycles:u and cycles:k do, or two kinds of core. */
bool events_are_alike(const struct profile_event *a, const struct profile_event *b);
/*
 * Whether two events that are alike, and were recorded together, see some of the same work, so that
 * their sum would count it twice. The ops are the enum memory_op that each one's samples had.
 */
bool events_overlap(const struct profile_event *a, u8 a_ops, const struct profile_event *b,
		    u8 b_ops);
/* Whether a memory event is meant to stand for all loads or stores, and not for one outcome. */
bool event_is_general(const struct profile_event *event);
