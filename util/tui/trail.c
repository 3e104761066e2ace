// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/tui/trail.h"

#include "util/tui/keys.h"
#include "util/tui/navigate.h"

struct trail_stop {
	char *title;
	u32 opening_key;
	char **names; /* in the row under the cursor, by column; NULL if there is none */
	int cursor, order;
	bool is_reversed;
	enum fold fold_all;
};

struct trail {
	guint count;
	struct trail_stop stops[];
};

/* The cells that say what a row is about, and "" for the figures. */
static char **names_in(const struct table *table, const struct row *row)
{
	guint count = row->kind == ROW_CELLS ? table->columns->len : 1;
	char **names = g_new0(char *, count + 1);
	char buffer[CELL_BUFFER_SIZE];

	for (guint i = 0; i < count; i++) {
		u8 kind = row->cells[i].kind;
		bool is_figure = kind == CELL_PERCENT || kind == CELL_COUNT || kind == CELL_REAL;

		names[i] =
			g_strdup(is_figure ? "" : cell_format(row->cells[i], FOR_PEOPLE, buffer));
	}
	return names;
}

struct trail *trail_create(const struct frame *frame)
{
	struct trail *trail =
		g_malloc(sizeof(*trail) + frame->screens->len * sizeof(struct trail_stop));

	trail->count = frame->screens->len;
	for (guint i = 0; i < trail->count; i++) {
		const struct screen *screen = frame->screens->pdata[i];
		const struct list *list = &screen->list;

		trail->stops[i] = (struct trail_stop){
			g_strdup(screen->title),
			screen->opening_key,
			list_row(list) ? names_in(list->table, list_row(list)) : NULL,
			list->cursor,
			list->outline.order,
			list->outline.is_reversed,
			list->outline.fold_all,
		};
	}
	return trail;
}

void trail_destroy(struct trail *trail)
{
	for (guint i = 0; i < trail->count; i++) {
		g_free(trail->stops[i].title);
		g_strfreev(trail->stops[i].names);
	}
	g_free(trail);
}

/* Columns of names count most, and among them the first. The later ones describe, and may change.
 */
static double likeness(const struct table *table, const struct row *row, char **wanted)
{
	g_auto(GStrv) names = names_in(table, row);
	double sum = 0, worth = 1;

	for (guint i = 0; names[i] && wanted[i]; i++, worth /= 2) {
		bool is_of_names =
			row->kind == ROW_CELLS && (table_column(table, i)->flags & COLUMN_NAMES);

		if (*wanted[i] && g_str_equal(names[i], wanted[i]))
			sum += is_of_names ? worth : worth / 1024;
	}
	return sum;
}

static void return_to_row(struct list *list, const struct trail_stop *stop)
{
	const struct row *best = NULL;
	double best_likeness = 0;
	int best_distance = 0;

	outline_set_all_folds(&list->outline, stop->fold_all);
	if (stop->order < (int)list->table->columns->len)
		list->outline.order = stop->order;
	list->outline.is_reversed = stop->is_reversed;
	list_arrange(list);
	for (int i = 0; stop->names && i < (int)list->all_lines->len; i++) {
		const struct row *row = g_array_index(list->all_lines, struct outline_line, i).row;
		double own = likeness(list->table, row, stop->names);

		if (own > best_likeness ||
		    (own == best_likeness && ABS(i - stop->cursor) < best_distance)) {
			best = row;
			best_likeness = own;
			best_distance = ABS(i - stop->cursor);
		}
	}
	if (best)
		list_select(list, best);
}

void trail_follow(const struct trail *trail, struct frame *frame)
{
	return_to_row(&frame_screen(frame)->list, &trail->stops[0]);
	for (guint i = 1; i < trail->count; i++) {
		const struct trail_stop *stop = &trail->stops[i];

		keys_handle(frame, stop->opening_key);
		if (frame->screens->len != i + 1)
			return;
		if (!g_str_equal(frame_screen(frame)->title, stop->title))
			return navigate_back(frame, NULL);
		return_to_row(&frame_screen(frame)->list, stop);
	}
}
