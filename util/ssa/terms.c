// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Code that walks two buffers at once often keeps one pointer and their distance:
 *
 *	for (long gap = from - to; to < end; to++)
 *		*to = to[gap];
 *
 * The load is at to + from - to. Only adding up the factors shows that it reads `from`.
 */
#include "util/ssa/terms.h"

#define MAX_STEPS 48

struct expansion {
	const struct graph *graph;
	struct terms *terms;
	int steps_left;
};

static bool add_term(struct terms *terms, u32 node, s64 factor)
{
	u32 i = 0;

	while (i < terms->count && terms->at[i].node != node)
		i++;
	if (i == MAX_TERMS)
		return false;
	if (i == terms->count)
		terms->at[terms->count++] = (struct term){ node };
	terms->at[i].factor += (u64)factor;
	return true;
}

static bool expand(struct expansion *expansion, struct value value, s64 factor)
{
	const struct node *nodes = expansion->graph->nodes, *node = &nodes[value.node];
	struct terms *terms = expansion->terms;

	if (--expansion->steps_left < 0)
		return false;
	terms->constant += ((u64)(s64)value.offset + node->first) * factor;
	terms->stride = gcd(terms->stride, node->stride * magnitude(factor));
	if (node->root == NODE_ZERO)
		return true;

	u32 root = node->root;

	node = &nodes[root];
	if (node->kind == NODE_SUM)
		return expand(expansion, node->a, factor) &&
		       expand(expansion, node->b, (u64)factor * node->number);
	if (node->kind != NODE_MASK)
		return add_term(terms, root, factor);
	/* Rounding down, or taking off a tag, stays near but at no known distance. */
	terms->stride = 1;
	return expand(expansion, node->a, factor);
}

bool terms_of(const struct graph *graph, struct value value, struct terms *terms)
{
	u32 kept = 0;

	terms->constant = terms->stride = terms->count = 0;
	if (!expand(&(struct expansion){ graph, terms, MAX_STEPS }, value, 1))
		return false;
	for (u32 i = 0; i < terms->count; i++) {
		if (terms->at[i].factor == 1)
			terms->at[kept++] = terms->at[i];
		else
			terms->stride = gcd(terms->stride, magnitude(terms->at[i].factor) ?: 1);
	}
	terms->count = kept;
	return true;
}
