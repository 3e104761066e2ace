/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finding a type's definition in its source, and making sure that it is the one that was built. */
#pragma once

#include "util/patch/body.h"
#include "util/patch/source_tree.h"

/* The definition of @type at @line of @source, with the members of its fields and pieces set. */
struct body *body_match(struct source_tree *tree, struct source *source, int line,
			struct type *type, GError **error);

/* Its tag or typedef without template arguments, interned; or NULL. */
const char *type_source_name(const struct type *type);
