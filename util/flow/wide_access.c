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
