// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/support/unit.h"
#include "util/heap/live_objects.h"
#include "util/profile/alloc_stream.h"

#define SEED 1
#define CELLS 600

static u64 random_number(GRand *random)
{
	return ((u64)g_rand_int(random) << 32 | g_rand_int(random)) >>
	       g_rand_int_range(random, 0, 64);
}

static void test_operations_come_back(void **state)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
	struct alloc_batch writing = {}, reading = {};
	u8 bytes[ALLOC_MAX_OP_SIZE];

	for (int i = 0; i < 2000; i++) {
		struct alloc_op back, op = {
			.kind = g_rand_int_range(random, ALLOC_OP_ALLOC, ALLOC_OP_LOST + 1),
			.slot = random_number(random) % ALLOC_MAX_SLOTS,
			.depth = random_number(random) % (ALLOC_MAX_FRAMES + 1),
			.time = writing.time + g_rand_int(random),
			.address = random_number(random),
			.size = random_number(random),
		};

		for (u32 j = 0; j < op.depth; j++)
			op.frames[j] = random_number(random);
		size_t size = alloc_batch_write_op(&writing, &op, bytes) - bytes;
		struct cursor whole = cursor_over(bytes, size), cut = cursor_over(bytes, size - 1);
		struct alloc_batch spare = reading;

		assert_false(alloc_batch_read_op(&spare, &cut, &back));
		assert_true(alloc_batch_read_op(&reading, &whole, &back));
		assert_true(back.kind == op.kind && !cursor_left(&whole));
		if (op.kind == ALLOC_OP_STACK)
			assert_true(back.slot == op.slot && back.depth == op.depth &&
				    !memcmp(back.frames, op.frames, op.depth * sizeof(u64)));
		if (op.kind == ALLOC_OP_ALLOC || op.kind == ALLOC_OP_FREE)
			assert_true(back.time == op.time && back.address == op.address);
		if (op.kind == ALLOC_OP_ALLOC)
			assert_true(back.size == op.size && back.slot == op.slot);
	}
}

static void add_size(const struct live_object *object, void *sum)
{
	*(u64 *)sum += object->size;
}

/* Cells of @cell_size bytes hold one object or none, so an array of sizes is the model. */
static void check_against_cells(u64 cell_size)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
	const u64 base = UINT64_C(0xffff888000000000) - 40;
	struct live_objects objects = {};
	u64 sizes[CELLS] = {}, total = 0, found_total = 0;

	for (int i = 0; i < 20000; i++) {
		u64 cell = g_rand_int(random) % CELLS, offset = random_number(random) % cell_size;
		u64 start = base + cell * cell_size;
		struct live_object *object = live_objects_holding(&objects, start + offset);

		assert_int_equal(object ? object->address : 0, offset < sizes[cell] ? start : 0);
		object = live_objects_at(&objects, start);
		assert_int_equal(object ? object->size : 0, sizes[cell]);
		total -= sizes[cell];
		/* By turns it fills and empties. */
		sizes[cell] = object || i / 4000 % 2 ? 0 : 1 + random_number(random) % cell_size;
		total += sizes[cell];
		if (object)
			live_objects_remove(&objects, object);
		else if (sizes[cell])
			live_objects_add(&objects, &(struct live_object){ start, sizes[cell] });
	}
	live_objects_foreach(&objects, add_size, &found_total);
	assert_int_equal(found_total, total);
	live_objects_clear(&objects);
}

static void test_objects_are_found(void **state)
{
	const u64 cell_sizes[] = { 8, 48, 520, 5000, 300000 };

	for (size_t i = 0; i < G_N_ELEMENTS(cell_sizes); i++)
		check_against_cells(cell_sizes[i]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_operations_come_back),
		cmocka_unit_test(test_objects_are_found),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
