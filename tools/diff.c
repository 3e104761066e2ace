// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/command.h"
#include "tools/diff_runs.h"
#include "tools/reader.h"
#include "util/page/diff_page.h"

#define TEXT_PERCENT_LIMIT 0.5
/* All the recordings are open at once, and 1,024 descriptors are a common limit. */
#define MAX_RUNS 250

static const char *const own_formats[] = { "html", NULL };

struct diff_arguments {
	char **files[2]; /* by enum side; NULL with --runs */
	char *runs, *record_options, *folder;
	char *sort, *metric, *before_symfs, *before_vmlinux;
	double percent_limit; /* NAN if it was not given */
	guint64 run_count;
};

static void arguments_clear(struct diff_arguments *arguments)
{
	g_strfreev(arguments->files[BEFORE]);
	g_strfreev(arguments->files[AFTER]);
	g_free(arguments->runs);
	g_free(arguments->record_options);
	g_free(arguments->folder);
	g_free(arguments->sort);
	g_free(arguments->metric);
	g_free(arguments->before_symfs);
	g_free(arguments->before_vmlinux);
}

static bool check_commands(const struct reader *reader, struct diff_arguments *arguments,
			   GError **error)
{
	if (!g_ascii_string_to_unsigned(arguments->runs, 10, 1, MAX_RUNS, &arguments->run_count,
					NULL))
		return error_usage(error, "--runs takes a number from 1 to %d, not '%s'", MAX_RUNS,
				   arguments->runs);
	if (arguments->files[BEFORE] || arguments->files[AFTER] || reader->session.inputs)
		return error_usage(
			error,
			"--runs makes its own recordings, so it goes with none of --before, --after and -i");
	return g_strv_length(reader->arguments) == 2 ||
	       error_usage(error,
			   "give two commands, each in quotes: diff --runs=10 './old 5' './new 5'");
}

/* A run that was counted twice would make the runs seem to agree better than they do. */
static bool check_distinct(char **paths, GError **error)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct stat file;

	for (; *paths; paths++) {
		if (!stat(*paths, &file) &&
		    !g_hash_table_add(seen, g_strdup_printf("%" PRIu64 ":%" PRIu64,
							    (u64)file.st_dev, (u64)file.st_ino)))
			return error_usage(error,
					   "%s is given twice on one side; each run counts once",
					   *paths);
	}
	return true;
}

static bool choose_files(const struct reader *reader, struct diff_arguments *arguments,
			 GError **error)
{
	static char *const last_two[] = { "perf.data.old", "perf.data", NULL };
	char *const *pair = *reader->arguments ? reader->arguments : last_two;
	char ***files = arguments->files;
	int from_standard_input = 0;

	if (arguments->record_options || arguments->folder)
		return error_usage(error, "--record and --keep go with --runs");
	if (files[BEFORE] || files[AFTER]) {
		if (!files[BEFORE] || !files[AFTER] || *reader->arguments || reader->session.inputs)
			return error_usage(
				error,
				"give each recording its own --before or --after, and both sides at least one");
	} else if (g_strv_length((char **)pair) != 2 || reader->session.inputs) {
		return error_usage(
			error,
			"give two recordings, without -i: diff BEFORE AFTER; for more, repeat --before and --after");
	}
	if (!files[BEFORE] && pair == last_two && access(*last_two, F_OK))
		return error_set(
			error,
			"there is no %s; record twice, or name two recordings: diff BEFORE AFTER",
			*last_two);
	for (int side = BEFORE; side <= AFTER; side++) {
		files[side] = files[side] ?: g_strdupv((char *[]){ pair[side], NULL });
		for (char **path = files[side]; *path; path++)
			from_standard_input += g_str_equal(*path, "-");
	}
	if (from_standard_input > 1)
		return error_usage(error, "only one recording can come from standard input");
	return check_distinct(files[BEFORE], error) && check_distinct(files[AFTER], error);
}

static bool parse(struct reader *reader, struct diff_arguments *arguments, int argc, char **argv,
		  GError **error)
{
	const GOptionEntry entries[] = {
		{ "before", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &arguments->files[BEFORE],
		  "A recording of the old build; repeat it for each run", "FILE" },
		{ "after", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &arguments->files[AFTER],
		  "The same, of the new build", "FILE" },
		{ "runs", 0, 0, G_OPTION_ARG_FILENAME, &arguments->runs,
		  "BEFORE and AFTER are commands: record them in turn, N times each", "N" },
		{ "record", 0, 0, G_OPTION_ARG_FILENAME, &arguments->record_options,
		  "With --runs: give these to record", "OPTIONS" },
		{ "keep", 0, 0, G_OPTION_ARG_FILENAME, &arguments->folder,
		  "With --runs: keep the recordings in DIR", "DIR" },
		{ "sort", 's', 0, G_OPTION_ARG_FILENAME, &arguments->sort,
		  "Match rows by these keys, such as owner (default: type,member)", "KEY,..." },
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
		.summary =
			"Show what changed between two builds, member by member, and whether it is noise.",
		.description =
			"Examples:\n"
			"  datatype-prof diff --runs=10 './old input' './new input'\n"
			"  datatype-prof diff -s owner --before=old{1,2,3}.data --after=new{1,2,3}.data\n"
			"  datatype-prof diff                 # perf.data.old against perf.data\n"
			"  datatype-prof diff --metric D1mr -s sym,type before.out after.out\n",
		.entries = entries,
		.own_formats = own_formats,
		.max_arguments = G_MAXINT,
		.names_inputs = true,
	};

	if (!reader_parse(reader, &command, argc, argv, error) ||
	    !(arguments->runs ? check_commands : choose_files)(reader, arguments, error))
		return false;
	if (isnan(arguments->percent_limit))
		arguments->percent_limit = reader->format == FORMAT_TEXT ? TEXT_PERCENT_LIMIT : 0;
	return reader_check_percent(arguments->percent_limit, error);
}

/* Temporary recordings are gone when this returns, and stay readable through the sessions. */
static bool open_sides(const struct reader *reader, const struct diff_arguments *arguments,
		       struct session **before, struct session **after, GError **error)
{
	struct runs_options wanted = { (int)arguments->run_count, reader->arguments,
				       arguments->record_options, arguments->folder };
	struct session_options options = reader->session;
	g_auto(runs_t) runs = { 0 };

	if (arguments->runs && !runs_record(&runs, &wanted, error))
		return false;
	options.inputs = arguments->files[BEFORE] ?: runs.paths[BEFORE];
	options.symfs = arguments->before_symfs ?: options.symfs;
	options.vmlinux = arguments->before_vmlinux ?: options.vmlinux;
	*before = session_open(&options, error);

	options = reader->session;
	options.inputs = arguments->files[AFTER] ?: runs.paths[AFTER];
	*after = *before ? session_open(&options, error) : NULL;
	return *after;
}

static bool read_side(struct session *session, const struct sort_keys *keys, GError **error)
{
	session_keep(session, sort_keys_fields(keys) | DIFF_FIELDS);
	return session_read(session, error);
}

static bool print_diff(const struct reader *reader, const struct diff_arguments *arguments,
		       GError **error)
{
	struct diff_view_options view = { format_audience(reader->format),
					  arguments->percent_limit };
	g_autoptr(session_t) before = NULL;
	g_autoptr(session_t) after = NULL;
	struct sort_keys keys = { 0 };

	if (!sort_keys_parse(&keys, arguments->sort ?: "type,member", error) ||
	    !open_sides(reader, arguments, &before, &after, error) ||
	    !read_side(before, &keys, error) || !read_side(after, &keys, error))
		return false;
	g_autoptr(diff_t) diff = diff_create(before, after, &keys, arguments->metric, error);

	if (!diff)
		return false;
	for (int side = BEFORE; arguments->runs && side <= AFTER; side++)
		view.commands[side] = reader->arguments[side];
	g_autoptr(table_t) table = view_diff(diff, &view);

	reader_log_notices(reader, table, 0);
	if (reader->own_format)
		return page_write_diff(stdout, diff, &view, error);
	output_table(stdout, reader->format, table);
	return true;
}

int command_diff(int argc, char **argv, GError **error)
{
	struct diff_arguments arguments = { .percent_limit = NAN };
	g_auto(reader_t) reader = { 0 };
	bool ok = parse(&reader, &arguments, argc, argv, error) &&
		  print_diff(&reader, &arguments, error);

	arguments_clear(&arguments);
	return !ok;
}
