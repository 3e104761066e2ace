// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/view/render.h"

#include <string.h>

#include "util/base/cxx_name.h"
#include "util/base/text.h"
#include "util/view/column_shorten.h"

#define GAP 2
#define INDENT 2
/* Before an optional column goes, names may be squeezed to this. */
#define COMFORTABLE_WIDTH 34
#define OPTIONAL_WIDTH 22
#define EXTRA_SQUEEZE 8 /* for the columns that read well when they are short */
/* Without a limit, a longer cell does not widen its column but pushes the rest of its row along. */
#define ALIGNED_WIDTH 52
#define DESCRIPTION_WIDTH 64
#define UNLIMITED_NAME_WIDTH 100
#define SENTENCE_NAME_WIDTH 64
#define ROWS_WITH_NEEDS 12
#define MAX_NEED 38

struct rendering {
	const struct table *table;
	int limit;
	int *widths; /* 0: the column is left out */
	int *needs;  /* what keeps the first C++ names of a column apart, or 0 */
	struct styled_line line;
	int position; /* the columns that the line takes so far */
	struct short_names *names;
	GHashTable *spellings; /* a cell's text, if it has C++ names -> the same as it is shown */
	GHashTable *looks;     /* "column text" as it was shown -> the cell's text */
	GString *cell;
};

/* With @width 0, its names are only spelled as people do. The caller frees it. */
static char *respell(struct rendering *rendering, struct cell cell, int width)
{
	g_autofree char *before = g_strndup(cell.text, strlen(cell.text) - cell.verbatim);
	g_autofree char *shown = short_names_in_sentence(rendering->names, before, width);

	return g_strconcat(shown, cell.text + strlen(before), NULL);
}

const char *render_whole(struct rendering *rendering, struct cell cell)
{
	char *text = g_hash_table_lookup(rendering->spellings, cell.text);
	const char *end;

	if (text || !cxx_name_find(cell.text, &end))
		return text ?: cell.text;
	text = respell(rendering, cell, 0);
	g_hash_table_insert(rendering->spellings, (char *)cell.text, text);
	return text;
}

const char *render_sentence(struct rendering *rendering, struct cell sentence)
{
	int width =
		MIN(rendering->limit ? rendering->limit * 3 / 4 : G_MAXINT, SENTENCE_NAME_WIDTH);
	g_autofree char *text = respell(rendering, sentence, width);

	return g_string_assign(rendering->cell, text)->str;
}

static bool has_names(const struct column *column, struct cell cell)
{
	return (column->flags & COLUMN_NAMES) && cell.kind == CELL_TEXT;
}

static int indent_of(const struct column *column, const struct row *row)
{
	return column->flags & COLUMN_INDENTED ? row->depth * INDENT : 0;
}

/* A column that is empty in every row stays at 0. */
static void measure(struct rendering *rendering)
{
	const struct table *table = rendering->table;
	char buffer[CELL_BUFFER_SIZE];

	for (guint i = 0; i < table->rows->len; i++) {
		const struct row *row = table->rows->pdata[i];

		for (u32 j = 0; row->kind == ROW_CELLS && j < table->columns->len; j++) {
			const struct column *column = table_column(table, j);
			struct cell cell = row->cells[j];
			int width = text_width(has_names(column, cell)
						       ? render_whole(rendering, cell)
						       : cell_format(cell, FOR_PEOPLE, buffer));

			if (width)
				width = MAX(width + indent_of(column, row),
					    text_width(column->name));
			rendering->widths[j] = MAX(rendering->widths[j], width);
		}
	}
}

static int need_of(struct rendering *rendering, const struct column *column, struct cell cell)
{
	if (!has_names(column, cell) || (column->flags & (COLUMN_OPTIONAL | COLUMN_PROSE)) ||
	    render_whole(rendering, cell) == cell.text)
		return 0;
	g_autofree char *least =
		short_names_elide(rendering->names, render_whole(rendering, cell), 0);

	return MIN(text_width(least), MAX_NEED);
}

static void find_needs(struct rendering *rendering)
{
	const struct table *table = rendering->table;

	for (guint i = 0; i < MIN(table->rows->len, ROWS_WITH_NEEDS); i++) {
		const struct row *row = table->rows->pdata[i];

		for (u32 j = 0; row->kind == ROW_CELLS && j < table->columns->len; j++) {
			int need = need_of(rendering, table_column(table, j), row->cells[j]);

			rendering->needs[j] = MAX(rendering->needs[j], need);
		}
	}
}

static int comfortable_width(unsigned int flags)
{
	if (flags & COLUMN_DESCRIPTIONS)
		return COMFORTABLE_WIDTH;
	return flags & (COLUMN_OPTIONAL | COLUMN_NARROW) ? OPTIONAL_WIDTH : COMFORTABLE_WIDTH;
}

static int squeezed_width(const struct rendering *rendering, u32 index)
{
	unsigned int flags = table_column(rendering->table, index)->flags;
	int width = rendering->widths[index];

	if (!(flags & COLUMN_NAMES))
		return width;
	int least = comfortable_width(flags) -
		    (flags & (COLUMN_NARROW | COLUMN_DESCRIPTIONS) ? EXTRA_SQUEEZE : 0);

	return MIN(width, MAX(least, rendering->needs[index]));
}

static int total_width(const struct rendering *rendering, bool is_squeezed)
{
	int total = 0;

	for (u32 i = 0; i < rendering->table->columns->len; i++) {
		if (rendering->widths[i])
			total += (total ? GAP : 1) + (is_squeezed ? squeezed_width(rendering, i)
								  : rendering->widths[i]);
	}
	return total;
}

/* Narrow the column of names that has most to spare. */
static bool narrow_one(struct rendering *rendering)
{
	int best = -1, most = G_MININT;

	for (u32 i = 0; i < rendering->table->columns->len; i++) {
		unsigned int flags = table_column(rendering->table, i)->flags;
		int spare = rendering->widths[i] -
			    MAX(comfortable_width(flags),
				rendering->needs[i] + EXTRA_SQUEEZE * !!rendering->needs[i]);

		if ((flags & COLUMN_NAMES) && rendering->widths[i] > NARROWEST_WIDTH &&
		    spare >= most) {
			best = (int)i;
			most = spare;
		}
	}
	if (best >= 0)
		rendering->widths[best]--;
	return best >= 0;
}

static void fit(struct rendering *rendering)
{
	const struct table *table = rendering->table;

	for (u32 i = 0; i < table->columns->len; i++) {
		int most = table_column(table, i)->flags & COLUMN_DESCRIPTIONS ? DESCRIPTION_WIDTH
									       : ALIGNED_WIDTH;

		rendering->widths[i] = MIN(rendering->widths[i], rendering->limit ?: most);
	}
	if (!rendering->limit)
		return;
	find_needs(rendering);
	for (u32 i = table->columns->len; i-- && total_width(rendering, true) > rendering->limit;) {
		if (table_column(table, i)->flags & COLUMN_OPTIONAL)
			rendering->widths[i] = 0;
	}
	while (total_width(rendering, false) > rendering->limit && narrow_one(rendering))
		;
}

struct rendering *rendering_create(const struct table *table, int width)
{
	struct rendering *rendering = g_new(struct rendering, 1);

	*rendering = (struct rendering){
		.table = table,
		.limit = width,
		.widths = g_new0(int, table->columns->len),
		.needs = g_new0(int, table->columns->len),
		.line = { g_string_new(NULL), g_string_new(NULL) },
		.names = short_names_of_table(table),
		.spellings = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.looks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.cell = g_string_new(NULL),
	};
	measure(rendering);
	fit(rendering);
	return rendering;
}

void rendering_destroy(struct rendering *rendering)
{
	if (!rendering)
		return;
	g_string_free(rendering->line.text, TRUE);
	g_string_free(rendering->line.styles, TRUE);
	g_free(rendering->widths);
	g_free(rendering->needs);
	short_names_destroy(rendering->names);
	g_hash_table_unref(rendering->spellings);
	g_hash_table_unref(rendering->looks);
	g_string_free(rendering->cell, TRUE);
	g_free(rendering);
}

static void start_line(struct rendering *rendering)
{
	g_string_truncate(rendering->line.text, 0);
	g_string_truncate(rendering->line.styles, 0);
	rendering->position = 0;
}

/* Append as much of @text as the limit allows. */
static void append(struct rendering *rendering, enum style style, const char *text)
{
	struct styled_line *line = &rendering->line;

	for (; *text; text = g_utf8_next_char(text)) {
		char character[8] = { 0 };

		g_utf8_strncpy(character, text, 1);
		rendering->position += text_width(character);
		if (rendering->limit && rendering->position > rendering->limit)
			return;
		g_string_append(line->text, character);
		while (line->styles->len < line->text->len)
			g_string_append_c(line->styles, (char)style);
	}
}

static void fill_to(struct rendering *rendering, enum style style, const char *filler, int position)
{
	while (rendering->position < position)
		append(rendering, style, filler);
}

static char *fit_names(struct rendering *rendering, const struct column *column, struct cell cell,
		       int room)
{
	const char *text = render_whole(rendering, cell);
	/* Off a terminal only template arguments give way to keep the columns in line. */
	bool aligns = !rendering->limit && room > DESCRIPTION_WIDTH && text != cell.text &&
		      !cell.verbatim;
	g_autofree char *aligned =
		aligns ? short_names_elide(rendering->names, text, ALIGNED_WIDTH) : NULL;

	if (aligned && text_width(aligned) <= room)
		return g_steal_pointer(&aligned);
	if (text_width(text) <= room)
		return g_strdup(text);
	if (!cell.verbatim)
		return column_shorten(rendering->names, column, text, room);
	g_autofree char *before = g_strndup(text, strlen(text) - cell.verbatim);
	g_autofree char *name = short_names_elide(rendering->names, before, room / 2);

	return g_strconcat(name, text + strlen(before), NULL);
}

/* Where two names of a column have still come to look the same, the later gets "~2". */
static const char *distinct_names(struct rendering *rendering, u32 index, struct cell cell,
				  int room)
{
	const struct column *column = table_column(rendering->table, index);
	g_autofree char *text = fit_names(rendering, column, cell, room);
	bool must_differ = !(column->flags & (COLUMN_PROSE | COLUMN_DESCRIPTIONS)) &&
			   (cell.style == STYLE_NAME || render_whole(rendering, cell) != cell.text);

	for (int number = 2; must_differ; number++) {
		g_autofree char *key = g_strdup_printf("%u %s", index, text);
		const char *first = g_hash_table_lookup(rendering->looks, key);

		if (!first)
			g_hash_table_insert(rendering->looks, g_steal_pointer(&key),
					    (char *)cell.text);
		if (!first || g_str_equal(first, cell.text))
			break;
		g_autofree char *mark = g_strdup_printf("~%d", number);
		g_autofree char *shorter =
			fit_names(rendering, column, cell, room - text_width(mark));

		g_free(text);
		text = g_strconcat(shorter, mark, NULL);
	}
	return g_string_assign(rendering->cell, text)->str;
}

static void append_cell(struct rendering *rendering, u32 index, int start, int indent,
			struct cell cell)
{
	const struct column *column = table_column(rendering->table, index);
	int room = MAX(rendering->widths[index] - indent, NARROWEST_WIDTH / 2);
	char buffer[CELL_BUFFER_SIZE];
	const char *text = cell_format(cell, FOR_PEOPLE, buffer);
	int name_room = rendering->limit || (column->flags & COLUMN_DESCRIPTIONS)
				? room
				: UNLIMITED_NAME_WIDTH;

	if (!*text)
		return;
	if (has_names(column, cell))
		text = distinct_names(rendering, index, cell, name_room);
	start +=
		column->flags & COLUMN_RIGHT ? rendering->widths[index] - text_width(text) : indent;
	fill_to(rendering, STYLE_PLAIN, " ",
		MAX(start, rendering->position ? rendering->position + GAP : 0));
	append(rendering, cell.style, text);
}

/* With @row NULL, the titles. */
static const struct styled_line *render_cells(struct rendering *rendering, const struct row *row)
{
	int start = 1;

	start_line(rendering);
	for (u32 i = 0; i < rendering->table->columns->len; i++) {
		const struct column *column = table_column(rendering->table, i);
		struct cell title = { CELL_TEXT, STYLE_HEADING, .text = column->name };

		if (!rendering->widths[i])
			continue;
		append_cell(rendering, i, start, row ? indent_of(column, row) : 0,
			    row ? row->cells[i] : title);
		start += rendering->widths[i] + GAP;
	}
	return &rendering->line;
}

const struct styled_line *render_titles(struct rendering *rendering)
{
	return render_cells(rendering, NULL);
}

static int caption_start(const struct rendering *rendering, const struct row *row)
{
	int start = 1;

	for (u32 i = 0; i < rendering->table->columns->len; i++) {
		if (table_column(rendering->table, i)->flags & COLUMN_INDENTED)
			return start + row->depth * INDENT;
		start += rendering->widths[i] ? rendering->widths[i] + GAP : 0;
	}
	return 1;
}

/* One that is cut says so: "walk.c:19" must not pass for "walk.c:1952". */
static void append_caption(struct rendering *rendering, struct cell caption)
{
	int limit = rendering->limit, mark = strlen(CUT_MARK);

	if (limit <= rendering->position + mark ||
	    rendering->position + text_width(caption.text) <= limit) {
		append(rendering, caption.style, caption.text);
		return;
	}
	rendering->limit -= mark;
	append(rendering, caption.style, caption.text);
	rendering->position = rendering->limit;
	rendering->limit = limit;
	append(rendering, caption.style, CUT_MARK);
}

const struct styled_line *render_row(struct rendering *rendering, const struct row *row)
{
	if (row->kind == ROW_CELLS)
		return render_cells(rendering, row);
	struct cell caption = row->cells[0];

	caption.text = render_sentence(rendering, caption);
	start_line(rendering);
	append(rendering, STYLE_PLAIN, " ");
	if (row->kind == ROW_CAPTION) {
		fill_to(rendering, STYLE_PLAIN, " ", caption_start(rendering, row));
		append_caption(rendering, caption);
		return &rendering->line;
	}
	fill_to(rendering, STYLE_DIM, "-", MAX(caption_start(rendering, row) - 1, 4));
	append(rendering, STYLE_PLAIN, " ");
	append(rendering, caption.style, caption.text);
	append(rendering, STYLE_PLAIN, " ");
	fill_to(rendering, STYLE_DIM, "-", total_width(rendering, false));
	return &rendering->line;
}

char **render_paragraph(const char *text, int width)
{
	g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
	g_autoptr(GString) line = g_string_new(NULL);
	int indent = (int)strspn(text, " ") + INDENT;

	while (*text) {
		size_t spaces = strspn(text, " "), length = strcspn(text + spaces, " ");
		g_autofree char *word = g_strndup(text, spaces + length);

		if (width && line->len && text_width(line->str) + text_width(word) > width) {
			g_strv_builder_add(lines, line->str);
			g_string_printf(line, "%*s%s", indent, "", word + spaces);
		} else {
			g_string_append(line, word);
		}
		text += spaces + length;
	}
	g_strv_builder_add(lines, line->str);
	return g_strv_builder_end(lines);
}
