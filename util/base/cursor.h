/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A bounds-checked reader of untrusted little-endian bytes. A read past the end gives zero and sets
 * @overrun, so a parser reads a whole record and checks once.
 */
#pragma once

#include <string.h>

#include "util/base/ints.h"

struct cursor {
	const u8 *at, *end;
	bool overrun;
};

static inline struct cursor cursor_over(const void *bytes, size_t size)
{
	return (struct cursor){ .at = bytes, .end = size ? (const u8 *)bytes + size : bytes };
}

static inline size_t cursor_left(const struct cursor *cursor)
{
	return cursor->end - cursor->at;
}

/* Step over @size bytes and return them, or NULL if there are fewer. */
static inline const void *cursor_take(struct cursor *cursor, u64 size)
{
	const u8 *start = cursor->at;

	if (size > cursor_left(cursor)) {
		cursor->at = cursor->end;
		cursor->overrun = true;
		return NULL;
	}
	if (size)
		cursor->at += size;
	return start;
}

/* An unsigned integer of 1 to 8 bytes. */
static inline u64 cursor_uint(struct cursor *cursor, size_t size)
{
	const void *bytes = cursor_take(cursor, size);
	u64 value = 0;

	if (bytes)
		memcpy(&value, bytes, size);
	return value;
}

/* A signed integer of 1 to 8 bytes. */
static inline s64 cursor_sint(struct cursor *cursor, size_t size)
{
	unsigned int unused_bits = (64 - 8 * size) % 64;

	return (s64)(cursor_uint(cursor, size) << unused_bits) >> unused_bits;
}

#define cursor_u8(cursor) ((u8)cursor_uint(cursor, 1))
#define cursor_u16(cursor) ((u16)cursor_uint(cursor, 2))
#define cursor_u32(cursor) ((u32)cursor_uint(cursor, 4))
#define cursor_u64(cursor) cursor_uint(cursor, 8)

/* A string with its terminator, or "" if the terminator is missing. */
static inline const char *cursor_string(struct cursor *cursor)
{
	size_t length =
		cursor_left(cursor) ? strnlen((const char *)cursor->at, cursor_left(cursor)) : 0;

	return (const char *)cursor_take(cursor, length + 1) ?: "";
}
