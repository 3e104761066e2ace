// SPDX-License-Identifier: GPL-2.0-or-later
/* The whole text of what another screen had to shorten. */
#include "util/tui/screen.h"

struct details_screen {
	struct screen screen;
	const struct list *about;
};

static struct table *build(struct screen *screen, GError **error)
{
	const struct list *about = ((struct details_screen *)screen)->about;
	const struct row *row = list_row(about);
	struct table *table = table_create();
	char buffer[CELL_BUFFER_SIZE];

	for (u32 i = 0; row && i < (row->kind == ROW_CELLS ? about->table->columns->len : 1); i++) {
		const char *title =
			row->kind == ROW_CELLS ? table_column(about->table, i)->name : "";
		const char *text = cell_format(row->cells[i], FOR_PEOPLE, buffer);
		g_autofree char *label = g_strconcat(title, *title ? ": " : "", NULL);

		if (*text)
			table_add_foot(table,
				       cell_with_source(table, row->cells[i].style, label, text));
	}
	if (table->foot->len)
		table_add_foot(table, cell_text(table, STYLE_PLAIN, ""));
	for (guint i = 0; i < about->table->head->len; i++) {
		struct cell line = g_array_index(about->table->head, struct cell, i);

		table_add_foot(table, cell_with_source(table, line.style, "", line.text));
	}
	return table;
}

struct screen *details_screen_create(const struct screen *about)
{
	static const struct screen_ops ops = {
		.hints = "Esc back",
		.keeps_order = true,
		.ignores_settings = true,
		.build = build,
	};
	struct details_screen *screen =
		screen_create(sizeof(*screen), &ops, about->browser, "details");

	screen->about = &about->list;
	return &screen->screen;
}
