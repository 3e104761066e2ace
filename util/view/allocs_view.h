/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Allocation sites, and what was never freed, as tables. */
#pragma once

#include "util/session/session.h"
#include "util/view/table.h"

struct allocs_options {
	enum audience audience;
	/*
	 * Only the sites that allocate this type, or whose objects were accessed as it. Give it
	 * interned or by name; neither means all sites.
	 */
	struct type *type;
	const char *type_name;
	const char *order; /* the name of a CSV column, or NULL for the usual order */
	u32 max_rows;	   /* of sites or of stacks; 0 for all */
};

/*
 * One row for each site. Unless the session was opened to keep HIT_ORIGIN, this reads the inputs
 * again. If they have no allocations it fails, with a message that says how to record them. Items
 * are struct alloc_site.
 */
struct table *view_allocs(struct session *session, const struct allocs_options *options,
			  GError **error);

/* The same for each stack that allocated something that was never freed. Rows have no items. */
struct table *view_leaks(struct session *session, const struct allocs_options *options,
			 GError **error);
