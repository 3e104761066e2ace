// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/allocs/alloc_roll.h"

#include <glib.h>

/* A program that is still running, and is younger than this, may have been about to greet. */
#define STARTING_NANOSECONDS 200000000

struct member {
	char name[ALLOC_NAME_SIZE];
	u64 started_at;
	enum alloc_miss suspicion; /* what it is missed for unless it greets */
};

struct alloc_roll {
	GArray *happenings;
	GHashTable *members; /* the command and its descendants, by pid */
};

struct alloc_roll *alloc_roll_create(u32 command_pid)
{
	struct alloc_roll *roll = g_new(struct alloc_roll, 1);

	roll->happenings = g_array_new(FALSE, FALSE, sizeof(struct happening));
	roll->members = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_hash_table_insert(roll->members, GUINT_TO_POINTER(command_pid), g_new0(struct member, 1));
	return roll;
}

void alloc_roll_destroy(struct alloc_roll *roll)
{
	g_array_unref(roll->happenings);
	g_hash_table_unref(roll->members);
	g_free(roll);
}

void alloc_roll_add(struct alloc_roll *roll, const struct happening *happening)
{
	g_array_append_vals(roll->happenings, happening, 1);
}

void alloc_roll_add_notice(struct alloc_roll *roll, const struct notice *notice)
{
	struct happening happening = { NOTIFIES, notice->pid, .miss = notice->miss,
				       .time = notice->time };

	memcpy(happening.name, notice->name, sizeof(happening.name) - 1);
	if (happening.miss < ALLOC_MISS_COUNT)
		g_array_append_val(roll->happenings, happening);
}

static void settle(struct member *member, u32 pid, roll_reporter *report, void *context)
{
	if (member && member->suspicion) {
		report(context, pid, 0, member->suspicion, member->name);
		member->suspicion = ALLOC_MISS_NONE;
	}
}

static void add_child(struct alloc_roll *roll, const struct happening *fork)
{
	struct member *parent =
		g_hash_table_lookup(roll->members, GUINT_TO_POINTER(fork->parent_pid));

	if (!parent) {
		g_hash_table_remove(roll->members, GUINT_TO_POINTER(fork->pid));
		return;
	}
	struct member *child = g_memdup2(parent, sizeof(*parent));

	child->suspicion = ALLOC_MISS_NONE;
	g_hash_table_insert(roll->members, GUINT_TO_POINTER(fork->pid), child);
}

static void take_notice(struct member *member, const struct happening *notice,
			roll_reporter *report, void *context)
{
	bool is_about_sender = !*notice->name;

	if (member && is_about_sender)
		member->suspicion = ALLOC_MISS_NONE;
	if (notice->miss)
		report(context, notice->pid, ALLOC_MISS_IS_MIDWAY(notice->miss) ? notice->time : 0,
		       notice->miss, member && is_about_sender ? member->name : notice->name);
}

/* A member stays after its first thread exits, as its others may still fork or exec. */
static void apply(struct alloc_roll *roll, const struct happening *happening, roll_reporter *report,
		  void *context)
{
	struct member *member =
		g_hash_table_lookup(roll->members, GUINT_TO_POINTER(happening->pid));

	if (happening->kind == EXECS || happening->kind == EXITS)
		settle(member, happening->pid, report, context);
	/* The recorder makes up a fork, with no time, for each process that is there already. */
	if (happening->kind == FORKS && happening->time) {
		add_child(roll, happening);
	} else if (happening->kind == NOTIFIES) {
		take_notice(member, happening, report, context);
	} else if (member && happening->kind == EXECS) {
		memcpy(member->name, happening->name, sizeof(member->name));
		member->started_at = happening->time;
		member->suspicion = ALLOC_MISS_NOT_LOADED;
	} else if (member && happening->kind == MAPS_LIBRARY && member->suspicion) {
		member->suspicion = ALLOC_MISS_CUT_OFF;
	}
}

static int earliest_first(const void *left, const void *right)
{
	const struct happening *a = left, *b = right;

	return (a->time > b->time) - (a->time < b->time);
}

void alloc_roll_advance(struct alloc_roll *roll, u64 time, roll_reporter *report, void *context)
{
	GArray *happenings = roll->happenings;
	guint due = 0;

	g_array_sort(happenings, earliest_first);
	while (due < happenings->len &&
	       g_array_index(happenings, struct happening, due).time <= time)
		apply(roll, &g_array_index(happenings, struct happening, due++), report, context);
	g_array_remove_range(happenings, 0, due);
}

void alloc_roll_finish(struct alloc_roll *roll, u64 time, roll_reporter *report, void *context)
{
	GHashTableIter iterator;
	void *pid, *member;

	alloc_roll_advance(roll, UINT64_MAX, report, context);
	g_hash_table_iter_init(&iterator, roll->members);
	while (g_hash_table_iter_next(&iterator, &pid, &member)) {
		if (((struct member *)member)->started_at + STARTING_NANOSECONDS < time)
			settle(member, GPOINTER_TO_UINT(pid), report, context);
	}
}
