// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/view/column_shorten.h"

#include "util/base/text.h"

#define TYPE_NAME_WIDTH 16

/* In "std::map<int, long> totals" it is the type that gives way. */
static char *shorten_declaration(struct short_names *names, const char *text, int width)
{
	const char *name = strrchr(text, ' ');

	if (!name || strpbrk(name, "<>)") || text_width(name) + NARROWEST_WIDTH / 2 > width)
		return short_names_fit(names, text, width);
	g_autofree char *type = g_strndup(text, name - text);
	g_autofree char *short_type = short_names_fit(names, type, width - text_width(name));

	return g_strconcat(short_type, name, NULL);
}

/* In "std::map<int, Level>: nodes read" the type gives way, but its words go before its name. */
static char *shorten_description(struct short_names *names, const char *text, int width)
{
	const char *words = g_strrstr(text, ": ");

	if (!words)
		return short_names_fit(names, text, width);
	g_autofree char *type = g_strndup(text, words - text);
	g_autofree char *short_type = short_names_fit(
		names, type, MAX(width - text_width(words), MIN(width, TYPE_NAME_WIDTH)));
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
static char *shorten_place(struct short_names *names, const char *text, int width)
{
	const char *file = strrchr(text, ' '), *number = file ? strrchr(file, ':') : NULL;

	if (!number || !g_ascii_isdigit(number[1]) || width - text_width(number) < NARROWEST_WIDTH)
		return short_names_fit(names, text, width);
	g_autofree char *function = g_strndup(text, file - text);
	g_autofree char *name = g_strndup(file, number - file);
	int room = width - text_width(number);
	g_autofree char *short_function =
		short_names_fit(names, function, MAX(room - text_width(name), room * 2 / 3));
	g_autofree char *short_name =
		short_names_fit(names, name, room - text_width(short_function));

	return g_strconcat(short_function, short_name, number, NULL);
}

/* The first step is the owner and the last is what was touched. */
static char *shorten_chain(struct short_names *names, const char *whole, int width)
{
	g_autofree char *text = short_names_elide(names, whole, width);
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
static char *shorten_member(struct short_names *names, const char *text, int width)
{
	const char *path = end_of_type(text), *gap = "";

	if (!path || width < 2 * NARROWEST_WIDTH)
		return short_names_fit(names, text, width);
	g_autofree char *type = g_strndup(text, path - text);
	int least = MIN(text_width(type), width / 2);

	while (*path == '.' && least + (int)strlen(gap) + text_width(path) > width &&
	       strchr(path + 1, '.')) {
		path = strchr(path + 1, '.');
		gap = "..";
	}
	int room = MAX(width - (int)strlen(gap) - text_width(path), MIN(least, NARROWEST_WIDTH));
	g_autofree char *short_type = short_names_fit(names, type, room);
	g_autofree char *joined = g_strconcat(short_type, gap, path, NULL);

	return short_names_fit(names, joined, width);
}

/* A share or a caller's arrow that comes before the name stays whole. */
char *column_shorten(struct short_names *names, const struct column *column, const char *text,
		     int width)
{
	int share = (int)strspn(text, " <.0123456789");

	if (column->flags & COLUMN_CHAINS)
		return shorten_chain(names, text, width);
	if (column->flags & COLUMN_PLACES)
		return shorten_place(names, text, width);
	if (column->flags & COLUMN_PROSE)
		return short_names_elide(names, text, width);
	if (column->flags & COLUMN_DECLARATIONS)
		return shorten_declaration(names, text, width);
	if (column->flags & COLUMN_DESCRIPTIONS)
		return shorten_description(names, text, width);
	if (column->flags & COLUMN_MEMBERS)
		return shorten_member(names, text, width);
	share = g_str_has_prefix(text + share, "% ") && share + 2 < width ? share + 2 : 0;
	if (g_str_has_prefix(text, CALLER_ARROW))
		share = strlen(CALLER_ARROW);
	g_autofree char *name = short_names_fit(names, text + share, width - share);

	return g_strdup_printf("%.*s%s", share, text, name);
}
