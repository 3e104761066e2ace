// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/tui/screen.h"

static const struct {
	const char *keys, *action;
	enum {
		ALWAYS,
		RECORDED,
		LIVE,
	} when;
} lines[] = {
	{ "Enter Right l", "open: owner, layout, who touches a member, code, type again" },
	{ "Esc Left h", "go back" },
	{ "Up Down k j", "move; PgUp PgDn Space ^B ^F ^U ^D page; Home End g G" },
	{ "Tab Shift-Tab", "go to the next hottest row, or the one before" },
	{ "/ n N", "search; go to the next match, or the one before" },
	{ "< >", "go to the hotter or the colder owner or type" },
	{ "e E", "fold or unfold this row, or all rows" },
	{ "f", "hide or show members and code without samples" },
	{ "m", "take the heat from the next metric or event" },
	{ "o O", "order by the next column; turn the order round" },
	{ "c C", "callers of this owner, type or member; of this function", RECORDED },
	{ "a A", "allocation sites of this type; of all", RECORDED },
	{ "s S", "what shares a cache line with this owner or type; in all", RECORDED },
	{ "r R", "advice on reordering this type; the types that gain most", RECORDED },
	{ "p", "pause, or go on", LIVE },
	{ "z Z", "zero at each refresh, or decay; start afresh, finding files anew", LIVE },
	{ "W", "save the last seconds as a recording, for callers, sharing, advice", LIVE },
	{ "t T b", "this type's layout; all types; what is behind this member" },
	{ "i w", "this row and the head in full; the warnings from loading" },
	{ "M", "make the cache-line map large, hidden or small" },
	{ "? q", "this help; quit" },
};

static struct table *build(struct screen *screen, GError **error)
{
	struct table *table = table_create();

	table_add_column(table, "key", 0);
	table_add_column(table, "action", 0);
	for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
		if (lines[i].when == (screen->browser->live_state ? RECORDED : LIVE))
			continue;
		struct row *row = table_add_row(table, NULL);

		row->cells[0] = cell_text(table, STYLE_NAME, lines[i].keys);
		row->cells[1] = cell_text(table, STYLE_PLAIN, lines[i].action);
	}
	table_add_foot(
		table,
		cell_text(table, STYLE_PLAIN,
			  "The map has a row for each cache line. A higher bar or digit is a "
			  "hotter byte, ':...' is a member without samples, and 'x' is a hole."));
	return table;
}

struct screen *help_screen_create(struct browser *browser)
{
	static const struct screen_ops ops = {
		.hints = "Esc back",
		.keeps_order = true,
		.ignores_settings = true,
		.build = build,
	};

	return screen_create(sizeof(struct screen), &ops, browser, "help");
}
