/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How far the addresses of one instruction range, and so whether it can be hitting the cache. */
#pragma once

#include "util/sharing/rivals.h"

struct scatter {
	u32 samples, distinct; /* the first few hundred, and their different lines */
	u64 first, lowest, highest;
	u64 pitch; /* divides the distance between any two addresses */
	GHashTable *lines;
};

enum reach {
	REACH_UNKNOWN, /* too few of its samples have an address */
	REACH_NEAR,
	REACH_FAR, /* over more lines than a core keeps close at hand */
};

/* A new table from struct instruction to struct scatter. */
GHashTable *scatters_create(void);
void scatters_add(GHashTable *scatters, const struct sighting *sighting);

/* Accepts NULL. */
enum reach scatter_reach(const struct scatter *scatter);
