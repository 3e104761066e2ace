// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/reader.h"

#include <unistd.h>

#include "tools/options.h"
#include "util/base/error.h"
#include "util/base/log.h"
#include "util/tui/tui.h"
#include "util/view/watch_view.h"

#define MAX_JOBS 1024

static const char *const format_names[] = {
	[FORMAT_TEXT] = "text", [FORMAT_CSV] = "csv", [FORMAT_JSON] = "json", NULL
};

/* Names are taken as file names are, which spares them a conversion from the locale. */
static GOptionEntry *recording_options(struct session_options *options)
{
	struct filter_options *filter = &options->filter;
	const GOptionEntry entries[] = {
		{ "input", 'i', 0, G_OPTION_ARG_FILENAME_ARRAY, &options->inputs,
		  "Read FILE instead of perf.data; - is standard input; repeat to merge", "FILE" },
		{ "vmlinux", 'k', 0, G_OPTION_ARG_FILENAME, &options->vmlinux,
		  "Take the kernel's code and types from FILE", "FILE" },
		{ "no-skid", 0, 0, G_OPTION_ARG_NONE, &options->no_skid,
		  "Leave imprecise samples where they landed" },
		{ "symbols", 'S', 0, G_OPTION_ARG_FILENAME, &filter->symbols,
		  "Only samples in these functions", "NAME,..." },
		{ "dsos", 'd', 0, G_OPTION_ARG_FILENAME, &filter->dsos,
		  "Only samples in these programs, libraries or modules", "NAME,..." },
		{ "owner", 0, 0, G_OPTION_ARG_FILENAME, &filter->owners,
		  "Only samples in or behind these members or variables", "NAME,..." },
		{ "path", 0, 0, G_OPTION_ARG_FILENAME, &filter->paths,
		  "Only samples whose path has one of these in it", "TEXT,..." },
		{ "comms", 'c', 0, G_OPTION_ARG_FILENAME, &filter->comms,
		  "Only threads with these names", "NAME,..." },
		{ "pid", 0, 0, G_OPTION_ARG_FILENAME, &filter->pids, "Only these processes",
		  "PID,..." },
		{ "tid", 0, 0, G_OPTION_ARG_FILENAME, &filter->tids, "Only these threads",
		  "TID,..." },
		{ "cgroup", 0, 0, G_OPTION_ARG_FILENAME, &filter->cgroups,
		  "Only these cgroups, with those below them", "NAME,..." },
		{ "cpu", 'C', 0, G_OPTION_ARG_FILENAME, &filter->cpus,
		  "Only these CPUs, such as 0-3,8", "LIST" },
		{ "time", 0, 0, G_OPTION_ARG_FILENAME, &filter->time,
		  "Only START,STOP in seconds, or a share such as 10%-30%", "RANGE" },
		G_OPTION_ENTRY_NULL,
	};

	return g_memdup2(entries, sizeof(entries));
}

static char *list_formats(const struct reader_command *command)
{
	g_autofree char *common = g_strjoinv(", ", (char **)format_names);
	g_autofree char *own =
		command->own_formats ? g_strjoinv(", ", (char **)command->own_formats) : NULL;

	return g_strjoin(", ", common, own, NULL);
}

static bool choose_format(struct reader *reader, const struct reader_command *command,
			  const char *name, GError **error)
{
	g_autofree char *formats = list_formats(command);

	for (int i = 0; format_names[i]; i++) {
		if (g_str_equal(name, format_names[i])) {
			reader->format = i;
			return true;
		}
	}
	for (const char *const *own = command->own_formats; own && *own; own++) {
		if (g_str_equal(name, *own)) {
			reader->own_format = *own;
			return true;
		}
	}
	return error_usage(error, "'%s' is not a format of this command; it has %s", name, formats);
}

static bool choose_interface(struct reader *reader, const struct reader_command *command,
			     bool stdio, bool tui, GError **error)
{
	bool is_text = reader->format == FORMAT_TEXT && !reader->own_format;

	if (tui && (stdio || !is_text))
		return error_usage(error, "--tui goes with neither --stdio nor --format");
	if (tui && !isatty(STDOUT_FILENO))
		return error_set(error, "--tui needs a terminal; use --stdio");
	if (!command->has_browser) {
		if (tui)
			log_note("this command prints text; to browse, use 'datatype-prof report'");
		return true;
	}
	reader->is_interactive =
		is_text && !stdio && isatty(STDOUT_FILENO) && tui_is_possible(tui ? error : NULL);
	return reader->is_interactive || !tui;
}

bool reader_choose_interface(struct reader *reader, bool stdio, bool tui, GError **error)
{
	return choose_interface(reader, &(struct reader_command){ .has_browser = true }, stdio, tui,
				error);
}

static bool check_arguments(struct reader *reader, const struct reader_command *command,
			    GError **error)
{
	if (!reader->arguments)
		reader->arguments = g_new0(char *, 1);
	if ((int)g_strv_length(reader->arguments) > command->max_arguments)
		return error_usage(error, "unexpected argument '%s'%s",
				   reader->arguments[command->max_arguments],
				   command->reads_no_recording ? ""
							       : "; a recording goes after -i");
	if (reader->session.jobs < 0 || reader->session.jobs > MAX_JOBS)
		return error_usage(error, "--jobs takes a number up to %d; 0 is one for each core",
				   MAX_JOBS);
	return true;
}

bool reader_parse(struct reader *reader, const struct reader_command *command, int argc,
		  char **argv, GError **error)
{
	g_autoptr(GOptionContext) context = g_option_context_new(command->arguments);
	g_autofree char *formats = list_formats(command);
	g_autofree char *format_help = g_strconcat("Write one of: ", formats, NULL);
	g_autofree char *format = NULL;
	g_autofree GOptionEntry *for_recordings = recording_options(&reader->session);
	const GOptionEntry *tables[4] = { NULL }, **next = tables;
	gboolean stdio = FALSE, tui = FALSE;
	const GOptionEntry entries[] = {
		{ "symfs", 0, 0, G_OPTION_ARG_FILENAME, &reader->session.symfs,
		  "Look for binaries and debug files below DIR", "DIR" },
		{ "format", 0, 0, G_OPTION_ARG_FILENAME, &format, format_help, "FORMAT" },
		{ "stdio", 0, 0, G_OPTION_ARG_NONE, &stdio, "Print text, even on a terminal" },
		{ "tui", 0, command->has_browser ? 0 : G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE,
		  &tui, "Browse interactively" },
		{ "jobs", 'j', 0, G_OPTION_ARG_INT, &reader->session.jobs,
		  "Analyse on N threads (default: one for each core)", "N" },
		{ G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &reader->arguments },
		G_OPTION_ENTRY_NULL,
	};

	if (command->names_inputs)
		for_recordings[0].flags |= G_OPTION_FLAG_HIDDEN;
	g_option_context_set_summary(context, command->summary);
	g_option_context_set_description(context, command->description);
	g_option_context_set_main_group(context,
					g_option_group_new("", "", "", command->context, NULL));
	if (command->entries)
		*next++ = command->entries;
	if (!command->reads_no_recording)
		*next++ = for_recordings;
	*next = entries;
	return options_parse(context, tables, argv, NULL, error) &&
	       check_arguments(reader, command, error) &&
	       choose_format(reader, command, format ?: "text", error) &&
	       choose_interface(reader, command, stdio, tui, error);
}

void reader_deinit(struct reader *reader)
{
	struct filter_options *filter = &reader->session.filter;

	g_strfreev(reader->arguments);
	g_strfreev(reader->session.inputs);
	g_free(reader->session.vmlinux);
	g_free(reader->session.symfs);
	g_free(filter->data_types);
	g_free(filter->symbols);
	g_free(filter->dsos);
	g_free(filter->comms);
	g_free(filter->owners);
	g_free(filter->paths);
	g_free(filter->cgroups);
	g_free(filter->pids);
	g_free(filter->tids);
	g_free(filter->cpus);
	g_free(filter->time);
}

/* Other threads are at work, so nothing may be torn down under them. */
static void leave(void)
{
	_exit(0);
}

struct tui *reader_take_terminal(const char *title, GError **error)
{
	return tui_create(title, leave, error);
}

static bool reads_a_stream(const char *const *paths)
{
	for (; *paths; paths++) {
		if (g_str_equal(*paths, "-") ||
		    !g_file_test(*paths, G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_DIR))
			return true;
	}
	return false;
}

struct session *reader_open(const struct reader *reader, struct tui **tui, GError **error)
{
	const char *const *paths = session_input_paths(&reader->session);
	g_autofree char *names = g_strjoinv(", ", (char **)paths);
	g_autofree char *title = g_strconcat("reading ", names, NULL);
	g_autoptr(session_t) session = NULL;

	/* What writes to a pipe may have the terminal until it ends, as a recorded command has. */
	if (!tui || reads_a_stream(paths)) {
		session = session_open(&reader->session, error);
		if (!tui || !session)
			return g_steal_pointer(&session);
	}
	*tui = reader_take_terminal(title, error);
	if (!*tui)
		return NULL;
	return session ? g_steal_pointer(&session) : session_open(&reader->session, error);
}

bool reader_check_percent(double percent, GError **error)
{
	return (percent >= 0 && percent <= 100) ||
	       error_usage(error, "--percent-limit takes a number from 0 to 100");
}

static void explain_empty_answer(struct session *session)
{
	g_autoptr(GList) types =
		session->only_types ? g_hash_table_get_keys(session->only_types) : NULL;
	g_autofree char *hint = types ? watch_hint(session, types->data) : NULL;

	log_warning("no sample passes the filters%s%s", hint ? ": " : "", hint ?: "");
}

void reader_add_summary(const struct reader *reader, struct table *table, struct session *session,
			const struct summary *summary)
{
	guint before = table->head->len;

	view_add_summary(table, session, summary);
	if (!session->metrics.samples)
		log_warning("the recording has no samples: the program may have ended too soon");
	else if (!summary->samples)
		explain_empty_answer(session);
	reader_log_notices(reader, table, before);
}

static void log_notices(const GArray *lines, guint first)
{
	for (guint i = first; i < lines->len; i++) {
		struct cell line = g_array_index(lines, struct cell, i);

		if (line.style == STYLE_NOTICE)
			log_note("%s", line.text);
	}
}

void reader_log_notices(const struct reader *reader, const struct table *table, guint first)
{
	/* CSV has no place for what limits the answer, and JSON's is easily overlooked. */
	if (reader->format != FORMAT_TEXT || reader->own_format)
		log_notices(table->head, first);
}

void reader_print(const struct reader *reader, struct table *table, struct session *session,
		  const struct summary *summary)
{
	g_autoptr(GArray) own_head = table->head;
	json_t *own_properties = table->properties;

	table->head = g_array_new(FALSE, FALSE, sizeof(struct cell));
	table->properties = json_object();
	reader_add_summary(reader, table, session, summary);
	if (reader->format != FORMAT_TEXT) {
		log_notices(own_head, 0);
		log_notices(table->foot, 0);
	}
	table_add_head(table, cell_text(table, STYLE_PLAIN, ""));
	g_array_append_vals(table->head, own_head->data, own_head->len);
	json_object_update_new(table->properties, own_properties);
	output_table(stdout, reader->format, table);
}
