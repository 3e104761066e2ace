// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/view/cells.h"
#include "util/view/html_data.h"

#define MAX_ROWS 200
#define MAX_USERS 12

static json_t *html_cell(struct cell cell)
{
	static const char *const classes[STYLE_COUNT] = {
		[STYLE_DIM] = "dim",	   [STYLE_HEADING] = "heading", [STYLE_NAME] = "name",
		[STYLE_NOTICE] = "notice", [STYLE_WARM] = "warm",	[STYLE_HOT] = "hot",
	};
	char buffer[CELL_BUFFER_SIZE];
	const char *text = cell_format(cell, FOR_PEOPLE, buffer);

	return classes[cell.style] ? json_pack("[ss]", text, classes[cell.style])
				   : json_string(text);
}

json_t *html_lines(const GArray *lines)
{
	json_t *list = json_array();

	for (guint i = 0; i < lines->len; i++)
		json_array_append_new(list, html_cell(g_array_index(lines, struct cell, i)));
	return list;
}

static bool is_used(const struct table *table, u32 column)
{
	for (guint i = 0; i < table->rows->len; i++) {
		const struct row *row = table->rows->pdata[i];

		if (row->kind == ROW_CELLS && row->cells[column].kind != CELL_EMPTY)
			return true;
	}
	return false;
}

static json_t *html_row(const struct table *table, const struct row *row, const bool *used)
{
	if (row->kind != ROW_CELLS)
		return json_pack("{so}", "caption", html_cell(row->cells[0]));
	json_t *cells = json_array();

	for (u32 i = 0; i < table->columns->len; i++) {
		if (used[i])
			json_array_append_new(cells, html_cell(row->cells[i]));
	}
	return cells;
}

json_t *html_table(const struct table *table)
{
	g_autofree bool *used = g_new(bool, table->columns->len);
	json_t *columns = json_array(), *rows = json_array();

	for (u32 i = 0; i < table->columns->len; i++) {
		const struct column *column = table_column(table, i);

		used[i] = is_used(table, i);
		if (used[i])
			json_array_append_new(columns,
					      json_pack("{ss sb}", "name", column->name, "number",
							column->flags & COLUMN_RIGHT));
	}
	for (guint i = 0; i < MIN(table->rows->len, MAX_ROWS); i++)
		json_array_append_new(rows, html_row(table, table->rows->pdata[i], used));
	return json_pack("{so so so so si}", "head", html_lines(table->head), "foot",
			 html_lines(table->foot), "columns", columns, "rows", rows, "more",
			 (int)(table->rows->len - json_array_size(rows)));
}

json_t *html_users(const GPtrArray *rows, const struct metric *metric, double whole)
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
		struct cell name = cell_printf(strings, STYLE_PLAIN, "%.*s",
					       function_display_length(function), function);

		json_array_append_new(
			users, json_pack("[fsso]", percent_of((double)amount, whole),
					 cell_of_ops(strings, row->ops).text, name.text,
					 json_printable(row->values[row->key_count - 1].text)));
	}
	return json_pack("{so si}", "rows", users, "more", (int)(count - json_array_size(users)));
}

char *html_dump(const json_t *data)
{
	char *plain = json_dumps(data, JSON_COMPACT | JSON_REAL_PRECISION(4));
	GString *text = g_string_new(NULL);

	/* In JSON these occur only in strings, where an escape means the same. */
	for (const char *at = plain; *at; at++) {
		if (*at == '<' || *at == '>' || *at == '&')
			g_string_append_printf(text, "\\u%04x", *at);
		else
			g_string_append_c(text, *at);
	}
	free(plain);
	return g_string_free(text, FALSE);
}
