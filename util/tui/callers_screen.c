// SPDX-License-Identifier: GPL-2.0-or-later
/* Who reaches an owner, a type, a member or a function. */
#include "util/tui/screen.h"
#include "util/view/callers_view.h"

/* Smaller branches would be most of the rows, and of the time to lay them out. */
#define LEAST_PERCENT 0.5

struct callers_screen {
	struct screen screen;
	char *name;	   /* of the function, or the member's path, or NULL */
	const char *owner; /* or NULL */
	struct callers *callers;
};

static struct table *build(struct screen *base, GError **error)
{
	struct callers_screen *screen = (struct callers_screen *)base;
	struct browser *browser = base->browser;
	struct histogram_order order = { .metric = browser->metric,
					 .percent_limit = LEAST_PERCENT };

	if (!screen->callers && screen->owner)
		screen->callers = callers_of_owners(browser->analyses->graph,
						    (const char *[]){ screen->owner, NULL });
	else if (!screen->callers)
		screen->callers =
			base->type ? callers_of_type(browser->analyses->graph, base->type,
						     screen->name)
				   : callers_of_function(browser->analyses->graph, screen->name);
	struct table *table = view_callers(screen->callers, &(struct callers_options){ 0 }, &order);

	/* After the legend, it speaks of options of the command line. */
	if (table->foot->len > 1)
		g_array_index(table->foot, struct cell, 1) =
			cell_printf(table, STYLE_DIM, "rows with a share below %g%% are left out",
				    LEAST_PERCENT);
	table_add_head(table, cell_text(table, STYLE_HEADING, screen->callers->name));
	view_add_call_notes(table, browser->analyses->graph);
	return table;
}

/* The row of the subject itself has all the heat, but nothing to tell. */
static const struct row *first_row(struct screen *screen)
{
	const GPtrArray *rows = screen->list.table->rows;

	for (guint i = 0; i < rows->len; i++) {
		if (((const struct row *)rows->pdata[i])->kind == ROW_CELLS)
			return rows->pdata[i];
	}
	return NULL;
}

/* One frame may be on several branches. */
static const void *identify(const struct row *row)
{
	return row;
}

static struct screen *enter(struct screen *screen, const struct row *row, GError **error)
{
	const struct call_frame *frame = row->item;

	return code_screen_at_address(screen->browser, frame->image, frame->address, error);
}

static const char *function(struct screen *screen, const struct row *row)
{
	return ((const struct call_frame *)row->item)->function;
}

static void deinit(struct screen *base)
{
	struct callers_screen *screen = (struct callers_screen *)base;

	callers_destroy(screen->callers);
	g_free(screen->name);
}

struct screen *callers_screen_create(struct browser *browser, struct type *type, const char *name)
{
	static const struct screen_ops ops = {
		.hints = "Enter code  C its callers  e fold  Esc back",
		.keeps_order = true,
		.build = build,
		.first_row = first_row,
		.enter = enter,
		.function = function,
		.deinit = deinit,
	};
	struct callers_screen *screen = screen_create(sizeof(*screen), &ops, browser, "callers");

	screen_set_type(&screen->screen, type, callers_screen_create);
	screen->screen.list.outline.identify = identify;
	screen->name = g_strdup(name);
	return &screen->screen;
}

struct screen *callers_screen_of_owner(struct browser *browser, const char *owner)
{
	struct screen *screen = callers_screen_create(browser, NULL, NULL);

	((struct callers_screen *)screen)->owner = owner;
	screen_add_to_title(screen, owner);
	return screen;
}
