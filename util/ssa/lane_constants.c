// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The vectors that are constant. Compilers load the indexes of a permutation and the mask of a
 * blend from read-only data, or build them in a few instructions, ahead of the loop.
 */
#include "util/ssa/lanes.h"

bool vector_constant(const struct vector_node *node, u32 start, u32 width, u64 *number)
{
	*number = 0;
	if (!node)
		return true;
	if (start + width > LANE_MAX_BYTES || width > sizeof(u64) ||
	    ~(node->known >> start) & low_bits(width))
		return false;
	for (u32 i = 0; i < width; i++)
		*number |= (u64)node->constant[start + i] << 8 * i;
	return true;
}

static void set_constant(const struct lanes *lanes, struct vector_node *node, u32 start, u32 width,
			 u64 number)
{
	if (!node->constant)
		node->constant = code_new_array(lanes->ssa->code, u8, LANE_MAX_BYTES);
	for (u32 i = 0; i < width && start + i < LANE_MAX_BYTES; i++) {
		node->constant[start + i] = number >> 8 * i;
		node->known |= BIT(start + i);
	}
}

static void read_memory(const struct lanes *lanes, struct vector_node *node)
{
	const struct ssa *ssa = lanes->ssa;
	struct value value = ssa->steps[node->at].addresses[0];
	u64 address;
	size_t size;

	if (value.node != NODE_IMAGE || !graph_number(&ssa->graph, value, &address))
		return;
	const struct section *section = image_section_at(ssa->code->image, address);
	const u8 *bytes = image_bytes(ssa->code->image, address, &size);

	if (!section || section->is_writable || !bytes)
		return;
	for (u32 i = 0; i < MIN(size, lanes->steps[node->at].memory_bytes); i++)
		set_constant(lanes, node, i, 1, bytes[i]);
}

static void read_scalar(const struct lanes *lanes, struct vector_node *node)
{
	struct value value = ssa_register_before(lanes->ssa, node->at, node->place);
	u64 number;

	if (value.node != NODE_IMAGE && graph_number(&lanes->ssa->graph, value, &number))
		set_constant(lanes, node, 0, sizeof(number), number);
}

static void clear_element(struct lane_op *op, u32 index)
{
	for (u32 i = 0; i < op->element; i++)
		op->map[index * op->element + i] = LANE_ZERO;
}

static void fold_permutation(struct vector_node *node)
{
	struct lane_op move = *node->op;
	u32 in_table = move.number / move.element, in_all = in_table * (move.source_count - 1);
	u64 index;

	for (u32 i = 0; i < move.size / move.element; i++) {
		if (!vector_constant(vector_input(node, 0), i * move.element, move.element, &index))
			return;
		if ((move.overflow == LANE_ZERO_IF_NEGATIVE && index >> (8 * move.element - 1)) ||
		    (move.overflow == LANE_ZERO_IF_PAST && index >= in_all))
			clear_element(&move, i);
		else
			lane_pick(&move, i, 1 + index % in_all / in_table,
				  i - i % in_table + index % in_table);
	}
	move.kind = LANE_MOVE;
	*node->op = move;
}

static void fold_blend(struct lanes *lanes, struct vector_node *node)
{
	struct lane_op move = *node->op;
	struct lane_step *step = &lanes->steps[node->at];
	u64 byte, picked = 0;

	for (u32 i = 0; i < move.size / move.element; i++) {
		u32 bit = move.kind == LANE_BLEND ? i : 8 * (i + 1) * move.element - 1;

		if (!vector_constant(vector_input(node, 2), bit / 8, 1, &byte))
			return;
		lane_pick(&move, i, byte >> bit % 8 & 1, i);
		picked |= byte >> bit % 8 & 1 ? low_bits(move.element) << i * move.element : 0;
	}
	move.kind = LANE_MOVE;
	*node->op = move;
	if (step->stored == node)
		step->stored_bytes &= picked;
}

static void fold_move(const struct lanes *lanes, struct vector_node *node)
{
	for (u32 i = 0; i < node->op->size; i++) {
		u16 from = node->op->map[i];
		u64 byte;

		if (from == LANE_SIGN) {
			if (i && vector_constant(node, i - 1, 1, &byte))
				set_constant(lanes, node, i, 1, byte & 0x80 ? 0xff : 0);
		} else if (from >= LANE_ZERO) {
			set_constant(lanes, node, i, 1, from - LANE_ZERO);
		} else if (vector_constant(vector_input(node, from / LANE_MAX_BYTES),
					   from % LANE_MAX_BYTES, 1, &byte)) {
			set_constant(lanes, node, i, 1, byte);
		}
	}
}

static bool calculate(const struct lane_op *op, u64 a, u64 b, u64 *result)
{
	switch (op->kind) {
	case LANE_ADD:
		*result = a + b;
		return true;
	case LANE_SUBTRACT:
		*result = a - b;
		return true;
	case LANE_MULTIPLY:
		*result = a * b;
		return true;
	case LANE_AND:
		*result = a & b;
		return true;
	case LANE_SHIFT_LEFT:
		*result = op->number < 64 ? a << op->number : 0;
		return true;
	case LANE_SHIFT_RIGHT:
		*result = op->number < 64 ? a >> op->number : 0;
		return true;
	default:
		return false;
	}
}

static void fold_arithmetic(const struct lanes *lanes, struct vector_node *node)
{
	const struct lane_op *op = node->op;
	u64 a, b = 0, result;

	for (u32 at = 0; at < op->size; at += op->element) {
		if (vector_constant(vector_input(node, 0), at, op->element, &a) &&
		    (node->input_count < 2 ||
		     vector_constant(vector_input(node, 1), at, op->element, &b)) &&
		    calculate(op, a, b, &result))
			set_constant(lanes, node, at, op->element, result);
	}
}

static void fold_result(struct lanes *lanes, struct vector_node *node)
{
	if (node->op->kind == LANE_PERMUTE)
		fold_permutation(node);
	else if (node->op->kind == LANE_BLEND || node->op->kind == LANE_BLEND_BY_SIGN)
		fold_blend(lanes, node);
	if (node->op->kind == LANE_MOVE)
		fold_move(lanes, node);
	else if (node->op->kind > LANE_EACH && node->op->kind <= LANE_SHIFT_RIGHT)
		fold_arithmetic(lanes, node);
	for (u32 i = node->op->size; node->known && i < LANE_MAX_BYTES; i++)
		set_constant(lanes, node, i, 1, 0);
}

/* A constant may be loaded afresh on one of the ways to a block, as after a call. */
static void fold_join(const struct lanes *lanes, struct vector_node *node)
{
	for (u32 byte = 0; byte < LANE_MAX_BYTES && !node->same; byte++) {
		u64 first = 0, other;
		u32 agreeing = 0, count = 0;

		for (u32 i = 0; i < node->input_count && agreeing == count; i++) {
			if (vector_input(node, i) == node)
				continue;
			agreeing += vector_constant(vector_input(node, i), byte, 1, &other) &&
				    (!count || other == first);
			first = other;
			count++;
		}
		if (count && agreeing == count)
			set_constant(lanes, node, byte, 1, first);
	}
}

void lanes_fold_constants(struct lanes *lanes)
{
	/* The second round sees through the joins whose inputs were made after them. */
	for (int round = 0; round < 2; round++) {
		bool has_constant_join = false;

		for (u32 i = 0; i < lanes->count; i++) {
			struct vector_node *node = lanes->nodes[i];

			if (node->kind == VECTOR_MEMORY)
				read_memory(lanes, node);
			else if (node->kind == VECTOR_SCALAR)
				read_scalar(lanes, node);
			else if (node->kind == VECTOR_RESULT)
				fold_result(lanes, node);
		}
		for (u32 i = lanes->count; !round && i--;) {
			if (lanes->nodes[i]->kind != VECTOR_JOIN)
				continue;
			fold_join(lanes, lanes->nodes[i]);
			has_constant_join |= lanes->nodes[i]->known != 0;
		}
		if (!has_constant_join)
			return;
	}
}
