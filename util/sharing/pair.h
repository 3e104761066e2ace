/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the two sides of a pair are called, and the set of pairs by those names. */
#pragma once

#include "util/sharing/sharing.h"

struct sharing_side side_of_target(struct session *session, struct target *target);
/*
 * Code that is handed a member, such as a lock, does not know whose it is. If @part lies in the
 * object that @whole used, give its @side that object's names.
 */
bool side_name_as_part(struct session *session, struct sharing_side *side,
		       const struct sighting *part, const struct sighting *whole);
int side_compare(const struct sharing_side *a, const struct sharing_side *b);
/* The user that made @sighting, which is added if it is new. */
struct sharing_user *side_find_user(struct sharing_side *side, const struct sighting *sighting);

int pair_compare_identities(const struct sharing_pair *a, const struct sharing_pair *b);

/* A set that owns its pairs. */
GHashTable *pairs_create(void);
/* The pair with @key's identity, which is added if it is new. */
struct sharing_pair *pairs_find(GHashTable *pairs, const struct metrics *metrics,
				const struct sharing_pair *key);
