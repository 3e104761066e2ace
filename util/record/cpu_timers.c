// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/cpu_timers.h"

#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "util/record/bytes.h"
#include "util/record/task_lives.h"

/* An exit costs half a sample on average, so these are 2% of the samples to start, and 1% to stop.
 */
#define SAMPLES_PER_EXIT_TO_START 25
#define SAMPLES_PER_EXIT_TO_STOP 50
#define EXITS_TO_START 4
#define HALF_LIFE_MICROSECONDS 1000000

enum phase {
	PHASE_CLOSED,
	PHASE_REFUSED,
	PHASE_OFF,
	PHASE_STARTING, /* they run, but did not at the start of this round */
	PHASE_ON,
};

struct cpu_timer {
	int fd; /* or -1 */
	struct ring ring;
	GByteArray *taken;
};

struct cpu_timers {
	const struct channels *channels;
	const struct scan *scan;
	const struct event *event;
	struct task_lives *lives;
	struct cpu_timer *cpus; /* as in @channels */
	enum phase phase;
	u64 covered_exits;
	u64 recent_exits, recent_samples; /* halved now and then */
	gint64 halved_at;
};

struct cpu_timers *cpu_timers_create(const struct channels *channels, const struct scan *scan,
				     const GArray *tids)
{
	const struct event *event = plan_inherited_timer(channels->plan);

	if (!event)
		return NULL;
	struct cpu_timers *timers = g_new(struct cpu_timers, 1);

	*timers = (struct cpu_timers){
		.channels = channels,
		.scan = scan,
		.event = event,
		.lives = task_lives_create(tids),
		.cpus = g_new(struct cpu_timer, channels->cpu_count),
		.halved_at = g_get_monotonic_time(),
	};
	for (size_t i = 0; i < channels->cpu_count; i++)
		timers->cpus[i] = (struct cpu_timer){ .fd = -1, .taken = g_byte_array_new() };
	return timers;
}

static void close_timer(struct cpu_timer *timer)
{
	ring_unmap(&timer->ring);
	if (timer->fd >= 0)
		close(timer->fd);
	timer->fd = -1;
}

void cpu_timers_destroy(struct cpu_timers *timers)
{
	if (!timers)
		return;
	for (size_t i = 0; i < timers->channels->cpu_count; i++) {
		close_timer(&timers->cpus[i]);
		g_byte_array_unref(timers->cpus[i].taken);
	}
	task_lives_destroy(timers->lives);
	g_free(timers->cpus);
	g_free(timers);
}

static bool open_timer(struct cpu_timers *timers, size_t index)
{
	const struct cpu_channels *cpu = &timers->channels->cpus[index];
	const struct host *host = timers->channels->plan->host;
	struct cpu_timer *timer = &timers->cpus[index];
	struct perf_event_attr attr = timers->event->attr;

	attr.config = PERF_COUNT_SW_CPU_CLOCK; /* task-clock ticks alike, but needs a task */
	attr.disabled = attr.exclude_idle = 1;
	attr.inherit = attr.enable_on_exec = 0;
	attr.mmap = attr.mmap2 = attr.mmap_data = attr.build_id = 0;
	attr.comm = attr.comm_exec = attr.task = attr.context_switch = 0;
	timer->fd = host->open_event(host, &attr, -1, cpu->cpu, -1);
	if (timer->fd >= 0 && !ring_map(&timer->ring, timer->fd, cpu->ring.data_size, 0))
		return true;
	close_timer(timer);
	return false;
}

/* CPUs that we may not run on are left in peace: they are isolated, or another container's. */
static bool open_timers(struct cpu_timers *timers)
{
	cpu_set_t allowed;
	bool knows_allowed = !sched_getaffinity(0, sizeof(allowed), &allowed), has_any = false;

	for (size_t i = 0; i < timers->channels->cpu_count; i++) {
		int cpu = timers->channels->cpus[i].cpu;

		if (cpu_mask_has(&timers->event->cpus, cpu) &&
		    (!knows_allowed || CPU_ISSET(cpu, &allowed)))
			has_any |= open_timer(timers, i);
	}
	return has_any;
}

static void switch_timers(struct cpu_timers *timers, unsigned long request, enum phase phase)
{
	for (size_t i = 0; i < timers->channels->cpu_count; i++) {
		if (timers->cpus[i].fd >= 0)
			ioctl(timers->cpus[i].fd, request, 0);
	}
	timers->phase = phase;
}

void cpu_timers_take(struct cpu_timers *timers)
{
	for (size_t i = 0; i < timers->channels->cpu_count; i++) {
		struct cpu_timer *timer = &timers->cpus[i];

		g_byte_array_set_size(timer->taken, 0);
		if (timer->fd >= 0)
			ring_take_records(&timer->ring, timer->taken);
	}
}

static bool has_id(const struct cpu_timers *timers)
{
	return timers->event->attr.sample_type & PERF_SAMPLE_IDENTIFIER;
}

static bool is_own_sample(const struct cpu_timers *timers, const struct perf_event_header *record)
{
	return scan_event_of(timers->scan, record) == timers->event;
}

static bool is_of_target(const struct cpu_timers *timers, const struct perf_event_header *sample)
{
	const struct sample_head *head = sample_head(sample, timers->event);

	return task_lives_include(timers->lives, head->pid, head->tid, head->time);
}

static void note_records(struct cpu_timers *timers, GByteArray *records, bool is_covered)
{
	struct perf_event_header *record;

	for (size_t at = 0; (record = records_next(records, &at));) {
		task_lives_note(timers->lives, record);
		timers->recent_exits += record->type == PERF_RECORD_EXIT;
		timers->covered_exits += is_covered && record->type == PERF_RECORD_EXIT;
		timers->recent_samples += is_own_sample(timers, record);
	}
}

/* A task whose fork was lost is a stranger to the CPU's timer, and so keeps its own samples. */
static void drop_own_samples(const struct cpu_timers *timers, GByteArray *records)
{
	struct perf_event_header *record;
	size_t kept = 0;

	for (size_t at = 0; (record = records_next(records, &at));) {
		size_t size = record->size;

		if (is_own_sample(timers, record) && is_of_target(timers, record))
			continue;
		memmove(records->data + kept, record, size);
		kept += size;
	}
	g_byte_array_set_size(records, kept);
}

/* Even a LOST record names the task that was running, so only samples are copied. */
static void add_cpu_samples(const struct cpu_timers *timers, size_t index, GByteArray *records)
{
	const struct channels *channels = timers->channels;
	struct perf_event_header *record;

	for (size_t at = 0; (record = records_next(timers->cpus[index].taken, &at));) {
		if (record->type == PERF_RECORD_LOST)
			records_add_lost(records, channels->plan->tracker,
					 channels->cpus[index].cpu, timers->scan->totals.last_time,
					 ((const struct lost_record *)record)->count);
		if (record->type != PERF_RECORD_SAMPLE || !is_of_target(timers, record))
			continue;
		if (has_id(timers))
			memcpy(record + 1, timers->event->ids->data, sizeof(u64));
		bytes_add(records, record, record->size);
	}
}

static void choose_phase(struct cpu_timers *timers)
{
	u64 exits = timers->recent_exits, samples = timers->recent_samples;
	bool is_over = timers->channels->is_stopped;
	bool should_start =
		!is_over && exits >= EXITS_TO_START && exits * SAMPLES_PER_EXIT_TO_START > samples;
	bool should_stop = is_over || exits * SAMPLES_PER_EXIT_TO_STOP <= samples;

	if (timers->phase == PHASE_CLOSED && should_start)
		timers->phase = open_timers(timers) ? PHASE_OFF : PHASE_REFUSED;
	if (timers->phase == PHASE_OFF && should_start)
		switch_timers(timers, PERF_EVENT_IOC_ENABLE, PHASE_STARTING);
	else if (timers->phase == PHASE_STARTING)
		timers->phase = PHASE_ON;
	else if (timers->phase == PHASE_ON && should_stop)
		switch_timers(timers, PERF_EVENT_IOC_DISABLE, PHASE_OFF);
}

static void forget_the_past(struct cpu_timers *timers)
{
	gint64 now = g_get_monotonic_time();

	if (now - timers->halved_at < HALF_LIFE_MICROSECONDS)
		return;
	timers->halved_at = now;
	timers->recent_exits /= 2;
	timers->recent_samples /= 2;
	task_lives_sweep(timers->lives);
}

bool cpu_timers_merge(struct cpu_timers *timers, GByteArray *const *records)
{
	size_t count = timers->channels->cpu_count;

	for (size_t i = 0; i < count; i++)
		note_records(timers, records[i],
			     timers->phase == PHASE_ON && timers->cpus[i].fd >= 0);
	for (size_t i = 0; timers->phase == PHASE_ON && i < count; i++) {
		if (timers->cpus[i].fd < 0)
			continue;
		drop_own_samples(timers, records[i]);
		add_cpu_samples(timers, i, records[i]);
	}
	choose_phase(timers);
	forget_the_past(timers);
	return timers->phase == PHASE_STARTING;
}

u64 cpu_timers_covered_exits(const struct cpu_timers *timers)
{
	return timers->covered_exits;
}
