/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a struct's use asks of its layout, and how well a layout meets that. */
#pragma once

#include "util/advise/layout_rules.h"
#include "util/advise/usage.h"

/* Togetherness is judged by this many of the busiest functions. */
#define PROFILE_FUNCTIONS 64
/* A line that is fought over costs several times a fetch from memory. */
#define FIGHT_COST 8

/* A word or so of a member that is used. Weights are samples, the implied ones included. */
struct spot {
	u32 member, offset, width; /* as in struct touch */
	double samples, weight, frequency;
	double busy_implied; /* the implied part that comes from the busiest functions */
	bool is_hot, writes, is_atomic;
};

struct spot_pair {
	u32 first, second; /* the first is written */
};

struct share {
	u32 spot;
	double weight, implied;
	bool is_sure; /* and not only as one of several members that the code may have picked */
};

/* What one function touches. */
struct use {
	const char *function;
	double weight;
	GArray *shares; /* struct share */
};

struct member_demand {
	double loads, stores;		/* samples */
	double sure_loads, sure_stores; /* without those that may be another member's */
	double implied, implied_stores;
	double weight, busiest;
	const char *function; /* the one with the @busiest weight */
	bool is_hot, is_written, is_contended;
	bool is_sure;	   /* as in struct share, in any function */
	bool is_counted;   /* watchpoints or callgrind saw it used */
	bool is_mentioned; /* in a function that ran */
	bool is_atomic;
};

struct chunk_demand {
	double weight, samples;
	double profile[PROFILE_FUNCTIONS]; /* its weight in each of the first uses */
	bool is_hot;			   /* and worth moving for that */
	bool is_written, is_contended, is_atomic;
	bool is_lock; /* which other functions take, so that it may be hot without samples */
	u32 busiest;  /* its member with the most weight */
	/* Hot chunks of different groups must not share a line. No writer of group 0 is contended.
	 */
	u32 group;
};

struct demand {
	const struct layout_rules *rules;
	const struct usage *usage;
	u32 line_size;
	GArray *spots; /* struct spot */
	GArray *uses;  /* struct use, busiest first */
	struct member_demand *members;
	struct chunk_demand *chunks;
	u32 group_count;
	GArray *fights; /* struct fight between chunks, not members, of different groups */
	GArray *apart;	/* struct spot_pair: on different lines, and meant to be; see intent.h */
};

struct demand *demand_create(const struct layout_rules *rules, const struct usage *usage,
			     u32 line_size);
void demand_destroy(struct demand *demand);
DEFINE_AUTOPTR(demand)

/* From 0 to 1: how far the same functions use two chunks. */
double demand_affinity(const struct demand *demand, u32 a, u32 b);

struct measure {
	u64 size;
	u32 hot_lines;
	/* Lines, each weighted by its busiest spot: if objects start on one, and as they do. */
	double fetches, real_fetches;
	double fights;	  /* the samples of those that are on one line */
	u32 false_pairs;  /* with those of demand.apart that are on one line */
	bool is_off_line; /* some objects do not start on a line */
};

struct measure demand_measure(const struct demand *demand, const struct arrangement *arrangement);
/* The lines that hold the hot spots of @use. */
u32 demand_lines_of_use(const struct demand *demand, const struct arrangement *arrangement,
			const struct use *use);
/* The same for the mean object, wherever they start. With @use NULL, of all hot spots. */
double demand_mean_lines(const struct demand *demand, const struct arrangement *arrangement,
			 const struct use *use);
/* Whether the two chunks of @fight share a line in any of the sampled objects. */
bool demand_has_fight(const struct demand *demand, const struct arrangement *arrangement,
		      struct fight fight);
/* A quick estimate of the cost, which falls as hot members come closer. */
double demand_spread(const struct demand *demand, const struct arrangement *arrangement);
/* Whether a read-mostly member comes on to the line of one that several CPUs may write. */
bool demand_exposes_readers(const struct demand *demand, const struct arrangement *old,
			    const struct arrangement *new);
