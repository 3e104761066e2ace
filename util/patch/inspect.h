/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a type to its definition in the source, and the restraints on its order. */
#pragma once

#include "util/patch/inspection.h"

/* The trees that have been read. Reading one is slow, so several structs can share it. */
struct source_trees;

/* A tree with more than @max_bytes of source is not read, and its structs cannot be opened. */
struct source_trees *source_trees_create(u64 max_bytes);
void source_trees_destroy(struct source_trees *trees);
DEFINE_AUTOPTR(source_trees)

/*
 * Find the definition of @type, and search the sources for what depends on its order. The error is
 * a clause that says why that cannot be done. The result must not outlive @trees.
 */
struct inspection *inspection_create(struct source_trees *trees, struct type *type, GError **error);
/*
 * The same from the defining file alone, and only with what the definition needs in order to
 * compile and to construct its members as before. NULL if that file does not tell.
 */
struct inspection *inspection_of_definition(struct source_trees *trees, struct type *type);
void inspection_destroy(struct inspection *inspection);
DEFINE_AUTOPTR(inspection)
