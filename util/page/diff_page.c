// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/page/diff_page.h"

#include "util/page/document.h"

#define MAX_WITH_LAYOUTS 30

struct comparing {
	struct document *document;
	const struct diff *diff;
	const struct table *table;
	struct histogram *types[2]; /* by enum side; NULL unless the rows are grouped by type */
};

/* Rows are matched by name, so one that several types have stands for no single layout. */
static struct type *record_named(const struct histogram *types, const char *name)
{
	struct type *found = NULL;

	for (guint i = 0; i < types->rows->len; i++) {
		const struct key_value *value =
			((struct histogram_row *)types->rows->pdata[i])->values;

		if (!value->type || !type_is_record(value->type) || !g_str_equal(value->text, name))
			continue;
		if (found)
			return NULL;
		found = value->type;
	}
	return found;
}

static json_t *layouts_of(const struct comparing *comparing, const char *name)
{
	json_t *layouts = json_array();

	for (int side = BEFORE; side <= AFTER; side++) {
		struct session *session = comparing->diff->sessions[side];
		struct type *type = record_named(comparing->types[side], name);
		const struct metric *metric = metrics_find(
			&session->metrics,
			comparing->diff->is_of_weight ? NULL : comparing->diff->metric_name, NULL);
		g_autoptr(layout_t) layout =
			type && metric ? layout_create(session, type, metric) : NULL;

		json_array_append_new(layouts,
				      layout ? document_layout(comparing->document, layout, NULL)
					     : json_null());
	}
	return layouts;
}

/* @rows are a group's own, and then those of its parts. */
static json_t *entry_of(const struct comparing *comparing, const GPtrArray *rows, u32 rank)
{
	const struct diff_row *group = ((const struct row *)rows->pdata[0])->item;
	const struct comparison *comparison =
		group ? &group->comparison : &comparing->diff->elapsed;
	bool is_sum = !group || group == comparing->diff->total;
	json_t *table = document_rows(comparing->document, comparing->table, rows, NULL);
	json_t *entry = json_pack("{sb sf sf so}", "is_sum", is_sum, "before",
				  comparison->sides[BEFORE].mean, "after",
				  comparison->sides[AFTER].mean, "table", table);

	json_object_update_new(table, json_pack("{s[] s[]}", "head", "foot"));
	if (!document_admits(comparing->document, entry))
		comparing->document->room = 0;
	else if (!is_sum && comparing->types[BEFORE] && rank < MAX_WITH_LAYOUTS)
		document_set_if_room(comparing->document, entry, "layouts",
				     layouts_of(comparing, group->values[0].text));
	return entry;
}

static json_t *list_groups(const struct comparing *comparing)
{
	const GPtrArray *all = comparing->table->rows;
	g_autoptr(GPtrArray) rows = g_ptr_array_new();
	json_t *entries = json_array();
	u32 left_out = 0;

	for (guint i = 0; i < all->len; i++) {
		u32 rank = json_array_size(entries);

		g_ptr_array_add(rows, all->pdata[i]);
		if (i + 1 < all->len && ((const struct row *)all->pdata[i + 1])->depth)
			continue;
		if (rank < MAX_ENTRIES && comparing->document->room)
			json_array_append_new(entries, entry_of(comparing, rows, rank));
		else
			left_out++;
		g_ptr_array_set_size(rows, 0);
	}
	return json_pack("{so si}", "entries", entries, "left_out", left_out);
}

bool page_write_diff(FILE *out, const struct diff *diff, const struct diff_view_options *options,
		     GError **error)
{
	g_autoptr(document_t) document = document_create();
	g_autoptr(table_t) table = view_diff(diff, options);
	struct comparing comparing = { document, diff, table };
	struct sort_keys first = { 1, { diff->keys.at[0] } };
	json_t *whole = document_table(document, table);

	for (int side = BEFORE; g_str_equal(first.at[0]->name, "type") && side <= AFTER; side++)
		comparing.types[side] = histogram_of_session(diff->sessions[side], &first);
	document_admits(document, whole);
	json_object_set_new(document->data, "diff",
			    json_pack("{ss so so}", "key", first.at[0]->name, "table", whole,
				      "list", list_groups(&comparing)));
	histogram_destroy(comparing.types[BEFORE]);
	histogram_destroy(comparing.types[AFTER]);
	return document_write(document, out, table, error);
}
