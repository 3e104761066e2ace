// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/page/subjects.h"
#include "util/view/advice_views.h"
#include "util/view/cells.h"
#include "util/view/owner_cells.h"
#include "util/view/owner_view.h"

#define MAX_PARTS 12
/* Finding an owner's line takes much longer than the rest of its entry. */
#define OWNERS_WITH_LINES 100
#define OWNERS_WITH_CALLERS 30

static json_t *describe(struct subjects *subjects, const struct histogram_row *row, u32 rank)
{
	struct document *document = subjects->document;
	struct owner_use use = owner_use_of(subjects->uses, row->values, subjects->order->metric);
	bool is_named = *row->values[OWNER_VALUE_NAME].text;
	struct type *record = is_named && use.target ? use.target->owner.record : NULL;
	g_autofree char *member = record ? owner_member_names(&use.target->owner) : NULL;
	g_autoptr(table_t) strings = table_create();

	return json_pack("{so sb so so so* so* so*}", "name",
			 document_text(document, owner_title(row->values), TEXT_OTHER), "is_named",
			 is_named, "what",
			 document_cell(document, cell_of_use(strings, row->values, &use)), "place",
			 document_cell(document, cell_of_place(strings, subjects->session, &use,
							       rank < OWNERS_WITH_LINES)),
			 "holder", subjects_type_index(subjects, record), "member",
			 member ? json_printable(member) : NULL, "type",
			 subjects_type_index(subjects, row->values[OWNER_VALUE_TYPE].type));
}

static void list_owners(struct subjects *subjects, struct subject_list *list)
{
	const struct histogram_order *order = subjects->order;
	struct histogram *uses = subjects->uses;

	histogram_sort(uses, &(struct histogram_order){ order->metric });
	for (guint i = 0; i < uses->rows->len; i++) {
		const struct histogram_row *row = uses->rows->pdata[i];

		if (row->counters[order->metric->counter] && histogram_shows(uses, row, order) &&
		    !subject_list_is_full(subjects, list))
			subject_list_add(subjects, list, row, describe(subjects, row, i));
	}
}

/* The browser's table of the same has the text of the source lines too. */
static json_t *aspect_table(struct subjects *subjects, const struct histogram_row *row,
			    enum owner_aspect aspect)
{
	static const char *const titles[ASPECT_COUNT] = { "path", "type.member", "function" };
	const struct metric *metric = subjects->order->metric;
	g_autoptr(GArray) parts = owner_parts(subjects->uses, row->values, metric, aspect);
	struct table *table = table_create();

	table_add_column(table, "share", COLUMN_RIGHT);
	table_add_column(table, "op", 0);
	table_add_column(table, titles[aspect], COLUMN_NAMES);
	for (guint i = 0; i < MIN(parts->len, MAX_PARTS); i++) {
		const struct owner_part *part = &g_array_index(parts, struct owner_part, i);
		struct cell *cells = table_add_row(table, NULL)->cells;
		g_autofree char *name = owner_part_name(part);
		g_autofree char *marked =
			namesakes_mark(subjects->namesakes,
				       aspect == ASPECT_TYPES ? part->target->type : NULL, name);

		cells[0] = cell_percent(
			percent_of((double)part->weight, (double)row->counters[metric->counter]));
		cells[1] = cell_of_ops(table, part->ops);
		cells[2] =
			cell_text(table, aspect == ASPECT_TYPES ? STYLE_NAME : STYLE_PLAIN, marked);
	}
	if (parts->len > MAX_PARTS)
		table_add_foot(table, cell_printf(table, STYLE_DIM, "and %u more",
						  parts->len - MAX_PARTS));
	return document_take_table(subjects->document, table);
}

static json_t *findings_on(struct subjects *subjects, const char *owner)
{
	json_t *list = json_array();

	for (guint i = 0; i < subjects->findings->len; i++) {
		const struct finding *finding = subjects->findings->pdata[i];

		if (finding->problem != PROBLEM_NONE && owner_name_is(owner, finding->subject))
			json_array_append_new(list, subjects_finding(subjects, finding));
	}
	return list;
}

/* The rows of `allocs` for the sites whose objects the owner leads to; or NULL. */
static json_t *allocations_of(struct subjects *subjects, const char *owner)
{
	GHashTable *sites = g_hash_table_lookup(subjects->origins, owner);
	const struct table *all = subjects->allocations;
	g_autoptr(GPtrArray) rows = g_ptr_array_new();

	for (guint i = 0; sites && all && i < all->rows->len; i++) {
		if (g_hash_table_contains(sites, ((const struct row *)all->rows->pdata[i])->item))
			g_ptr_array_add(rows, all->rows->pdata[i]);
	}
	if (!rows->len)
		return NULL;
	json_t *table = document_rows(subjects->document, all, rows, NULL);

	json_object_set_new(
		table, "head",
		json_pack(
			"[s]",
			"the sites of its sampled objects, each with the figures of all that it allocated"));
	return table;
}

static json_t *owner_details(struct subjects *subjects, const struct histogram_row *row, u32 rank)
{
	const char *const names[] = { row->values[OWNER_VALUE_NAME].text, NULL };
	const struct analyses *analyses = subjects->analyses;

	if (rank >= MAX_DETAILED)
		return NULL;
	json_t *details = json_object();

	for (int aspect = 0; aspect < ASPECT_COUNT; aspect++)
		json_object_set_new(details, owner_aspect_name(aspect),
				    aspect_table(subjects, row, aspect));
	if (!*names[0])
		return details;
	g_autoptr(table_t) sharing =
		view_sharing_above(analyses->sharing, NULL, names, FOR_PEOPLE, 0);

	json_object_update_new(
		details,
		json_pack("{so so* so* so*}", "findings", findings_on(subjects, names[0]),
			  "allocations", allocations_of(subjects, names[0]), "sharing",
			  sharing->rows->len ? document_table(subjects->document, sharing) : NULL,
			  "callers",
			  rank < OWNERS_WITH_CALLERS
				  ? subjects_callers(subjects,
						     callers_of_owners(analyses->graph, names))
				  : NULL));
	return details;
}

const struct subject_kind subject_owners = { "owner", list_owners, owner_details };
