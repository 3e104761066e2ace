/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where objects come from: stacks, the sites in them, and the types that they allocate. */
#pragma once

#include "util/flow/engine.h"
#include "util/profile/missed_programs.h"
#include "util/types/type_table.h"

/* What the heap needs to know of the code. */
struct alloc_resolver {
	struct engine *engine;
	struct type_table *types;
	/* The site's name for a return address. Equal names are equal pointers. */
	const char *(*name_frame)(void *context, struct code_address frame);
	void *context;
};

/* The line that asked for objects of one type, past any wrappers of the allocator. */
struct alloc_site {
	const char *name;    /* "main walk.c:30"; interned */
	struct type *type;   /* interned; NULL if it is not known */
	struct image *image; /* or NULL */

	u64 held_bytes, peak_bytes;
	bool has_odd_sizes; /* some are no multiple of the type's, so none is taken for an array */
	bool has_unseen_frees; /* an address of its was handed out again with no free between */
};

struct alloc_counts {
	u64 allocations, bytes;
	/* Not freed when their process or the recording ended. */
	u64 live_objects, live_bytes;
	/* No free was recorded either, but it may be among those that the recording lacks. */
	u64 unsure_objects, unsure_bytes;
};

/* The objects of one site that came by one stack. */
struct alloc_trail {
	struct alloc_site *site;
	const struct alloc_stack *stack;
	struct alloc_counts counts;
};

struct alloc_stack {
	bool in_kernel;
	u32 depth;
	/* One without a type, then one for each larger type that the callers use the object as. */
	GArray *trails;
	struct code_address frames[]; /* return addresses, innermost first; an image may be NULL */
};

/* What has been allocated, in all the inputs. */
struct alloc_catalog {
	struct alloc_resolver resolver;
	GHashTable *stacks, *sites; /* sets */
	GHashTable *calls;	    /* a cache of what is known of each return address */
	/* What hits have as their origin if it is no recorded allocation. */
	struct alloc_site without_address, elsewhere;

	struct alloc_totals {
		u64 held_bytes, peak_bytes;
		u64 lost_in_user, lost_in_kernel;
		u64 unfinished; /* processes that had objects, and outlasted their recording */
		bool is_damaged, has_kernel, lacks_kernel_frees;
	} totals;
	struct missed_programs missed;
};

struct alloc_catalog *alloc_catalog_create(const struct alloc_resolver *resolver);
void alloc_catalog_destroy(struct alloc_catalog *catalog);

/* The stack with these frames. If it is new, their functions are analysed now. */
struct alloc_stack *alloc_catalog_stack(struct alloc_catalog *catalog, bool in_kernel,
					const struct code_address *frames, u32 depth);

/* The trail with the largest type that fits in @size bytes. */
struct alloc_trail *alloc_stack_trail(const struct alloc_stack *stack, u64 size);

/* The trail's counts, with all that the whole recording puts in doubt moved from live to unsure. */
struct alloc_counts alloc_trail_counts(const struct alloc_catalog *catalog,
				       const struct alloc_trail *trail);
