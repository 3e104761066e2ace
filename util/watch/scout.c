// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/watch/scout.h"

#include <sys/mman.h>
#include <unistd.h>

#include "util/record/kernel_maps.h"
#include "util/record/records.h"
#include "util/watch/registers.h"

#define RING_SIZE (128 * 1024)
/* Once there is something to watch, samples are searched for one part in so many of the time. */
#define SEARCH_PARTS 10
/* The kernel runs thousands of functions, so its variables get these turns before any is analysed.
 */
#define VARIABLES_FIRST_TURNS 128

struct timed_record {
	u64 time;
	const struct perf_event_header *header;
};

static void apply_mapping(struct machine *machine, const struct mmap2_record *record)
{
	struct build_id id = mmap2_build_id(record);

	machine_mmap(machine, &(struct mmap_event){
				      .pid = record->pid,
				      .in_kernel = record->pid == KERNEL_PID,
				      .start = record->start,
				      .size = record->size,
				      .file_offset = record->file_offset,
				      .path = record->path,
				      .build_id = &id,
			      });
}

u64 scout_visit_kernel(struct finder *finder)
{
	g_autoptr(GByteArray) records = g_byte_array_new();
	struct event tracker = {};
	const struct perf_event_header *record;
	struct kernel_maps maps;

	kernel_maps_init(&maps, finder->plan->host);
	if (kernel_maps_describe_kernel(&maps, &tracker, records))
		kernel_maps_describe_modules(&maps, &tracker, records);
	u64 text = maps.text_start;

	kernel_maps_deinit(&maps);
	for (size_t at = 0; text && (record = records_next(records, &at));)
		apply_mapping(finder->machine, (const void *)record);
	if (text)
		finder_visit(finder, KERNEL_PID, text);
	return text;
}

struct scout *scout_open(struct finder *finder, const struct tasks *tasks, bool in_kernel,
			 u64 period, GError **error)
{
	struct scout *scout = g_new0(struct scout, 1);

	scout->finder = finder;
	scout->has_kernel_variables = in_kernel && finder->roster->instances->len;
	scout->opened_at = g_get_monotonic_time();
	scout->records = g_byte_array_new();
	scout->plan = plan_for_own_events(finder->plan);
	struct event *timer = plan_add_own_event(&scout->plan, "cpu-clock", in_kernel);
	struct perf_event_attr *attr = &timer->attr;

	attr->config = PERF_COUNT_SW_CPU_CLOCK;
	attr->sample_period = period;
	attr->enable_on_exec = scout->plan.options.scope == SCOPE_COMMAND;
	attr->mmap = attr->mmap2 = attr->comm = attr->comm_exec = attr->task = !in_kernel;
	attr->build_id = !in_kernel && scout->plan.has_build_ids;
	scout->channels = channels_create(&scout->plan, tasks->threads,
					  (struct ring_sizes){ RING_SIZE }, error);
	if (!scout->channels) {
		scout_close(scout);
		return NULL;
	}
	channels_enable(scout->channels, NULL);
	for (guint i = 0; !in_kernel && i < tasks->processes->len; i++)
		tasks_describe_process(g_array_index(tasks->processes, pid_t, i), timer,
				       scout->records);
	return scout;
}

void scout_close(struct scout *scout)
{
	if (!scout)
		return;
	channels_destroy(scout->channels);
	plan_drop_own_events(&scout->plan);
	g_byte_array_unref(scout->records);
	g_free(scout);
}

/* Reading the debug info of every library on the system would take seconds; a sample earns it. */
static void take_mapping(struct scout *scout, const struct mmap2_record *record)
{
	if (!(record->protection & PROT_EXEC))
		return;
	apply_mapping(scout->finder->machine, record);
	if (scout->plan.options.scope != SCOPE_SYSTEM &&
	    !g_str_has_prefix(record->path, "/usr/lib") && !g_str_has_prefix(record->path, "/lib"))
		finder_visit(scout->finder, record->pid, record->start + record->size / 2);
}

/* The first sample in each function has it analysed, and no turn is taken meanwhile. */
static void take_sample(struct scout *scout, const struct raw_sample *sample)
{
	const struct roster *roster = scout->finder->roster;
	gint64 start = g_get_monotonic_time();

	scout->samples++;
	if (sample->pid == (u32)getpid())
		return;
	/* A module's variables are not looked for, as it can be unloaded. */
	if (!raw_sample_in_kernel(sample))
		finder_visit(scout->finder, sample->pid, sample->ip);
	if (roster->instances->len &&
	    (scout->search_time * SEARCH_PARTS > start - scout->opened_at ||
	     (scout->has_kernel_variables && roster->turn < VARIABLES_FIRST_TURNS)))
		return;
	start = g_get_monotonic_time();
	finder_take_sample(scout->finder, sample);
	scout->search_time += g_get_monotonic_time() - start;
}

static void take_record(struct scout *scout, const struct perf_event_header *header)
{
	struct finder *finder = scout->finder;
	const struct comm_record *comm = (const void *)header;
	const struct fork_record *task = (const void *)header;

	switch (header->type) {
	case PERF_RECORD_SAMPLE:
		take_sample(scout, (const void *)header);
		break;
	case PERF_RECORD_MMAP2:
		take_mapping(scout, (const void *)header);
		break;
	case PERF_RECORD_COMM:
		if (header->misc & PERF_RECORD_MISC_COMM_EXEC)
			finder_forget(finder, comm->pid);
		machine_set_comm(finder->machine, comm->pid, comm->tid, comm->name,
				 header->misc & PERF_RECORD_MISC_COMM_EXEC);
		break;
	case PERF_RECORD_FORK:
		machine_fork(finder->machine, task->pid, task->tid, task->parent_pid,
			     task->parent_tid, true);
		break;
	case PERF_RECORD_EXIT:
		machine_exit(finder->machine, task->pid, task->tid);
		/* If other threads go on, their next sample brings the variables back. */
		if (task->pid == task->tid)
			finder_forget(finder, task->pid);
		break;
	}
}

static int compare_times(const void *left, const void *right)
{
	const struct timed_record *a = left, *b = right;

	return (a->time > b->time) - (a->time < b->time);
}

u64 scout_read(struct scout *scout)
{
	g_autoptr(GArray) sorted = g_array_new(FALSE, FALSE, sizeof(struct timed_record));
	struct timed_record record = {};

	for (size_t i = 0; i < scout->channels->cpu_count; i++) {
		if (scout->channels->cpus[i].ring.control)
			ring_take_records(&scout->channels->cpus[i].ring, scout->records);
	}
	for (size_t at = 0; (record.header = records_next(scout->records, &at));) {
		record.time = record.header->type == PERF_RECORD_SAMPLE
				      ? ((const struct raw_sample *)record.header)->time
				      : record_time(record.header, scout->plan.tracker);
		g_array_append_val(sorted, record);
	}
	g_array_sort(sorted, compare_times);
	for (guint i = 0; i < sorted->len; i++) {
		record = g_array_index(sorted, struct timed_record, i);
		take_record(scout, record.header);
	}
	g_byte_array_set_size(scout->records, 0);
	return record.time;
}

u64 scout_run_time(const struct scout *scout)
{
	return channels_read_count(scout->channels, scout->plan.tracker);
}
