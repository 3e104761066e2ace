/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The data that the page's script is given. Every string in it is printable text, never markup.
 *
 * A *text* is a string, or an array of strings and of indexes into the document's "names", which
 * has each C++ name once, shortened and whole. A *cell* is a text, or {"text", "style"}.
 */
#pragma once

#include <stdio.h>

#include "util/report/layout.h"
#include "util/sharing/instances.h"
#include "util/view/short_names.h"

/* Of one list. */
#define MAX_ENTRIES 2000

/* The listings on a page whose names must differ from each other, as short_names_add() has them. */
enum text_role {
	TEXT_OTHER,
	TEXT_TYPE,
	TEXT_FUNCTION,
};

struct document {
	json_t *data;
	size_t room; /* the bytes that may still be added */
	struct short_names *short_names;
	GPtrArray *names;
	GHashTable *name_indexes;
};

struct document *document_create(void);
void document_destroy(struct document *document);
DEFINE_AUTOPTR(document)

/* Count @value against the room. False, with nothing counted, if it does not fit. */
bool document_admits(struct document *document, const json_t *value);
/* Takes @value over. */
void document_set_if_room(struct document *document, json_t *object, const char *key,
			  json_t *value);

/* @plain is for a viewer that runs no scripts. */
bool document_write(struct document *document, FILE *out, const struct table *plain,
		    GError **error);

json_t *document_text(struct document *document, const char *text, enum text_role role);
json_t *document_cell(struct document *document, struct cell cell);
/* A table's head or foot. */
json_t *document_lines(struct document *document, const GArray *lines);

/* "head", "foot", "columns" and "rows", without the columns that are empty throughout. */
json_t *document_table(struct document *document, const struct table *table);
/* The same, and then @table is destroyed. */
json_t *document_take_table(struct document *document, struct table *table);
/* Only @rows of it, and without the column called @omitted, which may be NULL. */
json_t *document_rows(struct document *document, const struct table *table, const GPtrArray *rows,
		      const char *omitted);

/* The first rows of a histogram by sym and srcline, as shares of @whole. They must be sorted. */
json_t *document_users(struct document *document, const GPtrArray *rows,
		       const struct metric *metric, double whole);

/* A struct or union: "head", the "members" of its layout, and the "lines" of its heat map. */
json_t *document_layout(struct document *document, const struct layout *layout,
			const struct instances *instances);
