/* SPDX-License-Identifier: GPL-2.0-or-later */
/* DWARF's integers of variable length. Bits past the 64th are dropped. */
#pragma once

#include "util/base/cursor.h"

static inline u64 cursor_leb128(struct cursor *cursor, bool is_signed)
{
	u64 value = 0, shift = 0;
	u8 byte;

	if (!is_signed && cursor_left(cursor) && *cursor->at < 0x80)
		return *cursor->at++;
	do {
		byte = cursor_u8(cursor);
		if (shift < 64)
			value |= (u64)(byte & 0x7f) << shift;
		shift += 7;
	} while (byte & 0x80);
	return is_signed && byte & 0x40 ? value | ~low_bits(shift) : value;
}

#define cursor_uleb(cursor) cursor_leb128(cursor, false)
/* In two's complement, so that sums and products of hostile values wrap. */
#define cursor_sleb(cursor) cursor_leb128(cursor, true)
