// SPDX-License-Identifier: GPL-2.0-or-later
/* The warnings and notes on standard error, which the browser covers. */
#include "util/base/log.h"
#include "util/tui/screen.h"

static struct table *build(struct screen *screen, GError **error)
{
	g_auto(GStrv) messages = log_history();

	if (!*messages) {
		error_set(error, "there have been no warnings or notes");
		return NULL;
	}
	struct table *table = table_create();

	screen->browser->read_messages = g_strv_length(messages);
	for (char **message = messages; *message; message++) {
		if (message > messages)
			table_add_foot(table, cell_text(table, STYLE_PLAIN, ""));
		table_add_foot(table, cell_text(table, STYLE_PLAIN, *message));
	}
	return table;
}

struct screen *messages_screen_create(struct browser *browser)
{
	static const struct screen_ops ops = {
		.hints = "Esc back",
		.keeps_order = true,
		.ignores_settings = true,
		.build = build,
	};

	return screen_create(sizeof(struct screen), &ops, browser, "messages");
}
