// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <unistd.h>

#include "tools/command.h"
#include "tools/reader.h"
#include "util/tui/tui.h"
#include "util/view/render.h"
#include "util/view/stats.h"

/* Without --percent-limit, a terminal gets no more rows than this, so that the top stays near. */
#define TERMINAL_ROWS 40
#define HELP_WIDTH 78

struct report_arguments {
	char *sort, *order;
	double percent_limit; /* NAN if it was not given */
	gboolean reverse, hierarchy, samples, stats;
};

static char *describe(void)
{
	g_autofree char *names = sort_key_names();
	g_autofree char *keys = g_strconcat("Sort keys: ", names, NULL);
	g_auto(GStrv) lines = render_paragraph(keys, HELP_WIDTH);
	g_autofree char *wrapped = g_strjoinv("\n", lines);

	return g_strconcat(wrapped,
			   "\n\nExamples:\n"
			   "  datatype-prof report -s type,member,sym --hierarchy\n"
			   "  datatype-prof report -s reason,sym\n"
			   "  datatype-prof report -i callgrind.out.1234 --order D1mr\n",
			   NULL);
}

static bool parse(struct reader *reader, struct report_arguments *arguments, int argc, char **argv,
		  GError **error)
{
	g_autofree char *description = describe();
	const GOptionEntry entries[] = {
		{ "sort", 's', 0, G_OPTION_ARG_FILENAME, &arguments->sort,
		  "Group by these keys (default: type,member)", "KEY,..." },
		{ "order", 0, 0, G_OPTION_ARG_FILENAME, &arguments->order,
		  "Order the rows by this key, metric or event", "COLUMN" },
		{ "reverse", 0, 0, G_OPTION_ARG_NONE, &arguments->reverse, "Turn the order round" },
		{ "hierarchy", 'H', 0, G_OPTION_ARG_NONE, &arguments->hierarchy,
		  "Nest each key under the one before" },
		{ "show-nr-samples", 'n', 0, G_OPTION_ARG_NONE, &arguments->samples,
		  "Show the number of samples" },
		{ "percent-limit", 0, 0, G_OPTION_ARG_DOUBLE, &arguments->percent_limit,
		  "Leave out rows below this share", "PERCENT" },
		{ "stats", 0, 0, G_OPTION_ARG_NONE, &arguments->stats,
		  "Only count the records of each kind" },
		{ "data-type", 0, 0, G_OPTION_ARG_FILENAME, &reader->session.filter.data_types,
		  "Only accesses to these types", "NAME,..." },
		G_OPTION_ENTRY_NULL,
	};
	struct reader_command command = {
		.summary = "Show which types and members are hot, grouped by any keys.",
		.description = description,
		.entries = entries,
	};

	return reader_parse(reader, &command, argc, argv, error) &&
	       (isnan(arguments->percent_limit) ||
		reader_check_percent(arguments->percent_limit, error));
}

static bool print_stats(const struct reader *reader, GError **error)
{
	g_autoptr(GPtrArray) profiles =
		g_ptr_array_new_with_free_func((GDestroyNotify)profile_destroy);

	for (const char *const *path = session_input_paths(&reader->session); *path; path++) {
		struct profile *profile = profile_open(*path, error);

		g_ptr_array_add(profiles, profile);
		if (!profile || !profile_read(profile, &(struct profile_visitor){ 0 }, NULL, error))
			return false;
	}
	output_stats(stdout, reader->format, profiles);
	return true;
}

static bool print_report(const struct reader *reader, const struct report_arguments *arguments,
			 GError **error)
{
	bool has_limit = !isnan(arguments->percent_limit);
	struct report_options options = {
		.audience = format_audience(reader->format),
		.is_hierarchy = arguments->hierarchy,
		.shows_samples = arguments->samples || !g_strcmp0(arguments->order, "samples"),
	};
	struct histogram_order order = {
		.is_reversed = arguments->reverse,
		.percent_limit = has_limit ? arguments->percent_limit : 0,
	};

	if (!has_limit && reader->format == FORMAT_TEXT && isatty(STDOUT_FILENO))
		options.max_rows = TERMINAL_ROWS;
	if (!sort_keys_parse(&options.keys, arguments->sort ?: "type,member", error))
		return false;
	g_autoptr(session_t) session =
		session_open(&reader->session, sort_keys_fields(&options.keys), error);

	if (!session ||
	    !histogram_order_by(&order, &options.keys, &session->metrics, arguments->order, error))
		return false;
	g_autoptr(summary_t) summary = summary_create(session);

	/* With no type to show, where the samples fell is the next best answer. */
	if (!arguments->sort && reader->format == FORMAT_TEXT && summary->samples &&
	    summary->foreign == summary->samples) {
		options.keys.count = 0;
		sort_keys_parse(&options.keys, "dso,sym", NULL);
	}
	if (reader->is_interactive && summary->samples) {
		struct tui_options browsing = { order.metric, options, order };

		if (!arguments->sort && !arguments->hierarchy && !order.key &&
		    summary->foreign < summary->samples)
			browsing.report.keys.count = 0;
		return tui_run(session, &browsing, error);
	}
	g_autoptr(histogram_t) histogram = report_histogram(session, &options, error);

	if (!histogram)
		return false;
	g_autoptr(table_t) table = view_report(histogram, &options, &order);

	reader_add_summary(reader, table, session, summary);
	if (sort_keys_find(&options.keys, "reason") >= 0)
		view_add_cures(table, summary);
	output_table(stdout, reader->format, table);
	return true;
}

int command_report(int argc, char **argv, GError **error)
{
	g_auto(reader_t) reader = { 0 };
	struct report_arguments arguments = { .percent_limit = NAN };
	bool ok = parse(&reader, &arguments, argc, argv, error) &&
		  (arguments.stats ? print_stats(&reader, error)
				   : print_report(&reader, &arguments, error));

	g_free(arguments.sort);
	g_free(arguments.order);
	return !ok;
}
