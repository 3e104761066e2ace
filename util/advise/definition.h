/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A struct's definition as C source, rebuilt from its debug info. For C++, see class_definition.h.
 */
#pragma once

#include "util/advise/layout_rules.h"

/*
 * The definition that gives @arrangement, as printable lines. @comments has a text or NULL for each
 * member. NULL if it cannot be written so that it means the same. The caller frees the result.
 */
char *definition_of(const struct arrangement *arrangement, char *const *comments);

/* Its name, or for one without: "(union of a)", or a base's type. The caller frees it. */
char *member_label(const struct member *member);
