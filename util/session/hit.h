/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What every analysis consumes: a resolved sample, or several that agree in all that was asked. */
#pragma once

#include "util/image/address_space.h"
#include "util/session/site.h"
#include "util/session/weight.h"

#define CACHE_LINE_SIZE 64

/* The parts of a hit that its site does not imply. Those not asked for may be zero. */
enum hit_field {
	HIT_IP = 1 << 0,     /* @bias */
	HIT_THREAD = 1 << 1, /* @pid, @tid, @comm */
	HIT_CPU = 1 << 2,
	HIT_DATA_SOURCE = 1 << 3,
	HIT_DATA_LINE = 1 << 4, /* @data_address, at least to its cache line */
	HIT_ORIGIN = 1 << 5,
	HIT_GLOBAL = 1 << 6,
	HIT_ALLOCATION = 1 << 7,
	/* These two are in @target. */
	HIT_OWNER = 1 << 8,
	HIT_PATH = 1 << 9,
	HIT_OWN_CALL = 1 << 10,
	HIT_INPUT = 1 << 11,
	HIT_CGROUP = 1 << 12,
};

struct hit {
	struct site *site;
	struct target *target; /* the site's, unless its callers or the data address say more */
	u64 bias;	       /* the run-time address of the code minus the image's */
	u64 data_source;
	const struct alloc_site *origin; /* where the object at the data address was allocated */
	const char *global;		 /* the interned name of the variable there, or NULL */
	/* In a library's function: the program's own call that led there, if the chain says. */
	const struct code_address *own_call;
	const char *comm;   /* equal names are equal pointers */
	const char *cgroup; /* interned; NULL if the sample does not tell */
	u32 pid, tid, cpu;  /* or PROFILE_NO_ID */
	u32 event;	    /* index into metrics.events */
	u32 input;	    /* which of the files */

	struct amounts amounts;

	u64 data_address; /* 0: not known */

	/* The rest is only for a consumer, which gets one sample at a time. */
	bool is_address_inferred; /* from the code and the registers, not reported by hardware */
	/* The heap object at the data address: how far into it that is, and when it was made. */
	struct hit_allocation {
		u64 offset, size, time; /* all 0 if there is none */
	} allocation;
	/* One of these is NULL: a source gives samples, or else exact counts for places in the
	 * code. */
	const struct profile_sample *sample;
	const struct code_place *place;
	struct machine
		*machine; /* the mappings at that moment, if the source has addresses or chains */
};

typedef void hit_visitor(const struct hit *hit, void *context);

/*
 * What wants more of each sample than a session keeps. It gets the hits that pass the filters, in
 * each input's time order, and must be able to give its result between any two.
 */
struct consumer {
	hit_visitor *hit;
	/* The rest may be NULL. */
	void (*call)(u32 input, const struct profile_call *call, void *context);
	/* A better event has begun, so the hits so far weigh nothing: see counters_unweigh(). */
	void (*unweigh)(void *context);
	void *context;
	unsigned int fields; /* enum hit_field */
};
