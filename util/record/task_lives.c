// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/task_lives.h"

#include <errno.h>
#include <signal.h>

#include "util/record/records.h"

/* The latest thread with some id. An end before the start is that of an earlier one. */
struct life {
	u32 pid; /* 0 for a thread that was there at the start */
	bool has_started, was_gone;
	u64 start, end; /* @end is 0 if no exit has been seen */
};

struct task_lives {
	GHashTable *by_tid;
};

static struct life *get_life(struct task_lives *lives, u32 tid)
{
	struct life *life = g_hash_table_lookup(lives->by_tid, GUINT_TO_POINTER(tid));

	if (!life) {
		life = g_new0(struct life, 1);
		g_hash_table_insert(lives->by_tid, GUINT_TO_POINTER(tid), life);
	}
	life->was_gone = false;
	return life;
}

struct task_lives *task_lives_create(const GArray *tids)
{
	struct task_lives *lives = g_new(struct task_lives, 1);

	lives->by_tid = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	for (guint i = 0; i < tids->len; i++)
		get_life(lives, g_array_index(tids, pid_t, i))->has_started = true;
	return lives;
}

void task_lives_destroy(struct task_lives *lives)
{
	g_hash_table_unref(lives->by_tid);
	g_free(lives);
}

void task_lives_note(struct task_lives *lives, const struct perf_event_header *record)
{
	if (record->type != PERF_RECORD_FORK && record->type != PERF_RECORD_EXIT)
		return;
	const struct fork_record *task = (const void *)record;
	struct life *life = get_life(lives, task->tid);

	if (record->type == PERF_RECORD_EXIT) {
		life->end = MAX(life->end, task->time);
	} else if (task->time >= life->start) {
		life->pid = task->pid;
		life->start = task->time;
		life->has_started = true;
	}
}

static bool has_ended(const struct life *life)
{
	return life->end > life->start;
}

bool task_lives_include(const struct task_lives *lives, u32 pid, u32 tid, u64 time)
{
	const struct life *life = g_hash_table_lookup(lives->by_tid, GUINT_TO_POINTER(tid));

	return life && life->has_started && (!life->pid || life->pid == pid) &&
	       time >= life->start && (!has_ended(life) || time <= life->end);
}

/* The kernel is asked too, since the record of an exit can be lost and the id given to a stranger.
 */
static gboolean was_long_gone(void *key, void *value, void *context)
{
	struct life *life = value;

	if (life->was_gone)
		return TRUE;
	life->was_gone = has_ended(life) || (kill(GPOINTER_TO_INT(key), 0) && errno == ESRCH);
	return FALSE;
}

void task_lives_sweep(struct task_lives *lives)
{
	g_hash_table_foreach_remove(lives->by_tid, was_long_gone, NULL);
}
