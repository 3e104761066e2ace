// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/unwinder.h"

#include <stdatomic.h>

#include "util/base/sorted.h"
#include "util/record/bytes.h"
#include "util/record/stack_samples.h"

/* Beyond this the rings are left to fill, and the kernel counts what is lost. */
#define MAX_WAITING_BYTES ((size_t)256 << 20)
#define ROUNDS_BETWEEN_SWEEPS 500
#define REMEMBERED_PARENTS 4096

/* A sample, or else a change. */
struct happening {
	u64 time;
	const struct perf_event_header *sample;
	const struct event *event;
	struct code_change change;
};

struct round {
	GArray *happenings;
	GPtrArray *buffers;  /* the GByteArrays that hold its samples */
	size_t size;	     /* of those */
	GByteArray *unwound; /* what the thread made when it got the round after this one */
};

struct unwinder {
	const struct plan *plan;
	const struct scan *scan;
	struct code_files *files;
	u32 parents[REMEMBERED_PARENTS]; /* by a hash of the pid; only a hint where to find files */
	struct round *filling;
	GPtrArray *spare_buffers;
	u64 sent_rounds, collected_rounds;
	size_t waiting_bytes;

	GThreadPool *thread;
	GAsyncQueue *finished;	   /* struct round */
	_Atomic u64 marked_rounds; /* it has marked the files in use after so many; or 0 */

	/* These are the thread's. */
	struct code_maps *maps;
	struct round *held; /* the last that it got, or NULL */
	GArray *waiting;    /* struct happening */
	GArray *chain;
	u64 held_until; /* the latest time in the rounds that it has got */
	u64 handled_rounds;
};

static struct round *round_create(void)
{
	struct round *round = g_new(struct round, 1);

	*round = (struct round){
		.happenings = array_of(struct happening),
		.buffers = g_ptr_array_new_with_free_func((GDestroyNotify)g_byte_array_unref),
		.unwound = g_byte_array_new(),
	};
	return round;
}

static void round_destroy(void *pointer)
{
	struct round *round = pointer;

	if (!round)
		return;
	g_array_unref(round->happenings);
	g_ptr_array_unref(round->buffers);
	g_byte_array_unref(round->unwound);
	g_free(round);
}

static void handle(struct unwinder *unwinder, const struct happening *happening,
		   GByteArray *unwound)
{
	if (!happening->sample) {
		code_maps_apply(unwinder->maps, &happening->change);
		return;
	}
	struct unwind_options options = {
		.arch = unwinder->plan->options.arch,
		.find_code = code_map_find,
		.context = code_maps_of(unwinder->maps,
					sample_head(happening->sample, happening->event)->pid),
		.max_callers = happening->event->max_callers,
	};

	stack_sample_unwind(happening->sample, happening->event, &options, unwinder->chain,
			    unwound);
}

/* An open file keeps its disk space and its mount, and a host may run new ones for ever. */
static void sweep(struct unwinder *unwinder)
{
	code_maps_sweep(unwinder->maps, unwinder->handled_rounds);
	for (guint i = 0; i < unwinder->waiting->len; i++) {
		struct code_file *file =
			g_array_index(unwinder->waiting, struct happening, i).change.file;

		if (file)
			code_file_mark(file, unwinder->handled_rounds);
	}
	unwinder->marked_rounds = unwinder->handled_rounds;
}

/* With @next, all that happened up to the end of the held round is known. */
static void run_round(void *next, void *context)
{
	struct unwinder *unwinder = context;
	struct round *held = unwinder->held;
	const GArray *news = ((struct round *)next)->happenings;
	GArray *waiting = g_array_append_vals(unwinder->waiting, news->data, news->len);

	unwinder->held = next;
	sort_by(waiting, struct happening, time);

	size_t due =
		held ? sorted_rank(waiting, offsetof(struct happening, time), unwinder->held_until)
		     : 0;

	for (size_t i = 0; i < due; i++)
		handle(unwinder, &g_array_index(waiting, struct happening, i), held->unwound);
	if (due)
		g_array_remove_range(waiting, 0, due);
	if (waiting->len)
		unwinder->held_until =
			g_array_index(waiting, struct happening, waiting->len - 1).time;
	if (++unwinder->handled_rounds % ROUNDS_BETWEEN_SWEEPS == 0)
		sweep(unwinder);
	if (held)
		g_async_queue_push(unwinder->finished, held);
}

struct unwinder *unwinder_create(const struct plan *plan, const struct scan *scan)
{
	if (!plan_unwinds(plan))
		return NULL;
	struct unwinder *unwinder = g_new0(struct unwinder, 1);

	unwinder->plan = plan;
	unwinder->scan = scan;
	unwinder->files = code_files_create(plan->options.arch);
	unwinder->filling = round_create();
	unwinder->spare_buffers =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_byte_array_unref);
	unwinder->finished = g_async_queue_new_full(round_destroy);
	unwinder->maps = code_maps_create();
	unwinder->waiting = array_of(struct happening);
	unwinder->chain = array_of(u64);
	unwinder->thread = g_thread_pool_new(run_round, unwinder, 1, TRUE, NULL);
	return unwinder;
}

void unwinder_destroy(struct unwinder *unwinder)
{
	if (!unwinder)
		return;
	g_thread_pool_free(unwinder->thread, FALSE, TRUE);
	g_array_unref(unwinder->chain);
	g_array_unref(unwinder->waiting);
	round_destroy(unwinder->held);
	code_maps_destroy(unwinder->maps);
	g_async_queue_unref(unwinder->finished);
	g_ptr_array_unref(unwinder->spare_buffers);
	round_destroy(unwinder->filling);
	code_files_destroy(unwinder->files);
	g_free(unwinder);
}

/* NULL unless @record is a sample to unwind. */
static const struct event *event_to_unwind(const struct unwinder *unwinder,
					   const struct perf_event_header *record)
{
	const struct event *event = scan_event_of(unwinder->scan, record);

	return event && event->max_callers ? event : NULL;
}

/* The samples are most of the bytes, so they stay where they are and the rest is copied. */
void unwinder_take_samples(struct unwinder *unwinder, GByteArray **records)
{
	GPtrArray *spare = unwinder->spare_buffers;
	struct round *round = unwinder->filling;
	const struct perf_event_header *record;
	GByteArray *taken = *records;

	if (!taken->len)
		return;
	*records = spare->len ? g_ptr_array_steal_index(spare, spare->len - 1) : g_byte_array_new();
	for (size_t at = 0; (record = records_next(taken, &at));) {
		struct happening happening = { .sample = record,
					       .event = event_to_unwind(unwinder, record) };

		if (!happening.event) {
			bytes_add(*records, record, record->size);
			continue;
		}
		happening.time = sample_head(record, happening.event)->time;
		g_array_append_val(round->happenings, happening);
	}
	g_ptr_array_add(round->buffers, taken);
	round->size += taken->len;
}

static struct code_change change_of_mapping(struct unwinder *unwinder,
					    const struct mmap2_record *record)
{
	bool is_code = !(record->header.misc & PERF_RECORD_MISC_MMAP_DATA);
	u32 parent_pid = unwinder->parents[record->pid % REMEMBERED_PARENTS];

	return (struct code_change){
		.kind = is_code ? CODE_MAPPED : CODE_UNMAPPED,
		.pid = record->pid,
		.start = record->start,
		.size = record->size,
		.file_offset = record->file_offset,
		.file = is_code ? code_files_find(unwinder->files, record, parent_pid) : NULL,
	};
}

static bool find_change(struct unwinder *unwinder, const struct perf_event_header *record,
			struct code_change *change)
{
	const struct fork_record *task = (const void *)record;

	if (record->type != PERF_RECORD_MMAP2 && record->type != PERF_RECORD_COMM &&
	    record->type != PERF_RECORD_FORK && record->type != PERF_RECORD_EXIT)
		return false;
	/* Each of these starts with the pid. All tasks outside our pid namespace have 0. */
	memcpy(&change->pid, record + 1, sizeof(change->pid));
	if (!change->pid || change->pid == KERNEL_PID)
		return false;
	switch (record->type) {
	case PERF_RECORD_MMAP2:
		*change = change_of_mapping(unwinder, (const void *)record);
		return true;
	case PERF_RECORD_COMM:
		change->kind = CODE_EXECUTED;
		return record->misc & PERF_RECORD_MISC_COMM_EXEC;
	case PERF_RECORD_FORK:
		if (task->pid == task->parent_pid)
			return false;
		change->kind = CODE_FORKED;
		change->parent_pid = task->parent_pid;
		unwinder->parents[task->pid % REMEMBERED_PARENTS] = task->parent_pid;
		return true;
	default:
		change->kind = CODE_EXITED;
		return task->pid == task->tid;
	}
}

void unwinder_note(struct unwinder *unwinder, const struct perf_event_header *record)
{
	struct happening happening = {};

	if (!find_change(unwinder, record, &happening.change))
		return;
	happening.time = record_time(record, unwinder->plan->tracker);
	g_array_append_val(unwinder->filling->happenings, happening);
}

void unwinder_end_round(struct unwinder *unwinder)
{
	unwinder->waiting_bytes += unwinder->filling->size;
	unwinder->sent_rounds++;
	g_thread_pool_push(unwinder->thread, unwinder->filling, NULL);
	unwinder->filling = round_create();
	code_files_end_round(unwinder->files);
	u64 marked_rounds = atomic_exchange(&unwinder->marked_rounds, 0);

	if (marked_rounds)
		code_files_sweep(unwinder->files, marked_rounds);
}

/* Memory that has been used before costs no page faults. */
static void reuse_buffers(struct unwinder *unwinder, GPtrArray *buffers)
{
	guint enough = 4 * cpu_mask_count(&unwinder->plan->online);

	while (buffers->len && unwinder->spare_buffers->len < enough) {
		GByteArray *buffer = g_ptr_array_steal_index(buffers, buffers->len - 1);

		g_ptr_array_add(unwinder->spare_buffers, g_byte_array_set_size(buffer, 0));
	}
}

bool unwinder_is_behind(const struct unwinder *unwinder)
{
	return unwinder->waiting_bytes > MAX_WAITING_BYTES;
}

u64 unwinder_collect(struct unwinder *unwinder, bool wait, GByteArray *records)
{
	while (unwinder->collected_rounds + 1 < unwinder->sent_rounds) {
		struct round *round = wait || unwinder_is_behind(unwinder)
					      ? g_async_queue_pop(unwinder->finished)
					      : g_async_queue_try_pop(unwinder->finished);

		if (!round)
			break;
		bytes_add(records, round->unwound->data, round->unwound->len);
		unwinder->waiting_bytes -= round->size;
		unwinder->collected_rounds++;
		reuse_buffers(unwinder, round->buffers);
		round_destroy(round);
	}
	return unwinder->collected_rounds;
}
