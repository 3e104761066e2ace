// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <unistd.h>

#include "tools/command.h"
#include "tools/reader.h"
#include "util/base/log.h"
#include "util/report/hottest_records.h"
#include "util/session/type_search.h"
#include "util/tui/tui.h"

/* Without a name or a limit, so many types are shown. */
#define HOTTEST_TYPES 5
/* Without a limit, a terminal gets only the warm parts of a function that is longer than this. */
#define TERMINAL_INSTRUCTIONS 150
#define TERMINAL_PERCENT_LIMIT 1

struct annotation {
	struct reader reader;
	bool wants_types;
	gboolean explains;
	char *type_name, *symbol, *metric_name;
	double percent_limit; /* NAN if it was not given */

	struct session *session;
	const struct metric *metric;
	GPtrArray *tables;
};

static gboolean take_data_type(const char *option, const char *value, void *context, GError **error)
{
	struct annotation *annotation = context;

	annotation->wants_types = true;
	g_free(annotation->type_name);
	annotation->type_name = value && *value ? g_strdup(value) : NULL;
	return TRUE;
}

static bool parse(struct annotation *annotation, int argc, char **argv, GError **error)
{
	const GOptionEntry entries[] = {
		{ "data-type", 0, G_OPTION_FLAG_OPTIONAL_ARG | G_OPTION_FLAG_FILENAME,
		  G_OPTION_ARG_CALLBACK, take_data_type,
		  "Show this type's layout; without NAME, the hottest types'", "NAME" },
		{ "symbol", 's', 0, G_OPTION_ARG_FILENAME, &annotation->symbol,
		  "Another way to give SYMBOL", "SYMBOL" },
		{ "explain", 0, 0, G_OPTION_ARG_NONE, &annotation->explains,
		  "Say why each access of the function got its type, or none" },
		{ "metric", 0, 0, G_OPTION_ARG_FILENAME, &annotation->metric_name,
		  "Take the heat from this metric or event", "NAME" },
		{ "percent-limit", 0, 0, G_OPTION_ARG_DOUBLE, &annotation->percent_limit,
		  "Leave out types, or stretches of code, below this share", "PERCENT" },
		G_OPTION_ENTRY_NULL,
	};
	struct reader_command command = {
		.arguments = "{--data-type[=NAME] | SYMBOL}",
		.summary = "Show a type's layout, or a function's code, with heat.",
		.description = "Examples:\n"
			       "  datatype-prof annotate --data-type=sk_buff\n"
			       "  datatype-prof annotate --data-type --percent-limit 2\n"
			       "  datatype-prof annotate tcp_ack\n"
			       "  datatype-prof annotate --explain tcp_ack\n",
		.entries = entries,
		.context = annotation,
		.max_arguments = 1,
		.has_browser = true,
	};

	if (!reader_parse(&annotation->reader, &command, argc, argv, error))
		return false;
	const char *argument = annotation->reader.arguments[0];

	if (annotation->wants_types + !!annotation->symbol + !!argument != 1)
		return error_usage(error, "give either --data-type[=NAME] or one function's name");
	if (annotation->explains && annotation->wants_types)
		return error_usage(
			error, "--explain is for a function; give its name instead of --data-type");
	if (annotation->explains)
		annotation->reader.is_interactive = false;
	if (argument)
		annotation->symbol = g_strdup(argument);
	return isnan(annotation->percent_limit) ||
	       reader_check_percent(annotation->percent_limit, error);
}

static GPtrArray *hottest_types(const struct annotation *annotation)
{
	bool has_limit = !isnan(annotation->percent_limit);
	struct histogram_order order = { .metric = annotation->metric,
					 .percent_limit =
						 has_limit ? annotation->percent_limit : 0 };
	GPtrArray *types = hottest_records(annotation->session, &order);

	if (!has_limit && types->len > HOTTEST_TYPES)
		g_ptr_array_set_size(types, HOTTEST_TYPES);
	if (!types->len)
		log_note("no struct or union has %s; 'datatype-prof report -s reason,sym' says why",
			 has_limit ? "that share of the weight" : "samples");
	return types;
}

static GPtrArray *named_types(const struct annotation *annotation, GError **error)
{
	g_autoptr(GPtrArray) types = type_search(annotation->session, annotation->type_name, error);

	if (!types)
		return NULL;
	for (guint i = types->len; i--;) {
		if (!type_is_record(types->pdata[i]))
			g_ptr_array_remove_index(types, i);
	}
	if (types->len)
		return g_steal_pointer(&types);
	error_set(error, "'%s' is no struct or union; try report --data-type='%s' -s variable,sym",
		  annotation->type_name, annotation->type_name);
	return NULL;
}

static int compare_layouts(const void *left, const void *right)
{
	const struct layout *a = *(void *const *)left, *b = *(void *const *)right;
	u64 first = a->containers->totals[a->metric->counter];
	u64 second = b->containers->totals[b->metric->counter];

	return (first < second) - (first > second);
}

static void add_layouts(struct annotation *annotation, GPtrArray *types,
			const struct instances *instances)
{
	g_autoptr(GPtrArray) layouts =
		g_ptr_array_new_with_free_func((GDestroyNotify)layout_destroy);
	struct layout_options options = {
		.audience = format_audience(annotation->reader.format),
		.folds_cold = !annotation->type_name,
		.instances = instances,
	};

	for (guint i = 0; i < types->len; i++)
		g_ptr_array_add(layouts, layout_create(annotation->session, types->pdata[i],
						       annotation->metric));
	g_ptr_array_sort(layouts, compare_layouts);
	for (guint i = 0; i < layouts->len; i++) {
		const struct layout *layout = layouts->pdata[i];

		/* Of several types with one name, those without samples are only in the way. */
		if (!i || layout->root->touched)
			g_ptr_array_add(annotation->tables, view_layout(layout, &options));
	}
}

static void add_listings(struct annotation *annotation, GPtrArray *functions)
{
	bool is_on_screen = annotation->reader.format == FORMAT_TEXT && isatty(STDOUT_FILENO);

	for (guint i = 0; i < functions->len; i++) {
		g_autoptr(listing_t) listing =
			listing_create(annotation->session, functions->pdata[i]);
		g_autoptr(explanation_t) explanation =
			annotation->explains ? engine_explain(annotation->session->resolver.engine,
							      listing->function)
					     : NULL;
		struct listing_options options = {
			.explanation = explanation,
			.audience = format_audience(annotation->reader.format),
			.metric = annotation->metric,
		};

		if (!isnan(annotation->percent_limit))
			options.percent_limit = annotation->percent_limit;
		else if (is_on_screen && listing->function->count > TERMINAL_INSTRUCTIONS &&
			 listing->totals[annotation->metric->counter])
			options.percent_limit = TERMINAL_PERCENT_LIMIT;
		g_ptr_array_add(annotation->tables, view_listing(listing, &options));
	}
}

static GPtrArray *find_subjects(const struct annotation *annotation, GError **error)
{
	if (!annotation->wants_types)
		return listing_find_functions(annotation->session, annotation->symbol, error);
	return annotation->type_name ? named_types(annotation, error) : hottest_types(annotation);
}

static bool browse(const struct annotation *annotation, struct tui *tui, struct analyses *analyses,
		   GPtrArray *subjects, GError **error)
{
	struct tui_options options = {
		.metric = annotation->metric,
		.types = annotation->wants_types ? subjects : NULL,
		.functions = annotation->wants_types ? NULL : subjects,
		.types_are_namesakes = annotation->type_name && subjects->len > 1,
	};

	return tui_run(tui, analyses, &options, error);
}

static bool annotate(struct annotation *annotation, GError **error)
{
	g_autoptr(tui_t) tui = NULL;
	g_autoptr(session_t) session = reader_open(
		&annotation->reader, annotation->reader.is_interactive ? &tui : NULL, error);
	g_autoptr(GPtrArray) tables = g_ptr_array_new_with_free_func((GDestroyNotify)table_destroy);

	if (!session)
		return false;
	g_autoptr(analyses_t) analyses =
		annotation->reader.is_interactive ? analyses_subscribe(session, true) : NULL;
	g_autoptr(instances_t) instances =
		annotation->wants_types && !analyses
			? instances_subscribe(session, annotation->type_name)
			: NULL;

	if (annotation->wants_types)
		session_keep(session, HIT_OWNER);
	if (!session_read(session, error))
		return false;
	annotation->session = session;
	annotation->tables = tables;
	annotation->metric = metrics_find(&session->metrics, annotation->metric_name, error);
	if (!annotation->metric)
		return false;
	if (annotation->metric->kind == METRIC_MEAN)
		return error_usage(error,
				   "a mean cannot be shared out as heat; use --metric latency");
	g_autoptr(GPtrArray) subjects = find_subjects(annotation, error);

	if (!subjects)
		return false;
	if (analyses && subjects->len)
		return browse(annotation, tui, analyses, subjects, error);
	g_clear_pointer(&tui, tui_destroy);
	if (!annotation->wants_types)
		add_listings(annotation, subjects);
	else
		add_layouts(annotation, subjects, instances);
	g_autoptr(summary_t) summary = summary_create(session);
	g_autoptr(table_t) outer = table_create();

	reader_add_summary(&annotation->reader, outer, session, summary);
	output_tables(stdout, annotation->reader.format, outer,
		      annotation->wants_types ? "types" : "functions", tables);
	return true;
}

int command_annotate(int argc, char **argv, GError **error)
{
	struct annotation annotation = { .percent_limit = NAN };
	bool ok = parse(&annotation, argc, argv, error) && annotate(&annotation, error);

	reader_deinit(&annotation.reader);
	g_free(annotation.type_name);
	g_free(annotation.symbol);
	g_free(annotation.metric_name);
	return !ok;
}
