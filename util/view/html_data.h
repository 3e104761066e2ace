/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the page's script is given. Every string in it is printable text, never markup. */
#pragma once

#include "util/view/analyses.h"
#include "util/view/views.h"

/*
 * A table for people: "head", "foot", "columns" and "rows". A cell is its text, or with a style the
 * pair of both. Columns that are empty throughout are left out.
 */
json_t *html_table(const struct table *table);

/* A table's head or foot. */
json_t *html_lines(const GArray *lines);

/* A struct or union: "head", the "members" of its layout, and the "lines" of its heat map. */
json_t *html_layout(const struct layout *layout, const struct instances *instances);

/* The first rows of a histogram by sym and srcline, as shares of @whole. They must be sorted. */
json_t *html_users(const GPtrArray *rows, const struct metric *metric, double whole);

/* The paths, types and code of the owner with @values. @types are those that the page lists. */
json_t *html_owner(struct histogram *uses, const struct key_value *values,
		   const struct metric *metric, GPtrArray *types);

/* The first rows of the report by @keys, or with NULL by owner. Their items must not be used. */
struct table *html_overview(struct session *session, const struct metric *metric, const char *keys);

/* All of it. Details are left out, the coldest types' first, once it nears @size_limit as text. */
json_t *html_report(const struct analyses *analyses, const struct histogram_order *order,
		    size_t size_limit);

/* @data as text that can stand inside a script element. The caller frees it. */
char *html_dump(const json_t *data);
