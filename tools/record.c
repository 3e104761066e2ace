// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>
#include <zstd.h>

#include "arch/arch.h"
#include "tools/command.h"
#include "tools/options.h"
#include "tools/perf_options.h"
#include "util/base/log.h"
#include "util/preload/shared.h"
#include "util/record/bytes.h"
#include "util/record/recorder.h"
#include "util/watch/watcher.h"

#define MAX_RING_SIZE (1 << 30)
#define MAX_STACK_SIZE 65528 /* the most that the kernel takes */
/* An exit costs half a sample on average, so this many of them can hide 5% of the samples. */
#define SAMPLES_PER_EXIT 10
#define MANY_EXITS 100

/* The command line, as it was typed. */
struct arguments {
	GString *skipped; /* see perf_options.h; first, so that callbacks get the whole */
	char **events;
	char *frequency, *period, *output, *pids, *tids, *cpus, *ring_sizes, *compression_level;
	char *latency, *operation, *call_graph_mode, *clock, *watch, *watch_overhead;
	gboolean call_graph, all_cpus, compress, user_only, kernel_only, no_cache, dry_run, quiet;
	gboolean allocs, no_inherit, all_cgroups;
	char *cgroups;
	u32 events_before_cgroups;
	char **command; /* points into argv; NULL if there is none */
};

static void arguments_clear(struct arguments *arguments)
{
	char *texts[] = {
		arguments->frequency,
		arguments->period,
		arguments->output,
		arguments->pids,
		arguments->tids,
		arguments->cpus,
		arguments->ring_sizes,
		arguments->compression_level,
		arguments->latency,
		arguments->operation,
		arguments->call_graph_mode,
		arguments->clock,
		arguments->watch,
		arguments->watch_overhead,
		arguments->cgroups,
	};

	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
		g_free(texts[i]);
	g_strfreev(arguments->events);
	g_string_free(arguments->skipped, TRUE);
}

#define VALUE(name, letter, field, value, help)                                                    \
	{                                                                                          \
		name, letter, 0, G_OPTION_ARG_FILENAME, &arguments->field, help, value             \
	}
#define FLAG(name, letter, field, help)                                                            \
	{                                                                                          \
		name, letter, 0, G_OPTION_ARG_NONE, &arguments->field, help                        \
	}

/* As in perf, a lone cgroup is for the events before it, and lists are joined. */
static gboolean take_cgroups(const char *option, const char *list, void *data, GError **error)
{
	struct arguments *arguments = data;
	g_autofree char *before = arguments->cgroups;

	arguments->cgroups = before ? g_strconcat(before, ",", list, NULL) : g_strdup(list);
	arguments->events_before_cgroups = arguments->events ? g_strv_length(arguments->events) : 0;
	return TRUE;
}

static bool parse_arguments(char **argv, struct arguments *arguments, GError **error)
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
		{ "cgroup", 'G', G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, take_cgroups,
		  "Sample these cgroups: containers or services", "NAME,..." },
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

/* perf mem record chooses loads or stores with -t, which is also a list of threads, or with -e. */
static void adopt_perf_mem_spellings(struct arguments *arguments)
{
	char **events = arguments->events;
	g_autofree char *names = events ? g_strjoinv(",", events) : NULL;

	if (!arguments->operation && arguments->tids &&
	    g_regex_match_simple("^(load|store)", arguments->tids, G_REGEX_RAW, 0))
		arguments->operation = g_steal_pointer(&arguments->tids);
	if (!arguments->operation && names &&
	    g_regex_match_simple("^((ldlat-|spe-)(load|store)s?(,|$))+$", names, G_REGEX_RAW, 0)) {
		g_clear_pointer(&arguments->events, g_strfreev);
		arguments->events_before_cgroups = 0;
		if (!strstr(names, "load") || !strstr(names, "store"))
			arguments->operation = g_strdup(strstr(names, "load") ? "load" : "store");
	}
	if (!g_strcmp0(arguments->operation, "load,store") ||
	    !g_strcmp0(arguments->operation, "store,load"))
		g_clear_pointer(&arguments->operation, g_free);
}

/* Leaves *@number alone if @text is NULL. */
static bool parse_number(const char *option, const char *text, u64 min, u64 max, u64 *number,
			 GError **error)
{
	return !text || g_ascii_string_to_unsigned(text, 10, min, max, number, NULL) ||
	       error_usage(error, "%s takes a number from %" PRIu64 " to %" PRIu64 ", not '%s'",
			   option, min, max, text);
}

static bool parse_task_ids(const struct arguments *arguments, GArray *ids, GError **error)
{
	const char *list = arguments->pids ?: arguments->tids;
	const char *option = arguments->pids ? "-p" : "-t";
	g_auto(GStrv) words = g_strsplit_set(list ?: "", ", \n", -1);

	for (char **word = words; *word; word++) {
		u64 id = 0;

		if (!**word)
			continue;
		if (!parse_number(option, *word, 1, INT32_MAX, &id, error))
			return false;
		g_array_append_val(ids, (pid_t){ id });
	}
	return !list || ids->len || error_usage(error, "%s was given an empty list", option);
}

/* Pages, or bytes with a unit; rounded up to a power of two of pages. Empty is the default. */
static bool parse_ring_size(const char *text, size_t *size, GError **error)
{
	static const char units[] = "BKMG";
	char *end;

	if (!text || !*text)
		return true;
	u64 count = g_ascii_strtoull(text, &end, 10), unit = getpagesize();
	const char *letter = *end && !end[1] ? strchr(units, g_ascii_toupper(*end)) : NULL;

	if (letter)
		unit = BIT(10 * (letter - units));
	if ((*end && !letter) || !count || count > MAX_RING_SIZE / unit)
		return error_usage(
			error,
			"-m takes a number of pages, or a size such as 512K, up to 1G; not '%s'",
			text);
	for (*size = getpagesize(); *size < count * unit;)
		*size *= 2;
	return true;
}

static bool parse_clock(const char *name, struct plan_options *options, GError **error)
{
	static const struct {
		const char *name;
		clockid_t id;
	} clocks[] = {
		{ "monotonic", CLOCK_MONOTONIC },
		{ "mono", CLOCK_MONOTONIC },
		{ "monotonic_raw", CLOCK_MONOTONIC_RAW },
		{ "raw", CLOCK_MONOTONIC_RAW },
	};

	if (!name)
		return true;
	if (!g_ascii_strncasecmp(name, "CLOCK_", strlen("CLOCK_")))
		name += strlen("CLOCK_");
	for (size_t i = 0; i < G_N_ELEMENTS(clocks); i++) {
		if (!g_ascii_strcasecmp(name, clocks[i].name)) {
			options->has_clock = true;
			options->clock = clocks[i].id;
			return true;
		}
	}
	return error_usage(error, "--clockid is monotonic or monotonic_raw");
}

static bool check_combinations(const struct arguments *arguments, GError **error)
{
	if (!!arguments->pids + !!arguments->tids + arguments->all_cpus > 1)
		return error_usage(error, "give only one of -p, -t and -a");
	if (arguments->cgroups && (arguments->pids || arguments->tids))
		return error_usage(error, "give only one of -p, -t and -G");
	if (arguments->cgroups && (arguments->watch || arguments->allocs))
		return error_usage(error, "-G does not go with --watch or --allocs");
	if (arguments->frequency && arguments->period)
		return error_usage(error, "give only one of -F and -c");
	if (arguments->user_only && arguments->kernel_only)
		return error_usage(error, "give only one of --all-user and --all-kernel");
	if (arguments->watch_overhead && !arguments->watch)
		return error_usage(error, "--watch-overhead goes with --watch");
	if (arguments->watch && !arguments->events &&
	    (arguments->frequency || arguments->period || arguments->operation ||
	     arguments->latency || arguments->call_graph || arguments->call_graph_mode))
		return error_usage(
			error,
			"-F, -c, -g, --call-graph, --op and --ldlat do not apply to --watch; add -e for an event beside it");
	if (arguments->no_inherit && (arguments->watch || arguments->allocs))
		return error_usage(error, "--no-inherit does not go with --watch or --allocs");
	if (arguments->operation && arguments->events)
		return error_usage(error, "--op chooses the event, so it does not go with -e");
	return true;
}

static enum plan_scope choose_scope(const struct arguments *arguments)
{
	if (arguments->pids || arguments->tids)
		return arguments->pids ? SCOPE_PROCESSES : SCOPE_THREADS;
	if (arguments->all_cpus || arguments->cpus || arguments->cgroups)
		return SCOPE_SYSTEM;
	/* As in perf, no target means the system. A dry run is most often asked about a command. */
	return arguments->command || arguments->dry_run ? SCOPE_COMMAND : SCOPE_SYSTEM;
}

static const struct arch *local_arch(void)
{
	struct utsname system;

	return uname(&system) ? NULL : arch_for_name(system.machine);
}

static bool parse_call_graph(const char *text, struct plan_options *options, GError **error)
{
	static const struct {
		const char *name;
		enum plan_callers callers;
		bool copies_stack;
	} modes[] = {
		{ "cfi", CALLERS_DEEP, true },	  { "dwarf", CALLERS_STACK, true },
		{ "fp", CALLERS_FRAME_POINTERS }, { "lbr", CALLERS_LBR },
		{ "none", CALLERS_NONE },	  { "no", CALLERS_NONE },
	};
	g_auto(GStrv) words = g_strsplit(text, ",", 2);
	u64 size = 0;

	for (size_t i = 0; words[0] && i < G_N_ELEMENTS(modes); i++) {
		if (!g_str_equal(words[0], modes[i].name) || (words[1] && !modes[i].copies_stack))
			continue;
		if (modes[i].copies_stack && !options->arch)
			return error_usage(
				error,
				"stacks cannot be unwound on this architecture; use --call-graph fp");
		if (!parse_number("--call-graph's SIZE", words[1], 1, MAX_STACK_SIZE, &size, error))
			return false;
		options->callers = modes[i].callers;
		options->stack_size = round_up(size, sizeof(u64));
		return true;
	}
	return error_usage(
		error, "--call-graph is cfi[,SIZE], dwarf[,SIZE], fp, lbr or none, not '%s'", text);
}

static bool choose_callers(const struct arguments *arguments, struct plan_options *options,
			   GError **error)
{
	if (arguments->call_graph_mode)
		return parse_call_graph(arguments->call_graph_mode, options, error);
	if (arguments->call_graph)
		options->callers = options->arch ? CALLERS_DEEP : CALLERS_FRAME_POINTERS;
	else
		options->callers = options->arch ? CALLERS_NEAR : CALLERS_NONE;
	return true;
}

static bool choose_allocs(const struct arguments *arguments, struct plan_options *options,
			  GError **error)
{
	bool is_attaching = arguments->pids || arguments->tids;

	if (!arguments->allocs)
		return true;
	options->user_allocs = !is_attaching && !arguments->kernel_only &&
			       (arguments->command || options->scope == SCOPE_COMMAND);
	options->kernel_allocs = !is_attaching && !arguments->user_only &&
				 (arguments->kernel_only || options->scope == SCOPE_SYSTEM);
	if (!options->user_allocs && !options->kernel_allocs)
		return error_usage(
			error,
			"--allocs cannot preload its library into a process that is running already%s; give the command to start, or -a for the kernel's allocations",
			is_attaching ? " (-p, -t)" : "");
	/* The library cannot read perf's own clock. */
	if (options->user_allocs && !options->has_clock) {
		options->has_clock = true;
		options->clock = CLOCK_MONOTONIC;
	}
	return true;
}

static bool make_plan_options(const struct arguments *arguments, struct plan_options *options,
			      GError **error)
{
	/* The watcher has its own events. This one is left to follow mappings and threads. */
	static const char *const only_tracker[] = { "dummy:u", NULL };
	const char *frequency = arguments->frequency, *operation = arguments->operation;

	*options = (struct plan_options){
		.scope = choose_scope(arguments),
		.cpus = arguments->cpus,
		.events = (const char *const *)arguments->events,
		.cgroups = arguments->cgroups,
		.events_before_cgroups = arguments->events_before_cgroups,
		.names_cgroups = arguments->all_cgroups,
		.no_inherit = arguments->no_inherit,
		.user_only = arguments->user_only,
		.kernel_only = arguments->kernel_only,
		.has_latency = arguments->latency,
		.arch = local_arch(),
	};
	if (arguments->watch && !arguments->events)
		options->events = only_tracker;
	if (!g_strcmp0(operation, "load"))
		options->operations = PERF_MEM_OP_LOAD;
	else if (!g_strcmp0(operation, "store"))
		options->operations = PERF_MEM_OP_STORE;
	else if (operation)
		return error_usage(error, "--op is load or store, not '%s'", operation);
	if (!g_strcmp0(frequency, "max")) {
		options->frequency = host_setting(&local_host, "perf_event_max_sample_rate", 0);
		frequency = NULL;
	}
	return parse_number("-F", frequency, 1, INT32_MAX, &options->frequency, error) &&
	       parse_number("-c", arguments->period, 1, INT64_MAX, &options->period, error) &&
	       parse_number("--ldlat", arguments->latency, 0, UINT16_MAX, &options->latency,
			    error) &&
	       parse_clock(arguments->clock, options, error) &&
	       choose_callers(arguments, options, error) &&
	       choose_allocs(arguments, options, error);
}

static bool make_recorder_options(const struct arguments *arguments,
				  struct recorder_options *options, GError **error)
{
	g_auto(GStrv) sizes = g_strsplit(arguments->ring_sizes ?: "", ",", 2);
	u64 level = arguments->compress;

	if (!parse_number("--compression-level", arguments->compression_level, 0, ZSTD_maxCLevel(),
			  &level, error))
		return false;
	options->output = arguments->output ?: "perf.data";
	options->compression_level = level;
	options->use_cache = !arguments->no_cache;
	options->command = arguments->command;
	options->environment = environ;
	return parse_ring_size(sizes[0], &options->ring_sizes.data, error) &&
	       parse_ring_size(sizes[0] ? sizes[1] : NULL, &options->ring_sizes.trace, error);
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
	__attribute__((cleanup(
		arguments_clear))) struct arguments arguments = { .skipped = g_string_new(NULL) };
	g_autoptr(GArray) task_ids = g_array_new(FALSE, FALSE, sizeof(pid_t));
	g_autofree char **command_line = g_new(char *, argc + 2);
	struct recorder_options options = { .task_ids = task_ids, .command_line = command_line };
	struct plan_options plan_options;
	struct recorder_result result;
	struct watch_options watch = { .overhead = WATCH_DEFAULT_OVERHEAD };

	command_line[0] = "datatype-prof";
	memcpy(command_line + 1, argv, (argc + 1) * sizeof(*argv));
	if (!parse_arguments(argv, &arguments, error))
		return DTP_ERROR_USAGE;
	adopt_perf_mem_spellings(&arguments);
	if (!check_combinations(&arguments, error) ||
	    !make_plan_options(&arguments, &plan_options, error) ||
	    !make_recorder_options(&arguments, &options, error) ||
	    !parse_task_ids(&arguments, task_ids, error) ||
	    !parse_number("--watch-overhead", arguments.watch_overhead, 1, 100, &watch.overhead,
			  error))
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
