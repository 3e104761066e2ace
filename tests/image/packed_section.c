// SPDX-License-Identifier: GPL-2.0-or-later
/* Parts of a compressed section, loaded in any order, against the bytes that were compressed. */
#include "util/image/packed_section.h"

#include <libdeflate.h>

#include "tests/support/unit.h"

/* Over the size that is kept whole. */
#define SIZE (18 << 20)

struct sample_section {
	u8 *plain, *packed;
	size_t packed_size;
	GArray *starts; /* u32, of each unit */
};

static const struct elf_file no_file;

static int make_section(void **state)
{
	struct sample_section *sample = *state = g_new(struct sample_section, 1);
	struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(1);
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	*sample = (struct sample_section){ g_malloc(SIZE), g_malloc(SIZE), 0,
					   g_array_new(false, false, sizeof(u32)) };
	for (u32 start = 0, size; start < SIZE; start += size) {
		size = 8 + g_rand_int_range(random, 0, 1 << g_rand_int_range(random, 1, 21));
		size = start + size + 8 > SIZE ? SIZE - start : size;
		memset(sample->plain + start, g_rand_int_range(random, 1, 256), size);
		memcpy(sample->plain + start, &(u32){ size - sizeof(u32) }, sizeof(u32));
		for (u32 at = start + sizeof(u32); at < start + size; at += 97)
			sample->plain[at] = 1 + at % 251;
		g_array_append_val(sample->starts, start);
	}
	sample->packed_size =
		libdeflate_zlib_compress(compressor, sample->plain, SIZE, sample->packed, SIZE);
	libdeflate_free_compressor(compressor);
	return !sample->packed_size;
}

static int free_section(void **state)
{
	struct sample_section *sample = *state;

	g_array_unref(sample->starts);
	g_free(sample->plain);
	g_free(sample->packed);
	g_free(sample);
	return 0;
}

static struct packed_section *open_part(const struct sample_section *sample, size_t packed_size)
{
	return packed_section_create(&no_file, cursor_over(sample->packed, packed_size), SIZE,
				     true);
}

static void test_any_part_is_right_in_any_order(void **state)
{
	const struct sample_section *sample = *state;
	struct packed_section *section = open_part(sample, sample->packed_size);
	g_autoptr(GRand) random = g_rand_new_with_seed(2);

	for (int i = 0; i < 40; i++) {
		u32 offset = g_rand_int_range(random, 0, SIZE);
		u32 size = g_rand_int_range(random, 1, 1 << 19);

		assert_true(packed_section_load(section, offset, size));
		assert_true(!memcmp(packed_section_bytes(section) + offset, sample->plain + offset,
				    MIN(size, SIZE - offset)));
	}
	assert_true(packed_section_load(section, 0, UINT64_MAX));
	assert_true(!memcmp(packed_section_bytes(section), sample->plain, SIZE));
	packed_section_destroy(section);
}

static void test_passing_a_unit_keeps_only_its_head(void **state)
{
	const struct sample_section *sample = *state;
	struct packed_section *section = open_part(sample, sample->packed_size);
	const u8 *bytes = packed_section_bytes(section);

	for (u32 i = 0; i + 1 < sample->starts->len; i++) {
		u32 start = g_array_index(sample->starts, u32, i);
		u32 size = g_array_index(sample->starts, u32, i + 1) - start;

		assert_true(packed_section_load_heads(section, start));
		assert_memory_equal(bytes + start, sample->plain + start,
				    MIN(size, UNIT_HEAD_SIZE));
		assert_true(size <= UNIT_HEAD_SIZE || !bytes[start + size - 1]);
	}
	packed_section_destroy(section);
}

static void test_damage_spoils_only_what_comes_after(void **state)
{
	const struct sample_section *sample = *state;
	struct packed_section *section = open_part(sample, sample->packed_size / 2);

	assert_false(packed_section_load(section, SIZE - 1, 1));
	assert_true(packed_section_load(section, SIZE / 8, 100));
	assert_memory_equal(packed_section_bytes(section) + SIZE / 8, sample->plain + SIZE / 8,
			    100);
	assert_false(packed_section_load_heads(section, UINT64_MAX));
	packed_section_destroy(section);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_any_part_is_right_in_any_order),
		cmocka_unit_test(test_passing_a_unit_keeps_only_its_head),
		cmocka_unit_test(test_damage_spoils_only_what_comes_after),
	};

	return cmocka_run_group_tests(tests, make_section, free_section);
}
