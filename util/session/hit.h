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
	/*
	 * Everything, for one sample at a time, in each input's time order. It reads the inputs
	 * again, so use it only for what is marked so below.
	 */
	HIT_EACH_SAMPLE = 1 << 4,
	/* @origin. It costs a replay of the allocations, so HIT_EACH_SAMPLE does not imply it. */
	HIT_ORIGIN = 1 << 5,
};

struct hit {
	struct site *site;
	struct target *target; /* the site's, unless the data address says otherwise */
	u64 bias;	       /* the run-time address of the code minus the image's */
	u64 data_source;
	const struct alloc_site *origin; /* where the object at the data address was allocated */
	const char *comm;		 /* equal names are equal pointers */
	u32 pid, tid, cpu;		 /* or PROFILE_NO_ID */
	u32 event;			 /* index into metrics.events */

	struct amounts amounts;

	/* Only with HIT_EACH_SAMPLE. */
	u64 data_address;	  /* 0: not known */
	bool is_address_inferred; /* from the code and the registers, not reported by hardware */
	u32 input;		  /* which of the files */
	/* For its time, callchain and raw data. NULL with callgrind. */
	const struct profile_sample *sample;
	const struct profile_cost *cost; /* with callgrind, else NULL */
	struct machine *machine;	 /* the mappings at that moment */
};

typedef void hit_visitor(const struct hit *hit, void *context);
/* Whether a visitor wants the hits of @site. It is asked again for each, until it says no. */
typedef bool site_chooser(struct site *site, void *context);
