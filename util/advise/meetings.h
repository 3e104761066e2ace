/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What only the order and the addresses of samples say of structs: objects, and threads in them. */
#pragma once

#include "util/advise/routes.h"
#include "util/sharing/sharing.h"

struct meetings {
	/*
	 * Its usages have their objects, phases, writers and fights, the last in units of weight.
	 * Its routes that have a whole have their sums.
	 */
	struct routes routes;
	struct sharing_options options;
	struct rivals *rivals;
	struct seen_object *objects; /* those seen lately, by their lines */
	GHashTable *scatters;	     /* see scatter.h */
};

/* Follow the samples as the session is read. @name is as in struct routes; @options may be NULL. */
struct meetings *meetings_subscribe(struct session *session, const char *name,
				    const struct sharing_options *options);
void meetings_destroy(struct meetings *meetings);
DEFINE_AUTOPTR(meetings)
