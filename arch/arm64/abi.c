// SPDX-License-Identifier: GPL-2.0-or-later
/* The AAPCS64 calling convention. */
#include "arch/arm64/arm64.h"
#include "arch/common.h"

#define ARGUMENT_REGS 8

/*
 * The number of vector registers for a float, a short vector, or an aggregate of up to four that
 * are alike; else 0. The members of a union may overlap.
 */
static u32 homogeneous_count(const struct abi_value *value)
{
	u8 size = value->scalar_count ? value->scalars[0].size : 0;
	u64 present = 0;

	if (!size || size > 16 || value->size % size || value->size / size > 4)
		return 0;
	for (int i = 0; i < value->scalar_count; i++) {
		const struct abi_scalar *scalar = &value->scalars[i];

		if (!scalar->is_float || scalar->size != size || scalar->offset >= value->size)
			return 0;
		present |= BIT(scalar->offset / size);
	}
	return present == low_bits(value->size / size) ? value->size / size : 0;
}

static bool goes_by_address(const struct abi_value *value)
{
	return value->is_nontrivial || (value->size > 16 && !homogeneous_count(value));
}

static void place_floats(struct abi_cursor *cursor, const struct abi_value *value, u32 count,
			 struct abi_place *place)
{
	u8 size = value->size / count;

	if (cursor->float_regs + count > ARGUMENT_REGS) {
		cursor->float_regs = ARGUMENT_REGS;
		abi_place_on_stack(cursor, value->size, MIN(value->alignment, 16), place);
		return;
	}
	for (u32 i = 0; i < count; i++)
		abi_place_add_part(place, REG_VECTOR + cursor->float_regs++, i * size,
				   MIN(size, 8));
}

static void place_integers(struct abi_cursor *cursor, u64 size, u32 alignment,
			   struct abi_place *place)
{
	if (alignment >= 16)
		cursor->integer_regs = align_to(cursor->integer_regs, 2);
	if (cursor->integer_regs + (size + 7) / 8 > ARGUMENT_REGS) {
		cursor->integer_regs = ARGUMENT_REGS;
		abi_place_on_stack(cursor, size, MIN(alignment, 16), place);
		return;
	}
	for (u64 offset = 0; offset < size; offset += 8)
		abi_place_add_part(place, cursor->integer_regs++, offset, MIN(size - offset, 8));
}

void arm64_place_argument(struct abi_cursor *cursor, const struct abi_value *value,
			  struct abi_place *place)
{
	u32 floats = homogeneous_count(value);

	*place = (struct abi_place){ .by_address = goes_by_address(value) };
	if (place->by_address)
		place_integers(cursor, 8, 8, place);
	else if (floats)
		place_floats(cursor, value, floats, place);
	else if (value->size)
		place_integers(cursor, value->size, value->alignment, place);
}

void arm64_place_result(struct abi_cursor *cursor, const struct abi_value *value,
			struct abi_place *place)
{
	if (goes_by_address(value)) {
		*place = (struct abi_place){ .by_address = true };
		abi_place_add_part(place, X8, 0, 8);
	} else {
		arm64_place_argument(&(struct abi_cursor){}, value, place);
	}
}
