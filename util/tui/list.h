/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The one widget: a table's rows and foot, with a cursor. */
#pragma once

#include "util/tui/outline.h"
#include "util/tui/terminal.h"
#include "util/view/render.h"

/* So many lines stay in sight beyond the cursor. */
#define LIST_SCROLL_MARGIN 2

struct list {
	struct table *table;
	struct outline outline; /* after a change to it, call list_arrange() */
	GArray *all_lines;	/* struct outline_line */
	GPtrArray *lines;	/* those of them that are not hidden */
	int cursor;		/* in @lines, and past them in @foot */
	int top;		/* the first line on the screen; -1 puts the cursor in the middle */
	const void *cursor_identity;
	int lines_before; /* see list_hold_place() */

	/* These follow the size at which it was last drawn. */
	int width, height;
	struct rendering *rendering;
	GArray *foot; /* struct cell, broken into lines */
};

void list_init(struct list *list);
void list_deinit(struct list *list);

/* Take @table over. The cursor stays on its row, whose item may have been freed by now. */
void list_set_table(struct list *list, struct table *table);
void list_arrange(struct list *list);
/* On a row that has no identity, such as a source line: stay as far above the next one that has. */
void list_hold_place(struct list *list);

/* What is under the cursor, or NULL. */
const struct outline_line *list_line(const struct list *list);
const struct row *list_row(const struct list *list);

/* Move to @row, and open what hides it. */
void list_select(struct list *list, const struct row *row);
const struct row *list_row_of(const struct list *list, const void *identity);
bool list_select_identity(struct list *list, const void *identity);
void list_select_hottest(struct list *list);
/* Move to the row that the one under the cursor is below. */
bool list_select_parent(struct list *list);
/* Move to the next line by heat, or with @step -1 to the one before. False if none has any. */
bool list_step_by_heat(struct list *list, int step);
/* Where @text is in @within, or NULL. Case matters only if @text has capitals. */
const char *list_find(const char *within, const char *text);
/* Move to the next row with @text in a cell. With @step 0, the one under the cursor may be it. */
bool list_search(struct list *list, const char *text, int step);
/* Whether @key is one that moves the cursor. list_move() ignores the others. */
bool list_is_move(u32 key);
void list_move(struct list *list, u32 key);

/* Make @rendering, unless it is there for this width. */
void list_fit_width(struct list *list, int width);
/* Draw titles and lines, with @found marked in them. Returns the cursor's line of the screen. */
int list_draw(struct list *list, struct terminal *terminal, int y, int height, const char *found);

/* render_paragraph(), but a word that is wider than a line is broken too. */
char **list_wrap(const char *text, int width);
