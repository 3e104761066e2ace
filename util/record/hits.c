// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/hits.h"

#include <errno.h>
#include <signal.h>

#include "util/record/moved_text.h"

/* Mappings start and end on pages, which are no smaller than this. */
#define PAGE_MASK_4K (~UINT64_C(0xfff))
/* Reused pids can make ancestry a cycle. */
#define MAX_ANCESTORS 64
#define ROUNDS_BETWEEN_SWEEPS 500

struct mapping {
	u64 start, size;
	struct binary *binary; /* NULL for a file that could not be read */
};

struct process {
	u32 parent_pid; /* or 0 */
	GArray *mappings;
	u64 last_needed;   /* the sweep in which it, or a descendant, was last seen running */
	u64 classes_round; /* 1 + the round in which its libraries of classes were last kept */
};

struct hit {
	u64 page;
	u32 pid;
};

struct hits {
	struct binaries *binaries;
	struct moved_text *moved;
	bool keep_all;
	GHashTable *processes;
	GHashTable *this_round, *last_round; /* sets of struct hit */
	u64 rounds;
};

static guint hit_hash(const void *data)
{
	const struct hit *hit = data;

	return (hit->page >> 12) * 31 + hit->pid;
}

static gboolean hit_equal(const void *a, const void *b)
{
	const struct hit *first = a, *second = b;

	return first->page == second->page && first->pid == second->pid;
}

static void process_destroy(void *process)
{
	g_array_unref(((struct process *)process)->mappings);
	g_free(process);
}

struct hits *hits_create(struct binaries *binaries, bool keep_all)
{
	struct hits *hits = g_new0(struct hits, 1);

	hits->binaries = binaries;
	hits->moved = moved_text_create();
	hits->keep_all = keep_all;
	hits->processes = g_hash_table_new_full(NULL, NULL, NULL, process_destroy);
	hits->this_round = g_hash_table_new_full(hit_hash, hit_equal, g_free, NULL);
	hits->last_round = g_hash_table_new_full(hit_hash, hit_equal, g_free, NULL);
	return hits;
}

void hits_destroy(struct hits *hits)
{
	if (!hits)
		return;
	g_hash_table_unref(hits->last_round);
	g_hash_table_unref(hits->this_round);
	g_hash_table_unref(hits->processes);
	moved_text_destroy(hits->moved);
	g_free(hits);
}

static u64 current_sweep(const struct hits *hits)
{
	return hits->rounds / ROUNDS_BETWEEN_SWEEPS;
}

static struct process *find_process(const struct hits *hits, u32 pid)
{
	return pid ? g_hash_table_lookup(hits->processes, GUINT_TO_POINTER(pid)) : NULL;
}

static struct process *get_process(struct hits *hits, u32 pid)
{
	struct process *process = find_process(hits, pid);

	if (!process) {
		process = g_new0(struct process, 1);
		process->mappings = g_array_new(FALSE, FALSE, sizeof(struct mapping));
		g_hash_table_insert(hits->processes, GUINT_TO_POINTER(pid), process);
	}
	process->last_needed = current_sweep(hits);
	return process;
}

static bool is_code_of_file(const struct mmap2_record *record)
{
	return !(record->header.misc & PERF_RECORD_MISC_MMAP_DATA) &&
	       !moved_text_may_be_in(record->path) && record->path[0] == '/';
}

void hits_add_mapping(struct hits *hits, struct mmap2_record *record)
{
	struct process *process = get_process(hits, record->pid);
	struct mapping mapping = {
		.start = record->start & PAGE_MASK_4K,
		.size = record->size,
		.binary = binaries_identify(hits->binaries, record, process->parent_pid),
	};

	if (!mapping.binary)
		moved_text_suspect(hits->moved, record);
	if (!mapping.binary && !is_code_of_file(record))
		return;
	/* The kernel's own id is always worth having. */
	if (mapping.binary &&
	    (hits->keep_all || (record->pid == KERNEL_PID && record->file_offset == record->start)))
		binaries_keep(hits->binaries, mapping.binary);
	/* A library that is loaded over and over mostly comes back to the same place. */
	for (guint i = process->mappings->len; i--;) {
		if (!memcmp(&g_array_index(process->mappings, struct mapping, i), &mapping,
			    sizeof(mapping)))
			return;
	}
	g_array_append_val(process->mappings, mapping);
}

void hits_add_fork(struct hits *hits, const struct fork_record *record)
{
	if (record->pid != record->parent_pid)
		get_process(hits, record->pid)->parent_pid = record->parent_pid;
}

void hits_add_address(struct hits *hits, u32 pid, u64 address)
{
	struct hit hit = { .page = address & PAGE_MASK_4K, .pid = pid };

	if (!g_hash_table_contains(hits->this_round, &hit))
		g_hash_table_add(hits->this_round, g_memdup2(&hit, sizeof(hit)));
}

static bool had_code(const struct mmap2_record *record, void *context)
{
	const struct process *process = find_process(context, record->pid);

	for (int depth = 0; process && depth < MAX_ANCESTORS; depth++) {
		for (guint i = 0; i < process->mappings->len; i++) {
			const struct mapping *mapping =
				&g_array_index(process->mappings, struct mapping, i);

			if (record->start - mapping->start < mapping->size ||
			    mapping->start - record->start < record->size)
				return true;
		}
		process = find_process(context, process->parent_pid);
	}
	return false;
}

void hits_describe_moved_text(struct hits *hits, const struct event *tracker, GByteArray *records)
{
	moved_text_describe(hits->moved, tracker, had_code, hits, records);
}

/* Keep the binaries at @hit or, with @for_classes, all that may describe its classes. */
static bool keep_binaries(struct hits *hits, const struct hit *hit, bool for_classes)
{
	const struct process *process = find_process(hits, hit->pid);
	bool has_classes = false;

	for (int depth = 0; process && depth < MAX_ANCESTORS; depth++) {
		for (guint i = 0; i < process->mappings->len; i++) {
			const struct mapping *mapping =
				&g_array_index(process->mappings, struct mapping, i);

			if (!mapping->binary ||
			    !(for_classes ? binary_describes_classes(mapping->binary)
					  : hit->page - mapping->start < mapping->size))
				continue;
			binaries_keep(hits->binaries, mapping->binary);
			has_classes |= binary_describes_classes(mapping->binary);
		}
		process = find_process(hits, process->parent_pid);
	}
	return has_classes;
}

/* A class that sampled code uses may be described only in a library that has no samples. */
static gboolean settle(void *key, void *value, void *context)
{
	struct hits *hits = context;
	const struct hit *hit = key;
	struct process *process = find_process(hits, hit->pid);

	if (keep_binaries(hits, hit, false) && process->classes_round <= hits->rounds) {
		process->classes_round = hits->rounds + 1;
		keep_binaries(hits, hit, true);
	}
	return TRUE;
}

static void mark_if_running(void *key, void *value, void *context)
{
	u32 pid = GPOINTER_TO_UINT(key);
	struct process *process = value;

	if (pid && pid != KERNEL_PID && kill(pid, 0) && errno == ESRCH)
		return;
	for (int depth = 0; process && depth < MAX_ANCESTORS; depth++) {
		process->last_needed = current_sweep(context);
		process = find_process(context, process->parent_pid);
	}
}

static gboolean is_long_gone(void *key, void *value, void *context)
{
	return ((const struct process *)value)->last_needed + 1 < current_sweep(context);
}

void hits_end_round(struct hits *hits)
{
	GHashTable *settled = hits->last_round;

	g_hash_table_foreach_remove(settled, settle, hits);
	hits->last_round = hits->this_round;
	hits->this_round = settled;
	if (++hits->rounds % ROUNDS_BETWEEN_SWEEPS == 0) {
		g_hash_table_foreach(hits->processes, mark_if_running, hits);
		g_hash_table_foreach_remove(hits->processes, is_long_gone, hits);
	}
}
