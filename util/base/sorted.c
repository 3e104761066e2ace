// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/base/sorted.h"

#include <string.h>

#define DIGIT_BITS 11
#define DIGIT_VALUES (1 << DIGIT_BITS)

struct sort_key {
	u64 key;
	size_t index;
};

static u64 key_at(const char *element, size_t key_offset)
{
	return *(const u64 *)(element + key_offset);
}

static void sort_by_digit(const struct sort_key *from, struct sort_key *to, size_t count, int shift)
{
	u32 next[DIGIT_VALUES + 1] = {};

	for (size_t i = 0; i < count; i++)
		next[(from[i].key >> shift) % DIGIT_VALUES + 1]++;
	for (size_t digit = 1; digit < DIGIT_VALUES; digit++)
		next[digit] += next[digit - 1];
	for (size_t i = 0; i < count; i++)
		to[next[(from[i].key >> shift) % DIGIT_VALUES]++] = from[i];
}

void sorted_sort(GArray *array, size_t key_offset)
{
	size_t size = g_array_get_element_size(array), count = array->len;
	g_autofree struct sort_key *buffers = g_new(struct sort_key, 2 * count + 1);
	struct sort_key *keys = buffers, *spare = buffers + count;
	u64 varying_bits = 0;
	bool in_order = true;

	for (size_t i = 0; i < count; i++) {
		keys[i] = (struct sort_key){ key_at(array->data + i * size, key_offset), i };
		varying_bits |= keys[i].key ^ keys[0].key;
		in_order &= !i || keys[i - 1].key <= keys[i].key;
	}
	if (in_order)
		return;
	for (int shift = 0; shift < 64; shift += DIGIT_BITS) {
		struct sort_key *sorted = spare;

		if (!((varying_bits >> shift) % DIGIT_VALUES))
			continue;
		sort_by_digit(keys, sorted, count, shift);
		spare = keys;
		keys = sorted;
	}
	g_autofree char *original = g_memdup2(array->data, count * size);

	for (size_t i = 0; i < count; i++)
		memcpy(array->data + i * size, original + keys[i].index * size, size);
}

size_t sorted_rank(const GArray *array, size_t key_offset, u64 key)
{
	size_t size = g_array_get_element_size((GArray *)array), low = 0, high = array->len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (key_at(array->data + middle * size, key_offset) <= key)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
