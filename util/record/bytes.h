/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Building perf.data's structures in memory, in this machine's byte order. */
#pragma once

#include <glib.h>

#include "util/base/ints.h"

static inline void bytes_add(GByteArray *bytes, const void *data, size_t size)
{
	if (size)
		g_byte_array_append(bytes, data, size);
}

static inline void bytes_add_u32(GByteArray *bytes, u32 value)
{
	bytes_add(bytes, &value, sizeof(value));
}

static inline void bytes_add_u64(GByteArray *bytes, u64 value)
{
	bytes_add(bytes, &value, sizeof(value));
}

void bytes_add_zeroes(GByteArray *bytes, size_t count);
/* @text and its terminator, padded to a multiple of @alignment. */
void bytes_add_text(GByteArray *bytes, const char *text, size_t alignment);

/* Start a record with a perf_event_header, and return its place for bytes_end_record(). */
size_t bytes_begin_record(GByteArray *bytes, u32 type, u16 misc);
/* Set its size, which must be below 64 KiB. */
void bytes_end_record(GByteArray *bytes, size_t start);

static inline size_t round_up(size_t size, size_t alignment)
{
	return (size + alignment - 1) / alignment * alignment;
}
