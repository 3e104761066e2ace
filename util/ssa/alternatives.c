// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Compilers turn a choice of member into a choice of address, and load once:
 *
 *	t = key < t->key ? t->left : t->right;
 *
 * The address may be a select or a join of two pointers, or the pointer plus an index that is 0 or
 * 1. Either way the sample cannot say which member was read, so all of them have to be named.
 */
#include "util/ssa/alternatives.h"

#define MAX_DEPTH 5

struct unfolding {
	const struct ssa *ssa;
	bool wants_starts; /* a loop or an index stands for its first value */
};

static bool add_offset(struct alternatives *set, u32 node, s64 offset)
{
	u32 at = 0;

	if (set->count && set->node != node)
		return false;
	while (at < set->count && set->offsets[at] < offset)
		at++;
	if (at < set->count && set->offsets[at] == offset)
		return true;
	if (set->count == G_N_ELEMENTS(set->offsets))
		return false;
	memmove(&set->offsets[at + 1], &set->offsets[at], (set->count++ - at) * sizeof(offset));
	set->offsets[at] = offset;
	set->node = node;
	return true;
}

static struct alternatives expand(const struct unfolding *how, struct value value, int depth);

static bool expand_join(const struct unfolding *how, u32 index, int depth, struct alternatives *set)
{
	const struct ssa *ssa = how->ssa;
	const struct node *node = &ssa->graph.nodes[index];
	u32 at;

	for (u32 i = 0; i < ssa_input_count(ssa, node); i++) {
		struct value input = ssa_input(ssa, node, i, &at);

		/* What comes round a loop can take any number of values. */
		if (input.node >= index && how->wants_starts && node->root != index)
			continue;
		if (input.node >= index)
			return false;
		struct alternatives own = expand(how, input, depth);

		for (u32 j = 0; j < own.count; j++) {
			if (!add_offset(set, own.node, own.offsets[j]))
				return false;
		}
	}
	return set->count;
}

static bool expand_sum(const struct unfolding *how, const struct node *sum, int depth,
		       struct alternatives *set)
{
	struct alternatives a = expand(how, sum->a, depth), b = expand(how, sum->b, depth);
	const struct node *index = &how->ssa->graph.nodes[b.node];

	if (how->wants_starts && a.node != NODE_ZERO && b.count == 1 &&
	    (index->root == NODE_ZERO || sum->number != 1 || a.count > 1))
		b = (struct alternatives){ NODE_ZERO, 1, { (u64)b.offsets[0] + index->first } };
	if (b.node != NODE_ZERO && (a.node != NODE_ZERO || sum->number != 1))
		return false;
	for (u32 i = 0; i < a.count; i++) {
		for (u32 j = 0; j < b.count; j++) {
			if (!add_offset(set, b.node == NODE_ZERO ? a.node : b.node,
					a.offsets[i] + (u64)b.offsets[j] * sum->number))
				return false;
		}
	}
	return true;
}

static bool expand_node(const struct unfolding *how, u32 index, int depth, struct alternatives *set)
{
	const struct node *node = &how->ssa->graph.nodes[index];

	switch (node->kind) {
	case NODE_PHI:
	case NODE_SELECT:
		return expand_join(how, index, depth, set);
	case NODE_SUM:
		return expand_sum(how, node, depth, set);
	case NODE_NARROW:
		*set = expand(how, node->a, depth);
		return set->node == NODE_ZERO && set->offsets[0] >= 0 &&
		       set->offsets[set->count - 1] <= INT8_MAX;
	case NODE_MASK:
		/* `flags & 8` is 0 or 8. */
		return __builtin_popcountll(node->number) == 1 && add_offset(set, NODE_ZERO, 0) &&
		       add_offset(set, NODE_ZERO, node->number);
	default:
		return false;
	}
}

/* A value that cannot be taken apart is its own one alternative. */
static struct alternatives expand(const struct unfolding *how, struct value value, int depth)
{
	struct alternatives set = { 0 };

	if (depth == MAX_DEPTH || !expand_node(how, value.node, depth + 1, &set))
		set = (struct alternatives){ value.node, 1 };
	for (u32 i = 0; i < set.count; i++)
		set.offsets[i] += (u64)(s64)value.offset;
	return set;
}

bool alternatives_of(const struct ssa *ssa, struct value address, struct alternatives *found)
{
	/* Members are a known distance apart, which leaves a stride. */
	if (!ssa->graph.nodes[address.node].stride)
		return false;
	*found = expand(&(struct unfolding){ ssa }, address, 0);
	return found->count > 1 && found->node != NODE_ZERO &&
	       (u64)found->offsets[found->count - 1] - found->offsets[0] <= UINT16_MAX;
}

bool alternative_starts_of(const struct ssa *ssa, struct value address, struct alternatives *found)
{
	*found = expand(&(struct unfolding){ ssa, true }, address, 0);
	return found->count > 1 && found->node != NODE_ZERO;
}
