// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/watch/registers.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "util/base/clock.h"
#include "util/base/error.h"
#include "util/record/records.h"

/* A turn ends after so many hits on one CPU, or after this long. */
#define TURN_HITS 48
#define TURN_MICROSECONDS 2000
#define HITS_PER_WAKEUP 16
#define RING_SIZE (256 * 1024)
#define CALIBRATION_HITS 129
#define UNUSED_ADDRESS 0x1000

struct plan plan_for_own_events(const struct plan *plan)
{
	struct plan own = *plan;

	own.events = events_create();
	own.notes = g_ptr_array_new_with_free_func(g_free);
	own.tracker = own.alloc_carrier = NULL;
	own.options.kernel_allocs = false;
	return own;
}

void plan_drop_own_events(struct plan *own)
{
	g_ptr_array_unref(own->events);
	g_ptr_array_unref(own->notes);
}

struct event *plan_add_own_event(struct plan *plan, const char *name, bool in_kernel)
{
	const struct plan_options *options = &plan->options;
	struct event *event = event_create();
	struct perf_event_attr *attr = &event->attr;

	event->name = g_strdup(name);
	event->cpus = plan->cpus;
	attr->type = PERF_TYPE_SOFTWARE;
	attr->sample_type = RAW_SAMPLE_FIELDS;
	attr->sample_regs_intr = options->arch->perf_regs_mask;
	attr->sample_id_all = attr->disabled = attr->exclude_hv = 1;
	attr->exclude_user = in_kernel;
	attr->exclude_kernel = !in_kernel;
	attr->inherit = options->scope == SCOPE_COMMAND || options->scope == SCOPE_PROCESSES;
	attr->use_clockid = options->has_clock;
	attr->clockid = options->has_clock ? options->clock : 0;
	g_ptr_array_add(plan->events, event);
	plan->tracker = plan->tracker ?: event;
	return event;
}

static void make_watchpoint(struct perf_event_attr *attr, u64 address)
{
	attr->type = PERF_TYPE_BREAKPOINT;
	attr->bp_type = HW_BREAKPOINT_RW;
	attr->bp_addr = address;
	attr->bp_len = HW_BREAKPOINT_LEN_8;
	attr->sample_period = 1;
	attr->wakeup_events = attr->exclude_user ? 0 : HITS_PER_WAKEUP;
}

static int compare_gaps(const void *left, const void *right)
{
	u64 a = *(const u64 *)left, b = *(const u64 *)right;

	return (a > b) - (a < b);
}

/* The median time from one hit in @records to the next; 0 if there are too few. */
static u32 median_gap(const GByteArray *records)
{
	u64 gaps[CALIBRATION_HITS], last = 0;
	const struct perf_event_header *record;
	size_t count = 0;

	for (size_t at = 0; count < CALIBRATION_HITS && (record = records_next(records, &at));) {
		const struct raw_sample *hit = (const void *)record;

		if (record->type != PERF_RECORD_SAMPLE)
			continue;
		if (last)
			gaps[count++] = hit->time - last;
		last = hit->time;
	}
	qsort(gaps, count, sizeof(*gaps), compare_gaps);
	return count > CALIBRATION_HITS / 2 ? CLAMP(gaps[count / 2], 1, UINT32_MAX) : 0;
}

static bool explain_refusal(int code, bool in_kernel, GError **error)
{
	if (code == ENOSPC)
		return error_set(
			error,
			"no debug register is free: a debugger or another profiler holds them, or the CPU has none; delete its hardware watchpoints and breakpoints, or detach it");
	if (in_kernel && (code == EPERM || code == EACCES))
		return error_set(
			error,
			"no permission to watch the kernel's memory: that takes CAP_SYS_ADMIN, not only CAP_PERFMON; run as root");
	return error_set(
		error,
		"cannot open a watchpoint: %s; the kernel needs CONFIG_HAVE_HW_BREAKPOINT, and a hypervisor must pass the debug registers on",
		g_strerror(code));
}

/* Watch a variable of our own. That also shows whether the registers work at all. */
static bool measure_hit_cost(struct registers *registers, GError **error)
{
	struct plan own = plan_for_own_events(&registers->plan);
	struct perf_event_attr attr = plan_add_own_event(&own, "", false)->attr;
	g_autoptr(GByteArray) records = g_byte_array_new();
	volatile u64 bait = 0;
	struct ring ring;

	plan_drop_own_events(&own);
	make_watchpoint(&attr, (uintptr_t)&bait);
	attr.inherit = attr.disabled = 0;
	int fd = own.host->open_event(own.host, &attr, 0, -1, -1);

	if (fd < 0)
		return explain_refusal(-fd, false, error);
	int code = ring_map(&ring, fd, RING_SIZE / 4, 0);

	for (int i = 0; !code && i < CALIBRATION_HITS; i++)
		bait = i;
	if (!code)
		ring_take_records(&ring, records);
	ring_unmap(&ring);
	close(fd);
	if (code)
		return error_set(error, "cannot map a buffer for watchpoints: %s; raise ulimit -l",
				 g_strerror(code));
	registers->hit_cost = median_gap(records);
	return registers->hit_cost ||
	       error_set(
		       error,
		       "watchpoints can be set here but never fire; the hypervisor or emulator must pass the debug registers on");
}

/* How many fit beside those that others hold, on the first thread and CPU. */
static bool count_free(struct registers *registers, const struct perf_event_attr *attr, pid_t tid,
		       GError **error)
{
	const struct plan *plan = &registers->plan;
	int fds[WATCH_MAX_AIMS], fd = 0;
	u32 count = 0;

	while (count < WATCH_MAX_AIMS && fd >= 0) {
		fd = plan->host->open_event(plan->host, attr, tid, cpu_mask_next(&plan->cpus, 0),
					    -1);
		if (fd >= 0)
			fds[count++] = fd;
	}
	for (u32 i = 0; i < count; i++)
		close(fds[i]);
	registers->count = count;
	return count || explain_refusal(-fd, attr->exclude_user, error);
}

static bool open_groups(struct registers *registers, const GArray *tids, u64 kernel_address,
			GError **error)
{
	struct plan *plan = &registers->plan;
	struct event *leader = plan_add_own_event(plan, "the watchpoints' leader", kernel_address);
	struct perf_event_attr attr = leader->attr;

	leader->attr.config = PERF_COUNT_SW_DUMMY;
	leader->attr.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
	make_watchpoint(&attr, kernel_address ?: UNUSED_ADDRESS);
	if (!count_free(registers, &attr, g_array_index(tids, pid_t, 0), error))
		return false;
	for (u32 i = 0; i < registers->count; i++) {
		struct event *event = plan_add_own_event(plan, "a watchpoint", kernel_address);

		event->attr = attr;
		event->leader = leader;
	}
	/* A debugger may hold more of them in another thread. */
	for (;; g_ptr_array_set_size(plan->events, registers->count--)) {
		registers->channels = channels_create(plan, tids, (struct ring_sizes){ RING_SIZE },
						      registers->count == 1 ? error : NULL);
		if (registers->channels || registers->count == 1)
			return registers->channels;
	}
}

struct registers *registers_open(const struct plan *plan, const GArray *tids, u64 kernel_address,
				 GError **error)
{
	struct registers *registers = g_new0(struct registers, 1);

	registers->plan = plan_for_own_events(plan);
	if (!measure_hit_cost(registers, error) ||
	    !open_groups(registers, tids, kernel_address, error)) {
		registers_close(registers);
		return NULL;
	}
	registers->run_time = g_new0(u64, registers->channels->cpu_count);
	return registers;
}

void registers_close(struct registers *registers)
{
	if (!registers)
		return;
	channels_destroy(registers->channels);
	plan_drop_own_events(&registers->plan);
	g_free(registers->run_time);
	g_free(registers);
}

/* The kernel passes each of these requests on to the threads that have inherited the event. */
static bool request_all(struct registers *registers, const struct event *event,
			unsigned long request, const void *argument)
{
	bool succeeded = true;

	for (size_t i = 0; i < registers->channels->cpu_count; i++) {
		const GArray *channels = registers->channels->cpus[i].channels;

		for (guint j = 0; j < channels->len; j++) {
			const struct channel *channel = &g_array_index(channels, struct channel, j);

			if (channel->event == event)
				succeeded &= !ioctl(channel->fd, request, argument);
		}
	}
	return succeeded;
}

bool registers_aim(struct registers *registers, u32 index, u64 address, u32 length)
{
	const struct event *event = registers->plan.events->pdata[1 + index];
	struct perf_event_attr attr = event->attr;

	attr.bp_addr = address;
	attr.bp_len = length;
	attr.disabled = 0;
	if (length && request_all(registers, event, PERF_EVENT_IOC_MODIFY_ATTRIBUTES, &attr))
		return true;
	/* After a refusal, the kernel has turned the register on again at its former address. */
	request_all(registers, event, PERF_EVENT_IOC_DISABLE, NULL);
	return !length;
}

static u64 read_run_time(const struct cpu_channels *cpu)
{
	u64 total = 0;

	for (guint i = 0; i < cpu->channels->len; i++) {
		const struct channel *channel = &g_array_index(cpu->channels, struct channel, i);
		u64 words[2]; /* the count and the time */

		if (!channel->event->leader && read(channel->fd, words, sizeof(words)) > 0)
			total += words[1];
	}
	return total;
}

/* Gives the size of the largest catch. */
static size_t take_hits(struct registers *registers, struct catch *catches)
{
	size_t most = 0;

	for (size_t i = 0; i < registers->channels->cpu_count; i++) {
		struct ring *ring = &registers->channels->cpus[i].ring;

		if (ring->control)
			ring_take_records(ring, catches[i].records);
		most = MAX(most, catches[i].records->len);
	}
	return most;
}

/*
 * Waking this thread uses the scheduler's data, which may be what is watched. So in the kernel it
 * sleeps only once, and the turn is taken to end when the sleep is due to. This gives that time on
 * the events' clock, or UINT64_MAX if they have one that cannot be read.
 */
static u64 sleep_through_turn(const struct plan_options *options)
{
	u64 end = options->has_clock
			  ? clock_now(options->clock) + TURN_MICROSECONDS * UINT64_C(1000)
			  : UINT64_MAX;

	g_usleep(TURN_MICROSECONDS);
	return end;
}

static void drop_hits_from(GByteArray *records, u64 time)
{
	const struct perf_event_header *record;

	for (size_t at = 0; (record = records_next(records, &at));) {
		if (record->type == PERF_RECORD_SAMPLE &&
		    ((const struct raw_sample *)record)->time >= time) {
			g_byte_array_set_size(records, at - record->size);
			return;
		}
	}
}

void registers_run(struct registers *registers, struct catch *catches)
{
	struct channels *channels = registers->channels;
	const struct event *leader = registers->plan.tracker;
	size_t hit_size = sizeof(struct raw_sample) +
			  __builtin_popcountll(leader->attr.sample_regs_intr) * sizeof(u64);
	struct sched_param usual;
	int policy;

	take_hits(registers, catches);
	for (size_t i = 0; i < channels->cpu_count; i++)
		g_byte_array_set_size(catches[i].records, 0);
	/* The target crawls until this thread runs again. Without the right, turns are longer. */
	pthread_getschedparam(pthread_self(), &policy, &usual);
	pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){ 1 });
	request_all(registers, leader, PERF_EVENT_IOC_ENABLE, NULL);
	gint64 deadline = g_get_monotonic_time() + TURN_MICROSECONDS;
	bool in_kernel = leader->attr.exclude_user;
	u64 end = in_kernel ? sleep_through_turn(&registers->plan.options) : UINT64_MAX;

	while (!in_kernel && channels_wait(channels, -1, 1) &&
	       take_hits(registers, catches) < TURN_HITS * hit_size &&
	       g_get_monotonic_time() < deadline)
		;
	request_all(registers, leader, PERF_EVENT_IOC_DISABLE, NULL);
	u64 overrun =
		end == UINT64_MAX ? 0 : MAX(clock_now(registers->plan.options.clock), end) - end;

	pthread_setschedparam(pthread_self(), policy, &usual);
	take_hits(registers, catches);
	for (size_t i = 0; i < channels->cpu_count; i++) {
		u64 run_time = MAX(read_run_time(&channels->cpus[i]), registers->run_time[i]);

		catches[i].cpu = channels->cpus[i].cpu;
		catches[i].exposure = run_time - registers->run_time[i];
		catches[i].exposure -= MIN(overrun, catches[i].exposure);
		size_t size = catches[i].records->len;

		drop_hits_from(catches[i].records, end);
		catches[i].late_hits = (size - catches[i].records->len) / hit_size;
		registers->run_time[i] = run_time;
	}
}
