// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/page/document.h"
#include "util/view/cells.h"

#define MAX_ROWS 200
#define MAX_USERS 12

json_t *document_cell(struct document *document, struct cell cell)
{
	static const char *const classes[STYLE_COUNT] = {
		[STYLE_DIM] = "dim",	   [STYLE_HEADING] = "heading", [STYLE_NAME] = "name",
		[STYLE_NOTICE] = "notice", [STYLE_HOT] = "hot",
	};
	char buffer[CELL_BUFFER_SIZE];
	json_t *text = document_text(document, cell_format(cell, FOR_PEOPLE, buffer), TEXT_OTHER);

	return classes[cell.style]
		       ? json_pack("{so ss}", "text", text, "style", classes[cell.style])
		       : text;
}

json_t *document_lines(struct document *document, const GArray *lines)
{
	json_t *list = json_array();

	for (guint i = 0; i < lines->len; i++)
		json_array_append_new(
			list, document_cell(document, g_array_index(lines, struct cell, i)));
	return list;
}

static bool is_used(const GPtrArray *rows, u32 column)
{
	for (guint i = 0; i < rows->len; i++) {
		const struct row *row = rows->pdata[i];

		if (row->kind == ROW_CELLS && row->cells[column].kind != CELL_EMPTY)
			return true;
	}
	return false;
}

static json_t *convert_row(struct document *document, const struct table *table,
			   const struct row *row, const bool *used)
{
	if (row->kind != ROW_CELLS)
		return json_pack("{so}", "caption", document_cell(document, row->cells[0]));
	json_t *cells = json_array();

	for (u32 i = 0; i < table->columns->len; i++) {
		if (used[i])
			json_array_append_new(cells, document_cell(document, row->cells[i]));
	}
	return row->depth ? json_pack("{so si}", "cells", cells, "depth", row->depth) : cells;
}

static json_t *convert_column(const struct column *column)
{
	return json_pack("{so sb sb sb}", "name", json_printable(column->name), "number",
			 column->flags & COLUMN_RIGHT, "names", column->flags & COLUMN_NAMES,
			 "indented", column->flags & COLUMN_INDENTED);
}

json_t *document_rows(struct document *document, const struct table *table, const GPtrArray *rows,
		      const char *omitted)
{
	g_autofree bool *used = g_new(bool, table->columns->len);
	json_t *columns = json_array(), *list = json_array();

	for (u32 i = 0; i < table->columns->len; i++) {
		const struct column *column = table_column(table, i);

		used[i] = is_used(rows, i) && g_strcmp0(column->name, omitted);
		if (used[i])
			json_array_append_new(columns, convert_column(column));
	}
	for (guint i = 0; i < MIN(rows->len, MAX_ROWS); i++)
		json_array_append_new(list, convert_row(document, table, rows->pdata[i], used));
	return json_pack("{so so so so si}", "head", document_lines(document, table->head), "foot",
			 document_lines(document, table->foot), "columns", columns, "rows", list,
			 "more", (int)(rows->len - json_array_size(list)));
}

json_t *document_table(struct document *document, const struct table *table)
{
	return document_rows(document, table, table->rows, NULL);
}

json_t *document_take_table(struct document *document, struct table *table)
{
	json_t *converted = document_table(document, table);

	table_destroy(table);
	return converted;
}

json_t *document_users(struct document *document, const GPtrArray *rows,
		       const struct metric *metric, double whole)
{
	g_autoptr(table_t) strings = table_create();
	json_t *users = json_array();
	guint count = 0;

	for (guint i = 0; i < rows->len; i++) {
		const struct histogram_row *row = rows->pdata[i];
		const char *function = row->values[row->key_count - 2].text;
		u64 amount = row->counters[metric->counter];

		if (!amount || count++ >= MAX_USERS)
			continue;
		g_autofree char *name = g_strndup(function, function_display_length(function));

		json_array_append_new(
			users, json_pack("[ssoo]", PERCENT_TEXT(percent_of((double)amount, whole)),
					 cell_of_ops(strings, row->ops).text,
					 document_text(document, name, TEXT_OTHER),
					 json_printable(row->values[row->key_count - 1].text)));
	}
	return json_pack("{so si}", "rows", users, "more", (int)(count - json_array_size(users)));
}
