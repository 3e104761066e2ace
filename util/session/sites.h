/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A session's sites: finding a sample's, and analysing the functions of the new ones together. */
#pragma once

#include "util/session/session.h"

/* A new, empty set for session.sites. */
GHashTable *site_set_create(void);
/* The session's site that is like @key, made now if it is new. */
struct site *site_find(struct session *session, const struct site *key);

/* Give each site that is new since the last call its function, or exclude it by the filters. */
void sites_locate_new(struct session *session);
/* Charge a located site, by the samples that are known so far. It keeps that answer. */
void sites_resolve(struct session *session, struct site *site);
