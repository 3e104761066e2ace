// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A treap whose nodes are shared between processes. A change copies only the path that leads to it,
 * so a fork that goes on to map something costs the logarithm of its parent's mappings.
 */
#include "util/image/mappings.h"

struct node {
	struct node *below, *above;
	u32 users;
	u32 priority; /* random, so that no order of addresses makes the tree deep */
	struct mapping mapping;
};

struct mappings {
	size_t users;
	struct node *root;
	struct mapping *recent[2]; /* most samples are in a mapping that has just had one */
};

static struct node *node_share(struct node *node)
{
	if (node)
		node->users++;
	return node;
}

static void node_release(struct node *node)
{
	if (!node || --node->users)
		return;
	node_release(node->below);
	node_release(node->above);
	g_free(node);
}

/* The functions that give a node take over the caller's share in the nodes that they are given. */
static struct node *node_to_change(struct node *node)
{
	if (node->users == 1)
		return node;
	struct node *copy = g_memdup2(node, sizeof(*node));

	node->users--;
	copy->users = 1;
	node_share(copy->below);
	node_share(copy->above);
	return copy;
}

/* Part a tree into the mappings that start before @address, and the rest. */
static void split(struct node *node, u64 address, struct node **before, struct node **rest)
{
	while (node) {
		node = node_to_change(node);
		if (node->mapping.start < address) {
			*before = node;
			before = &node->above;
			node = node->above;
		} else {
			*rest = node;
			rest = &node->below;
			node = node->below;
		}
	}
	*before = *rest = NULL;
}

static struct node *join(struct node *low, struct node *high)
{
	if (!low || !high)
		return low ?: high;
	if (low->priority > high->priority) {
		low = node_to_change(low);
		low->above = join(low->above, high);
		return low;
	}
	high = node_to_change(high);
	high->below = join(low, high->below);
	return high;
}

/* A tree of @mapping from @start to @end, or an empty one. */
static struct node *piece(const struct mapping *mapping, u64 start, u64 end)
{
	if (!mapping || start >= end)
		return NULL;
	struct node *node = g_new(struct node, 1);

	*node = (struct node){ .users = 1, .priority = g_random_int(), .mapping = *mapping };
	node->mapping.start = start;
	node->mapping.end = end;
	return node;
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
	node_release(mappings->root);
	g_free(mappings);
}

static struct node **root_to_change(struct mappings **mappings)
{
	struct mappings *shared = *mappings;

	if (!shared || shared->users > 1) {
		*mappings = g_new(struct mappings, 1);
		(*mappings)->users = 1;
		(*mappings)->root = shared ? node_share(shared->root) : NULL;
		mappings_release(shared);
	}
	(*mappings)->recent[0] = (*mappings)->recent[1] = NULL;
	return &(*mappings)->root;
}

void mappings_around(struct mappings *mappings, u64 address, struct mapping *around[2])
{
	around[0] = around[1] = NULL;
	for (struct node *node = mappings ? mappings->root : NULL; node;) {
		bool is_after = node->mapping.start > address;

		around[is_after] = &node->mapping;
		node = is_after ? node->below : node->above;
	}
}

/* The last mapping that starts before @end, if it reaches past @start. */
static struct mapping *last_overlapping(struct mappings *mappings, u64 start, u64 end)
{
	struct mapping *around[2];

	mappings_around(mappings, end - 1, around);
	return around[0] && around[0]->start < end && around[0]->end > start ? around[0] : NULL;
}

/* Put @mapping, or with NULL nothing, in place of all from @start to @end. */
static void replace(struct mappings **mappings, u64 start, u64 end, const struct mapping *mapping)
{
	const struct mapping *last = last_overlapping(*mappings, start, end);
	const struct mapping *first = last ? last_overlapping(*mappings, start, start) : NULL;

	if (start >= end || (!last && !mapping))
		return;
	u64 from = first ? first->start : start;
	struct node *added = join(join(piece(first, from, start), piece(mapping, start, end)),
				  piece(last, end, last ? last->end : end));
	struct node **root = root_to_change(mappings), *before, *within, *after;

	split(*root, from, &before, &within);
	split(within, end, &within, &after);
	node_release(within);
	*root = join(join(before, added), after);
}

void mappings_remove(struct mappings **mappings, u64 start, u64 end)
{
	replace(mappings, start, end, NULL);
}

void mappings_insert(struct mappings **mappings, const struct mapping *mapping)
{
	replace(mappings, mapping->start, mapping->end, mapping);
}

static bool holds(const struct mapping *mapping, u64 address)
{
	return mapping && address >= mapping->start && address < mapping->end;
}

struct mapping *mappings_at(struct mappings *mappings, u64 address)
{
	if (!mappings)
		return NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(mappings->recent); i++) {
		if (holds(mappings->recent[i], address))
			return mappings->recent[i];
	}
	struct node *node = mappings->root;

	while (node && !holds(&node->mapping, address))
		node = address < node->mapping.start ? node->below : node->above;
	if (!node)
		return NULL;
	mappings->recent[1] = mappings->recent[0];
	return mappings->recent[0] = &node->mapping;
}
