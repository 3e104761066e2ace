// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/recorder.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "util/allocs/preload.h"
#include "util/base/error.h"
#include "util/base/log.h"
#include "util/profile/unsampled.h"
#include "util/record/bytes.h"
#include "util/record/collector.h"
#include "util/record/tasks.h"
#include "util/record/trace.h"
#include "util/record/workload.h"

#define SPARE_DESCRIPTORS 4

struct recorder {
	struct plan *plan;
	const struct recorder_options *options;

	sigset_t old_signal_mask;
	int signal_fd;
	int interruption;	/* the signal that ended the recording; or 0 */
	int signal_for_command; /* what it is sent if it outlasts the recording; or 0 */

	struct workload workload;
	struct tasks tasks;
	struct channels *channels;
	struct cpu_timers *timers; /* or NULL */
	struct mode_times times_at_start;

	struct alloc_rings *allocs; /* or NULL */

	struct kernel_maps kernel;
	struct binaries *binaries;
	struct hits *hits;
	struct scan scan;

	struct destination destination;
	struct features features;
	struct writer *writer;
	struct collector collector;
};

/* From here on, signals are read from a descriptor, and a write that fails gives an errno. */
static bool catch_signals(struct recorder *recorder, GError **error)
{
	struct sigaction hangup;
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGCHLD);
	sigaddset(&signals, SIGPIPE);
	sigaddset(&signals, SIGXFSZ);
	/* Under nohup it is ignored, and must stay so. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&signals, SIGHUP);
	if (recorder->options->sink)
		sigemptyset(&signals);
	recorder->signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	if (recorder->signal_fd < 0)
		return error_set(error, "cannot watch for signals: %s", g_strerror(errno));
	sigprocmask(SIG_BLOCK, &signals, NULL);
	return true;
}

static void read_signals(struct recorder *recorder)
{
	struct signalfd_siginfo info;

	while (read(recorder->signal_fd, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo != SIGINT && info.ssi_signo != SIGTERM &&
		    info.ssi_signo != SIGHUP)
			continue;
		recorder->interruption = info.ssi_signo;
		/* A terminal's signals have reached the command as well. */
		recorder->signal_for_command = info.ssi_code == SI_KERNEL ? 0 : info.ssi_signo;
	}
}

/* Returns the command's environment. */
static char **prepare_allocs(struct recorder *recorder, enum preload_obstacle obstacle,
			     GError **error)
{
	const char *command = recorder->options->command[0];

	recorder->allocs = alloc_rings_create(recorder->plan->options.clock, error);
	if (!recorder->allocs)
		return NULL;
	g_autofree char *address = alloc_rings_address(recorder->allocs);

	if (obstacle)
		log_message(
			recorder->plan->options.kernel_allocs ? LOG_LEVEL_NOTE : LOG_LEVEL_WARNING,
			"%s %s, so --allocs cannot preload its library and will miss that program's own allocations",
			command, preload_obstacle_text(obstacle));
	/* Its loader would complain of the library. */
	if (obstacle == OBSTACLE_32_BIT)
		return g_strdupv((char **)recorder->options->environment);
	g_autoptr(GError) failure = NULL;
	char **environment = preload_environment(recorder->options->environment, address, &failure);

	if (environment)
		return environment;
	if (recorder->plan->options.scope != SCOPE_SYSTEM ||
	    !recorder->plan->options.kernel_allocs) {
		g_propagate_error(error, g_steal_pointer(&failure));
		return NULL;
	}
	/* The command is mostly a sleep, and the program may have been copied here alone. */
	if (!obstacle)
		log_warning("only the kernel's allocations are recorded: %s", failure->message);
	return g_strdupv((char **)recorder->options->environment);
}

static bool prepare_command(struct recorder *recorder, GError **error)
{
	const struct recorder_options *options = recorder->options;
	enum preload_obstacle obstacle = OBSTACLE_NONE;
	g_auto(GStrv) preloading = NULL;

	if (recorder->plan->alloc_carrier) {
		obstacle = preload_obstacle(options->command[0]);
		preloading = prepare_allocs(recorder, obstacle, error);
		if (!preloading)
			return false;
	}
	struct workload_options workload = {
		.argv = options->command,
		.environment = preloading ?: options->environment,
		.signal_mask = &recorder->old_signal_mask,
		.output_to_stderr = !g_strcmp0(options->output, "-"),
	};

	if (options->command && !workload_prepare(&recorder->workload, &workload, error))
		return false;
	if (options->command && recorder->allocs) {
		g_autofree char *name = g_path_get_basename(options->command[0]);

		alloc_rings_follow(recorder->allocs, recorder->workload.pid,
				   obstacle == OBSTACLE_PRIVILEGED ? name : NULL);
	}
	return true;
}

static bool find_tasks(struct recorder *recorder, GError **error)
{
	enum plan_scope scope = recorder->plan->options.scope;
	const GArray *ids = recorder->options->task_ids;

	if (scope == SCOPE_COMMAND || scope == SCOPE_SYSTEM) {
		pid_t tid = scope == SCOPE_COMMAND ? recorder->workload.pid : -1;

		g_array_append_val(recorder->tasks.threads, tid);
		return true;
	}
	for (guint i = 0; i < ids->len; i++) {
		if (!tasks_add(&recorder->tasks, g_array_index(ids, pid_t, i),
			       scope == SCOPE_PROCESSES, error))
			return false;
	}
	return true;
}

/* After the fork, so that the command keeps the limit that it was given. */
static void raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

/* Were the events to take the last descriptors, /proc and the binaries could not be read. */
static bool open_channels(struct recorder *recorder, GError **error)
{
	int spare[SPARE_DESCRIPTORS];

	for (size_t i = 0; i < G_N_ELEMENTS(spare); i++)
		spare[i] = dup(recorder->signal_fd);
	recorder->channels = channels_create(recorder->plan, recorder->tasks.threads,
					     recorder->options->ring_sizes, error);
	for (size_t i = 0; i < G_N_ELEMENTS(spare) && spare[i] >= 0; i++)
		close(spare[i]);
	return recorder->channels;
}

static bool open_events(struct recorder *recorder, GError **error)
{
	const struct recorder_options *options = recorder->options;
	struct plan *plan = recorder->plan;

	raise_descriptor_limit();
	if (!find_tasks(recorder, error) || !open_channels(recorder, error))
		return false;
	features_init(&recorder->features, plan, options->command_line);
	recorder->writer = writer_create(&recorder->destination, plan->events, &recorder->features,
					 options->compression_level, error);
	if (!recorder->writer)
		return false;
	recorder->binaries = binaries_create(options->use_cache);

	bool has_trace = trace_describe(recorder->channels, recorder->writer);

	recorder->hits = hits_create(recorder->binaries,
				     has_trace || plan->options.callers == CALLERS_STACK ||
					     plan->options.callers == CALLERS_LBR);
	scan_init(&recorder->scan, plan->events, recorder->hits, &recorder->kernel);
	collector_init(&recorder->collector, plan, recorder->channels, recorder->allocs,
		       &recorder->kernel, &recorder->scan, recorder->writer);
	recorder->scan.timer = plan_inherited_timer(plan);
	recorder->timers = recorder->collector.timers =
		cpu_timers_create(recorder->channels, &recorder->scan, recorder->tasks.threads);
	return true;
}

static struct mode_times read_mode_times(const struct recorder *recorder)
{
	const GArray *processes = recorder->tasks.processes;
	struct mode_times times = {};
	struct rusage reaped;

	if (recorder->plan->options.scope != SCOPE_COMMAND) {
		for (guint i = 0; i < processes->len; i++)
			tasks_add_mode_times(g_array_index(processes, pid_t, i), &times);
		return times;
	}
	if (!getrusage(RUSAGE_CHILDREN, &reaped))
		times = (struct mode_times){ reaped.ru_utime.tv_sec + reaped.ru_utime.tv_usec / 1e6,
					     reaped.ru_stime.tv_sec +
						     reaped.ru_stime.tv_usec / 1e6 };
	if (recorder->workload.pid)
		tasks_add_mode_times(recorder->workload.pid, &times);
	return times;
}

/* A timer counts the time in both modes, even if it samples only one. 0 if it is not known. */
static u64 measure_cpu_time(const struct recorder *recorder, const struct event *timer)
{
	u64 total = channels_read_count(recorder->channels, timer);

	if (!timer->attr.exclude_kernel && !timer->attr.exclude_user)
		return total;
	struct mode_times now = read_mode_times(recorder);
	double user = now.user - recorder->times_at_start.user;
	double kernel = now.kernel - recorder->times_at_start.kernel;

	if (user < 0 || kernel < 0 || user + kernel <= 0)
		return 0;
	return total * (timer->attr.exclude_kernel ? user : kernel) / (user + kernel);
}

/* Put the tasks' CPU time in the file if the samples fall short of it for no other known reason. */
static bool check_short_tasks(struct recorder *recorder, struct recorder_result *result,
			      GError **error)
{
	const struct record_totals *totals = &recorder->scan.totals;
	const struct event *timer = recorder->scan.timer;
	u64 covered_exits = recorder->timers ? cpu_timers_covered_exits(recorder->timers) : 0;

	result->used_cpu_timers = covered_exits;
	if (!timer || totals->throttles || totals->lost)
		return true;
	/*
	 * An exit under the task's own timer costs a period at most. Any more has another cause:
	 * the kernel counts all of a process that no scheduler tick has met as user time.
	 */
	u64 exits = totals->exits - covered_exits;
	double most = (totals->timer_samples + exits) * timer_period(&timer->attr);
	u64 measured = measure_cpu_time(recorder, timer), cpu_time = MIN(measured, most);
	u64 missed = unsampled_time(&timer->attr, cpu_time, totals->timer_samples);

	if (!missed)
		return true;
	result->unsampled_percent = 100.0 * missed / cpu_time;
	records_add_cpu_time(recorder->collector.records, timer, totals->last_time, cpu_time);
	collector_pass_records(&recorder->collector);
	return writer_flush(recorder->writer, error);
}

static bool samples_kernel(const struct plan *plan)
{
	for (guint i = 0; i < plan->events->len; i++) {
		const struct event *event = plan->events->pdata[i];

		if (event->attr.sample_period && !event->attr.exclude_kernel &&
		    !event->drops_kernel)
			return true;
	}
	return false;
}

static void describe_kernel(struct recorder *recorder)
{
	struct plan *plan = recorder->plan;

	if (!samples_kernel(plan))
		return;
	if (kernel_maps_describe_kernel(&recorder->kernel, plan->tracker,
					recorder->collector.records))
		kernel_maps_describe_modules(&recorder->kernel, plan->tracker,
					     recorder->collector.records);
	else
		plan_note(
			plan,
			"/proc/kallsyms hides the kernel's addresses, so its samples will have no symbols or types; run as root with sysctl kernel.kptr_restrict=1, or set it to 0");
	collector_pass_records(&recorder->collector);
}

/* The kernel reports only those that are made from now on. */
static void describe_cgroup(u64 id, const char *path, void *context)
{
	struct recorder *recorder = context;

	records_add_cgroup(recorder->collector.records, recorder->plan->tracker, id, path);
}

static void describe_tasks(struct recorder *recorder)
{
	const struct event *tracker = recorder->plan->tracker;
	const GArray *processes = recorder->tasks.processes;
	const struct workload *workload = &recorder->workload;

	if (recorder->plan->names_cgroups) {
		cgroup_tree_visit(&recorder->plan->cgroups, describe_cgroup, recorder);
		collector_pass_records(&recorder->collector);
	}
	if (recorder->plan->options.scope == SCOPE_SYSTEM)
		tasks_add_all_processes(&recorder->tasks);
	for (guint i = 0; i < processes->len; i++) {
		tasks_describe_process(g_array_index(processes, pid_t, i), tracker,
				       recorder->collector.records);
		/* Twice: a file's data can be mapped below the code that shows it to be a binary.
		 */
		scan_records(&recorder->scan, recorder->collector.records);
		collector_pass_records(&recorder->collector);
	}
	/* A sample can come just before exec has renamed it. */
	if (recorder->plan->options.scope == SCOPE_COMMAND) {
		g_autofree char *name = g_path_get_basename(workload->name);

		records_add_comm(recorder->collector.records, tracker, workload->pid, workload->pid,
				 name);
		collector_pass_records(&recorder->collector);
	}
}

static bool open_destination(struct recorder *recorder, GError **error)
{
	const struct recorder_options *options = recorder->options;

	if (!options->sink)
		return destination_open(&recorder->destination, options->output, error);
	recorder->destination = (struct destination){ -1, true, .sink = options->sink };
	return true;
}

static bool start(struct recorder *recorder, GError **error)
{
	const struct plan *plan = recorder->plan;
	struct companion *companion = recorder->options->companion;

	/* First, while Ctrl-C can still end the wait for a FIFO's reader. */
	if (!open_destination(recorder, error) || !catch_signals(recorder, error) ||
	    !prepare_command(recorder, error) || !open_events(recorder, error))
		return false;
	describe_kernel(recorder);
	/* What changes while /proc is being read is then in a record. */
	channels_enable(recorder->channels, plan->tracker);
	describe_tasks(recorder);
	if (!writer_flush(recorder->writer, error))
		return false;
	for (guint i = 0; i < plan->notes->len; i++)
		log_note("%s", (const char *)plan->notes->pdata[i]);
	if (!recorder->options->command && !recorder->options->sink)
		log_note("recording; press Ctrl-C to stop");
	if (recorder->scan.timer)
		recorder->times_at_start = read_mode_times(recorder);
	recorder->collector.companion = companion;
	if (companion && !companion->start(companion, &recorder->tasks, error))
		return false;
	channels_enable(recorder->channels, NULL);
	if (recorder->options->command && !workload_start(&recorder->workload, error))
		return false;
	return destination_publish(&recorder->destination, error);
}

static bool sample(struct recorder *recorder, GError **error)
{
	struct sink *sink = recorder->options->sink;
	bool has_command = recorder->options->command;
	bool follows_command = recorder->plan->options.scope == SCOPE_COMMAND;

	/* The first rounds are short, for a command that is. */
	for (int wait = 1;; wait = MIN(2 * wait, collector_longest_wait(&recorder->collector))) {
		bool is_live = channels_wait(recorder->channels, recorder->signal_fd, wait);

		read_signals(recorder);
		/* The kernel also lets go of a command that gains privilege, as sudo does. */
		if (recorder->interruption || (!is_live && !follows_command) ||
		    (sink && g_atomic_int_get(&sink->has_enough)) ||
		    (has_command && workload_has_ended(&recorder->workload)))
			return true;
		collector_read_round(&recorder->collector);
		if (!collector_flush_if_due(&recorder->collector, error))
			return false;
	}
}

static bool write_features(struct recorder *recorder, GError **error)
{
	const struct record_totals *totals = &recorder->scan.totals;

	hits_end_round(recorder->hits);
	recorder->features.sections[PERF_FEATURE_BUILD_ID] =
		binaries_describe_kept(recorder->binaries);
	if (totals->samples)
		bytes_add(features_begin(&recorder->features, PERF_FEATURE_SAMPLE_TIME),
			  (u64[]){ totals->first_time, totals->last_time }, 2 * sizeof(u64));
	return writer_finish(recorder->writer, error);
}

static void warn_of_missed_programs(const struct alloc_rings *allocs)
{
	g_auto(GStrv) sentences = missed_programs_describe(alloc_rings_missed(allocs));

	for (char **sentence = sentences; *sentence; sentence++)
		log_warning("%s", *sentence);
}

static bool record(struct recorder *recorder, struct recorder_result *result, GError **error)
{
	if (!start(recorder, error))
		return false;
	bool succeeded = sample(recorder, error);

	if (recorder->options->companion)
		recorder->options->companion->stop(recorder->options->companion);
	channels_disable(recorder->channels);
	succeeded = succeeded && collector_finish(&recorder->collector, error) &&
		    check_short_tasks(recorder, result, error);
	succeeded = write_features(recorder, succeeded ? error : NULL) && succeeded;
	result->has_started = true;
	if (recorder->allocs)
		warn_of_missed_programs(recorder->allocs);
	result->totals = recorder->scan.totals;
	result->file_size = writer_written_size(recorder->writer);
	return succeeded;
}

static void release(struct recorder *recorder)
{
	collector_deinit(&recorder->collector);
	cpu_timers_destroy(recorder->timers);
	alloc_rings_destroy(recorder->allocs);
	scan_deinit(&recorder->scan);
	hits_destroy(recorder->hits);
	binaries_destroy(recorder->binaries);
	writer_destroy(recorder->writer);
	features_deinit(&recorder->features);
	destination_close(&recorder->destination);
	channels_destroy(recorder->channels);
	kernel_maps_deinit(&recorder->kernel);
	tasks_deinit(&recorder->tasks);
	if (recorder->signal_fd >= 0) {
		read_signals(recorder);
		close(recorder->signal_fd);
	}
	sigprocmask(SIG_SETMASK, &recorder->old_signal_mask, NULL);
}

bool recorder_run(struct plan *plan, const struct recorder_options *options,
		  struct recorder_result *result, GError **error)
{
	struct recorder recorder = {
		.plan = plan,
		.options = options,
		.signal_fd = -1,
		.signal_for_command = SIGTERM,
	};

	*result = (struct recorder_result){};
	sigprocmask(SIG_SETMASK, NULL, &recorder.old_signal_mask);
	tasks_init(&recorder.tasks);
	kernel_maps_init(&recorder.kernel, plan->host);

	bool succeeded = record(&recorder, result, error);
	/* A command that we end only because the target has gone has not failed. */
	bool has_own_status = recorder.interruption || workload_has_ended(&recorder.workload);

	release(&recorder);
	workload_end(&recorder.workload, recorder.signal_for_command);
	result->interruption = recorder.interruption;
	result->command_signal = has_own_status ? recorder.workload.signal : 0;
	result->status = has_own_status ? recorder.workload.status : 0;
	return succeeded;
}
