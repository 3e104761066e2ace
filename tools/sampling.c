// SPDX-License-Identifier: GPL-2.0-or-later
#include "tools/sampling.h"

#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>
#include <zstd.h>

#include "arch/arch.h"
#include "util/base/error.h"
#include "util/record/bytes.h"

#define MAX_RING_SIZE (1 << 30)
#define MAX_STACK_SIZE 65528 /* the most that the kernel takes */

void sampling_clear(struct sampling *arguments)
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
	if (arguments->skipped)
		g_string_free(arguments->skipped, TRUE);
}

/* As in perf, a lone cgroup is for the events before it, and lists are joined. */
gboolean sampling_take_cgroups(const char *option, const char *list, void *data, GError **error)
{
	struct sampling *arguments = data;
	g_autofree char *before = arguments->cgroups;

	arguments->cgroups = before ? g_strconcat(before, ",", list, NULL) : g_strdup(list);
	arguments->events_before_cgroups = arguments->events ? g_strv_length(arguments->events) : 0;
	return TRUE;
}

/* perf mem record chooses loads or stores with -t, which is also a list of threads, or with -e. */
static void adopt_perf_mem_spellings(struct sampling *arguments)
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

bool sampling_parse_number(const char *option, const char *text, u64 min, u64 max, u64 *number,
			   GError **error)
{
	return !text || g_ascii_string_to_unsigned(text, 10, min, max, number, NULL) ||
	       error_usage(error, "%s takes a number from %" PRIu64 " to %" PRIu64 ", not '%s'",
			   option, min, max, text);
}

static bool parse_task_ids(const struct sampling *arguments, GArray *ids, GError **error)
{
	const char *list = arguments->pids ?: arguments->tids;
	const char *option = arguments->pids ? "-p" : "-t";
	g_auto(GStrv) words = g_strsplit_set(list ?: "", ", \n", -1);

	for (char **word = words; *word; word++) {
		u64 id = 0;

		if (!**word)
			continue;
		if (!sampling_parse_number(option, *word, 1, INT32_MAX, &id, error))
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

static bool check_combinations(const struct sampling *arguments, GError **error)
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

static enum plan_scope choose_scope(const struct sampling *arguments)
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
		if (!sampling_parse_number("--call-graph's SIZE", words[1], 1, MAX_STACK_SIZE,
					   &size, error))
			return false;
		options->callers = modes[i].callers;
		options->stack_size = round_up(size, sizeof(u64));
		return true;
	}
	return error_usage(
		error, "--call-graph is cfi[,SIZE], dwarf[,SIZE], fp, lbr or none, not '%s'", text);
}

static bool choose_callers(const struct sampling *arguments, struct plan_options *options,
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

static bool choose_allocs(const struct sampling *arguments, struct plan_options *options,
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

static bool make_plan_options(const struct sampling *arguments, struct plan_options *options,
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
	return sampling_parse_number("-F", frequency, 1, INT32_MAX, &options->frequency, error) &&
	       sampling_parse_number("-c", arguments->period, 1, INT64_MAX, &options->period,
				     error) &&
	       sampling_parse_number("--ldlat", arguments->latency, 0, UINT16_MAX,
				     &options->latency, error) &&
	       parse_clock(arguments->clock, options, error) &&
	       choose_callers(arguments, options, error) &&
	       choose_allocs(arguments, options, error);
}

static bool make_recorder_options(const struct sampling *arguments,
				  struct recorder_options *options, GError **error)
{
	g_auto(GStrv) sizes = g_strsplit(arguments->ring_sizes ?: "", ",", 2);
	u64 level = arguments->compress;

	if (!sampling_parse_number("--compression-level", arguments->compression_level, 0,
				   ZSTD_maxCLevel(), &level, error))
		return false;
	options->output = arguments->output ?: "perf.data";
	options->compression_level = level;
	options->use_cache = !arguments->no_cache;
	options->command = arguments->command;
	options->environment = environ;
	return parse_ring_size(sizes[0], &options->ring_sizes.data, error) &&
	       parse_ring_size(sizes[0] ? sizes[1] : NULL, &options->ring_sizes.trace, error);
}

bool sampling_settle(struct sampling *arguments, struct plan_options *plan,
		     struct recorder_options *recorder, GArray *task_ids, GError **error)
{
	adopt_perf_mem_spellings(arguments);
	recorder->task_ids = task_ids;
	return check_combinations(arguments, error) && make_plan_options(arguments, plan, error) &&
	       make_recorder_options(arguments, recorder, error) &&
	       parse_task_ids(arguments, task_ids, error);
}
