// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Each node as "root + first + some multiple of stride". The root of a number is NODE_ZERO; that of
 * a pointer walked round a loop is the pointer that it started from.
 */
#include "util/ssa/ssa.h"

#define MAX_ROUNDS 8
#define MAX_STRIDE BIT(40)

struct form {
	u32 root;
	s64 first;
	u64 stride;
};

static struct form form_of(const struct graph *graph, struct value value)
{
	const struct node *node = &graph->nodes[value.node];

	return (struct form){ node->root, (u64)node->first + (s64)value.offset, node->stride };
}

/* As a number, of a value that may be anything. */
static struct form as_number(struct form form)
{
	return form.root == NODE_ZERO ? form : (struct form){ NODE_ZERO, form.first, 1 };
}

/*
 * A pointer plus a number has the pointer's root. A sum of two values that may each be the pointer,
 * as in `base + offset` with both loaded from memory, is its own root.
 */
static struct form sum_form(const struct graph *graph, const struct node *node, u32 index)
{
	struct form a = form_of(graph, node->a), b = form_of(graph, node->b);

	if (node->number == 1 && b.root != NODE_ZERO) {
		if (a.root != NODE_ZERO)
			return (struct form){ index };
		return (struct form){ b.root, (u64)a.first + b.first, gcd(a.stride, b.stride) };
	}
	/* So is `end - start`, which may be a number or a pointer. */
	if (node->number == -1 && a.root != NODE_ZERO && b.root != NODE_ZERO)
		return (struct form){ index };
	b = as_number(b);
	if (magnitude(node->number) >= MAX_STRIDE / MAX(b.stride, 1))
		return (struct form){ index };
	return (struct form){ a.root, a.first + (u64)b.first * node->number,
			      gcd(a.stride, b.stride * magnitude(node->number)) };
}

/*
 * The form that holds for every input of a phi or a select, or false if their roots differ. Here p
 * is `first` plus a multiple of sizeof(*p), while q = q->next would be its own root:
 *
 *	for (p = first; p < end; p++)
 *
 * With @is_hopeful, the inputs that come round a loop are left out, to get a first guess.
 */
static bool join_form(const struct ssa *ssa, u32 index, bool is_hopeful, struct form *joined)
{
	const struct node *node = &ssa->graph.nodes[index];
	u32 count = ssa_input_count(ssa, node), at;
	bool is_first = true;

	for (int late = 0; late <= !is_hopeful; late++) {
		for (u32 i = 0; i < count; i++) {
			struct value input = ssa_input(ssa, node, i, &at);

			if ((input.node >= index) != late)
				continue;
			struct form form = form_of(&ssa->graph, input);

			if (is_first)
				*joined = form;
			else if (form.root != joined->root)
				return false;
			joined->stride = gcd(gcd(joined->stride, form.stride),
					     magnitude((u64)form.first - joined->first));
			is_first = false;
		}
	}
	return !is_first && joined->root != NODE_UNTRACKED && joined->stride < MAX_STRIDE;
}

/* What a mask leaves of a number is a multiple of the mask's lowest bit. */
static struct form masked_number(const struct node *mask)
{
	return (struct form){ NODE_ZERO, 0,
			      MIN((u64)mask->number & -(u64)mask->number, MAX_STRIDE) };
}

static struct form plain_form(const struct graph *graph, u32 index)
{
	const struct node *node = &graph->nodes[index];

	if (node->kind == NODE_SUM)
		return sum_form(graph, node, index);
	if (node->kind == NODE_NARROW)
		return graph->nodes[node->a.node].kind == NODE_MASK
			       ? masked_number(&graph->nodes[node->a.node])
			       : as_number(form_of(graph, node->a));
	/*
	 * `hash & 0xff0` is a number. So is `(hash >> 38) & ~63`, which clang makes of the index in
	 * items[hash >> 44], although such a mask could align a pointer.
	 */
	if (node->kind == NODE_MASK && ((!mask_keeps_pointer(node->number) && node->number >= 0) ||
					graph->nodes[node->a.node].width < sizeof(u64)))
		return masked_number(node);
	return node->width < sizeof(u64) ? (struct form){ NODE_ZERO, 0, 1 }
					 : (struct form){ index };
}

enum change {
	STRIDE_CHANGED = 1,
	ROOT_LOST = 2,
};

static int sweep(struct ssa *ssa, bool is_hopeful)
{
	int changes = 0;

	for (u32 i = 0; i < ssa->graph.count; i++) {
		struct node *node = &ssa->graph.nodes[i];
		struct form form = { i };

		if (node->kind != NODE_PHI && node->kind != NODE_SELECT) {
			form = plain_form(&ssa->graph, i);
		} else if (!node->is_own_root && !join_form(ssa, i, is_hopeful, &form)) {
			form = (struct form){ i };
			/*
			 * Other nodes still rest on the old root, so it changes only in the next
			 * round.
			 */
			if (!is_hopeful) {
				changes |= node->root != i ? ROOT_LOST : 0;
				node->is_own_root = node->root != i;
				continue;
			}
		} else if (node->is_own_root && !is_hopeful) {
			continue;
		}
		changes |= node->stride != form.stride ? STRIDE_CHANGED : 0;
		node->root = form.root;
		node->first = form.first;
		node->stride = form.stride;
	}
	return changes;
}

void ssa_find_strides(struct ssa *ssa)
{
	for (int round = 0; round < MAX_ROUNDS; round++) {
		int changes = STRIDE_CHANGED;

		sweep(ssa, true);
		for (int i = 0; i < MAX_ROUNDS && changes == STRIDE_CHANGED; i++)
			changes = sweep(ssa, false);
		if (!changes)
			return;
	}
	for (u32 i = 0; i < ssa->graph.count; i++)
		ssa->graph.nodes[i].is_own_root = true;
	sweep(ssa, true);
}
