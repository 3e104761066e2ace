// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <unistd.h>

#include "tools/command.h"
#include "tools/max_stack.h"
#include "tools/reader.h"
#include "util/base/log.h"
#include "util/export/export.h"
#include "util/page/report_page.h"
#include "util/report/histogram_feed.h"
#include "util/tui/tui.h"
#include "util/view/callers_view.h"
#include "util/view/render.h"
#include "util/view/stats.h"

/* Without --percent-limit, a terminal gets no more rows than this, so that the top stays near. */
#define TERMINAL_ROWS 40
/* The same with call chains, and the share of its row that a branch then needs. */
#define TERMINAL_CHAIN_ROWS 10
#define CHAIN_PERCENT_LIMIT 5
#define HELP_WIDTH 78

struct report_arguments {
	char *sort, *order, *percentage;
	double percent_limit; /* NAN if it was not given */
	int max_stack;
	gboolean reverse, hierarchy, samples, stats, call_graph, no_source;
};

static const char *const own_formats[] = { "html", "callgrind", "folded", "pprof", NULL };

static char *describe(void)
{
	g_autofree char *names = sort_key_names();
	g_autofree char *keys = g_strconcat("Sort keys: ", names, NULL);
	g_auto(GStrv) lines = render_paragraph(keys, HELP_WIDTH);
	g_autofree char *wrapped = g_strjoinv("\n", lines);

	return g_strconcat(wrapped,
			   "\n\nExamples:\n"
			   "  datatype-prof report --owner=Router.routes -s path\n"
			   "  datatype-prof report -s type,member,sym --hierarchy\n"
			   "  datatype-prof report -s reason,sym\n"
			   "  datatype-prof report -i callgrind.out.1234 --order D1mr\n"
			   "  datatype-prof report --format html > report.html\n",
			   NULL);
}

static bool parse(struct reader *reader, struct report_arguments *arguments, int argc, char **argv,
		  GError **error)
{
	g_autofree char *description = describe();
	const GOptionEntry entries[] = {
		{ "sort", 's', 0, G_OPTION_ARG_FILENAME, &arguments->sort,
		  "Group by these keys (default: owners; in CSV and JSON, type,member)",
		  "KEY,..." },
		{ "order", 0, 0, G_OPTION_ARG_FILENAME, &arguments->order,
		  "Order the rows by this key, metric or event", "COLUMN" },
		{ "reverse", 0, 0, G_OPTION_ARG_NONE, &arguments->reverse, "Turn the order round" },
		{ "hierarchy", 'H', 0, G_OPTION_ARG_NONE, &arguments->hierarchy,
		  "Nest each key under the one before" },
		{ "show-nr-samples", 'n', 0, G_OPTION_ARG_NONE, &arguments->samples,
		  "Show the number of samples" },
		{ "percent-limit", 0, 0, G_OPTION_ARG_DOUBLE, &arguments->percent_limit,
		  "Leave out rows below this share", "PERCENT" },
		{ "percentage", 0, 0, G_OPTION_ARG_FILENAME, &arguments->percentage,
		  "Give shares of what passes the filters, or of all (default)",
		  "relative|absolute" },
		{ "call-graph", 'g', 0, G_OPTION_ARG_NONE, &arguments->call_graph,
		  "Show the call chains under each row" },
		MAX_STACK_ENTRY(&arguments->max_stack),
		{ "stats", 0, 0, G_OPTION_ARG_NONE, &arguments->stats,
		  "Only count the records of each kind" },
		{ "no-source", 0, 0, G_OPTION_ARG_NONE, &arguments->no_source,
		  "With --format html: leave out the patches, which have source text" },
		{ "data-type", 0, 0, G_OPTION_ARG_FILENAME, &reader->session.filter.data_types,
		  "Only accesses to these types", "NAME,..." },
		G_OPTION_ENTRY_NULL,
	};
	struct reader_command command = {
		.summary = "Show which of a program's data is hot: by owner, or by any keys.",
		.description = description,
		.entries = entries,
		.has_browser = true,
		.own_formats = own_formats,
	};

	if (!reader_parse(reader, &command, argc, argv, error) ||
	    !max_stack_settle(&arguments->max_stack, reader, error))
		return false;
	reader->session.is_relative = !g_strcmp0(arguments->percentage, "relative");
	if (!reader->session.is_relative &&
	    !g_str_equal(arguments->percentage ?: "absolute", "absolute"))
		return error_usage(error, "--percentage takes relative or absolute");
	if (arguments->no_source && g_strcmp0(reader->own_format, "html"))
		return error_usage(error, "--no-source goes with --format html");
	if (arguments->stats && reader->own_format)
		return error_usage(error, "--stats is written as text, csv or json");
	return isnan(arguments->percent_limit) ||
	       reader_check_percent(arguments->percent_limit, error);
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

static void log_notices(const struct reader *reader, struct session *session)
{
	g_autoptr(summary_t) summary = summary_create(session);
	g_autoptr(table_t) notes = table_create();

	reader_add_summary(reader, notes, session, summary);
}

static bool print_page(const struct reader *reader, const struct report_arguments *arguments,
		       GError **error)
{
	struct histogram_order order = { .percent_limit = fmax(arguments->percent_limit, 0) };
	g_autoptr(session_t) session = session_open(&reader->session, error);

	if (!session)
		return false;
	g_autoptr(analyses_t) analyses = analyses_subscribe(session, true);

	session_keep(session, PAGE_FIELDS);
	if (!session_read(session, error))
		return false;
	order.metric = metrics_find(&session->metrics, arguments->order, error);
	if (!order.metric)
		return false;
	if (order.metric->kind == METRIC_MEAN)
		return error_usage(error,
				   "a mean cannot be shared out as heat; use --order latency");
	log_notices(reader, session);
	analyses_update(analyses);
	return page_write_report(stdout, analyses,
				 &(struct page_options){ order, arguments->no_source }, error);
}

/* The member is the leaf of every stack, so only the other keys are put at its root. */
static bool parse_roots(struct sort_keys *roots, const char *names, GError **error)
{
	struct sort_keys keys = { 0 };

	if (names && !sort_keys_parse(&keys, names, error))
		return false;
	for (u32 i = 0; i < keys.count; i++) {
		if (!g_strv_contains((const char *[]){ "type", "member", NULL }, keys.at[i]->name))
			roots->at[roots->count++] = keys.at[i];
	}
	return true;
}

static bool parse_labels(struct sort_keys *labels, const char *names, GError **error)
{
	return sort_keys_parse(labels, "owner,type,member", error) &&
	       (!names || sort_keys_parse(labels, names, error));
}

/* Weights are written in their largest common unit, which at one fixed rate is a sample. */
static u64 folded_grain(const struct metrics *metrics, const struct metric *metric,
			const char *order)
{
	/* `percent` and EVENT_percent, asked for by those names, give the weights as they are. */
	if (metric->kind != METRIC_PERCENT || !g_strcmp0(order, metric->name))
		return 1;
	return metric->event ? metric->event->grain : metrics->grain;
}

static void warn_of_empty_keys(const struct session *session, const struct sort_keys *keys)
{
	unsigned int fields = sort_keys_fields(keys);

	if ((fields & HIT_ORIGIN) && !(session->gives & GIVES_ALLOCATIONS))
		log_warning("the key 'alloc' needs a recording made with --allocs");
	if ((fields & HIT_DATA_SOURCE) && !(session->gives & GIVES_DATA_SOURCES))
		log_warning(
			"the keys 'mem', 'snoop', 'tlb', 'region', 'locked' and 'blocked' need samples of PEBS, IBS or SPE");
	if ((fields & HIT_CGROUP) && !(session->gives & GIVES_CGROUPS))
		log_warning("the key 'cgroup' needs a recording made with --all-cgroups");
	if ((fields & HIT_CPU) && !(session->gives & GIVES_CPUS))
		log_warning("the recording does not tell the CPU; perf needs --sample-cpu for it");
}

static bool print_export(const struct reader *reader, const struct report_arguments *arguments,
			 GError **error)
{
	bool is_folded = g_str_equal(reader->own_format, "folded");
	bool is_pprof = g_str_equal(reader->own_format, "pprof");
	struct sort_keys roots = { 0 };

	if (is_pprof && isatty(STDOUT_FILENO))
		return error_usage(
			error, "pprof's format is binary; send it to a file, as in '> data.pb.gz'");
	if (!(is_pprof ? parse_labels : parse_roots)(&roots, arguments->sort, error))
		return false;
	g_autoptr(session_t) session = session_open(&reader->session, error);

	if (!session)
		return false;
	g_autoptr(histogram_t) groups = histogram_create(session, &roots);
	g_autoptr(call_graph_t) graph =
		call_graph_subscribe(session, is_folded || is_pprof ? groups : NULL);
	const struct metric *metric =
		session_read(session, error)
			? metrics_find(&session->metrics, arguments->order, error)
			: NULL;
	g_autoptr(table_t) notes = table_create();

	if (!metric)
		return false;
	if (is_pprof && metric->kind == METRIC_MEAN)
		return error_usage(
			error, "pprof adds values up, which a mean cannot be; use --order latency");
	warn_of_empty_keys(session, &roots);
	log_notices(reader, session);
	view_add_call_notes(notes, graph);
	reader_log_notices(reader, notes, 0);
	if (is_folded)
		export_folded(stdout, graph, &roots, metric,
			      folded_grain(&session->metrics, metric, arguments->order));
	else if (is_pprof)
		export_pprof(stdout, graph, &roots, metric);
	else
		export_callgrind(stdout, graph);
	return true;
}

static void print_table(const struct reader *reader, struct histogram *histogram,
			const struct report_options *options, const struct histogram_order *order,
			const struct call_graph *graph)
{
	g_autoptr(summary_t) summary = summary_create(histogram->session);
	g_autoptr(table_t) table = view_report(histogram, options, order);

	reader_add_summary(reader, table, histogram->session, summary);
	if (graph)
		view_add_call_notes(table, graph);
	if (sort_keys_find(&options->keys, "reason") >= 0)
		view_add_cures(table, summary);
	output_table(stdout, reader->format, table);
}

/* A table of rows, as the command line asks for it. */
struct request {
	const struct reader *reader;
	const struct report_arguments *arguments;
	struct session *session;
	struct tui **tui; /* NULL unless it is browsed */
	struct report_options options;
	struct histogram_order order;
};

static bool read_samples(struct request *request, GError **error)
{
	const struct sort_keys *keys = &request->options.keys;

	if (!session_read(request->session, error) ||
	    !histogram_order_by(&request->order, keys, &request->session->metrics,
				request->arguments->order, error))
		return false;
	warn_of_empty_keys(request->session, keys);
	return true;
}

static bool print_chains(struct request *request, GError **error)
{
	const struct report_arguments *arguments = request->arguments;
	struct report_options *options = &request->options;
	g_autoptr(histogram_t) histogram = histogram_create(request->session, &options->keys);
	g_autoptr(call_graph_t) graph = call_graph_subscribe(request->session, histogram);

	if (options->ranks_owners)
		session_keep(request->session, OWNER_FIELDS);
	if (!read_samples(request, error))
		return false;
	g_autoptr(call_trees_t) trees = call_trees_of_groups(graph, request->order.metric);
	struct report_chains chains = { trees, arguments->max_stack,
					isnan(arguments->percent_limit) ? CHAIN_PERCENT_LIMIT : 0 };

	call_trees_sort(trees, &(struct histogram_order){ request->order.metric });
	options->chains = &chains;
	options->max_rows = MIN(options->max_rows, TERMINAL_CHAIN_ROWS);
	histogram = report_nest(histogram, options);
	print_table(request->reader, histogram, options, &request->order, graph);
	options->chains = NULL;
	return true;
}

static bool print_rows(struct request *request, GError **error)
{
	struct session *session = request->session;
	struct sort_keys keys = report_finest_keys(&request->options);
	unsigned int fields = sort_keys_fields(&keys);
	g_autoptr(histogram_feed_t) feed = NULL;

	/* Kept by site, addresses would take memory that grows with the samples. */
	if (fields & (HIT_DATA_LINE | HIT_GLOBAL))
		feed = histogram_feed_subscribe(session, &keys);
	else
		session_keep(session, fields);
	if (!read_samples(request, error))
		return false;
	if (request->arguments->call_graph)
		log_note("CSV and JSON have no call chains; see 'callers' and --format folded");
	g_autoptr(histogram_t) histogram = report_nest(feed ? histogram_feed_finish(feed)
							    : histogram_of_session(session, &keys),
						       &request->options);

	print_table(request->reader, histogram, &request->options, &request->order, NULL);
	return true;
}

static bool is_foreign(const struct session *session)
{
	for (u32 i = 0; i < session->input_count; i++) {
		if (!session->inputs[i].is_foreign)
			return false;
	}
	return true;
}

static bool browse(struct request *request, GError **error)
{
	struct session *session = request->session;
	g_autoptr(analyses_t) analyses = analyses_subscribe(session, true);

	session_keep(session, sort_keys_fields(&request->options.keys));
	if (!read_samples(request, error))
		return false;
	g_autoptr(summary_t) summary = summary_create(session);
	struct tui_options browsing = { request->order.metric, request->options, request->order };

	if (!summary->samples) {
		g_autoptr(histogram_t) histogram = report_histogram(session, &request->options);

		g_clear_pointer(request->tui, tui_destroy);
		print_table(request->reader, histogram, &request->options, &request->order, NULL);
		return true;
	}
	if (request->options.ranks_owners)
		browsing.report.keys.count = 0;
	return tui_run(*request->tui, analyses, &browsing, error);
}

/* --hierarchy, and an order by one of them, are about the default keys of CSV and JSON. */
static bool leads_with_owners(const struct request *request)
{
	const struct report_arguments *arguments = request->arguments;

	return !arguments->sort && request->reader->format == FORMAT_TEXT &&
	       !arguments->hierarchy && !is_foreign(request->session) &&
	       sort_keys_find(&request->options.keys, arguments->order ?: "") < 0;
}

static bool print_report(const struct reader *reader, const struct report_arguments *arguments,
			 GError **error)
{
	bool has_limit = !isnan(arguments->percent_limit);
	g_autoptr(tui_t) tui = NULL;
	struct request request = {
		reader,
		arguments,
		.tui = reader->is_interactive && !arguments->call_graph ? &tui : NULL,
		.options.audience = format_audience(reader->format),
		.options.is_hierarchy = arguments->hierarchy,
		.options.shows_samples =
			arguments->samples || !g_strcmp0(arguments->order, "samples"),
		.order.is_reversed = arguments->reverse,
		.order.percent_limit = has_limit ? arguments->percent_limit : 0,
	};
	struct sort_keys *keys = &request.options.keys;

	if (!has_limit && reader->format == FORMAT_TEXT && isatty(STDOUT_FILENO))
		request.options.max_rows = TERMINAL_ROWS;
	if (!sort_keys_parse(keys, arguments->sort ?: "type,member", error))
		return false;
	g_autoptr(session_t) session = request.session = reader_open(reader, request.tui, error);

	if (!session)
		return false;
	/* With no type to show, where the samples fell is the next best answer. */
	if (!arguments->sort && reader->format == FORMAT_TEXT && is_foreign(session)) {
		keys->count = 0;
		sort_keys_parse(keys, "dso,sym", NULL);
	}
	if (leads_with_owners(&request)) {
		*keys = owner_keys();
		request.options.ranks_owners = true;
		request.options.max_lines = TERMINAL_ROWS;
	}
	if (arguments->call_graph && reader->format == FORMAT_TEXT)
		return print_chains(&request, error);
	return (reader->is_interactive ? browse : print_rows)(&request, error);
}

static bool print(const struct reader *reader, const struct report_arguments *arguments,
		  GError **error)
{
	if (arguments->stats)
		return print_stats(reader, error);
	if (!g_strcmp0(reader->own_format, "html"))
		return print_page(reader, arguments, error);
	return (reader->own_format ? print_export : print_report)(reader, arguments, error);
}

int command_report(int argc, char **argv, GError **error)
{
	g_auto(reader_t) reader = { 0 };
	struct report_arguments arguments = { .percent_limit = NAN,
					      .max_stack = MAX_STACK_DEFAULT };
	bool ok =
		parse(&reader, &arguments, argc, argv, error) && print(&reader, &arguments, error);

	g_free(arguments.sort);
	g_free(arguments.order);
	g_free(arguments.percentage);
	return !ok;
}
