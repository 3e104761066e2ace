// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/page/document.h"
#include "util/report/line_map.h"
#include "util/view/views.h"

/* The map ends after so many rows. A run of lines inside one member is one row. */
#define MAX_MAP_ROWS 1024
#define ROUNDING 1e-6

/* The columns of view_layout() for people. */
enum {
	LAYOUT_OFFSET = 2,
	LAYOUT_SIZE,
	LAYOUT_DECLARATION,
	LAYOUT_COUNTS, /* from here to the last two, what is behind, and what watchpoints counted */
};

struct drawing {
	struct document *document;
	const struct layout *layout;
	double whole;
	json_t *members;
	u32 count_columns;
	GHashTable *places; /* for each node that has a row, its index in @members */
};

static json_t *cell_string(struct cell cell)
{
	return json_string(cell_format(cell, FOR_PROGRAMS, (char[CELL_BUFFER_SIZE]){ 0 }));
}

/* The script would round some otherwise. */
static json_t *percent_string(double percent)
{
	return json_string(percent > 0 ? PERCENT_TEXT(percent) : "");
}

static json_t *counts_of(const struct drawing *drawing, const struct row *row)
{
	json_t *counts = json_array();
	char buffer[CELL_BUFFER_SIZE];

	for (u32 i = 0; i < drawing->count_columns; i++)
		json_array_append_new(counts, json_string(cell_format(row->cells[LAYOUT_COUNTS + i],
								      FOR_PEOPLE, buffer)));
	return counts;
}

static json_t *heat_of(const struct drawing *drawing, const struct layout_node *node)
{
	double load = percent_of(node->load_heat, drawing->whole);
	double store = percent_of(node->store_heat, drawing->whole);

	return json_pack("{sf sf so so so}", "load", load, "store", store, "load_text",
			 percent_string(load), "store_text", percent_string(store), "users",
			 document_users(drawing->document, node->users->rows,
					drawing->layout->metric, drawing->whole));
}

static void add_member(struct drawing *drawing, const struct row *row)
{
	const struct layout_node *node = row->item;
	json_t *member = json_pack(
		"{so so so si}", "offset", cell_string(row->cells[LAYOUT_OFFSET]), "size",
		cell_string(row->cells[LAYOUT_SIZE]), "text",
		document_text(drawing->document, row->cells[LAYOUT_DECLARATION].text, TEXT_OTHER),
		"depth", row->depth);
	g_autofree char *path = node && (node->alternatives || (node->member && node->member->name))
					? layout_node_path(node)
					: NULL;

	if (!node || layout_node_is_hole(node))
		json_object_set_new(member, "kind", json_string(node ? "hole" : "folded"));
	if (path)
		json_object_set_new(member, "path", json_printable(path));
	if (node && node->owner)
		json_object_set_new(member, "owner",
				    document_text(drawing->document, node->owner, TEXT_OTHER));
	if (node && node->load_heat + node->store_heat > 0)
		json_object_update_new(member, heat_of(drawing, node));
	if (drawing->count_columns)
		json_object_update_new(
			member, json_pack("{so sb}", "counts", counts_of(drawing, row), "counted",
					  node && (node->touched || node->behind_within)));
	if (node)
		g_hash_table_insert(drawing->places, (void *)node,
				    GSIZE_TO_POINTER(json_array_size(drawing->members)));
	json_array_append_new(drawing->members, member);
}

/* A wrapper such as atomic_t stands for what is in it, as it does in the layout. */
static const struct layout_node *unwrapped(const struct drawing *drawing,
					   const struct layout_node *node)
{
	while (node && !g_hash_table_contains(drawing->places, node) && node->parent->parent &&
	       node->parent->children->len == 1)
		node = node->parent;
	return node;
}

/* Bytes of one member: their number, its path, its heat, whether it is written, and its row. */
static json_t *piece_of(const struct drawing *drawing, const struct byte_heat *byte, int width)
{
	const struct layout_node *node = unwrapped(drawing, byte->node), *listed = node;
	void *place = NULL;

	if (!node || layout_node_is_hole(node))
		return json_pack("[i]", width);
	while (listed && !g_hash_table_lookup_extended(drawing->places, listed, NULL, &place))
		listed = listed->parent;
	double own = percent_of(node->load_heat + node->store_heat, drawing->whole);
	g_autofree char *path = layout_node_path(node);
	/* Other arms of a union, or other bit-fields, may have heat in the same bytes. */
	g_autofree char *name = g_strconcat(path, byte->percent > own + ROUNDING ? "|…" : "", NULL);

	/* An array is as hot as its row says, and not just as each of its elements. */
	return json_pack("[ioobi]", width, json_printable(name),
			 percent_string(MAX(byte->percent, own)), node->store_heat > 0,
			 GPOINTER_TO_INT(place));
}

static json_t *pieces_of_line(const struct drawing *drawing, const struct line_heat *heat)
{
	json_t *pieces = json_array();

	for (int start = 0, end = 0; start < CACHE_LINE_SIZE; start = end) {
		while (end < CACHE_LINE_SIZE && heat->bytes[end].node == heat->bytes[start].node)
			end++;
		if (heat->bytes[start].node || end < CACHE_LINE_SIZE)
			json_array_append_new(pieces,
					      piece_of(drawing, &heat->bytes[start], end - start));
	}
	return pieces;
}

/* How many lines from @line on are like it, because one member fills them all. */
static u64 count_alike(const struct layout *layout, u64 line, const struct line_heat *heat)
{
	const struct layout_node *node = heat->bytes[0].node;

	if (!node || node != heat->bytes[CACHE_LINE_SIZE - 1].node || !layout_node_has_offset(node))
		return 1;
	/* Other arms of a union may differ from line to line. */
	for (const struct layout_node *outer = node->parent; outer; outer = outer->parent) {
		if (outer->record->kind == TYPE_UNION &&
		    layout->type->size <= MAX_MAP_ROWS * CACHE_LINE_SIZE)
			return 1;
	}
	return MAX((node->offset + node->size) / CACHE_LINE_SIZE, line + 1) - line;
}

static json_t *map_of(const struct drawing *drawing)
{
	json_t *lines = json_array();
	u64 total = line_map_count(drawing->layout);
	struct line_heat heat;

	for (u64 line = 0, count; line < total && json_array_size(lines) < MAX_MAP_ROWS;
	     line += count) {
		line_map_read(drawing->layout, line, &heat);
		count = count_alike(drawing->layout, line, &heat);
		json_array_append_new(lines, json_pack("{sI sI so so}", "first", (json_int_t)line,
						       "count", (json_int_t)count, "percent",
						       percent_string(heat.percent * (double)count),
						       "pieces", pieces_of_line(drawing, &heat)));
	}
	return lines;
}

json_t *document_layout(struct document *document, const struct layout *layout,
			const struct instances *instances)
{
	g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
	g_autoptr(table_t) table =
		view_layout(layout, &(struct layout_options){ FOR_PEOPLE, .instances = instances });
	struct drawing drawing = { document,
				   layout,
				   layout->root->load_heat + layout->root->store_heat,
				   json_array(),
				   table->columns->len - LAYOUT_COUNTS - 2,
				   places };
	json_t *count_names = json_array();

	for (u32 i = 0; i < drawing.count_columns; i++)
		json_array_append_new(count_names,
				      json_string(table_column(table, LAYOUT_COUNTS + i)->name));
	for (guint i = 0; i < table->rows->len; i++) {
		const struct row *row = table->rows->pdata[i];

		if (row->kind == ROW_CELLS)
			add_member(&drawing, row);
		else
			json_array_append_new(
				drawing.members,
				json_pack("{ss ss}", "kind", "rule", "text", row->cells[0].text));
	}
	/* The title is the page's to draw, from the properties. */
	g_array_remove_index(table->head, 0);
	return json_pack("{sO so so so so}", "facts", table->properties, "counts", count_names,
			 "head", document_lines(document, table->head), "members", drawing.members,
			 "lines", map_of(&drawing));
}
