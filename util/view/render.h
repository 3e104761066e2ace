/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A table laid out in lines of a given width, for a terminal or a text file. */
#pragma once

#include "util/view/table.h"

struct styled_line {
	GString *text;
	GString *styles; /* an enum style for each byte of @text */
};

/* The widths that a table's columns get. The table must outlive it. */
struct rendering;

/* With @width 0 there is no limit: every column stays, and only very long names are shortened. */
struct rendering *rendering_create(const struct table *table, int width);
void rendering_destroy(struct rendering *rendering);
DEFINE_AUTOPTR(rendering)

/* Each of these gives a line that lasts until the next call. */
const struct styled_line *render_titles(struct rendering *rendering);
const struct styled_line *render_row(struct rendering *rendering, const struct row *row);
/* The text of a line of the head or the foot, with its names shortened as those in the rows are. */
const char *render_sentence(struct rendering *rendering, struct cell sentence);
/* The text of a cell with its names spelled as they are shown, but with nothing left out. */
const char *render_whole(struct rendering *rendering, struct cell cell);

/* Such a line, broken at spaces to fit. The caller frees it with g_strfreev().
 */
char **render_paragraph(const char *text, int width);
