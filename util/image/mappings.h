/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Address ranges that do not overlap. A forked process shares them until either changes one. */
#pragma once

#include "util/image/image.h"

struct mapping {
	u64 start, end;
	u64 origin;	    /* where byte 0 of the file would be; in the kernel, see @anchor */
	const char *anchor; /* the kernel's symbol that was at @origin */
	union {
		struct image *image;
		void *file; /* the recorder has no images, and keeps its own */
		u64 memory; /* of shared data: equal for mappings of the same thing */
	};
	u32 pid; /* of the process that made it, which may be an ancestor */

	/* Worked out on first use, which opens the image. */
	bool is_bound;
	u64 bias;
	u64 known_end; /* past it, what a module has there is not known */
};

/* NULL is a valid, empty set. */
struct mappings;

struct mappings *mappings_share(struct mappings *mappings);
void mappings_release(struct mappings *mappings);

/* Each cuts back whatever overlaps. */
void mappings_insert(struct mappings **mappings, const struct mapping *mapping);
void mappings_remove(struct mappings **mappings, u64 start, u64 end);

/* The mapping that holds @address, or NULL. */
struct mapping *mappings_at(struct mappings *mappings, u64 address);
/* The last that starts at or before @address, and the first that starts after it; or NULL. */
void mappings_around(struct mappings *mappings, u64 address, struct mapping *around[2]);
