/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From the name that a user gives to the types that it means. */
#pragma once

#include "util/session/session.h"

/*
 * A new array of the interned types with this tag or typedef, with or without keyword and scope.
 * Types that have samples, or are embedded in one that has, are preferred. If there is none at
 * all, the error suggests near names.
 */
GPtrArray *type_search(struct session *session, const char *name, GError **error);
/* The one of those with the most samples, which is a struct or union. A note tells of others. */
struct type *type_search_hottest(struct session *session, const char *name, GError **error);

/* Only those preferred types, which is quick. The array may be empty. */
GPtrArray *type_search_sampled(struct session *session, const char *name);

/* The struct or union that @type is or is an array of, completed; or NULL. */
struct type *type_record_within(struct type *type);

/* "node" for "struct node". */
const char *type_name_without_keyword(const char *name);
