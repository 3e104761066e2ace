/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a debug format provides so that its types can load their parts on first use. */
#pragma once

#include "util/base/arena.h"
#include "util/types/type.h"

struct type_source_ops {
	/* NULL for void. */
	struct type *(*target)(struct type *type);
	/* Append to @members, in any order and with no sizes. */
	void (*members)(struct type *type, GArray *members);
	/* The rest may be NULL, and may find nothing. */
	void (*append_scope)(struct type *type, GString *name);
	struct type *(*definition)(struct type *type);
	struct type *(*virtual_method)(struct type *type, u64 slot);
	u8 (*convention)(struct type *type); /* enum convention */
	void (*enumerators)(struct type *type, GArray *enumerators);
	/* The file that declares a type or a variable or, failing that, the code of its crate. */
	const char *(*source_file)(struct type_source *source, void *const origin[2]);
	bool (*location)(struct type *type, const char **file, int *line);
};

struct type_source {
	const struct type_source_ops *ops;
	struct obstack arena; /* holds the types and their names */
	struct type *void_type;
	struct known_match *known_matches; /* see member_path.c */
	bool is_runtime; /* its image is the C or C++ library, whose types are no program's own */
	bool is_all_own; /* it is a kernel, which uses no library */
	unsigned int nesting; /* of loads in progress, which damaged input could make endless */
};

void type_source_init(struct type_source *source, const struct type_source_ops *ops);
void type_source_deinit(struct type_source *source);

struct type *type_source_new(struct type_source *source, enum type_kind kind);
/* An array of @count of @element, which it takes its size from. */
struct type *type_source_new_array(struct type_source *source, struct type *element, u64 count);
