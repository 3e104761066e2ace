/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The session's allocations summed by site and by stack, with the samples on their objects. */
#pragma once

#include "util/session/session.h"

struct alloc_entry {
	const struct alloc_site *site;
	const struct alloc_stack *stack; /* NULL in a sum for the site */
	struct alloc_counts counts;
	/* Only in a sum for the site. */
	u64 peak_bytes;
	u64 samples, weight;
	bool is_wanted;
};

struct alloc_list {
	GPtrArray *sites, *leaks;  /* of struct alloc_entry, in no order */
	struct alloc_counts total; /* of @sites */
};

/* Unless both are NULL, list only sites whose objects are, or were accessed as, that type. */
struct alloc_list *alloc_list_create(struct session *session, struct type *type,
				     const char *type_name, GError **error);
void alloc_list_destroy(struct alloc_list *list);
DEFINE_AUTOPTR(alloc_list)
