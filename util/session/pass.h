/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One pass over a session's inputs, which turns their events into hits. See session_visit(). */
#pragma once

#include "util/session/session.h"

struct pass_options {
	/*
	 * The first pass makes the sites and the events' totals. Its hits are not resolved yet:
	 * they have no target's access, no inferred address and no sample.
	 */
	bool is_first;
	bool needs_comm, needs_origin;
	site_chooser *wants_site; /* or NULL for all; not for the first pass */
	hit_visitor *visit;	  /* gets what passes the filters on threads, CPUs and time */
	void *context;
};

bool pass_run(struct session *session, const struct pass_options *options, GError **error);

/* A new, empty set for session.sites. */
GHashTable *site_set_create(void);
/* The session's site that is like @key, made now if it is new. */
struct site *site_find(struct session *session, const struct site *key);
