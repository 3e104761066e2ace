// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/image/mappings.h"

struct mappings {
	size_t users;
	GTree *by_start;
	struct mapping *recent[2]; /* most samples are in a mapping that has just had one */
};

static int compare_addresses(const void *a, const void *b, void *unused)
{
	u64 left = *(const u64 *)a, right = *(const u64 *)b;

	return (left > right) - (left < right);
}

struct mappings *mappings_share(struct mappings *mappings)
{
	if (mappings)
		mappings->users++;
	return mappings;
}

void mappings_release(struct mappings *mappings)
{
	if (!mappings || --mappings->users)
		return;
	g_tree_unref(mappings->by_start);
	g_free(mappings);
}

static gboolean insert_copy(void *unused, void *mapping, void *tree)
{
	struct mapping *copy = g_memdup2(mapping, sizeof(*copy));

	g_tree_insert(tree, &copy->start, copy);
	return false;
}

static GTree *tree_to_change(struct mappings **mappings)
{
	struct mappings *shared = *mappings;

	if (!shared || shared->users > 1) {
		*mappings = g_new(struct mappings, 1);
		(*mappings)->users = 1;
		(*mappings)->by_start = g_tree_new_full(compare_addresses, NULL, NULL, g_free);
		if (shared)
			g_tree_foreach(shared->by_start, insert_copy, (*mappings)->by_start);
		mappings_release(shared);
	}
	(*mappings)->recent[0] = (*mappings)->recent[1] = NULL;
	return (*mappings)->by_start;
}

void mappings_around(struct mappings *mappings, u64 address, struct mapping *around[2])
{
	around[0] = around[1] = NULL;
	if (!mappings)
		return;
	GTreeNode *after = g_tree_upper_bound(mappings->by_start, &address);
	GTreeNode *before =
		after ? g_tree_node_previous(after) : g_tree_node_last(mappings->by_start);

	around[0] = before ? g_tree_node_value(before) : NULL;
	around[1] = after ? g_tree_node_value(after) : NULL;
}

static struct mapping *last_overlapping(struct mappings *mappings, u64 start, u64 end)
{
	struct mapping *around[2];

	mappings_around(mappings, end - 1, around);
	return around[0] && around[0]->end > start ? around[0] : NULL;
}

void mappings_remove(struct mappings **mappings, u64 start, u64 end)
{
	for (struct mapping *found; (found = last_overlapping(*mappings, start, end));) {
		struct mapping head = *found, tail = *found;
		GTree *tree = tree_to_change(mappings);

		g_tree_remove(tree, &head.start);
		head.end = start;
		tail.start = end;
		if (head.start < head.end)
			insert_copy(NULL, &head, tree);
		if (tail.start < tail.end)
			insert_copy(NULL, &tail, tree);
	}
}

void mappings_insert(struct mappings **mappings, const struct mapping *mapping)
{
	mappings_remove(mappings, mapping->start, mapping->end);
	insert_copy(NULL, (void *)mapping, tree_to_change(mappings));
}

static bool holds(const struct mapping *mapping, u64 address)
{
	return mapping && address >= mapping->start && address < mapping->end;
}

struct mapping *mappings_at(struct mappings *mappings, u64 address)
{
	struct mapping *around[2];

	if (!mappings)
		return NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(mappings->recent); i++) {
		if (holds(mappings->recent[i], address))
			return mappings->recent[i];
	}
	mappings_around(mappings, address, around);
	if (!holds(around[0], address))
		return NULL;
	mappings->recent[1] = mappings->recent[0];
	return mappings->recent[0] = around[0];
}
