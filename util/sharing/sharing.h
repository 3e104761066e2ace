/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Members that fight over a cache line. A sample is contended if another thread touched its line
 * shortly before and one of the two wrote. It is charged to one such pair, so the pairs add up.
 */
#pragma once

#include "util/sharing/rivals.h"

#define SHARING_WINDOW_MS 10
#define NANOSECONDS_PER_MS 1000000
#define SHARING_NEEDS_ADDRESSES                                                                    \
	"the recording has neither data addresses nor registers; use 'datatype-prof record', 'perf mem record' or 'perf record -I'"

/* Zeroes give the defaults. */
struct sharing_options {
	u32 line_size; /* a power of two */
	u64 window;    /* how long "shortly before" is, in nanoseconds */
};

enum sharing_scope {
	SHARING_OBJECT,	    /* both in one object */
	SHARING_ELEMENTS,   /* in different elements of one array */
	SHARING_NEIGHBOURS, /* in objects that lie side by side */
	SHARING_UNTYPED,    /* one of the two has no type, or no offset, to tell by */
};

/* An instruction that took part. */
struct sharing_user {
	struct site *site;
	struct target *target;
	u64 meetings;
	u64 observed; /* its own part of sharing_pair.observed */
};

/* One member of a pair. The names are interned. */
struct sharing_side {
	struct type *type; /* NULL if the access has none */
	const char *type_text, *member;
	const char *variable; /* "" for a struct or union */
	bool reads, writes;
	GPtrArray *users;    /* struct sharing_user, busiest first; never empty */
	GHashTable *threads; /* the set of thread ids; in the kernel, of CPUs */
};

static inline struct sharing_user *sharing_user_at(const struct sharing_side *side, u32 index)
{
	return side->users->pdata[index];
}

struct sharing_pair {
	struct sharing_side sides[2];
	bool is_true;	  /* they touch the same bytes, or the same lock */
	bool is_together; /* false, but several threads write both: apart, both lines would move */
	bool in_kernel;
	enum sharing_scope scope;
	/* If the two are in different objects of one struct, also within an array: that struct. */
	struct type *element;
	u64 *counters; /* see metric.h */
	u64 hitm;      /* samples where the hardware saw the line come from another core */
	/* Hits of watchpoints that interleaved, and those on the heels of the other's. */
	u64 observed, close_calls;
	/* The weight of the samples for which the line may just have moved, and so what it may
	 * cost. */
	u64 interleaved_weight;
	double cost; /* in percent; see sharing_so_far() */
	u64 line;    /* the address of one line where it happened */
	struct turns turns;
};

struct sharing {
	struct session *session;
	struct sharing_options options; /* with the defaults filled in */
	GPtrArray *pairs;		/* struct sharing_pair: those that fight, costliest first */
	GPtrArray *in_turns;		/* those that kept meeting, but never ran at once */
	/* HITM samples whose writer was not sampled, by type and member, hottest first. */
	struct histogram *unpaired;
	struct histogram *unaddressed; /* likewise, the typed samples without an address */
	/* Samples on an access; those with an address; those where it came from registers. */
	u64 accesses, addressed, inferred;
	u64 snooped; /* those where the hardware said whether the line was contended */
	u64 watched; /* those that are hits of watchpoints */
	bool has_several_threads;
};

/* What follows the samples as a session is read. @options may be NULL. */
struct sharing_finder *sharing_finder_subscribe(struct session *session,
						const struct sharing_options *options);
void sharing_finder_destroy(struct sharing_finder *finder);
DEFINE_AUTOPTR(sharing_finder)

/*
 * What has been found so far. It lasts until the next call, or the finder's end. A pair's cost is
 * its interleaved weight, or more if watchpoints saw a fight that the timer's samples missed.
 */
const struct sharing *sharing_so_far(struct sharing_finder *finder);

/* @options, which may be NULL, with the defaults filled in. */
struct sharing_options sharing_options_settled(const struct sharing_options *options);

/*
 * A new sentence on the member of @type (NULL: of any) with the most samples that lack an address,
 * if those are many out of @samples; or NULL.
 */
char *sharing_blind_spot(const struct sharing *sharing, struct type *type, u64 samples);

/* The share of the pairs that only took turns, and involve @type unless that is NULL. */
double sharing_percent_in_turns(const struct sharing *sharing, struct type *type);
/* A new sentence on those, or NULL if they are not worth one. */
char *sharing_turns_note(const struct sharing *sharing, struct type *type);

/* Whether the fight was seen to happen, by the hardware or by watchpoints. */
bool sharing_pair_is_observed(const struct sharing_pair *pair);

/* Whether either member is in the interned @type, which may be embedded in another. */
bool sharing_pair_involves(const struct sharing_pair *pair, struct type *type);
