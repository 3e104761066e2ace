// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/view/users_view.h"

#include "util/view/cells.h"

static struct cell source_cell(struct table *table, struct session *session,
			       const struct site *site)
{
	struct source_line line;

	if (!site->image || !source_line_at(session->sources, site->image, site->address, &line))
		return (struct cell){ CELL_EMPTY };
	g_autofree char *text = g_strdup(source_text(session->sources, site->image, &line) ?: "");

	return cell_with_source(table, STYLE_DIM, "", g_strstrip(g_strdelimit(text, "\t", ' ')));
}

struct table *view_users(struct histogram *users, const struct metric *metric, const char *subject)
{
	struct session *session = users->session;
	bool is_by_line = sort_keys_find(&users->keys, "srcline") >= 0;
	struct table *table = table_create();

	table_add_head(table, cell_text(table, STYLE_HEADING, subject));
	table_add_share(table, &session->metrics, metric, users->totals);
	table_add_column(table, "percent", COLUMN_RIGHT);
	table_add_column(table, "op", 0);
	table_add_column(table, "function", COLUMN_NAMES);
	table_add_column(table, is_by_line ? "line" : "access",
			 is_by_line ? COLUMN_NAMES : COLUMN_NAMES | COLUMN_MEMBERS);
	table_add_column(table, "source", COLUMN_NAMES | COLUMN_PROSE | COLUMN_OPTIONAL);
	histogram_sort(users, &(struct histogram_order){ .metric = metric });
	for (guint i = 0; i < users->rows->len; i++) {
		const struct histogram_row *user = users->rows->pdata[i];
		const char *function = user->values[0].text;
		struct row *row = table_add_row(table, user);
		double share = percent_of((double)user->counters[metric->counter],
					  (double)users->totals[metric->counter]);

		row->heat = (float)share;
		row->cells[0] = cell_percent(share);
		row->cells[1] = cell_of_ops(table, user->ops);
		row->cells[2] = cell_printf(table, STYLE_PLAIN, "%.*s",
					    function_display_length(function), function);
		if (is_by_line) {
			row->cells[3] = cell_text(table, STYLE_PLAIN, user->values[1].text);
			row->cells[4] = source_cell(table, session, user->hottest);
		} else {
			row->cells[3] = cell_of_target(table, session, user->hottest->target);
		}
	}
	return table;
}
