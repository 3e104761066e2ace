// SPDX-License-Identifier: GPL-2.0-or-later
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "tools/command.h"
#include "tools/options.h"
#include "tools/reader.h"
#include "tools/sampling.h"
#include "util/base/log.h"
#include "util/live/live.h"
#include "util/tui/tui.h"

#define DEFAULT_DELAY 2
#define LEAST_DELAY 0.1
#define MOST_DELAY 3600
#define DEFAULT_ENTRIES 20
/* How soon the end of the target is noticed. */
#define WAKE_MS 100

struct top {
	struct sampling sampling; /* first, for its callbacks */
	struct reader reader;
	char *sort;
	double delay, percent_limit;
	int entries;
	gboolean stdio, tui, zeroes, hierarchy, samples, debuginfod;

	struct tui_options view;
};

static void top_clear(struct top *top)
{
	sampling_clear(&top->sampling);
	reader_deinit(&top->reader);
	g_free(top->sort);
}

#define TEXT(name, letter, field, value, help)                                                     \
	{                                                                                          \
		name, letter, 0, G_OPTION_ARG_FILENAME, &(field), help, value                      \
	}

static bool parse(struct top *top, char **argv, GError **error)
{
	struct sampling *arguments = &top->sampling;
	struct session_options *session = &top->reader.session;
	const GOptionEntry what[] = {
		FLAG("all-cpus", 'a', all_cpus, "Sample the whole system (the default)"),
		VALUE("pid", 'p', pids, "PID,...", "Sample running processes"),
		VALUE("tid", 't', tids, "TID,...", "Sample running threads"),
		VALUE("cpu", 'C', cpus, "LIST", "Sample these CPUs, such as 0,2-3"),
		{ "cgroup", 'G', G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK,
		  sampling_take_cgroups, "Sample these cgroups: containers or services",
		  "NAME,..." },
		FLAG("no-inherit", 'i', no_inherit, "Leave out new threads and children"),
		{ "event", 'e', 0, G_OPTION_ARG_FILENAME_ARRAY, &arguments->events,
		  "Sample these events, and not the best for memory", "EVENT,..." },
		VALUE("freq", 'F', frequency, "HZ",
		      "Samples a second on each CPU, or 'max' (up to 999)"),
		VALUE("count", 'c', period, "N", "Sample every Nth event"),
		FLAG("hide_kernel_symbols", 'K', user_only,
		     "Sample user space only; also --all-user"),
		FLAG("hide_user_symbols", 'U', kernel_only,
		     "Sample the kernel only; also --all-kernel"),
		{ "all-user", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &arguments->user_only },
		{ "all-kernel", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE,
		  &arguments->kernel_only },
		VALUE("ldlat", 0, latency, "CYCLES", "Sample only loads that take this long"),
		VALUE("op", 0, operation, "load|store", "Sample only loads, or only stores"),
		FLAG("call-chains", 'g', call_graph,
		     "Take whole call chains, not only the nearest callers"),
		VALUE("call-graph", 0, call_graph_mode, "MODE",
		      "cfi[,SIZE] (as -g), dwarf[,SIZE], fp, lbr or none"),
		VALUE("mmap-pages", 'm', ring_sizes, "PAGES",
		      "Each CPU's buffer, in pages or as 512K, 4M"),
		VALUE("output", 'o', output, "FILE", "Where the key W saves (perf.data.DATE-TIME)"),
		{},
	};
	const GOptionEntry how[] = {
		{ "delay", 'd', 0, G_OPTION_ARG_DOUBLE, &top->delay, "Refresh this often (2)",
		  "SECONDS" },
		{ "zero", 'z', 0, G_OPTION_ARG_NONE, &top->zeroes,
		  "Show only the samples since the last refresh" },
		{ "stdio", 0, 0, G_OPTION_ARG_NONE, &top->stdio, "Print a table at each refresh" },
		{ "tui", 0, 0, G_OPTION_ARG_NONE, &top->tui, "Browse interactively" },
		{ "entries", 'E', 0, G_OPTION_ARG_INT, &top->entries,
		  "Print so many rows (20); 0 for all", "N" },
		TEXT("sort", 's', top->sort, "KEY,...", "Group by report's keys (default: owners)"),
		{ "hierarchy", 'H', 0, G_OPTION_ARG_NONE, &top->hierarchy,
		  "Nest each key under the one before" },
		{ "show-nr-samples", 'n', 0, G_OPTION_ARG_NONE, &top->samples,
		  "Show the number of samples" },
		{ "percent-limit", 0, 0, G_OPTION_ARG_DOUBLE, &top->percent_limit,
		  "Leave out rows below this share", "PERCENT" },
		TEXT("comms", 0, session->filter.comms, "NAME,...",
		     "Only threads with these names"),
		TEXT("dsos", 0, session->filter.dsos, "NAME,...",
		     "Only samples in these programs, libraries or modules"),
		TEXT("symbols", 'S', session->filter.symbols, "NAME,...",
		     "Only samples in these functions"),
		TEXT("owner", 0, session->filter.owners, "NAME,...",
		     "Only samples in or behind these members or variables"),
		TEXT("path", 0, session->filter.paths, "TEXT,...",
		     "Only samples whose path has one of these in it"),
		TEXT("data-type", 0, session->filter.data_types, "NAME,...",
		     "Only accesses to these types"),
		TEXT("vmlinux", 'k', session->vmlinux, "FILE",
		     "Take the kernel's code and types from FILE"),
		TEXT("symfs", 0, session->symfs, "DIR",
		     "Look for binaries and debug files below DIR"),
		{ "debuginfod", 0, 0, G_OPTION_ARG_NONE, &top->debuginfod,
		  "Download from DEBUGINFOD_URLS, which writes its cache" },
		{ "no-skid", 0, 0, G_OPTION_ARG_NONE, &session->no_skid,
		  "Leave imprecise samples where they landed" },
		{},
	};
	g_autoptr(GOptionContext) context = g_option_context_new(NULL);
	char **rest;

	g_option_context_set_main_group(context, g_option_group_new("", "", "", top, NULL));
	g_option_context_set_summary(context,
				     "Show which data is hot now, in the system or in a process.");
	g_option_context_set_description(
		context,
		"In the browser, p pauses, W saves the last seconds as a recording, and ? lists the keys.\n\n"
		"Examples:\n"
		"  datatype-prof top\n"
		"  datatype-prof top -p $(pidof redis-server)\n"
		"  datatype-prof top -U -s type,member\n"
		"  datatype-prof top --stdio -z -d 10 > hot.log\n");
	if (!options_parse(context, (const GOptionEntry *[]){ what, how, NULL }, argv, &rest,
			   error))
		return false;
	return !rest ||
	       error_usage(error,
			   "unexpected argument '%s'; start the program, and give its pid after -p",
			   *rest);
}

static bool check(struct top *top, GError **error)
{
	if (!(top->delay >= LEAST_DELAY && top->delay <= MOST_DELAY))
		return error_usage(error, "-d takes from %g to %d seconds", LEAST_DELAY,
				   MOST_DELAY);
	if (top->entries < 0)
		return error_usage(error, "-E takes a number of rows, or 0 for all");
	if (!g_strcmp0(top->sampling.output, "-"))
		return error_usage(error, "-o takes a file; to write to a pipe, use record");
	return reader_check_percent(top->percent_limit, error) &&
	       reader_choose_interface(&top->reader, top->stdio, top->tui, error);
}

static bool choose_view(struct top *top, unsigned int *fields, GError **error)
{
	struct report_options *report = &top->view.report;

	*report = (struct report_options){ .is_hierarchy = top->hierarchy,
					   .shows_samples = top->samples };
	top->view.order.percent_limit = top->percent_limit;
	if ((top->sort || top->hierarchy) &&
	    !sort_keys_parse(&report->keys, top->sort ?: "type,member", error))
		return false;
	*fields = sort_keys_fields(&report->keys);
	if (*fields & HIT_ORIGIN)
		return error_usage(error, "the key 'alloc' needs a recording made with --allocs");
	if (top->reader.is_interactive) {
		*fields |= OWNER_FIELDS | HIT_PATH;
		return true;
	}
	report->max_rows = top->entries;
	report->ranks_owners = !report->keys.count;
	if (report->ranks_owners)
		report->keys = owner_keys();
	*fields = sort_keys_fields(&report->keys);
	return true;
}

static void leave(int number)
{
	_exit(0);
}

/* There is no file to finish, and an analysis in progress may take long, so these end it at once.
 */
static void leave_on_signals(void)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGPIPE };

	for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
		signal(signals[i], leave);
}

static bool print_table(struct top *top, struct live *live)
{
	struct session *session = live->session;

	metrics_finish(&session->metrics);
	top->view.order.metric = metrics_find(&session->metrics, NULL, NULL);
	g_autoptr(summary_t) summary = summary_create(session);
	g_autoptr(histogram_t) histogram = report_histogram(session, &top->view.report);
	g_autoptr(table_t) table = view_report(histogram, &top->view.report, &top->view.order);
	g_autoptr(GDateTime) now = g_date_time_new_now_local();
	g_autofree char *time = g_date_time_format(now, "%F %T");
	g_autofree char *gaps = live_describe_gaps(live);

	/* It speaks of an option that has another name here. */
	g_array_set_size(table->foot, 0);
	table_add_head(table, cell_printf(table, STYLE_DIM, "%s, %s", time,
					  live->zeroes ? "since the last table"
						       : "with older samples decaying"));
	view_add_summary(table, session, summary);
	if (gaps)
		table_add_head(table, cell_text(table, STYLE_NOTICE, gaps));
	output_table(stdout, FORMAT_TEXT, table);
	putchar('\n');
	return !fflush(stdout);
}

/* False if the reader of the output has gone. */
static bool wait_until(struct live *live, gint64 time)
{
	struct pollfd output = { .fd = STDOUT_FILENO };

	for (gint64 left;
	     (left = time - g_get_monotonic_time()) > 0 && !feed_has_ended(live->feed, NULL);) {
		if (poll(&output, 1, (int)MIN(left / 1000 + 1, WAKE_MS)) > 0)
			return false;
	}
	return true;
}

/* A failure to write is left for main() to report. */
static bool print_tables(struct top *top, struct live *live, GError **error)
{
	gint64 delay = live->options.delay, due = g_get_monotonic_time() + delay;

	for (bool is_last = false; !is_last && wait_until(live, due);) {
		is_last = feed_has_ended(live->feed, NULL);
		if (live_is_worn(live))
			live_forget(live);
		if (!live_read(live, error))
			return false;
		if (!print_table(top, live))
			break;
		due = MAX(due + delay, g_get_monotonic_time() + delay / 2);
	}
	return true;
}

static bool browse(struct top *top, struct live *live, GError **error)
{
	g_autoptr(tui_t) tui = reader_take_terminal("taking the first samples", error);

	return tui && tui_run_live(tui, live, &top->view, error);
}

static bool show(struct top *top, const struct live_options *options, GError **error)
{
	g_autoptr(live_t) live = live_create(options, error);

	if (!live)
		return false;
	live->zeroes = top->zeroes;
	if (!(top->reader.is_interactive ? browse : print_tables)(top, live, error))
		return false;
	if (feed_has_ended(live->feed, error) && !*error)
		log_note("the %s has ended", top->sampling.tids ? "thread" : "process");
	return !*error;
}

static struct plan *make_plan(const struct top *top, const struct plan_options *options,
			      GError **error)
{
	const struct sampling *sampling = &top->sampling;
	struct plan *plan = plan_create(&local_host, options, error);

	if (!plan && options->scope == SCOPE_SYSTEM && !sampling->all_cpus &&
	    strstr((*error)->message, "whole CPUs"))
		log_note(
			"without -p, top samples the whole system; a process of your own needs less permission");
	return plan;
}

int command_top(int argc, char **argv, GError **error)
{
	__attribute__((cleanup(top_clear))) struct top top = { .delay = DEFAULT_DELAY,
							       .entries = DEFAULT_ENTRIES };
	g_autoptr(GArray) task_ids = g_array_new(FALSE, FALSE, sizeof(pid_t));
	g_autofree char **command_line = g_new(char *, argc + 2);
	struct live_options options = { .recorder.command_line = command_line };
	struct plan_options plan_options;

	command_line[0] = "datatype-prof";
	memcpy(command_line + 1, argv, (argc + 1) * sizeof(*argv));
	if (!parse(&top, argv, error) || !check(&top, error) ||
	    !sampling_settle(&top.sampling, &plan_options, &options.recorder, task_ids, error) ||
	    !choose_view(&top, &options.fields, error))
		return DTP_ERROR_USAGE;
	if (!top.debuginfod)
		g_unsetenv("DEBUGINFOD_URLS");
	plan_options.is_live = true;
	plan_options.names_cgroups = options.fields & HIT_CGROUP;
	options.recorder.use_cache = false;
	options.session = top.reader.session;
	/* The machine is there for other work. */
	options.session.jobs = 1;
	options.save_path = top.sampling.output;
	options.delay = (gint64)(top.delay * G_USEC_PER_SEC);
	g_autoptr(plan_t) plan = options.plan = make_plan(&top, &plan_options, error);

	leave_on_signals();
	return plan && show(&top, &options, error) ? 0 : DTP_ERROR_FAILED;
}
