// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/heap/processes.h"

/* Forks without an exec; the objects of ancestors further back are not found. */
#define MAX_GENERATIONS 16

/* Reference counted, since children look into it after it has ended. */
struct process {
	u32 pid;
	u64 space; /* 0 until it has an event */
	s64 threads;
	bool has_escaped; /* other threads may yet send what they were in the middle of */
	struct live_objects objects;

	struct process *parent; /* or NULL */
	u32 generation;
	u64 forked_at;
	GHashTable *dropped; /* the starts of inherited objects that it has freed; or NULL */
};

struct processes {
	process_settler *settle;
	void *context;
	bool has_all_forks;
	GHashTable *by_pid;
	struct process *last; /* that was looked up, or NULL */
};

static void process_clear(void *data)
{
	struct process *process = data;

	live_objects_clear(&process->objects);
	g_clear_pointer(&process->dropped, g_hash_table_unref);
	if (process->parent)
		g_rc_box_release_full(process->parent, process_clear);
}

static void process_release(void *process)
{
	g_rc_box_release_full(process, process_clear);
}

struct processes *processes_create(process_settler *settle, void *context, bool has_all_forks)
{
	struct processes *processes = g_new(struct processes, 1);

	*processes = (struct processes){ settle, context, has_all_forks,
					 g_hash_table_new_full(NULL, NULL, NULL, process_release) };
	return processes;
}

static void settle_leftover(void *pid, void *value, void *context)
{
	struct processes *processes = context;
	struct process *process = value;
	enum process_end how = process->threads > 0 ? PROCESS_OUTLASTS : PROCESS_EXITS;

	processes->settle(processes->context, &process->objects,
			  process->has_escaped ? PROCESS_ESCAPES : how);
}

void processes_destroy(struct processes *processes)
{
	g_hash_table_foreach(processes->by_pid, settle_leftover, processes);
	g_hash_table_unref(processes->by_pid);
	g_free(processes);
}

static struct process *find(struct processes *processes, u32 pid)
{
	if (!processes->last || processes->last->pid != pid)
		processes->last = g_hash_table_lookup(processes->by_pid, GUINT_TO_POINTER(pid));
	return processes->last;
}

static void end(struct processes *processes, u32 pid, enum process_end how)
{
	struct process *process = find(processes, pid);

	if (!process)
		return;
	processes->settle(processes->context, &process->objects,
			  process->has_escaped ? PROCESS_ESCAPES : how);
	processes->last = NULL;
	g_hash_table_remove(processes->by_pid, GUINT_TO_POINTER(pid));
}

/* @how is what has become of any process that had the pid. */
static struct process *begin(struct processes *processes, u32 pid, enum process_end how)
{
	struct process *process = g_rc_box_new0(struct process);

	end(processes, pid, how);
	process->pid = pid;
	process->threads = 1;
	g_hash_table_insert(processes->by_pid, GUINT_TO_POINTER(pid), process);
	return process;
}

void processes_fork(struct processes *processes, const struct profile_task *task)
{
	if (task->pid == task->parent_pid) {
		struct process *process = find(processes, task->pid);

		if (process)
			process->threads++;
		return;
	}
	struct process *child = begin(processes, task->pid, PROCESS_EXITS);
	struct process *parent = find(processes, task->parent_pid);

	if (parent && parent->generation < MAX_GENERATIONS) {
		child->parent = g_rc_box_acquire(parent);
		child->generation = parent->generation + 1;
		child->forked_at = task->time;
	}
}

void processes_exec(struct processes *processes, u32 pid)
{
	begin(processes, pid, PROCESS_EXECS);
}

void processes_escape(struct processes *processes, u32 pid)
{
	begin(processes, pid, PROCESS_ESCAPES)->has_escaped = true;
}

void processes_exit(struct processes *processes, u32 pid)
{
	struct process *process = find(processes, pid);

	if (process && !--process->threads && processes->has_all_forks)
		end(processes, pid, PROCESS_EXITS);
}

struct live_objects *processes_objects(struct processes *processes, u32 pid, u64 space)
{
	struct process *process = find(processes, pid);

	if (!process || (process->space && process->space != space))
		process = begin(processes, pid, PROCESS_EXECS);
	process->space = space;
	return &process->objects;
}

struct live_objects *processes_peek(struct processes *processes, u32 pid)
{
	struct process *process = find(processes, pid);

	return process ? &process->objects : NULL;
}

void processes_drop_inherited(struct processes *processes, u32 pid, u64 start)
{
	struct process *process = find(processes, pid);

	if (!process || !process->parent)
		return;
	if (!process->dropped)
		process->dropped = g_hash_table_new(NULL, NULL);
	g_hash_table_add(process->dropped, GSIZE_TO_POINTER(start));
}

/* What the parent has freed since the fork is no longer known, though the child still has it. */
static const struct live_object *find_in(struct process *process, u64 address)
{
	const struct live_object *object = live_objects_holding(&process->objects, address);

	if (object || !process->parent)
		return object;
	object = find_in(process->parent, address);
	if (!object || object->time > process->forked_at ||
	    (process->dropped &&
	     g_hash_table_contains(process->dropped, GSIZE_TO_POINTER(object->address))))
		return NULL;
	return object;
}

const struct live_object *processes_find(struct processes *processes, u32 pid, u64 address)
{
	struct process *process = find(processes, pid);

	return process && !process->has_escaped ? find_in(process, address) : NULL;
}
