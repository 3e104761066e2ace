/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The sites that a pass wants, in a form that can refuse a sample by its run-time address alone. */
#pragma once

#include "util/session/hit.h"

struct wanted_sites {
	site_chooser *chooser;
	void *context;
	u32 counts[UINT16_MAX + 1]; /* by the low bits of an address, the sites that may be there */
};

/* @sites have been through a first pass. One set at a time; the caller frees it with g_free(). */
struct wanted_sites *wanted_sites_create(const GPtrArray *sites, site_chooser *chooser,
					 void *context);

/* Ask the chooser again. A site that it refuses leaves the set. */
bool wanted_sites_has(struct wanted_sites *wanted, struct site *site);

static inline bool wanted_sites_may_have(const struct wanted_sites *wanted, u64 ip)
{
	return wanted->counts[(u16)ip];
}
