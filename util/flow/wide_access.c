// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/flow/wide_access.h"

#include "util/ssa/lanes.h"

/* How many instructions before and after a load are searched for others of its group. */
#define GROUP_REACH 128

/* The bytes that the load at @at uses, if it is at *@distance from @address. */
static u64 used_near(const struct ssa *ssa, u32 at, struct value address, s64 *distance)
{
	struct value other = ssa->steps[at].addresses[0];
	struct lane_use use;

	if (!lanes_use_of(ssa->lanes, at, &use) || other.node != address.node ||
	    ssa->code->insns[at].mem->direction != MEM_LOAD)
		return 0;
	*distance = (s64)other.offset - (s64)address.offset;
	return *distance > INT16_MIN / 2 && *distance < INT16_MAX / 2 ? use.bytes : 0;
}

/*
 * To read one member of a run of elements, gcc may load every byte of them, even where a whole load
 * is then dropped:
 *
 *	for (i = 0; i < n; i++)
 *		sum += orders[i].quantity;
 *
 * Such a load is part of the cost of what the other loads through that pointer keep, so it is
 * charged to the same bytes. These start at *@start from its address.
 */
static u64 used_by_group(const struct ssa *ssa, u32 at, struct value address, s64 *start)
{
	const struct basic_block *block = &ssa->cfg->blocks[ssa->cfg->block_of[at]];
	u32 first = at - MIN(at - block->first, GROUP_REACH),
	    end = MIN(block->end, at + GROUP_REACH);
	u64 all = 0, bytes;
	s64 distance;

	*start = INT16_MAX;
	for (u32 i = first; i < end; i++) {
		if ((bytes = used_near(ssa, i, address, &distance)))
			*start = MIN(*start, distance);
	}
	for (u32 i = first; i < end; i++) {
		if ((bytes = used_near(ssa, i, address, &distance)) &&
		    distance - *start < LANE_MAX_BYTES)
			all |= bytes << (distance - *start);
	}
	return all;
}

bool access_narrow(struct access *access, const struct ssa *ssa, u32 at, struct value *address,
		   u32 *width)
{
	struct lane_use use;
	s64 start = 0;

	if (!lanes_use_of(ssa->lanes, at, &use) || use.is_copy)
		return true;
	if (!use.bytes)
		use.bytes = used_by_group(ssa, at, *address, &start);
	if (!use.bytes)
		return false;
	access->skipped = start + __builtin_ctzll(use.bytes);
	access->used = use.bytes >> __builtin_ctzll(use.bytes);
	address->offset += access->skipped;
	if (~access->used && *width)
		*width = MIN(*width, (u32)__builtin_ctzll(~access->used));
	/*
	 * `flags & 1` uses one byte of a larger member, so such a small width is not matched
	 * against it.
	 */
	if (*width < sizeof(u32))
		*width = 0;
	return true;
}

static const struct transfer *transfer_at(const struct ssa *ssa, u32 index)
{
	return &g_array_index(ssa->transfers, struct transfer, index);
}

/* Whether the word that transfer @index loads is stored again soon. */
static bool is_stored_soon(const struct ssa *ssa, u32 index)
{
	for (u32 i = index + 1; i < MIN(ssa->transfers->len, index + GROUP_REACH); i++) {
		if (transfer_at(ssa, i)->is_store &&
		    value_equal(transfer_at(ssa, i)->value, transfer_at(ssa, index)->value))
			return true;
	}
	return false;
}

bool loads_two_values(const struct ssa *ssa, u32 at)
{
	const struct mem_operand *operand = ssa->code->insns[at].mem;
	const struct step *step = &ssa->steps[at];

	if (!operand->is_pair || operand->direction != MEM_LOAD)
		return false;
	for (u32 i = step->first_transfer; i < step->transfer_end; i++) {
		if (!is_stored_soon(ssa, i))
			return true;
	}
	/* A struct is copied in words or more, so the halves of a narrower pair are two numbers. */
	return operand->width <= sizeof(u64);
}

bool repeats_in_one_member(const struct ssa *ssa, u32 at, const struct mem_operand *operand,
			   const struct type_span *span)
{
	u64 count = 0;

	if (operand->count != REG_NONE &&
	    !graph_number(&ssa->graph, ssa_register_before(ssa, at, operand->count), &count))
		count = 0;
	return span_run_is_one_member(span, MIN(count, TYPE_MAX_SIZE) * operand->width);
}
