// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/command.h"
#include "tools/reader.h"
#include "tools/sharing_options.h"
#include "util/advise/class_definition.h"
#include "util/advise/patch.h"
#include "util/base/log.h"
#include "util/report/hottest_records.h"
#include "util/session/kept_builds.h"
#include "util/view/advice_views.h"

#define ANY_MOVES INT_MAX

struct advise_arguments {
	struct sharing_arguments sharing;
	char *name;
	gboolean wants_code, wants_patch, breaks_abi;
	int max_moves;
	char **pin_lists;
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
		{ "patch", 0, 0, G_OPTION_ARG_NONE, &arguments->wants_patch,
		  "Print a patch for the source, or say why none is safe" },
		{ "moves", 0, 0, G_OPTION_ARG_INT, &arguments->max_moves,
		  "Let the patch move at most this many declarations", "N" },
		{ "pin", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &arguments->pin_lists,
		  "Let the patch move neither these members nor any past them", "MEMBER,..." },
		{ "break-abi", 0, 0, G_OPTION_ARG_NONE, &arguments->breaks_abi,
		  "Let the patch change a struct of a library's header" },
		SHARING_ENTRIES(&arguments->sharing),
		G_OPTION_ENTRY_NULL,
	};
	struct reader_command command = {
		.summary =
			"Say what is worth changing in the data, and propose a better order for a struct.",
		.description = "Examples:\n"
			       "  datatype-prof advise\n"
			       "  datatype-prof advise --data-type=sk_buff\n"
			       "  datatype-prof advise --data-type=client --patch | git apply\n",
		.entries = entries,
		.context = arguments,
	};

	if (!reader_parse(reader, &command, argc, argv, error))
		return false;
	if (!arguments->wants_patch &&
	    (arguments->max_moves != ANY_MOVES || arguments->pin_lists || arguments->breaks_abi))
		return error_usage(error, "--moves, --pin and --break-abi need --patch");
	if (arguments->max_moves < 1)
		return error_usage(error, "--moves needs a number from 1 on");
	if (arguments->wants_patch &&
	    (!arguments->name || arguments->wants_code || reader->format != FORMAT_TEXT))
		return error_usage(
			error,
			"--patch needs --data-type=NAME, and goes with no --format or --code");
	return !arguments->wants_code || (arguments->name && reader->format == FORMAT_TEXT) ||
	       error_usage(error, "--code needs --data-type=NAME, and goes with no --format");
}

static bool print_code(const struct advice *advice, const struct table *table, GError **error)
{
	if (!advice->code && advice->verdict == VERDICT_REORDER)
		return error_set(
			error,
			"%s cannot be printed in this order so that it surely means the same; try --patch",
			type_name(advice->type));
	if (!advice->code)
		return error_set(error, "%s", g_array_index(table->head, struct cell, 0).text);
	for (guint i = 0; i < advice->warnings->len; i++)
		log_warning("%s", (char *)advice->warnings->pdata[i]);
	fputs(advice->code, stdout);
	return true;
}

static struct patch *make_patch(const struct advice *advice,
				const struct advise_arguments *arguments, GError **error)
{
	g_autoptr(source_trees_t) trees = source_trees_create(UINT64_MAX);
	g_autofree char *list = arguments->pin_lists ? g_strjoinv(",", arguments->pin_lists) : NULL;
	g_auto(GStrv) pins = g_strsplit(list ?: "", ",", -1);
	struct patch_options options = { arguments->max_moves == ANY_MOVES ? 0
									   : arguments->max_moves,
					 pins, arguments->breaks_abi };

	return patch_create(advice, trees, &options, error);
}

static bool print_patch(const struct advice *advice, const struct advise_arguments *arguments,
			GError **error)
{
	g_autoptr(patch_t) patch = make_patch(advice, arguments, error);
	g_autofree char *text = patch ? patch_text(patch) : NULL;

	if (text)
		fputs(text, stdout);
	return text;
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

	if (advice && advice->verdict == VERDICT_REORDER && type->language == LANGUAGE_CXX)
		advice->code = class_definition_of(advice);
	g_autoptr(GPtrArray) ranking = type ? NULL : advisor_rank(advisor);
	g_autoptr(table_t) table = advice ? view_advice(advice, audience)
					  : view_advice_ranking(advisor, ranking, audience);

	if (advice && advice->verdict == VERDICT_REORDER)
		keep_builds(session);
	if (advice && arguments->wants_patch)
		return print_patch(advice, arguments, error);
	if (advice && arguments->wants_code)
		return print_code(advice, table, error);
	reader_print(reader, table, session, summary);
	if (advice && advice->code && reader->format == FORMAT_TEXT)
		printf("\n%s", advice->code);
	return true;
}

int command_advise(int argc, char **argv, GError **error)
{
	struct advise_arguments arguments = { SHARING_ARGUMENTS_DEFAULT, .max_moves = ANY_MOVES };
	g_auto(reader_t) reader = { 0 };
	struct sharing_options options;
	bool ok = parse(&reader, &arguments, argc, argv, error) &&
		  sharing_options_of(&arguments.sharing, &options, error) &&
		  advise(&reader, &arguments, &options, error);

	g_free(arguments.name);
	g_strfreev(arguments.pin_lists);
	return !ok;
}
