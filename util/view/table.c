// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/view/table.h"

#include <stdio.h>

#include "util/base/text.h"

#define HOT_PERCENT 10
#define WARM_PERCENT 1

struct table *table_create(void)
{
	struct table *table = g_new(struct table, 1);

	*table = (struct table){
		.columns = g_array_new(FALSE, FALSE, sizeof(struct column)),
		.rows = g_ptr_array_new_with_free_func(g_free),
		.head = g_array_new(FALSE, FALSE, sizeof(struct cell)),
		.foot = g_array_new(FALSE, FALSE, sizeof(struct cell)),
		.properties = json_object(),
		.strings = g_string_chunk_new(1 << 14),
	};
	return table;
}

void table_destroy(struct table *table)
{
	if (!table)
		return;
	g_array_unref(table->columns);
	g_ptr_array_unref(table->rows);
	g_array_unref(table->head);
	g_array_unref(table->foot);
	json_decref(table->properties);
	g_string_chunk_free(table->strings);
	g_free(table);
}

u32 table_add_column(struct table *table, const char *name, unsigned int flags)
{
	struct column column = { cell_text(table, STYLE_HEADING, name).text, flags };

	g_array_append_val(table->columns, column);
	return table->columns->len - 1;
}

void table_add_columns(struct table *table, const struct column *columns, size_t count)
{
	for (size_t i = 0; i < count; i++)
		table_add_column(table, columns[i].name, columns[i].flags);
}

void table_add_named_columns(struct table *table, const char *names)
{
	g_auto(GStrv) list = g_strsplit(names, ",", 0);

	for (char **name = list; *name; name++)
		table_add_column(table, *name, 0);
}

static struct row *add_row(struct table *table, u32 cell_count)
{
	struct row *row = g_malloc0(sizeof(*row) + cell_count * sizeof(struct cell));

	g_ptr_array_add(table->rows, row);
	return row;
}

struct row *table_add_row(struct table *table, const void *item)
{
	struct row *row = add_row(table, table->columns->len);

	row->item = item;
	return row;
}

struct row *table_add_caption(struct table *table, enum row_kind kind, struct cell caption)
{
	struct row *row = add_row(table, 1);

	row->kind = kind;
	row->cells[0] = caption;
	return row;
}

void table_add_head(struct table *table, struct cell line)
{
	g_array_append_val(table->head, line);
}

void table_add_foot(struct table *table, struct cell line)
{
	g_array_append_val(table->foot, line);
}

static bool is_plain_ascii(const char *text)
{
	while (g_ascii_isprint(*text))
		text++;
	return !*text;
}

struct cell cell_text(struct table *table, enum style style, const char *text)
{
	g_autofree char *escaped = is_plain_ascii(text) ? NULL : text_printable(text);

	return (struct cell){ CELL_TEXT, style,
			      .text = g_string_chunk_insert_const(table->strings,
								  escaped ?: text) };
}

struct cell cell_printf(struct table *table, enum style style, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);

	va_end(arguments);
	return cell_text(table, style, text);
}

struct cell cell_with_source(struct table *table, enum style style, const char *text,
			     const char *source)
{
	g_autofree char *printable = text_printable(source);
	struct cell cell = cell_printf(table, style, "%s%s", text, printable);

	cell.verbatim = strlen(printable);
	return cell;
}

struct cell cell_integer(enum cell_kind kind, u64 number)
{
	return (struct cell){ kind, .number = number };
}

struct cell cell_percent(double percent)
{
	return (struct cell){ CELL_PERCENT, percent > 0 ? style_for_heat(percent) : STYLE_DIM,
			      .real = percent };
}

struct cell cell_real(double real)
{
	return (struct cell){ CELL_REAL, .real = real };
}

enum style style_for_heat(double percent)
{
	if (percent >= HOT_PERCENT)
		return STYLE_HOT;
	return percent >= WARM_PERCENT ? STYLE_WARM : STYLE_PLAIN;
}

static const char *format_decimal(u64 number, bool is_grouped, char buffer[CELL_BUFFER_SIZE])
{
	char *at = &buffer[CELL_BUFFER_SIZE - 1];

	*at = '\0';
	for (int digits = 0; number || !digits; digits++, number /= 10) {
		if (is_grouped && digits && digits % 3 == 0)
			*--at = ',';
		*--at = (char)('0' + number % 10);
	}
	return at;
}

static const char *format_real(struct cell cell, enum audience audience,
			       char buffer[CELL_BUFFER_SIZE])
{
	if (audience == FOR_PROGRAMS) {
		/* Enough decimals that a million rounded shares still add up to 100. */
		int length = snprintf(buffer, CELL_BUFFER_SIZE, "%.7f", cell.real);

		length = MIN(length, CELL_BUFFER_SIZE - 1);
		while (buffer[length - 1] == '0' && buffer[length - 2] != '.')
			buffer[--length] = '\0';
		return buffer;
	}
	if (cell.kind == CELL_PERCENT && cell.real == 0)
		return ".";
	if (cell.kind == CELL_PERCENT && cell.real > 0 && cell.real < 0.05)
		return "<0.1%";
	snprintf(buffer, CELL_BUFFER_SIZE, cell.kind == CELL_PERCENT ? "%.1f%%" : "%.1f",
		 cell.real);
	return buffer;
}

const char *cell_format(struct cell cell, enum audience audience, char buffer[CELL_BUFFER_SIZE])
{
	switch (cell.kind) {
	case CELL_TEXT:
		return cell.text;
	case CELL_NUMBER:
	case CELL_COUNT:
		return format_decimal(cell.number,
				      cell.kind == CELL_COUNT && audience == FOR_PEOPLE, buffer);
	case CELL_SIGNED:
		snprintf(buffer, CELL_BUFFER_SIZE, "%" PRId64, (s64)cell.number);
		return buffer;
	case CELL_ADDRESS:
		snprintf(buffer, CELL_BUFFER_SIZE, "0x%" PRIx64, cell.number);
		return buffer;
	case CELL_PERCENT:
	case CELL_REAL:
		return format_real(cell, audience, buffer);
	default:
		return "";
	}
}

json_t *json_printable(const char *text)
{
	g_autofree char *printable = text ? text_printable(text) : NULL;

	return text ? json_string(printable) : json_null();
}
