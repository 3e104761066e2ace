/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From the name that a user gives to the types that it means. */
#pragma once

#include "util/session/session.h"

/*
 * A new array of the interned types with this tag or typedef, with or without keyword and scope,
 * or as a listing shortens it.
 * Types that have samples, or are embedded in one that has, are preferred. If there is none at
 * all, the error suggests near names.
 */
GPtrArray *type_search(struct session *session, const char *name, GError **error);

/* Only those preferred types, which is quick. The array may be empty. */
GPtrArray *type_search_sampled(struct session *session, const char *name);

/* Whether @name could mean @type, were there no better match. */
bool type_answers_to(struct type *type, const char *name);

/* A growing set of types, with those that are embedded in them. */
struct sampled_types *sampled_types_create(struct session *session);
void sampled_types_destroy(struct sampled_types *search);
DEFINE_AUTOPTR(sampled_types)
/* False if it was there. */
bool sampled_types_add(struct sampled_types *types, struct type *type);
/* A new array of those that match @name best. */
GPtrArray *sampled_types_named(const struct sampled_types *search, const char *name);

/* The struct or union that @type is or is an array of, completed; or NULL. */
struct type *type_record_within(struct type *type);

/* "node" for "struct node". */
const char *type_name_without_keyword(const char *name);
