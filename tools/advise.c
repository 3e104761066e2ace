// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/command.h"
#include "tools/reader.h"
#include "tools/sharing_options.h"
#include "util/base/log.h"
#include "util/report/hottest_records.h"
#include "util/session/kept_builds.h"
#include "util/view/advice_views.h"

struct advise_arguments {
	struct sharing_arguments sharing;
	char *name;
	gboolean wants_code;
};

static gboolean take_data_type(const char *option, const char *value, void *context, GError **error)
{
	struct advise_arguments *arguments = context;

	g_free(arguments->name);
	arguments->name = value && *value ? g_strdup(value) : NULL;
	return TRUE;
}

static bool parse(struct reader *reader, struct advise_arguments *arguments, int argc, char **argv,
		  GError **error)
{
	const GOptionEntry entries[] = {
		{ "data-type", 0, G_OPTION_FLAG_OPTIONAL_ARG | G_OPTION_FLAG_FILENAME,
		  G_OPTION_ARG_CALLBACK, take_data_type,
		  "Advise on this struct; without NAME, rank them all", "NAME" },
		{ "code", 0, 0, G_OPTION_ARG_NONE, &arguments->wants_code,
		  "Print only the new definition" },
		SHARING_ENTRIES(&arguments->sharing),
		G_OPTION_ENTRY_NULL,
	};
	struct reader_command command = {
		.summary =
			"Say what is worth changing in the data, and propose a better order for a struct.",
		.description = "Examples:\n"
			       "  datatype-prof advise\n"
			       "  datatype-prof advise --data-type=sk_buff\n",
		.entries = entries,
		.context = arguments,
	};

	if (!reader_parse(reader, &command, argc, argv, error))
		return false;
	return !arguments->wants_code || (arguments->name && reader->format == FORMAT_TEXT) ||
	       error_usage(error, "--code needs --data-type=NAME, and goes with no --format");
}

static bool print_code(const struct advice *advice, const struct table *table, GError **error)
{
	if (!advice->code)
		return error_set(error, "%s", g_array_index(table->head, struct cell, 0).text);
	for (guint i = 0; i < advice->warnings->len; i++)
		log_warning("%s", (char *)advice->warnings->pdata[i]);
	fputs(advice->code, stdout);
	return true;
}

static bool advise(const struct reader *reader, const struct advise_arguments *arguments,
		   const struct sharing_options *options, GError **error)
{
	g_autoptr(session_t) session = session_open(&reader->session, error);
	enum audience audience = format_audience(reader->format);

	if (!session)
		return false;
	g_autoptr(sharing_finder_t) finder = sharing_finder_subscribe(session, options);
	g_autoptr(meetings_t) meetings = meetings_subscribe(session, arguments->name, options);

	if (!session_read(session, error))
		return false;
	struct type *type =
		arguments->name ? hottest_record_named(session, arguments->name, error) : NULL;

	if (arguments->name && !type)
		return false;
	g_autoptr(advisor_t) advisor = advisor_create(sharing_so_far(finder), meetings);
	g_autoptr(summary_t) summary = summary_create(session);
	g_autoptr(advice_t) advice = type ? advice_create(advisor, type) : NULL;
	g_autoptr(GPtrArray) ranking = type ? NULL : advisor_rank(advisor);
	g_autoptr(table_t) table = advice ? view_advice(advice, audience)
					  : view_advice_ranking(advisor, ranking, audience);

	if (advice && advice->code)
		keep_builds(session);
	if (advice && arguments->wants_code)
		return print_code(advice, table, error);
	reader_print(reader, table, session, summary);
	if (advice && advice->code && reader->format == FORMAT_TEXT)
		printf("\n%s", advice->code);
	return true;
}

int command_advise(int argc, char **argv, GError **error)
{
	struct advise_arguments arguments = { SHARING_ARGUMENTS_DEFAULT };
	g_auto(reader_t) reader = { 0 };
	struct sharing_options options;
	bool ok = parse(&reader, &arguments, argc, argv, error) &&
		  sharing_options_of(&arguments.sharing, &options, error) &&
		  advise(&reader, &arguments, &options, error);

	g_free(arguments.name);
	return !ok;
}
