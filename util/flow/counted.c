// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Without vector registers, gcc 16 clears or copies a struct in a loop of 32 bytes a turn, and does
 * the rest with the counter as the loop left it:
 *
 *	for (i = 0; i < 64; i += 32)
 *		memset((char *)&stat + i, 0, 32);
 *	memset((char *)&stat + i, 0, 16);
 *
 * No array explains that index. But its values are known, and so are the members that it reaches.
 */
#include "util/flow/counted.h"

/* Below this, a counter is the same in 32 bits as in 64. */
#define MAX_COUNTER UINT16_MAX

/* The values @first, @first + @step and so on, @count in all. */
struct series {
	s64 first, step;
	u32 count;
};

/* Look through the extension of an `int` counter to 64 bits. */
static struct value widened(const struct graph *graph, struct value value)
{
	const struct node *node = &graph->nodes[value.node];

	if (node->kind == NODE_NARROW && node->width == sizeof(u32))
		value.node = node->a.node;
	return value;
}

/* The constant below which @counter must be for @block to go round again, or 0. */
static s64 find_limit(const struct ssa *ssa, const struct basic_block *block, u32 counter)
{
	const struct insn *insns = ssa->code->insns, *branch = &insns[block->end - 1];
	u32 at = block->end - 1;

	if (branch->control != CONTROL_BRANCH || branch->condition != COND_BELOW ||
	    branch->target != insns[block->first].address)
		return 0;
	while (at > block->first && !(insns[at].flags & INSN_SETS_FLAGS))
		at--;
	const struct op *compare = insns[at].ops;

	if (insns[at].op_count != 1 || compare->kind != OP_COMPARE || compare->a >= REG_VECTOR ||
	    compare->b != REG_NONE || compare->width < sizeof(u32) ||
	    (u64)compare->imm > MAX_COUNTER)
		return 0;
	struct value tested = widened(&ssa->graph, ssa_register_before(ssa, at, compare->a));

	return tested.node == counter && tested.offset >= 0 ? compare->imm - tested.offset : 0;
}

/* The values of @index at instruction @at, if it counts the turns of a loop of one block. */
static bool find_series(const struct ssa *ssa, struct value index, u32 at, struct series *series)
{
	u32 counter = widened(&ssa->graph, index).node, from;
	const struct node *phi = &ssa->graph.nodes[counter];

	if (phi->kind != NODE_PHI || phi->root != NODE_ZERO)
		return false;
	const struct basic_block *block = &ssa->cfg->blocks[phi->at];

	*series = (struct series){ .first = -1 };
	for (u32 i = 0; i < ssa_input_count(ssa, phi); i++) {
		struct value input = widened(&ssa->graph, ssa_input(ssa, phi, i, &from));

		if (input.node == counter && ssa->cfg->block_of[from] == phi->at)
			series->step = input.offset;
		else if (input.node == NODE_ZERO && input.offset >= 0 &&
			 (series->first < 0 || series->first == input.offset))
			series->first = input.offset;
		else
			return false;
	}
	if (series->first < 0 || series->step <= 0 || series->step > MAX_COUNTER)
		return false;
	s64 limit = find_limit(ssa, block, counter);

	if (limit <= series->first)
		return false;
	series->count = 1 + (limit - series->first + series->step - 1) / series->step;
	if (ssa->cfg->block_of[at] != phi->at) {
		series->first += (series->count - 1) * series->step;
		series->count = 1;
	}
	return true;
}

/* Take @address apart into a *@base and the @series of offsets that are added to it. */
static bool split_address(const struct ssa *ssa, struct value address, u32 at, struct value *base,
			  struct series *series)
{
	const struct node *sum = &ssa->graph.nodes[address.node];

	if (sum->kind != NODE_SUM || sum->number != 1)
		return false;
	if (find_series(ssa, sum->b, at, series))
		*base = (struct value){ address.offset, sum->a.node };
	else if (find_series(ssa, sum->a, at, series))
		*base = (struct value){ address.offset, sum->b.node };
	else
		return false;
	return true;
}

/* The answer for the first place with the others added, if one struct holds them all. */
static const struct candidate *choose_series(struct candidates *candidates,
					     struct inference *inference, struct value base,
					     const struct series *series, u32 at, u32 width)
{
	base.offset += series->first;
	const struct candidate *chosen = choose_access(candidates, inference, base, at, width);

	if (!chosen || series->count == 1)
		return chosen;
	struct candidate *first = &candidates->items[chosen - candidates->items];

	if (series->count > SPAN_MAX_ALTERNATIVES + 1 || !type_is_record(first->span.type) ||
	    first->span.alternatives[0] ||
	    first->span.offset + (series->count - 1) * series->step + width >
		    first->span.type->size)
		return NULL;
	for (u32 i = 1; i < series->count; i++)
		first->span.alternatives[i - 1] = i * series->step;
	first->span.is_indexed = true;
	span_match(&first->span, &first->match);
	return first;
}

/* Whether the series reaches another member of @chosen's struct than the array that it names. */
static bool leaves_array(const struct candidate *chosen, struct inference *inference,
			 struct value base, const struct series *series, u32 at, u32 width)
{
	struct candidates exact;

	base.offset += series->first;
	const struct candidate *first = choose_access(&exact, inference, base, at, width);

	if (!first || !type_same(first->span.type, chosen->span.type))
		return false;
	struct type_span last = first->span;

	last.offset += (series->count - 1) * series->step;
	if (!type_is_record(last.type) || last.offset + width > last.type->size)
		return false;
	g_autofree char *array = span_member_name(&chosen->span);
	g_autofree char *first_name = span_member_name(&first->span);
	g_autofree char *last_name = span_member_name(&last);

	return strcmp(first_name, array) != 0 || strcmp(last_name, array) != 0;
}

const struct candidate *choose_counted_access(struct candidates *candidates,
					      struct inference *inference, struct value address,
					      u32 at, u32 width)
{
	const struct candidate *chosen = choose_access(candidates, inference, address, at, width);
	struct series series;
	struct candidates exact;
	struct value base;

	if (!split_address(inference->ssa, address, at, &base, &series))
		return chosen;
	/* In the loop, an array that explains the index is the better answer. */
	if (chosen && series.count > 1) {
		if (!leaves_array(chosen, inference, base, &series, at, width))
			return chosen;
		chosen = NULL;
		candidates->reason = REASON_OUTSIDE_TYPE;
		candidates->decision = DECISION_ALL_REJECTED;
	}
	const struct candidate *counted =
		choose_series(&exact, inference, base, &series, at, width);

	/*
	 * Without the index, the offset may be that of a later element of an array, which looks
	 * like a member of some other struct. So the exact answer may refine the type, but not
	 * change it.
	 */
	if (!counted || (chosen && !type_same(chosen->span.type, counted->span.type)))
		return chosen;
	*candidates = exact;
	candidates->decision = DECISION_COUNTED;
	return &candidates->items[counted - exact.items];
}
