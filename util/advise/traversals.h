/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How the code gets from object to object, and how much of the time each way takes. */
#pragma once

#include "util/advise/meetings.h"
#include "util/advise/scatter.h"

enum traversal_kind {
	TRAVERSAL_LINKS, /* each object is reached through the last, as in a list or a tree */
	TRAVERSAL_HOP,	 /* each is reached through a pointer in another, of which there are many */
	TRAVERSAL_ARRAY,
	TRAVERSAL_OTHER, /* in some other way, over more memory than stays in the cache */
	TRAVERSAL_KIND_COUNT,
};

struct traversal {
	double percent; /* of all weight */
	u64 samples;
	/* The rest is of its heaviest instruction. */
	struct site *site;
	double most;
	const struct scatter *scatter; /* of the heaviest that reaches far, or NULL */
	const struct type_span *via; /* the pointer that is followed, if it is the program's own */
};

/* The walks over one struct or union, or else over what a library holds for the program. */
struct traversals {
	struct type *type;
	const char *subject; /* without a type: the owner's name, or words on the function */
	struct traversal by_kind[TRAVERSAL_KIND_COUNT];
};

/* A new table of struct traversals, by their @type or else their @subject. */
GHashTable *traversals_create(const struct meetings *meetings);
