// SPDX-License-Identifier: GPL-2.0-or-later
/* Where the kernel puts its array of struct page, which depends on its version and its options. */
#include "arch/arm64/arm64.h"

#define STRUCT_PAGE_SHIFT 6

static const struct address_space {
	u8 page_shift;
	u8 bits;       /* VA_BITS */
	u8 least_bits; /* VA_BITS_MIN, which is what a processor without 52 bits gets */
} address_spaces[] = {
	{ 12, 39, 39 }, { 12, 48, 48 }, { 12, 52, 48 }, { 14, 47, 47 }, { 14, 48, 48 },
	{ 14, 52, 47 }, { 16, 42, 42 }, { 16, 48, 48 }, { 16, 52, 48 },
};

static bool is_start_in(const struct address_space *space, u64 constant)
{
	unsigned int shift = space->page_shift - STRUCT_PAGE_SHIFT;
	u64 size = (BIT(space->bits) - BIT(space->least_bits - 1)) >> shift;

	/* It ends a gigabyte below the top. */
	if (constant == -BIT(30) - size)
		return true;
	/* Older kernels start it at a power of two. One of those is too common as a mask. */
	return constant == -BIT(space->bits - shift) && constant != -BIT(32);
}

bool arm64_is_page_array(u64 constant)
{
	for (size_t i = 0; i < G_N_ELEMENTS(address_spaces); i++) {
		if (is_start_in(&address_spaces[i], constant))
			return true;
	}
	return false;
}
