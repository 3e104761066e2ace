/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The names of types and members in sentences and tables. */
#pragma once

#include "util/types/type.h"

/* For people: type_name(), or the typedef where the tag is private: PyObject for struct _object. */
const char *type_display_name(struct type *type);
/* The same with "unsigned long" for "long unsigned int". The caller frees it. */
char *type_plain_name(struct type *type);
/*
 * For people: "node.next", "long int (total)" or "(no access)". @type may be NULL, and then
 * @type_text stands for it. The caller frees it.
 */
char *member_display_name(struct type *type, const char *type_text, const char *member,
			  const char *variable);
