// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/view/render.h"

#include <string.h>

#include "util/base/text.h"
#include "util/image/demangle.h"

#define CUT_MARK "..."
#define GAP 2
#define INDENT 2
/* Before an optional column goes, names may be squeezed to this; as a last resort, to the next. */
#define COMFORTABLE_WIDTH 34
#define OPTIONAL_WIDTH 22
#define EXTRA_SQUEEZE 8 /* for the columns that read well when they are short */
#define NARROWEST_WIDTH 10
#define TYPE_NAME_WIDTH 16
/* Without a limit, a longer cell does not widen its column but pushes the rest of its row along. */
#define ALIGNED_WIDTH 52
#define DESCRIPTION_WIDTH 64
#define UNLIMITED_NAME_WIDTH 100

struct rendering {
	const struct table *table;
	int limit;
	int *widths; /* 0: the column is left out */
	struct styled_line line;
	int position; /* the columns that the line takes so far */
};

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
			int width = text_width(cell_format(row->cells[j], FOR_PEOPLE, buffer));

			if (width)
				width = MAX(width + indent_of(column, row),
					    text_width(column->name));
			rendering->widths[j] = MAX(rendering->widths[j], width);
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
	return MIN(width,
		   comfortable_width(flags) -
			   (flags & (COLUMN_NARROW | COLUMN_DESCRIPTIONS) ? EXTRA_SQUEEZE : 0));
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
		int spare = rendering->widths[i] - comfortable_width(flags);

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
		.line = { g_string_new(NULL), g_string_new(NULL) },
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

/* In "std::map<int, long> totals" it is the type that gives way. */
static char *shorten_declaration(const char *text, int width)
{
	const char *name = strrchr(text, ' ');

	if (!name || strpbrk(name, "<>)") || text_width(name) + NARROWEST_WIDTH / 2 > width)
		return name_shorten(text, width);
	g_autofree char *type = g_strndup(text, name - text);
	g_autofree char *short_type = name_shorten(type, width - text_width(name));

	return g_strconcat(short_type, name, NULL);
}

/* In "std::map<int, Level>: nodes read" the type gives way, but its words go before its name. */
static char *shorten_description(const char *text, int width)
{
	const char *words = g_strrstr(text, ": ");

	if (!words)
		return name_shorten(text, width);
	g_autofree char *type = g_strndup(text, words - text);
	g_autofree char *short_type =
		name_shorten(type, MAX(width - text_width(words), MIN(width, TYPE_NAME_WIDTH)));
	GString *joined = g_string_append(g_string_new(short_type), words);

	if (text_width(joined->str) > width) {
		/* The words are ASCII, so each byte is a column. */
		size_t excess = text_width(joined->str) - width + strlen(CUT_MARK);

		g_string_truncate(joined, joined->len - MIN(excess, strlen(words)));
		g_string_append(joined, excess < strlen(words) ? CUT_MARK : "");
	}
	return g_string_free(joined, FALSE);
}

/* In "main order_book.cc:67" the function and the file share what the line's number leaves. */
static char *shorten_place(const char *text, int width)
{
	const char *file = strrchr(text, ' '), *number = file ? strrchr(file, ':') : NULL;

	if (!number || !g_ascii_isdigit(number[1]) || width - text_width(number) < NARROWEST_WIDTH)
		return name_shorten(text, width);
	g_autofree char *function = g_strndup(text, file - text);
	g_autofree char *name = g_strndup(file, number - file);
	int room = width - text_width(number);
	g_autofree char *short_function =
		name_shorten(function, MAX(room - text_width(name), room * 2 / 3));
	g_autofree char *short_name = name_shorten(name, room - text_width(short_function));

	return g_strconcat(short_function, short_name, number, NULL);
}

/* The first step is the owner and the last is what was touched. */
static char *shorten_chain(const char *text, int width)
{
	static const char arrow[] = " -> ";
	const char *first = strstr(text, arrow), *rest = first, *next;

	if (!first)
		return g_strdup(text);
	g_autofree char *start = g_strndup(text, first - text);
	int room = width - text_width(start) - (int)strlen(arrow) - (int)strlen(CUT_MARK);

	while (text_width(rest) > room && (next = strstr(rest + 1, arrow)))
		rest = next;
	return rest == first ? g_strdup(text) : g_strconcat(start, arrow, CUT_MARK, rest, NULL);
}

/* Where the member's path or " (variable)" starts in "Box<a.b>.size.x" or "int (total)", or NULL.
 */
static const char *end_of_type(const char *text)
{
	for (int depth = 0; *text; text++) {
		if (!depth && (*text == '.' || (g_str_has_prefix(text, " (") && text[2] != '*')))
			return text;
		depth += (*text == '<' || *text == '{') - (*text == '>' || *text == '}');
	}
	return NULL;
}

/* The type gives way first, then the start of the path: its end is the member that was touched. */
static char *shorten_member(const char *text, int width)
{
	const char *path = end_of_type(text), *gap = "";

	if (!path || width < 2 * NARROWEST_WIDTH)
		return name_shorten(text, width);
	g_autofree char *type = g_strndup(text, path - text);
	int least = MIN(text_width(type), width / 2);

	while (*path == '.' && least + (int)strlen(gap) + text_width(path) > width &&
	       strchr(path + 1, '.')) {
		path = strchr(path + 1, '.');
		gap = "..";
	}
	int room = MAX(width - (int)strlen(gap) - text_width(path), MIN(least, NARROWEST_WIDTH));
	g_autofree char *short_type = name_shorten(type, room);
	g_autofree char *joined = g_strconcat(short_type, gap, path, NULL);

	return name_shorten(joined, width);
}

/* A share or a caller's arrow that comes before the name stays whole. */
static char *shorten(const struct column *column, const char *text, int width)
{
	int share = (int)strspn(text, " <.0123456789");

	if (column->flags & COLUMN_CHAINS)
		return shorten_chain(text, width);
	if (column->flags & COLUMN_PLACES)
		return shorten_place(text, width);
	if (column->flags & COLUMN_PROSE)
		return g_strdup(text);
	if (column->flags & COLUMN_DECLARATIONS)
		return shorten_declaration(text, width);
	if (column->flags & COLUMN_DESCRIPTIONS)
		return shorten_description(text, width);
	if (column->flags & COLUMN_MEMBERS)
		return shorten_member(text, width);
	share = g_str_has_prefix(text + share, "% ") && share + 2 < width ? share + 2 : 0;
	if (g_str_has_prefix(text, CALLER_ARROW))
		share = strlen(CALLER_ARROW);
	g_autofree char *name = name_shorten(text + share, width - share);

	return g_strdup_printf("%.*s%s", share, text, name);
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
	g_autofree char *shortened = NULL;

	if (!*text)
		return;
	if ((column->flags & COLUMN_NAMES) && text_width(text) > name_room)
		text = shortened = shorten(column, text, name_room);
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
