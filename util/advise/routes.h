/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where the samples of one instruction go in the structs that it touches. */
#pragma once

#include "util/advise/places.h"
#include "util/advise/usage.h"

struct stop {
	struct usage *usage;
	struct place place;
	u32 touch; /* index in the usage's touches */
};

struct route {
	const struct access *access;
	/* The object that the address was in, if the instruction knows only a part of it. */
	struct type *whole;
	u64 offset;
	/* The instruction. These two do not tell routes apart. */
	struct image *image;
	u64 address;

	GArray *stops;
	struct cost_sums {
		u64 samples, period, weight; /* of the events of `percent` */
	} sums;
};

/* Routes, and the usages that they lead to. */
struct routes {
	struct session *session;
	const char *name; /* only types that answer to it are wanted; NULL for all */
	GHashTable *usages, *index;
	GPtrArray *list; /* in the order that they were found */
};

void routes_init(struct routes *routes, struct session *session, const char *name);
void routes_deinit(struct routes *routes);

/* The route that is like @key. If it is new, each of its stops gets a touch. */
struct route *routes_find(struct routes *routes, const struct route *key);
/* That of the hit's own type. */
struct route *routes_of_hit(struct routes *routes, const struct hit *hit);

struct cost_sums cost_sums_of(const struct metrics *metrics, const struct hit *hit);

static inline struct touch *touch_of(const struct stop *stop)
{
	return &g_array_index(stop->usage->touches, struct touch, stop->touch);
}
