/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a sample's data address says of it: the object's origin, and a type if the code gave none.
 */
#pragma once

#include "util/heap/heap.h"
#include "util/session/session.h"

/* Whether its samples' data addresses may give the site a type, or a watchpoint's a better one. */
bool site_needs_addresses(const struct site *site);

/* A new, empty set for session.address_targets. */
GHashTable *address_targets_create(void);

/* If @hit has no type, and its address is in a live typed object or a global, give it that member.
 */
void hit_type_by_address(struct session *session, struct heap *heap, struct hit *hit);

/*
 * The same for the hit of a watchpoint on the @length bytes at its data address. It is charged to
 * those of them that were touched, even if the instruction touched others first.
 */
void hit_type_by_watchpoint(struct session *session, struct heap *heap, struct hit *hit,
			    u64 length);
void hit_find_origin(struct session *session, struct heap *heap, struct hit *hit);
void hit_find_allocation(struct heap *heap, struct hit *hit);
void hit_find_global(struct session *session, struct hit *hit);
