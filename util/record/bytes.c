// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/bytes.h"

#include <linux/perf_event.h>

void bytes_add_zeroes(GByteArray *bytes, size_t count)
{
	if (!count)
		return;
	g_byte_array_set_size(bytes, bytes->len + count);
	memset(bytes->data + bytes->len - count, 0, count);
}

void bytes_add_text(GByteArray *bytes, const char *text, size_t alignment)
{
	size_t length = strlen(text);

	bytes_add(bytes, text, length);
	bytes_add_zeroes(bytes, round_up(length + 1, alignment) - length);
}

size_t bytes_begin_record(GByteArray *bytes, u32 type, u16 misc)
{
	struct perf_event_header header = { .type = type, .misc = misc };

	bytes_add(bytes, &header, sizeof(header));
	return bytes->len - sizeof(header);
}

void bytes_end_record(GByteArray *bytes, size_t start)
{
	u16 size = bytes->len - start;

	g_assert(size == bytes->len - start);
	memcpy(bytes->data + start + offsetof(struct perf_event_header, size), &size, sizeof(size));
}
