// SPDX-License-Identifier: GPL-2.0-or-later
#include <unistd.h>

#include "tools/command.h"
#include "tools/reader.h"
#include "util/view/allocs_view.h"

/* Without --top, a terminal gets no more than this, so that the largest stay in sight. */
#define TERMINAL_SITES 40
#define TERMINAL_STACKS 10
#define NOT_GIVEN INT_MIN

struct allocs_arguments {
	char *type_name, *order;
	int top;
	gboolean leaks;
};

static bool parse(struct reader *reader, struct allocs_arguments *arguments, int argc, char **argv,
		  GError **error)
{
	const GOptionEntry entries[] = {
		{ "leaks", 0, 0, G_OPTION_ARG_NONE, &arguments->leaks,
		  "List what was never freed, by stack" },
		{ "data-type", 0, 0, G_OPTION_ARG_FILENAME, &arguments->type_name,
		  "Only the sites of this type", "NAME" },
		{ "order", 0, 0, G_OPTION_ARG_FILENAME, &arguments->order,
		  "Order by samples, allocations, bytes, peak_bytes, live_bytes, ...", "COLUMN" },
		{ "top", 0, 0, G_OPTION_ARG_INT, &arguments->top,
		  "Show only the first N sites or stacks; 0 for all", "N" },
		G_OPTION_ENTRY_NULL,
	};
	struct reader_command command = {
		.summary = "List allocation sites, with their types, heat and leaks.",
		.description = "Examples:\n"
			       "  datatype-prof record --allocs -- ./program\n"
			       "  datatype-prof allocs --order peak_bytes\n"
			       "  datatype-prof allocs --leaks\n"
			       "  datatype-prof report -s type,alloc\n",
		.entries = entries,
	};

	return reader_parse(reader, &command, argc, argv, error) &&
	       (arguments->top >= 0 || arguments->top == NOT_GIVEN ||
		error_usage(error, "--top takes a number of rows, or 0 for all"));
}

static bool print_allocs(const struct reader *reader, const struct allocs_arguments *arguments,
			 GError **error)
{
	struct allocs_options options = {
		.audience = format_audience(reader->format),
		.type_name = arguments->type_name,
		.order = arguments->order,
		.max_rows = MAX(arguments->top, 0),
	};
	g_autoptr(session_t) session = session_open(&reader->session, error);

	if (!session)
		return false;
	session_keep(session, HIT_ORIGIN);
	if (!session_read(session, error))
		return false;
	if (arguments->top == NOT_GIVEN && reader->format == FORMAT_TEXT && isatty(STDOUT_FILENO))
		options.max_rows = arguments->leaks ? TERMINAL_STACKS : TERMINAL_SITES;
	g_autoptr(table_t) table =
		(arguments->leaks ? view_leaks : view_allocs)(session, &options, error);

	if (!table)
		return false;
	reader_log_notices(reader, table, 0);
	output_table(stdout, reader->format, table);
	return true;
}

int command_allocs(int argc, char **argv, GError **error)
{
	g_auto(reader_t) reader = { 0 };
	struct allocs_arguments arguments = { .top = NOT_GIVEN };
	bool ok = parse(&reader, &arguments, argc, argv, error) &&
		  print_allocs(&reader, &arguments, error);

	g_free(arguments.type_name);
	g_free(arguments.order);
	return !ok;
}
