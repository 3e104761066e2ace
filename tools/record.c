// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/command.h"
#include "tools/options.h"
#include "tools/perf_options.h"
#include "tools/sampling.h"
#include "util/base/log.h"
#include "util/preload/shared.h"
#include "util/watch/watcher.h"

/* An exit costs half a sample on average, so this many of them can hide 5% of the samples. */
#define SAMPLES_PER_EXIT 10
#define MANY_EXITS 100

static bool parse_arguments(char **argv, struct sampling *arguments, GError **error)
{
	const GOptionEntry entries[] = {
		{ "event", 'e', 0, G_OPTION_ARG_FILENAME_ARRAY, &arguments->events,
		  "Sample these events, and not the best for memory", "EVENT,..." },
		VALUE("freq", 'F', frequency, "HZ", "Samples a second, or 'max' (4000)"),
		VALUE("count", 'c', period, "N", "Sample every Nth event"),
		VALUE("output", 'o', output, "FILE", "Write here; - for a pipe (perf.data)"),
		FLAG("call-chains", 'g', call_graph,
		     "Take whole call chains, not only the nearest callers"),
		VALUE("call-graph", 0, call_graph_mode, "MODE",
		      "cfi[,SIZE] (as -g), dwarf[,SIZE], fp, lbr or none"),
		FLAG("allocs", 0, allocs,
		     "Keep each allocation and free; with -a, the kernel's too"),
		VALUE("watch", 0, watch, "NAME",
		      "Count the accesses to a type, type.member or variable"),
		VALUE("watch-overhead", 0, watch_overhead, "PERCENT",
		      "How much of the target's time that may take (5)"),
		VALUE("pid", 'p', pids, "PID,...", "Sample running processes"),
		VALUE("tid", 't', tids, "TID,...", "Sample running threads"),
		FLAG("all-cpus", 'a', all_cpus, "Sample the whole system"),
		VALUE("cpu", 'C', cpus, "LIST", "Sample these CPUs, such as 0,2-3"),
		{ "cgroup", 'G', G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK,
		  sampling_take_cgroups, "Sample these cgroups: containers or services",
		  "NAME,..." },
		FLAG("all-cgroups", 0, all_cgroups, "Keep each sample's cgroup, as -a does anyway"),
		FLAG("no-inherit", 'i', no_inherit, "Leave out new threads and children"),
		FLAG("all-user", 'U', user_only, "Sample user space only"),
		FLAG("all-kernel", 'K', kernel_only, "Sample the kernel only"),
		VALUE("ldlat", 0, latency, "CYCLES", "Sample only loads that take this long"),
		VALUE("op", 0, operation, "load|store", "Sample only loads, or only stores"),
		VALUE("mmap-pages", 'm', ring_sizes, "PAGES[,AUX]",
		      "Each CPU's buffer, in pages or as 512K, 4M"),
		FLAG("compress", 'z', compress, "Compress with zstd"),
		VALUE("compression-level", 0, compression_level, "N", "The same, at level N (1)"),
		VALUE("clockid", 'k', clock, "CLOCK", "Take times from this clock, as 'monotonic'"),
		FLAG("no-buildid-cache", 'N', no_cache, "Do not copy binaries to ~/.debug"),
		FLAG("dry-run", 0, dry_run, "Print what would be opened and why, and stop"),
		FLAG("quiet", 'q', quiet, "Print only warnings and errors"),
		{ "type", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &arguments->operation },
		{ "no-buildid", 'B', G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE,
		  &arguments->no_cache },
		{ "per-thread", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE,
		  &arguments->no_inherit },
		{},
	};
	g_autoptr(GOptionContext) context = g_option_context_new("[--] [COMMAND [ARGUMENT...]]");
	g_autofree GOptionEntry *perf_entries = perf_options_add(context, &arguments->skipped);

	g_option_context_set_summary(
		context, "Sample a command, running tasks or the whole system into perf.data.");
	g_option_context_set_description(
		context, "Examples:\n"
			 "  datatype-prof record -- ./program\n"
			 "  datatype-prof record --allocs -- ./program\n"
			 "  datatype-prof record -a -- sleep 5\n"
			 "  datatype-prof record -G system.slice/nginx.service -- sleep 5\n"
			 "  datatype-prof record -a --watch=rq -- sleep 10\n"
			 "  datatype-prof record -p 1234 -e page-faults\n"
			 "  datatype-prof record -e mem:0x404040/8:w -- ./program\n");
	return options_parse(context, (const GOptionEntry *[]){ entries, perf_entries, NULL }, argv,
			     &arguments->command, error);
}

static const char *loss_cause(const struct record_totals *totals)
{
	if (totals->lost_with_room > totals->lost / 2)
		return "in the kernel, though the buffers had room; sample less often";
	if (totals->unwinding_lagged)
		return "as unwinding fell behind; sample less often, or take fewer callers with --call-graph";
	return "to full buffers; raise -m, or sample less often";
}

static void print_losses(const struct record_totals *totals)
{
	if (totals->lost)
		log_warning("lost %" PRIu64 " samples (%.1f%%) %s", totals->lost,
			    100.0 * totals->lost /
				    (totals->lost + totals->samples + totals->kernel_heap_events),
			    loss_cause(totals));
	if (totals->unusable)
		log_warning("the hardware's driver dropped %" PRIu64 " samples", totals->unusable);
	if (totals->trace_gaps)
		log_warning("the trace was cut short %" PRIu64
			    " times by a full buffer; raise it with -m ,SIZE, or raise -c",
			    totals->trace_gaps);
	if (totals->trace_collisions)
		log_warning("in %" PRIu64
			    " pieces of the trace, samples were dropped because the one "
			    "before was still under way; raise -c",
			    totals->trace_collisions);
	if (totals->throttles)
		log_note("the kernel paused sampling %" PRIu64
			 " times for coming too often; a lower rate avoids that",
			 totals->throttles);
}

/* Each task's counter starts a whole period from its first sample, so an exit costs up to one. */
static void print_short_tasks(const struct plan *plan, const struct recorder_result *result)
{
	const struct record_totals *totals = &result->totals;
	const struct event *first = plan->events->pdata[0];
	bool has_counter = first->attr.inherit && first->attr.type != PERF_TYPE_SOFTWARE &&
			   first->attr.type != PERF_TYPE_TRACEPOINT &&
			   first->attr.type != PERF_TYPE_BREAKPOINT && !event_has_trace(first);

	if (result->used_cpu_timers)
		log_note(
			"many threads or processes were short, so the timer ran on whole CPUs; only the target's samples were kept");
	if (result->unsampled_percent)
		log_warning(
			"up to %.0f%% of the CPU time has no samples: it was in threads or processes that ended before one was due; %s",
			result->unsampled_percent,
			result->used_cpu_timers ? "record for longer, or raise -F"
						: "run with CAP_PERFMON (as root), or raise -F");
	else if (has_counter && totals->exits >= MANY_EXITS &&
		 totals->exits * SAMPLES_PER_EXIT > totals->samples)
		log_warning(
			"%" PRIu64
			" threads or processes ended, and those shorter than the period have no samples; use -a, or raise -F",
			totals->exits);
}

static void print_allocs(const struct recorder_result *result)
{
	const struct record_totals *totals = &result->totals;

	if (totals->lost_allocations)
		log_warning("lost %" PRIu64
			    " allocations and frees, most likely to more than " G_STRINGIFY(
				    SHARED_RINGS) " threads at once, or fewer under ulimit -v",
			    totals->lost_allocations);
	if (totals->allocations)
		log_note("kept %" PRIu64 " allocation%s", totals->allocations,
			 totals->allocations == 1 ? "" : "s");
	if (totals->kernel_heap_events)
		log_note("kept %" PRIu64 " of the kernel's allocations and frees",
			 totals->kernel_heap_events);
}

static void print_summary(const struct plan *plan, const struct recorder_result *result,
			  const char *output)
{
	const struct record_totals *totals = &result->totals;
	g_autofree char *size = g_format_size(result->file_size);

	if (result->interruption)
		log_note("stopped by SIG%s", sigabbrev_np(result->interruption));
	else if (result->command_signal)
		log_warning("the command was ended by signal %d (%s)", result->command_signal,
			    g_strsignal(result->command_signal));
	print_losses(totals);
	print_short_tasks(plan, result);
	print_allocs(result);
	if (g_str_equal(output, "-"))
		output = "standard output";
	if (totals->trace_bytes)
		log_note("wrote a trace to %s (%s)", output, size);
	else
		log_note("wrote %" PRIu64 " sample%s to %s (%s)%s", totals->samples,
			 totals->samples == 1 ? "" : "s", output, size,
			 totals->samples ? "" : "; the target hardly ran, or the event never came");
}

int command_record(int argc, char **argv, GError **error)
{
	g_auto(sampling_t) arguments = { .skipped = g_string_new(NULL) };
	g_autoptr(GArray) task_ids = g_array_new(FALSE, FALSE, sizeof(pid_t));
	g_autofree char **command_line = g_new(char *, argc + 2);
	struct recorder_options options = { .command_line = command_line };
	struct plan_options plan_options;
	struct recorder_result result;
	struct watch_options watch = { .overhead = WATCH_DEFAULT_OVERHEAD };

	command_line[0] = "datatype-prof";
	memcpy(command_line + 1, argv, (argc + 1) * sizeof(*argv));
	if (!parse_arguments(argv, &arguments, error))
		return DTP_ERROR_USAGE;
	if (!sampling_settle(&arguments, &plan_options, &options, task_ids, error) ||
	    !sampling_parse_number("--watch-overhead", arguments.watch_overhead, 1, 100,
				   &watch.overhead, error))
		return DTP_ERROR_USAGE;
	if (arguments.quiet)
		log_set_level(LOG_LEVEL_WARNING);
	if (arguments.skipped->len)
		log_note("ignoring perf's %s; the samples are the same without",
			 arguments.skipped->str);

	g_autoptr(plan_t) plan = plan_create(&local_host, &plan_options, error);

	if (!plan)
		return DTP_ERROR_FAILED;
	watch.name = arguments.watch;
	g_autoptr(watcher_t) watcher = watch.name ? watcher_create(plan, &watch, error) : NULL;

	if (watch.name && !watcher)
		return DTP_ERROR_FAILED;
	options.companion = watcher ? watcher_companion(watcher) : NULL;
	if (arguments.dry_run) {
		plan_print(plan, stdout);
		return 0;
	}
	if (recorder_run(plan, &options, &result, error)) {
		bool has_watched = !watcher || watcher_report(watcher, error);

		print_summary(plan, &result, options.output);
		return has_watched ? result.status : DTP_ERROR_FAILED;
	}
	if (result.has_started && g_file_test(options.output, G_FILE_TEST_IS_REGULAR))
		log_warning("stopped early; %s holds what was recorded until then", options.output);
	return DTP_ERROR_FAILED;
}
