// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/code_maps.h"

#include <errno.h>
#include <signal.h>

#include "util/image/mappings.h"

struct code_map {
	struct mappings *mappings;
	bool has_exited; /* its first thread has */
	bool is_gone;	 /* at the last sweep, and it has had no sample since */
};

struct code_maps {
	GHashTable *by_pid;
};

static void code_map_destroy(void *map)
{
	mappings_release(((struct code_map *)map)->mappings);
	g_free(map);
}

struct code_maps *code_maps_create(void)
{
	struct code_maps *maps = g_new(struct code_maps, 1);

	maps->by_pid = g_hash_table_new_full(NULL, NULL, NULL, code_map_destroy);
	return maps;
}

void code_maps_destroy(struct code_maps *maps)
{
	g_hash_table_unref(maps->by_pid);
	g_free(maps);
}

struct code_map *code_maps_of(struct code_maps *maps, u32 pid)
{
	struct code_map *map = g_hash_table_lookup(maps->by_pid, GUINT_TO_POINTER(pid));

	if (map)
		map->is_gone = false;
	return map;
}

static struct code_map *start_anew(struct code_maps *maps, u32 pid, struct mappings *mappings)
{
	struct code_map *map = g_new(struct code_map, 1);

	*map = (struct code_map){ .mappings = mappings };
	g_hash_table_insert(maps->by_pid, GUINT_TO_POINTER(pid), map);
	return map;
}

void code_maps_apply(struct code_maps *maps, const struct code_change *change)
{
	struct code_map *map =
		code_maps_of(maps, change->kind == CODE_FORKED ? change->parent_pid : change->pid);
	struct mapping mapping = {
		.start = change->start,
		.end = change->start + change->size,
		.origin = change->start - change->file_offset,
		.file = change->file,
	};

	switch (change->kind) {
	case CODE_MAPPED:
		map = map ?: start_anew(maps, change->pid, NULL);
		mappings_insert(&map->mappings, &mapping);
		break;
	case CODE_UNMAPPED:
		if (map)
			mappings_remove(&map->mappings, mapping.start, mapping.end);
		break;
	case CODE_FORKED:
		start_anew(maps, change->pid, map ? mappings_share(map->mappings) : NULL);
		break;
	case CODE_EXECUTED:
		start_anew(maps, change->pid, NULL);
		break;
	case CODE_EXITED:
		if (map)
			map->has_exited = true;
		break;
	}
}

static gboolean is_long_gone(void *pid, void *value, void *context)
{
	struct code_map *map = value;
	bool was_gone = map->is_gone;

	map->is_gone = map->has_exited && kill(GPOINTER_TO_UINT(pid), 0) && errno == ESRCH;
	return was_gone;
}

static void mark_files(void *pid, void *value, void *rounds)
{
	const struct code_map *map = value;
	struct mapping *around[2];

	for (u64 address = 0;; address = around[1]->start) {
		mappings_around(map->mappings, address, around);
		if (around[0] && around[0]->file)
			code_file_mark(around[0]->file, *(u64 *)rounds);
		if (!around[1])
			return;
	}
}

void code_maps_sweep(struct code_maps *maps, u64 rounds)
{
	g_hash_table_foreach_remove(maps->by_pid, is_long_gone, NULL);
	g_hash_table_foreach(maps->by_pid, mark_files, &rounds);
}

bool code_map_find(void *context, u64 address, struct unwind_code *code)
{
	struct code_map *map = context;
	const struct mapping *mapping = map ? mappings_at(map->mappings, address) : NULL;

	if (!mapping)
		return false;
	*code = (struct unwind_code){ mapping->file ? code_file_table(mapping->file) : NULL };
	return !code->table ||
	       unwind_table_address(code->table, address - mapping->origin, &code->address);
}
