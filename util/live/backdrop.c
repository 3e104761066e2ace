// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/live/backdrop.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>

#include "util/record/bytes.h"

#define COMM_SIZE 16
/* Nothing tells that a cgroup is gone, so beyond this the oldest names are dropped. */
#define MAX_CGROUPS 16384

struct process {
	u32 pid;
	/* Boxes of struct mmap2_record, oldest first. A child shares it until either changes. */
	GPtrArray *mappings;
	bool shares_mappings;
	u32 thread_count;
};

struct thread {
	struct process *process;
	char comm[COMM_SIZE]; /* or "" */
	u64 gone_by;	      /* 0 unless a sweep has found it gone */
};

struct backdrop {
	const struct event *tracker;
	GHashTable *processes, *threads; /* by pid and by tid; a process lasts as its threads do */
	GQueue cgroups;			 /* their records */
};

static GPtrArray *mappings_create(void)
{
	return g_ptr_array_new_with_free_func(g_rc_box_release);
}

static void process_destroy(void *process)
{
	g_ptr_array_unref(((struct process *)process)->mappings);
	g_free(process);
}

struct backdrop *backdrop_create(const struct event *tracker)
{
	struct backdrop *backdrop = g_new(struct backdrop, 1);

	*backdrop = (struct backdrop){ tracker,
				       g_hash_table_new_full(NULL, NULL, NULL, process_destroy),
				       g_hash_table_new_full(NULL, NULL, NULL, g_free) };
	return backdrop;
}

void backdrop_destroy(struct backdrop *backdrop)
{
	g_queue_clear_full(&backdrop->cgroups, g_free);
	g_hash_table_unref(backdrop->threads);
	g_hash_table_unref(backdrop->processes);
	g_free(backdrop);
}

static void *find(GHashTable *table, u32 id)
{
	return g_hash_table_lookup(table, GUINT_TO_POINTER(id));
}

static void leave_process(struct backdrop *backdrop, const struct thread *thread)
{
	if (!--thread->process->thread_count)
		g_hash_table_remove(backdrop->processes, GUINT_TO_POINTER(thread->process->pid));
}

static void remove_thread(struct backdrop *backdrop, u32 tid)
{
	struct thread *thread = find(backdrop->threads, tid);

	if (thread)
		leave_process(backdrop, thread);
	g_hash_table_remove(backdrop->threads, GUINT_TO_POINTER(tid));
}

static struct thread *get_thread(struct backdrop *backdrop, u32 pid, u32 tid)
{
	struct thread *thread = find(backdrop->threads, tid);

	if (thread && thread->process->pid == pid)
		return thread;
	remove_thread(backdrop, tid);
	struct process *process = find(backdrop->processes, pid);

	if (!process) {
		process = g_new(struct process, 1);
		*process = (struct process){ pid, mappings_create() };
		g_hash_table_insert(backdrop->processes, GUINT_TO_POINTER(pid), process);
	}
	process->thread_count++;
	thread = g_new(struct thread, 1);
	*thread = (struct thread){ process };
	g_hash_table_insert(backdrop->threads, GUINT_TO_POINTER(tid), thread);
	return thread;
}

static void set_mappings(struct process *process, GPtrArray *mappings, bool are_shared)
{
	g_ptr_array_unref(process->mappings);
	process->mappings = mappings;
	process->shares_mappings = are_shared;
}

static void apply_fork(struct backdrop *backdrop, const struct fork_record *record)
{
	struct thread *thread = get_thread(backdrop, record->pid, record->tid);
	const struct thread *forker = find(backdrop->threads, record->parent_tid);
	struct process *parent = find(backdrop->processes, record->parent_pid);

	thread->gone_by = 0;
	memmove(thread->comm, forker ? forker->comm : (char[COMM_SIZE]){ 0 }, COMM_SIZE);
	if (record->pid == record->parent_pid)
		return;
	set_mappings(thread->process,
		     parent ? g_ptr_array_ref(parent->mappings) : mappings_create(), parent);
	if (parent)
		parent->shares_mappings = true;
}

static void apply_comm(struct backdrop *backdrop, const struct comm_record *record)
{
	struct thread *thread = get_thread(backdrop, record->pid, record->tid);

	g_strlcpy(thread->comm, record->name, COMM_SIZE);
	if (record->header.misc & PERF_RECORD_MISC_COMM_EXEC)
		set_mappings(thread->process, mappings_create(), false);
}

static void *share_box(const void *box, void *context)
{
	return g_rc_box_acquire((void *)box);
}

static bool is_private_data(const struct mmap2_record *record)
{
	return (record->header.misc & PERF_RECORD_MISC_MMAP_DATA) && !(record->flags & MAP_SHARED);
}

/* Private data matters only where it takes the place of something that does. */
static void apply_mmap(struct backdrop *backdrop, const struct mmap2_record *record)
{
	struct process *process =
		find(backdrop->processes, record->pid)
			?: get_thread(backdrop, record->pid, record->pid)->process;
	bool matters = !is_private_data(record);

	if (process->shares_mappings)
		set_mappings(process, g_ptr_array_copy(process->mappings, share_box, NULL), false);
	for (guint i = process->mappings->len; i--;) {
		const struct mmap2_record *old = process->mappings->pdata[i];
		u64 end = record->start + record->size, old_end = old->start + old->size;

		if (record->start <= old->start && old_end <= end)
			g_ptr_array_remove_index(process->mappings, i);
		else if (record->start < old_end && old->start < end)
			matters |= !is_private_data(old);
	}
	if (matters)
		g_ptr_array_add(process->mappings,
				(void *)g_rc_box_dup(record->header.size, record));
}

static void apply_cgroup(struct backdrop *backdrop, const struct perf_event_header *record)
{
	g_queue_push_tail(&backdrop->cgroups, g_memdup2(record, record->size));
	if (backdrop->cgroups.length > MAX_CGROUPS)
		g_free(g_queue_pop_head(&backdrop->cgroups));
}

void backdrop_apply(struct backdrop *backdrop, const struct perf_event_header *record)
{
	switch (record->type) {
	case PERF_RECORD_MMAP2:
		return apply_mmap(backdrop, (const void *)record);
	case PERF_RECORD_COMM:
		return apply_comm(backdrop, (const void *)record);
	case PERF_RECORD_FORK:
		return apply_fork(backdrop, (const void *)record);
	case PERF_RECORD_EXIT:
		return remove_thread(backdrop, ((const struct fork_record *)record)->tid);
	case PERF_RECORD_CGROUP:
		return apply_cgroup(backdrop, record);
	}
}

void backdrop_sweep(struct backdrop *backdrop, u64 applied, u64 now)
{
	struct thread *thread;
	GHashTableIter threads;
	void *key;

	g_hash_table_iter_init(&threads, backdrop->threads);
	while (g_hash_table_iter_next(&threads, &key, (void **)&thread)) {
		pid_t tid = GPOINTER_TO_INT(key);

		if (thread->gone_by && thread->gone_by < applied) {
			leave_process(backdrop, thread);
			g_hash_table_iter_remove(&threads);
		} else if (!thread->gone_by && tid > 0 && kill(tid, 0) && errno == ESRCH) {
			thread->gone_by = now;
		}
	}
}

static void describe_process(const struct backdrop *backdrop, const struct process *process,
			     GByteArray *records)
{
	const struct thread *leader = find(backdrop->threads, process->pid);
	size_t start = records->len;

	/* An exec empties the address space, which a reader may have filled for an earlier pid. */
	if (process->pid != KERNEL_PID) {
		g_autofree char *nameless = g_strdup_printf(":%u", process->pid);

		records_add_comm(records, backdrop->tracker, process->pid, process->pid,
				 leader && *leader->comm ? leader->comm : nameless);
		records_next(records, &start)->misc |= PERF_RECORD_MISC_COMM_EXEC;
	}
	for (guint i = 0; i < process->mappings->len; i++) {
		const struct mmap2_record *mapping = process->mappings->pdata[i];
		struct mmap2_record fields = *mapping;

		fields.pid = fields.tid = process->pid;
		records_add_mmap2(records, backdrop->tracker, &fields, mapping->path);
	}
}

void backdrop_describe(const struct backdrop *backdrop, GByteArray *records)
{
	const struct process *process;
	const struct thread *thread;
	GHashTableIter each;
	void *tid;

	for (const GList *link = backdrop->cgroups.head; link; link = link->next)
		bytes_add(records, link->data,
			  ((const struct perf_event_header *)link->data)->size);
	g_hash_table_iter_init(&each, backdrop->processes);
	while (g_hash_table_iter_next(&each, NULL, (void **)&process))
		describe_process(backdrop, process, records);
	g_hash_table_iter_init(&each, backdrop->threads);
	while (g_hash_table_iter_next(&each, &tid, (void **)&thread)) {
		if (GPOINTER_TO_UINT(tid) != thread->process->pid && *thread->comm)
			records_add_comm(records, backdrop->tracker, thread->process->pid,
					 GPOINTER_TO_UINT(tid), thread->comm);
	}
}
