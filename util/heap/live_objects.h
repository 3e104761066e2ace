/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The objects of one address space, found by their start or by any address inside them. */
#pragma once

#include <glib.h>

#include "util/base/ints.h"

struct alloc_trail;

struct live_object {
	u64 address;
	u64 size : 62;
	u64 is_single : 1;  /* it is known to be no array */
	u64 is_counted : 1; /* its allocation passed the filters */
	u64 time;
	struct alloc_trail *trail;
};

/* Start from zeroes. */
struct live_objects {
	size_t count;
	GHashTable *regions; /* stretches of addresses, by their number */
	struct region *recent[64];
	size_t empty_regions;
	GPtrArray *arrays;     /* of objects; all that were ever needed */
	void *spare_arrays[5]; /* a list for each size, linked through their first words */
	GTree *large;	       /* the starts of objects that may reach past the next block */
};

void live_objects_clear(struct live_objects *objects);

/* What these two return lasts until the next change. NULL if there is none. */
struct live_object *live_objects_at(struct live_objects *objects, u64 start);
struct live_object *live_objects_holding(struct live_objects *objects, u64 address);

/* A search misses the cache twice. Start the first load, or a little later the second. */
void live_objects_prefetch(struct live_objects *objects, u64 start, bool is_second);

/* There must be none at its address. */
void live_objects_add(struct live_objects *objects, const struct live_object *object);
/* @object is one that was returned above. */
void live_objects_remove(struct live_objects *objects, struct live_object *object);

void live_objects_foreach(const struct live_objects *objects,
			  void (*visit)(const struct live_object *object, void *context),
			  void *context);
