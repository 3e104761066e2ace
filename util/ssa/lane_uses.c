// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Which bytes of each vector matter. To read one member of several elements, a compiler may load
 * the elements whole and shuffle the rest away:
 *
 *	for (i = 0; i < n; i++)
 *		sum += orders[i].quantity;
 */
#include "util/ssa/lanes.h"

/* The whole of each element that has one of @bytes in it. */
static u64 whole_elements(u64 bytes, u32 element)
{
	for (u32 at = 0; at < LANE_MAX_BYTES; at += element) {
		if (bytes >> at & low_bits(element))
			bytes |= low_bits(element) << at;
	}
	return bytes;
}

static u64 used_by_map(const struct lane_op *op, u64 used, u32 source)
{
	u64 reach = op->kind == LANE_CONVERT ? low_bits(op->number) : 1, bytes = 0;

	for (; used; used &= used - 1) {
		u32 at = __builtin_ctzll(used);

		while (at && op->map[at] == LANE_SIGN)
			at--;
		if (op->map[at] / LANE_MAX_BYTES == source)
			bytes |= reach << op->map[at] % LANE_MAX_BYTES;
	}
	return bytes;
}

static u64 used_by_shift(const struct lane_op *op, u64 used)
{
	int size = op->element, shift = op->kind == LANE_SHIFT_LEFT ? -op->number : op->number;
	u64 bytes = 0;

	for (; used; used &= used - 1) {
		int at = __builtin_ctzll(used), byte = at % size;

		for (int bit = 8 * byte + shift; bit < 8 * byte + shift + 8; bit += 7) {
			if (bit >= 0 && bit < 8 * size)
				bytes |= BIT(at - byte + bit / 8);
			else if (op->kind == LANE_SHIFT_SIGNED)
				bytes |= BIT(at - byte + size - 1);
		}
	}
	return bytes;
}

static u64 zero_bytes(const struct vector_node *node)
{
	u64 zeroes = 0, byte;

	for (u32 at = 0; at < LANE_MAX_BYTES; at++)
		zeroes |= vector_constant(node, at, 1, &byte) && !byte ? BIT(at) : 0;
	return zeroes;
}

/* The bytes of input @source on which the used bytes of @node depend. */
static u64 used_of_input(const struct vector_node *node, u32 source)
{
	const struct lane_op *op = node->op;

	if (node->kind == VECTOR_JOIN)
		return node->used;

	u64 used = node->used & low_bits(op->size);

	if (!used)
		return 0;
	switch (op->kind) {
	case LANE_MOVE:
	case LANE_CONVERT:
		return used_by_map(op, used, source);
	case LANE_AND:
		return used & ~zero_bytes(vector_input(node, !source));
	case LANE_SHIFT_LEFT ... LANE_SHIFT_SIGNED:
		return used_by_shift(op, used);
	case LANE_BLEND:
		return source == 2 ? UINT64_MAX : used;
	case LANE_GATHER:
		return source ? used : low_bits(op->size / op->element * op->index_bytes);
	case LANE_ANY:
	case LANE_PERMUTE:
		return UINT64_MAX;
	default:
		return whole_elements(used, op->element);
	}
}

/* Whether @node leaves the bytes that it takes from input @source side by side, as they were. */
static bool only_copies(const struct vector_node *node, u32 source)
{
	u32 next = NONE;

	if (node->kind != VECTOR_RESULT)
		return true;
	for (u32 at = 0; node->op->kind == LANE_MOVE && at < node->op->size; at++) {
		u16 from = node->op->map[at];

		if (from / LANE_MAX_BYTES != source)
			continue;
		if (next != NONE && from - at != next)
			return false;
		next = from - at;
	}
	return node->op->kind == LANE_MOVE;
}

void lanes_spread_uses(struct lanes *lanes)
{
	g_autoptr(GPtrArray) pending = g_ptr_array_new();

	for (u32 i = 0; i < lanes->count; i++) {
		struct vector_node *node = lanes->nodes[i];

		node->is_pending = node->used && !node->same;
		if (node->is_pending)
			g_ptr_array_add(pending, node);
	}
	while (pending->len) {
		struct vector_node *node = g_ptr_array_steal_index(pending, pending->len - 1);

		node->is_pending = false;
		for (u32 i = 0; i < node->input_count; i++) {
			struct vector_node *input = vector_input(node, i);

			if (!input)
				continue;
			u64 used = used_of_input(node, i);
			bool is_computed = used && (node->is_computed || !only_copies(node, i));

			if (input->is_read && !(used & ~input->used) &&
			    is_computed <= input->is_computed)
				continue;
			input->used |= used;
			input->is_computed |= is_computed;
			input->is_read = true;
			if (!input->is_pending)
				g_ptr_array_add(pending, input);
			input->is_pending = true;
		}
	}
}

/*
 * Whether a stored vector was put together by this function, and not just loaded or cleared. Such a
 * store is to each member in it, while `*to = *from` is a copy, which is named by its first member:
 *
 *	point->x = x;
 *	point->y = y;
 */
static bool is_built(const struct vector_node *node)
{
	while (node && node->kind == VECTOR_RESULT && node->known != UINT64_MAX) {
		const struct vector_node *next = NULL;

		for (u32 i = 0; i < node->input_count; i++) {
			const struct vector_node *input = vector_input(node, i);

			if (!only_copies(node, i) ||
			    (next && input && input->kind == VECTOR_SCALAR))
				return true;
			if (input && used_by_map(node->op, low_bits(node->op->size), i))
				next = input;
		}
		node = next;
	}
	return false;
}

bool lanes_use_of(const struct lanes *lanes, u32 at, struct lane_use *use)
{
	const struct lane_step *step = lanes ? &lanes->steps[at] : NULL;

	if (!step || !step->memory_bytes || (!step->stored && !step->loaded))
		return false;

	u64 all = low_bits(step->memory_bytes);

	if (step->stored) {
		*use = (struct lane_use){ step->stored_bytes, !is_built(step->stored) };
	} else {
		/*
		 * A load that nothing reads, such as a volatile one, is there for its own sake. A
		 * constant may have been used up in steering a shuffle.
		 */
		bool is_whole = !step->loaded->is_read || step->loaded->known;

		*use = (struct lane_use){ is_whole ? all : step->loaded->used & all,
					  !step->loaded->is_computed };
	}
	use->is_copy &= use->bytes == all;
	return true;
}
