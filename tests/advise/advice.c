// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/support/unit.h"
#include "util/advise/advice_notes.h"
#include "util/advise/run_rate.h"
#include "util/sharing/rivals.h"

#define WINDOW 100

static const struct sighting *meet(struct rivals *rivals, struct sighting sighting)
{
	return rivals_meet(rivals, 1, &sighting, WINDOW);
}

static bool fight(struct sighting first, struct sighting second)
{
	g_autoptr(rivals_t) rivals = rivals_create(NULL);

	meet(rivals, first);
	return meet(rivals, second);
}

static void kernel_data_is_shared_between_cpus_not_tasks(void **state)
{
	struct sighting writer = { .tid = 5, .cpu = 0, .writes = true, .in_kernel = true };
	struct sighting idle = { .tid = 0, .cpu = 0, .writes = true, .in_kernel = true };

	assert_true(fight(writer, (struct sighting){ .tid = 6, .cpu = 1, .in_kernel = true }));
	assert_false(fight(writer, (struct sighting){ .tid = 6, .cpu = 0, .in_kernel = true }));
	assert_false(fight(writer, (struct sighting){ .tid = 5, .cpu = 1, .in_kernel = true }));
	assert_true(fight(idle, (struct sighting){ .tid = 0, .cpu = 1, .in_kernel = true }));
}

static void rivals_are_blamed_as_often_as_they_come(void **state)
{
	g_autoptr(rivals_t) rivals = rivals_create(NULL);
	int blamed[4] = { 0 };

	/* More sightings than the ring holds. */
	for (u64 time = 0; time < 200000; time += 10) {
		for (int i = 0; i < 4; i++)
			meet(rivals, (struct sighting){ .time = time, .tid = i ? 2 : 1 });
		blamed[meet(rivals, (struct sighting){ .time = time, .tid = 3, .writes = true })
			       ->tid]++;
	}
	assert_in_range(blamed[1], 4500, 5500);
	assert_int_equal(blamed[1] + blamed[2], 20000);
}

static void heat_reaches_only_what_must_have_run(void **state)
{
	/* A loop with an if inside, and a return after it. */
	struct instruction code[] = {
		{ .address = 0, .control = CONTROL_BRANCH, .target = 2, .loop_depth = 1 },
		{ .address = 1, .loop_depth = 1 },
		{ .address = 2, .control = CONTROL_BRANCH, .target = 0, .loop_depth = 1 },
		{ .address = 3, .control = CONTROL_RETURN },
	};
	struct function function = { .instructions = code, .count = G_N_ELEMENTS(code) };

	for (u32 i = 0; i < function.count; i++) {
		code[i].length = 1;
		code[i].starts_block = true;
	}
	for (int sampled = 0; sampled < 3; sampled++) {
		double samples[G_N_ELEMENTS(code)] = { 0 };

		samples[sampled] = 10;
		g_autofree double *rates = run_rates(&function, samples, 0);

		assert_true(rates[0] == 10 && rates[2] == 10 && rates[3] == 0);
		assert_true(rates[1] == (sampled == 1 ? 10 : 0));
	}
}

static void the_arms_of_a_branch_share_its_heat(void **state)
{
	struct instruction code[] = {
		{ .address = 0, .length = 1, .control = CONTROL_BRANCH, .target = 2 },
		{ .address = 1, .length = 1, .control = CONTROL_RETURN, .starts_block = true },
		{ .address = 2, .length = 1, .control = CONTROL_RETURN, .starts_block = true },
	};
	struct function function = { .instructions = code, .count = G_N_ELEMENTS(code) };
	g_autofree double *rates = run_rates(&function, (double[]){ 100, 1, 3 }, 0);

	assert_true(rates[1] == 25 && rates[2] == 75);
}

static void size_classes(void **state)
{
	static const u64 kernel[][2] = {
		{ 1, 8 },     { 33, 64 },   { 65, 96 },	  { 97, 128 },
		{ 192, 192 }, { 193, 256 }, { 257, 512 }, { 8193, 16384 }
	};

	for (size_t i = 0; i < G_N_ELEMENTS(kernel); i++)
		assert_int_equal(allocated_size(kernel[i][0], true), kernel[i][1]);
	assert_int_equal(allocated_size(24, false), 32);
	assert_int_equal(allocated_size(25, false), 48);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(kernel_data_is_shared_between_cpus_not_tasks),
		cmocka_unit_test(rivals_are_blamed_as_often_as_they_come),
		cmocka_unit_test(heat_reaches_only_what_must_have_run),
		cmocka_unit_test(the_arms_of_a_branch_share_its_heat),
		cmocka_unit_test(size_classes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
