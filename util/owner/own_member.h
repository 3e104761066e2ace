/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The member of the program's own code that holds some bytes, and how to spell it. */
#pragma once

#include "util/types/member_path.h"

struct own_member {
	char *name;	     /* "Order.price" */
	struct type *record; /* the outermost of the program's own; not interned */
	u64 offset;	     /* of the member in @record */
	struct type *type;   /* the member's, as declared */
};

/* False if no such member holds @span. The caller frees the name. @variable may be NULL. */
bool own_member_at(const struct type_span *span, const char *variable, struct own_member *found);
/* The same for the outermost member that starts at @span, which is how far a pointer to it reaches.
 */
bool own_member_from(const struct type_span *span, struct own_member *found);

/* A lock or a list's link: the program may define it, but it is always a part of something else. */
bool type_is_plumbing(struct type *type);

/* If @span is in a library's C++ class, but in a struct of the program's own there, keep to that.
 */
bool span_enter_own(struct type_span *span);

/* The name without keyword and scopes: "map<int, Level>". The caller frees it. */
char *type_short_name(struct type *type);
