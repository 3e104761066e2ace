// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "tools/command.h"
#include "tools/reader.h"
#include "util/view/diff_view.h"

#define TEXT_PERCENT_LIMIT 0.5

struct diff_arguments {
	char *sort, *metric, *before_symfs, *before_vmlinux;
	double percent_limit; /* NAN if it was not given */
};

static bool parse(struct reader *reader, struct diff_arguments *arguments, int argc, char **argv,
		  GError **error)
{
	const GOptionEntry entries[] = {
		{ "sort", 's', 0, G_OPTION_ARG_FILENAME, &arguments->sort,
		  "Match rows by these keys (default: type,member)", "KEY,..." },
		{ "metric", 0, 0, G_OPTION_ARG_FILENAME, &arguments->metric,
		  "Compare this metric or event", "NAME" },
		{ "data-type", 0, 0, G_OPTION_ARG_FILENAME, &reader->session.filter.data_types,
		  "Only accesses to these types", "NAME,..." },
		{ "percent-limit", 0, 0, G_OPTION_ARG_DOUBLE, &arguments->percent_limit,
		  "Leave out rows below this share on both sides", "PERCENT" },
		{ "before-symfs", 0, 0, G_OPTION_ARG_FILENAME, &arguments->before_symfs,
		  "As --symfs, for BEFORE alone", "DIR" },
		{ "before-vmlinux", 0, 0, G_OPTION_ARG_FILENAME, &arguments->before_vmlinux,
		  "As --vmlinux, for BEFORE alone", "FILE" },
		G_OPTION_ENTRY_NULL,
	};
	struct reader_command command = {
		.arguments = "[BEFORE AFTER]",
		.summary = "Show what changed between two recordings, member by member.",
		.description =
			"Examples:\n"
			"  datatype-prof diff                 # perf.data.old against perf.data\n"
			"  datatype-prof diff --metric D1mr -s sym,type before.out after.out\n",
		.entries = entries,
		.max_arguments = G_MAXINT,
	};

	if (!reader_parse(reader, &command, argc, argv, error))
		return false;
	if (!*reader->arguments) {
		g_strfreev(reader->arguments);
		reader->arguments = g_strdupv((char *[]){ "perf.data.old", "perf.data", NULL });
	}
	if (g_strv_length(reader->arguments) != 2 || reader->session.inputs)
		return error_usage(error, "give two recordings, without -i: diff BEFORE AFTER");
	if (g_str_equal(reader->arguments[BEFORE], "-") &&
	    g_str_equal(reader->arguments[AFTER], "-"))
		return error_usage(error, "only one recording can come from standard input");
	if (isnan(arguments->percent_limit))
		arguments->percent_limit = reader->format == FORMAT_TEXT ? TEXT_PERCENT_LIMIT : 0;
	return reader_check_percent(arguments->percent_limit, error);
}

static struct session *open_side(const struct reader *reader,
				 const struct diff_arguments *arguments,
				 const struct sort_keys *keys, enum side side, GError **error)
{
	struct session_options options = reader->session;
	char *inputs[] = { reader->arguments[side], NULL };

	options.inputs = inputs;
	if (side == BEFORE) {
		options.symfs = arguments->before_symfs ?: options.symfs;
		options.vmlinux = arguments->before_vmlinux ?: options.vmlinux;
	}
	g_autoptr(session_t) session = session_open(&options, error);

	if (!session)
		return NULL;
	session_keep(session, sort_keys_fields(keys));
	return session_read(session, error) ? g_steal_pointer(&session) : NULL;
}

static bool print_diff(const struct reader *reader, const struct diff_arguments *arguments,
		       GError **error)
{
	struct sort_keys keys = { 0 };

	if (!sort_keys_parse(&keys, arguments->sort ?: "type,member", error))
		return false;
	g_autoptr(session_t) before = open_side(reader, arguments, &keys, BEFORE, error);
	g_autoptr(session_t) after =
		before ? open_side(reader, arguments, &keys, AFTER, error) : NULL;
	g_autoptr(diff_t) diff =
		after ? diff_create(before, after, &keys, arguments->metric, error) : NULL;

	if (!diff)
		return false;
	g_autoptr(table_t) table =
		view_diff(diff, format_audience(reader->format), arguments->percent_limit);

	reader_log_notices(reader, table, 0);
	output_table(stdout, reader->format, table);
	return true;
}

int command_diff(int argc, char **argv, GError **error)
{
	struct diff_arguments arguments = { .percent_limit = NAN };
	g_auto(reader_t) reader = { 0 };
	bool ok = parse(&reader, &arguments, argc, argv, error) &&
		  print_diff(&reader, &arguments, error);

	g_free(arguments.sort);
	g_free(arguments.metric);
	g_free(arguments.before_symfs);
	g_free(arguments.before_vmlinux);
	return !ok;
}
