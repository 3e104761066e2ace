/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How each struct is used: which functions touch which bytes, and which threads meet in it. */
#pragma once

#include "util/sharing/sharing.h"

/* Distinct objects are counted up to here. */
#define USAGE_MAX_OBJECTS 4096
/* Where in its line an object starts is counted in steps of this many bytes. */
#define PHASE_STEP 8
#define MAX_PHASES 32

/* Some bytes of a member that one instruction uses. Here, `samples` are ones of the mean weight. */
struct touch {
	const char *function; /* interned */
	u32 member;	      /* its index in the struct */
	u32 offset, width;    /* in the member; a width of 0 is somewhere in a long array */
	bool writes, is_atomic;
	bool is_undecided; /* it may use another member instead, which has a touch too */
	double samples;
	double frequency; /* the same samples, by their periods alone */
	double implied;	  /* what the heat of the code around it adds: see run_rate.h */
	double accesses;  /* as --watch estimates them, beside another event */
	double counted;	  /* its accesses, by watchpoints or callgrind */
};

/* Two threads used these members of one object at the same time. */
struct fight {
	u32 writer, other;
	double samples;
};

struct member_usage {
	struct turns turns; /* of its writes with other threads */
	u32 writer;	    /* the first thread or CPU seen to write it, plus 1 */
	bool has_several_writers;
};

struct usage {
	struct type *type;
	bool in_kernel;
	double samples, percent;
	u64 samples_taken; /* whatever they weigh: the evidence that there is */
	/* The part of @samples that only their addresses place in this struct, as on a lock. */
	double by_address;
	double accesses;	      /* as in struct touch */
	u64 hits;		      /* those that they rest on */
	GArray *touches;	      /* struct touch */
	GHashTable *fights;	      /* the set of struct fight */
	struct member_usage *members; /* one for each */
	GHashTable *objects;	      /* a set of hashes */
	u64 phases[MAX_PHASES];	      /* samples by where the object starts */
	struct turns turns;	      /* those of all its members together */
	u32 seen_by;		      /* as member_usage.writer */
	bool has_several_threads;
};

struct meetings;

/* A new table from interned type to struct usage, for the types that @meetings follows. */
GHashTable *usages_create(const struct meetings *meetings);

/* An empty one. */
struct usage *usage_create(struct type *type);
void usage_destroy(struct usage *usage);
DEFINE_AUTOPTR(usage)
