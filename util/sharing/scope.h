/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How two accesses to one line lie to each other: on the same bytes, in one object, or in two. */
#pragma once

#include "util/sharing/sharing.h"

bool sightings_overlap(const struct sighting *a, const struct sighting *b);
/* For two that do not overlap. */
enum sharing_scope sightings_scope(struct session *session, const struct sighting *a,
				   const struct sighting *b);

/* A cache of the structs that each target lies in. */
GHashTable *nests_create(void);
/*
 * The outermost struct of which the two use different objects, or NULL. Aligning it ends the fight,
 * whichever of its members they use:
 *
 *	struct pool { struct worker { long done, failed; } workers[8]; };
 */
struct type *sightings_element(struct session *session, GHashTable *nests,
			       const struct sighting *both[2]);
