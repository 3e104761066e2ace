/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The owner of an access: the last member or variable on its path that the program's code declares.
 */
#pragma once

#include "util/owner/walk.h"

/* Where the bytes are, as seen from their owner. */
enum relation {
	RELATION_NONE,
	RELATION_INSIDE, /* in the member or the variable itself */
	RELATION_POINTEE,
	RELATION_ELEMENTS,
	RELATION_CHARACTERS,
	RELATION_BUCKETS, /* an array of pointers to nodes */
	RELATION_NODES,	  /* reached through other pointers, or round a loop */
	RELATION_COUNT,
};

struct owner {
	/* "Order.price", "particles.dx[]", "book"; several joined by "|"; "" if there is none. */
	const char *name;
	u8 relation; /* enum relation */
	/* These are NULL or 0 where there are several. */
	struct type *type;   /* of the member or the variable, as declared */
	struct type *record; /* the struct that has the member; NULL for a variable */
	u64 offset;	     /* of the member there */
};

/* @path is that of @access, which is in @activation. The name is put in @names. */
struct owner owner_of(struct walk *walk, struct activation *activation, struct path path,
		      const struct access *access, GStringChunk *names);
/* The same from the access's type and variable alone. */
struct owner owner_of_bytes(const struct access *access, GStringChunk *names);

/* path_text.c: "dict.table[] -> entry.key -> char", or "". The caller frees it. */
char *path_text(struct walk *walk, struct activation *activation, struct path path,
		const struct access *access);

/* Whether @variable, of a function in @image, may be named as an owner. */
bool variable_is_own(const struct link_variable *variable, struct image *image);
