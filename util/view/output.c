// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/view/output.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "util/view/render.h"

#define DEFAULT_TERMINAL_WIDTH 80
/* Off a terminal the head stays a line for each fact, for grep; the foot is prose for people. */
#define PIPED_FOOT_WIDTH 100
#define JSON_FLAGS (JSON_ENCODE_ANY | JSON_REAL_PRECISION(9))

struct terminal {
	FILE *out;
	int width; /* 0 if @out is no terminal */
	bool has_colour;
};

static struct terminal terminal_of(FILE *out)
{
	struct terminal terminal = { out };
	const char *no_colour = g_getenv("NO_COLOR");
	struct winsize size = { 0 };

	if (!isatty(fileno(out)))
		return terminal;
	ioctl(fileno(out), TIOCGWINSZ, &size);
	terminal.width = size.ws_col ?: DEFAULT_TERMINAL_WIDTH;
	terminal.has_colour = !(no_colour && *no_colour) && g_strcmp0(g_getenv("TERM"), "dumb");
	return terminal;
}

static void write_styled(const struct terminal *terminal, enum style style, const char *text,
			 size_t length)
{
	static const char *const looks[STYLE_COUNT] = {
		[STYLE_DIM] = "2",     [STYLE_HEADING] = "1", [STYLE_NAME] = "36",
		[STYLE_NOTICE] = "35", [STYLE_WARM] = "33",   [STYLE_HOT] = "1;31",
	};

	if (terminal->has_colour && looks[style])
		fprintf(terminal->out, "\033[%sm%.*s\033[m", looks[style], (int)length, text);
	else
		fwrite(text, 1, length, terminal->out);
}

static void write_line(const struct terminal *terminal, const struct styled_line *line)
{
	const char *styles = line->styles->str;

	for (size_t start = 0, end = 0; start < line->text->len; start = end) {
		while (end < line->text->len && styles[end] == styles[start])
			end++;
		write_styled(terminal, styles[start], line->text->str + start, end - start);
	}
	putc('\n', terminal->out);
}

static void write_paragraphs(const struct terminal *terminal, struct rendering *rendering,
			     const GArray *paragraphs, int width)
{
	for (guint i = 0; i < paragraphs->len; i++) {
		struct cell cell = g_array_index(paragraphs, struct cell, i);
		g_auto(GStrv) lines = render_paragraph(render_sentence(rendering, cell), width);

		for (char **line = lines; *line; line++) {
			write_styled(terminal, cell.style, *line, strlen(*line));
			putc('\n', terminal->out);
		}
	}
}

static void write_text(FILE *out, const struct table *table)
{
	struct terminal terminal = terminal_of(out);
	g_autoptr(rendering_t) rendering = rendering_create(table, terminal.width);

	write_paragraphs(&terminal, rendering, table->head, terminal.width);
	if (table->head->len && table->rows->len)
		putc('\n', out);
	if (table->rows->len)
		write_line(&terminal, render_titles(rendering));
	for (guint i = 0; i < table->rows->len; i++)
		write_line(&terminal, render_row(rendering, table->rows->pdata[i]));
	if (table->foot->len)
		putc('\n', out);
	write_paragraphs(&terminal, rendering, table->foot, terminal.width ?: PIPED_FOOT_WIDTH);
}

static void append_csv_text(GString *line, const char *text)
{
	char first = text[strspn(text, " ")];
	/* Some spreadsheets split at a semicolon, which would start a cell of its own. */
	bool is_quoted = strpbrk(text, "\",;");

	if (is_quoted)
		g_string_append_c(line, '"');
	/* A spreadsheet would run these as formulas. */
	if (first && strchr("=+-@", first))
		g_string_append_c(line, '\'');
	for (; *text; text++) {
		if (*text == '"')
			g_string_append_c(line, '"');
		g_string_append_c(line, *text);
	}
	if (is_quoted)
		g_string_append_c(line, '"');
}

static void write_csv(FILE *out, const struct table *table, bool with_header)
{
	g_autoptr(GString) line = g_string_new(NULL);
	u32 count = table->columns->len;
	char buffer[CELL_BUFFER_SIZE];

	for (u32 i = 0; with_header && i < count; i++) {
		append_csv_text(line, table_column(table, i)->name);
		g_string_append_c(line, i + 1 < count ? ',' : '\n');
	}
	fputs(line->str, out);
	for (guint i = 0; i < table->rows->len; i++) {
		const struct row *row = table->rows->pdata[i];

		g_string_truncate(line, 0);
		for (u32 j = 0; row->kind == ROW_CELLS && j < count; j++) {
			const char *text = cell_format(row->cells[j], FOR_PROGRAMS, buffer);

			if (row->cells[j].kind == CELL_TEXT)
				append_csv_text(line, text);
			else
				g_string_append(line, text);
			g_string_append_c(line, j + 1 < count ? ',' : '\n');
		}
		fputs(line->str, out);
	}
}

json_t *json_of_cell(struct cell cell)
{
	char buffer[CELL_BUFFER_SIZE];

	switch (cell.kind) {
	case CELL_TEXT:
	case CELL_ADDRESS:
		return json_string(cell_format(cell, FOR_PROGRAMS, buffer));
	case CELL_NUMBER:
	case CELL_COUNT:
		return json_integer((json_int_t)MIN(cell.number, INT64_MAX));
	case CELL_SIGNED:
		return json_integer((s64)cell.number);
	case CELL_PERCENT:
	case CELL_REAL:
		return json_real(cell.real);
	default:
		return json_null();
	}
}

/* Takes @value over. */
static void write_json_value(FILE *out, json_t *value)
{
	json_dumpf(value, out, JSON_FLAGS);
	json_decref(value);
}

/* Open the table's object, and in it an array called @name. */
static void start_json(FILE *out, const struct table *table, const char *name)
{
	const char *key;
	json_t *value;

	putc('{', out);
	json_object_foreach(table->properties, key, value)
	{
		fprintf(out, "\"%s\": ", key);
		write_json_value(out, json_incref(value));
		fputs(",\n ", out);
	}
	fprintf(out, "\"%s\": [", name);
}

/* A row at a time, as a tree of all of them would take many times the table's memory. */
static void write_json(FILE *out, const struct table *table)
{
	const char *separator = "\n  ";

	start_json(out, table, table->rows_name ?: "rows");
	for (guint i = 0; i < table->rows->len; i++) {
		const struct row *row = table->rows->pdata[i];

		if (row->kind != ROW_CELLS)
			continue;
		json_t *object = json_object();

		for (u32 j = 0; j < table->columns->len; j++)
			json_object_set_new(object, table_column(table, j)->name,
					    json_of_cell(row->cells[j]));
		fputs(separator, out);
		write_json_value(out, object);
		separator = ",\n  ";
	}
	fputs("]}", out);
}

void output_table(FILE *out, enum format format, const struct table *table)
{
	if (format == FORMAT_TEXT) {
		write_text(out, table);
	} else if (format == FORMAT_CSV) {
		write_csv(out, table, true);
	} else {
		write_json(out, table);
		putc('\n', out);
	}
}

void output_tables(FILE *out, enum format format, const struct table *outer, const char *name,
		   GPtrArray *tables)
{
	if (format == FORMAT_TEXT)
		write_text(out, outer);
	else if (format == FORMAT_JSON)
		start_json(out, outer, name);
	for (guint i = 0; i < tables->len; i++) {
		if (format == FORMAT_TEXT) {
			fputs(i || outer->head->len ? "\n" : "", out);
			write_text(out, tables->pdata[i]);
		} else if (format == FORMAT_CSV) {
			write_csv(out, tables->pdata[i], i == 0);
		} else {
			fputs(i ? ",\n" : "\n", out);
			write_json(out, tables->pdata[i]);
		}
	}
	if (format == FORMAT_JSON)
		fputs("]}\n", out);
}
