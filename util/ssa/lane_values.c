// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The ordinary value of a lane, worked out on demand from the vectors that lead to it. Several
 * lanes at once have one value that stands for any of them, so the addresses of a gather look like
 * that of the scalar loop: a base plus some multiple of a stride, or a pointer that was loaded.
 */
#include "util/ssa/lanes.h"

#include "arch/emit.h"

/* The most vectors that are looked at for one answer. */
#define MAX_VISITS 256
#define MAX_INDUCTION_STEPS 32

struct evaluation {
	struct lanes *lanes;
	struct graph *graph;
	int visits_left;
};

/* Lanes of @width bytes, which start at each of the bytes in @starts. */
struct selection {
	u64 starts;
	u8 width;
};

#define for_each_start(start, bytes)                                                               \
	for (u64 rest = (bytes), (start); rest && ((start) = __builtin_ctzll(rest), true);         \
	     rest &= rest - 1)

static const struct value nothing = { .node = NODE_UNTRACKED };

static struct value evaluate(struct evaluation *evaluation, struct vector_node *node,
			     struct selection selection);

/* @a or @b. The first may be nothing yet. */
static struct value either(struct graph *graph, struct value a, struct value b)
{
	if (a.node == NODE_UNTRACKED || value_equal(a, b))
		return b;
	return graph_add(graph, (struct node){ a, b, .kind = NODE_SELECT });
}

/* An index that is narrower than an address is nearly always signed. */
static bool constants(struct graph *graph, const struct vector_node *node,
		      struct selection selection, struct value *value)
{
	u64 number;

	for_each_start(start, selection.starts)
	{
		if (!vector_constant(node, start, selection.width, &number))
			return false;
	}
	*value = nothing;
	for_each_start(start, selection.starts)
	{
		vector_constant(node, start, selection.width, &number);
		*value = either(graph, *value,
				graph_constant(graph, sign_extend(number, 8 * selection.width)));
	}
	return true;
}

static struct value load(struct evaluation *evaluation, u32 at, struct value offset, u8 width)
{
	struct graph *graph = evaluation->graph;
	struct value address = evaluation->lanes->ssa->steps[at].addresses[0];
	u32 user = graph->at;

	/* What is loaded is typed by what holds at the load, which may be far from the use. */
	graph->at = at;
	address = graph_sum(graph, address, offset, 1);

	struct value value =
		graph_add(graph, (struct node){ address, .kind = NODE_LOAD, .width = width,
						.is_signed = width < 8 });

	graph->at = user;
	return value;
}

static struct value evaluate_memory(struct evaluation *evaluation, const struct vector_node *node,
				    struct selection selection)
{
	struct value offset = nothing;

	for_each_start(start, selection.starts) offset =
		either(evaluation->graph, offset, graph_constant(evaluation->graph, start));
	return load(evaluation, node->at, offset, selection.width);
}

/* How a lane of a move's result is made: from @width bytes of one source, extended. */
struct origin {
	u8 source, start, width;
	bool is_signed;
};

static bool find_origin(const struct lane_op *op, u32 start, u32 width, struct origin *origin)
{
	u16 first = start < op->size ? op->map[start] : LANE_ZERO;
	u32 length = 1;

	if (first >= LANE_ZERO)
		return false;
	while (length < width && start + length < op->size &&
	       op->map[start + length] == lane_byte(first / LANE_MAX_BYTES, first + length))
		length++;
	*origin = (struct origin){ first / LANE_MAX_BYTES, first % LANE_MAX_BYTES, length };
	origin->is_signed =
		length < width && start + length < op->size && op->map[start + length] == LANE_SIGN;
	for (u32 at = start + length; at < MIN(start + width, op->size); at++) {
		if (op->map[at] != (origin->is_signed ? LANE_SIGN : LANE_ZERO))
			return false;
	}
	return !(length & (length - 1)) && origin->start + length <= LANE_MAX_BYTES;
}

static struct value evaluate_move(struct evaluation *evaluation, const struct vector_node *node,
				  struct selection selection)
{
	struct graph *graph = evaluation->graph;
	struct value value = nothing, part;

	while (selection.starts) {
		u32 lowest = __builtin_ctzll(selection.starts);
		struct origin first, origin;
		u64 starts = 0;

		if (constants(graph, node, (struct selection){ BIT(lowest), selection.width },
			      &part)) {
			value = either(graph, value, part);
			selection.starts &= ~BIT(lowest);
			continue;
		}
		if (!find_origin(node->op, lowest, selection.width, &first))
			return nothing;
		for_each_start(start, selection.starts)
		{
			if (!find_origin(node->op, start, selection.width, &origin) ||
			    origin.source != first.source || origin.width != first.width ||
			    origin.is_signed != first.is_signed)
				continue;
			starts |= BIT(origin.start);
			selection.starts &= ~BIT(start);
		}
		part = evaluate(evaluation, vector_input(node, first.source),
				(struct selection){ starts, first.width });
		if (first.width < selection.width)
			part = graph_narrow(graph, part, first.width, first.is_signed);
		value = either(graph, value, part);
	}
	return value;
}

static struct value evaluate_arithmetic(struct evaluation *evaluation,
					const struct vector_node *node, struct selection selection)
{
	const struct lane_op *op = node->op;
	struct graph *graph = evaluation->graph;
	struct value a = evaluate(evaluation, vector_input(node, 0), selection);

	if (op->kind == LANE_SHIFT_LEFT)
		return op->number <= 32 ? graph_sum(graph, value_of(NODE_ZERO), a, BIT(op->number))
					: nothing;

	struct value b = evaluate(evaluation, vector_input(node, 1), selection);

	switch (op->kind) {
	case LANE_ADD:
		return graph_sum(graph, a, b, 1);
	case LANE_SUBTRACT:
		return graph_sum(graph, a, b, -1);
	case LANE_MULTIPLY:
		return graph_product(graph, a, b);
	case LANE_AND:
		if (a.node == NODE_ZERO)
			return graph_mask(graph, b, (s64)a.offset);
		return b.node == NODE_ZERO ? graph_mask(graph, a, (s64)b.offset) : nothing;
	default:
		return either(graph, a, b);
	}
}

static struct value evaluate_result(struct evaluation *evaluation, const struct vector_node *node,
				    struct selection selection)
{
	const struct lane_op *op = node->op;

	if (op->kind == LANE_MOVE)
		return evaluate_move(evaluation, node, selection);
	/* The low part of a sum or a product depends only on the low parts of its terms. */
	for_each_start(start, selection.starts)
	{
		if (start % op->element || start >= op->size || selection.width > op->element)
			return nothing;
	}
	switch (op->kind) {
	case LANE_ADD ... LANE_SHIFT_LEFT:
	case LANE_BLEND:
	case LANE_BLEND_BY_SIGN:
		return evaluate_arithmetic(evaluation, node, selection);
	case LANE_GATHER:
		return load(evaluation, node->at, value_of(NODE_ZERO), selection.width);
	case LANE_SHIFT_RIGHT:
	case LANE_SHIFT_SIGNED:
		/* What is left of a shifted number is an index at most. */
		return graph_opaque(evaluation->graph, sizeof(u32));
	default:
		return nothing;
	}
}

/* The greatest number that divides each selected lane, if they are all constant. */
static bool common_divisor(const struct vector_node *node, struct selection selection, u64 *divisor)
{
	u64 number, found = *divisor;

	for_each_start(start, selection.starts)
	{
		if (!vector_constant(node, start, selection.width, &number))
			return false;
		s64 step = sign_extend(number, 8 * selection.width);

		found = gcd(found, step < 0 ? -(u64)step : (u64)step);
	}
	*divisor = found;
	return true;
}

static bool keeps_lanes(const struct vector_node *node, struct selection selection, u32 *source)
{
	struct origin origin;

	*source = NONE;
	for_each_start(start, selection.starts)
	{
		if (!find_origin(node->op, start, selection.width, &origin) ||
		    origin.start != start || origin.width != selection.width ||
		    (*source != NONE && *source != origin.source))
			return false;
		*source = origin.source;
	}
	return true;
}

/* Whether @node is @join plus constants, all of which *@stride then divides. */
static bool steps_from(const struct vector_node *join, const struct vector_node *node,
		       struct selection selection, u64 *stride)
{
	for (int steps = 0; node && node->kind == VECTOR_RESULT && steps < MAX_INDUCTION_STEPS;
	     steps++) {
		u8 kind = node->op->kind;
		bool adds = (kind == LANE_ADD || kind == LANE_SUBTRACT) &&
			    node->op->element >= selection.width;
		u32 source;

		if (kind == LANE_MOVE && keeps_lanes(node, selection, &source))
			node = vector_input(node, source);
		else if (adds && common_divisor(vector_input(node, 1), selection, stride))
			node = vector_input(node, 0);
		else if (adds && kind == LANE_ADD &&
			 common_divisor(vector_input(node, 0), selection, stride))
			node = vector_input(node, 1);
		else
			return false;
	}
	return node == join;
}

/*
 * A vector that goes round a loop is known only if each turn adds a constant to it, as to the
 * offsets { 0, 40, 80, 120 } with which a gather reads:
 *
 *	for (i = 0; i < n; i++)
 *		sum += particles[i].mass;
 */
static struct value evaluate_join(struct evaluation *evaluation, const struct vector_node *node,
				  struct selection selection)
{
	const struct cfg *cfg = evaluation->lanes->ssa->cfg;
	const struct basic_block *block = &cfg->blocks[node->at];
	struct graph *graph = evaluation->graph;
	struct value value = nothing;
	u64 stride = 0;

	if (block->is_root)
		return nothing;
	for (u32 i = 0; i < node->input_count; i++) {
		if (cfg->blocks[block->predecessors[i]].order < block->order)
			value = either(graph, value,
				       evaluate(evaluation, vector_input(node, i), selection));
		else if (!steps_from(node, vector_input(node, i), selection, &stride))
			return nothing;
	}
	if (!stride || value.node == NODE_UNTRACKED)
		return value;
	return graph_sum(graph, value, graph_opaque(graph, sizeof(u32)), stride);
}

static struct value evaluate_afresh(struct evaluation *evaluation, const struct vector_node *node,
				    struct selection selection)
{
	switch (node->kind) {
	case VECTOR_RESULT:
		return evaluate_result(evaluation, node, selection);
	case VECTOR_MEMORY:
		return evaluate_memory(evaluation, node, selection);
	case VECTOR_SCALAR:
		return selection.starts == 1
			       ? ssa_register_before(evaluation->lanes->ssa, node->at, node->place)
			       : nothing;
	case VECTOR_JOIN:
		return evaluate_join(evaluation, node, selection);
	default:
		return nothing;
	}
}

/* Only the low @selection.width bytes of the answer mean anything. */
static struct value evaluate(struct evaluation *evaluation, struct vector_node *node,
			     struct selection selection)
{
	struct value value = nothing;

	if (!node)
		return value_of(NODE_ZERO);
	if (node->memo.pass == evaluation->lanes->pass && node->memo.starts == selection.starts &&
	    node->memo.width == selection.width)
		return node->memo.value;
	if (--evaluation->visits_left >= 0 &&
	    !constants(evaluation->graph, node, selection, &value))
		value = evaluate_afresh(evaluation, node, selection);
	if (value.node == NODE_UNTRACKED)
		value = graph_opaque(evaluation->graph, selection.width);
	node->memo = (typeof(node->memo)){ value, selection.starts, evaluation->lanes->pass,
					   selection.width };
	return value;
}

struct value lanes_gather_offset(struct lanes *lanes, u32 at)
{
	struct evaluation evaluation = { lanes, &lanes->ssa->graph, MAX_VISITS };
	const struct vector_node *gather = lanes->steps[at].gather;

	if (!gather)
		return nothing;

	const struct lane_op *op = gather->op;
	struct selection selection = { .width = op->index_bytes };

	for (u32 i = 0; i < op->size / op->element; i++)
		selection.starts |= BIT(i * op->index_bytes);

	struct value index = evaluate(&evaluation, vector_input(gather, 0), selection);

	index = graph_narrow(evaluation.graph, index, op->index_bytes, !op->is_index_unsigned);
	return graph_sum(evaluation.graph, value_of(NODE_ZERO), index, op->number);
}

struct value lanes_extracted(struct lanes *lanes, u32 at)
{
	struct evaluation evaluation = { lanes, &lanes->ssa->graph, MAX_VISITS };
	struct vector_node *node = lanes->steps[at].extracted;

	if (!node || node->op->kind != LANE_MOVE || node->op->size > sizeof(u64))
		return nothing;
	return evaluate(&evaluation, node, (struct selection){ 1, sizeof(u64) });
}
