/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The owners, types and functions of a report's page: a list of each, and the details of an entry.
 */
#pragma once

#include "util/calls/callers.h"
#include "util/page/document.h"
#include "util/page/report_page.h"
#include "util/view/namesakes.h"
#include "util/view/views.h"

/* Beyond so many of a kind, only a function that much is called through gets details. */
#define MAX_DETAILED 200

/* The rows of a report, by the value of its first key. */
struct breakdown {
	struct histogram *histogram;
	struct table *table;
	GHashTable *rows; /* -> GPtrArray of struct row */
};

/* What the subjects of one page share. */
struct subjects {
	struct document *document;
	const struct analyses *analyses;
	struct session *session;
	const struct histogram_order *order;
	GPtrArray *ranking, *findings; /* from the advisor */
	struct namesakes *namesakes;
	GHashTable *type_indexes; /* each listed struct type -> its place in the list */

	struct histogram *uses; /* see owner_uses_create() */
	struct histogram *types, *functions;
	json_t *function_callers;  /* made when first needed */
	struct table *allocations; /* of every site; NULL if none were recorded */
	GHashTable *origins; /* each owner's name -> the set of sites that its samples fell on */
	struct breakdown type_members, type_owners, function_members, function_lines;
};

/* One list, hottest first. Entries have "name", "share" and "figures". */
struct subject_list {
	json_t *entries;
	GPtrArray *rows; /* for each entry, its struct histogram_row */
	u32 left_out;
};

struct subject_kind {
	const char *name;
	/* Fill @list through subject_list_add(). */
	void (*list)(struct subjects *subjects, struct subject_list *list);
	/* @rank is the place of @row in the list. It may give NULL. */
	json_t *(*details)(struct subjects *subjects, const struct histogram_row *row, u32 rank);
};

/* The types must be listed before the owners, which refer to them. */
extern const struct subject_kind subject_types, subject_owners, subject_functions;

void subjects_init(struct subjects *subjects, struct document *document,
		   const struct analyses *analyses, const struct histogram_order *order);
void subjects_deinit(struct subjects *subjects);

/* Whether the list takes no more, in which case the row at hand is counted as left out. */
bool subject_list_is_full(const struct subjects *subjects, struct subject_list *list);
/* Add the entry for @row. It takes over @facts, which has its "name" and anything of its kind. */
void subject_list_add(struct subjects *subjects, struct subject_list *list,
		      const struct histogram_row *row, json_t *facts);

struct histogram *subjects_count_by(const struct subjects *subjects, const char *keys);
/* The table of the rows that start with @value, without the column @omitted; or NULL. */
json_t *subjects_breakdown(struct subjects *subjects, const struct breakdown *breakdown,
			   const struct key_value *value, const char *omitted);
/* Takes @callers over. NULL if it has no samples. */
json_t *subjects_callers(struct subjects *subjects, struct callers *callers);
json_t *subjects_finding(struct subjects *subjects, const struct finding *finding);
/* The place of @type in the list of types, or NULL. */
json_t *subjects_type_index(const struct subjects *subjects, struct type *type);
