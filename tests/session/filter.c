// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/session/filter.h"

#include "tests/support/unit.h"

static bool is_valid(struct filter_options options)
{
	struct filter filter;
	bool ok = filter_init(&filter, &options, NULL);

	filter_deinit(&filter);
	return ok;
}

static void test_a_template_keeps_its_commas(void **state)
{
	struct filter filter;

	assert_true(filter_init(&filter, &(struct filter_options){ .symbols = "a, Map<K, V>,b" },
				NULL));
	assert_int_equal(g_strv_length(filter.symbols), 3);
	assert_true(filter_accepts_name(filter.symbols, "Map<K, V>"));
	assert_false(filter_accepts_name(filter.symbols, "Map"));
	filter_deinit(&filter);
}

static void test_times_keep_every_nanosecond(void **state)
{
	struct filter filter;

	assert_true(filter_init(&filter,
				&(struct filter_options){ .time = "9999999999.000000001," }, NULL));
	assert_false(filter_accepts_moment(&filter, 0, UINT64_C(9999999999000000000)));
	assert_true(filter_accepts_moment(&filter, 0, UINT64_C(9999999999000000001)));
	filter_deinit(&filter);
}

static void test_slices_share_no_moment(void **state)
{
	struct filter first, second;

	assert_true(filter_init(&first, &(struct filter_options){ .time = "50%/1" }, NULL));
	assert_true(filter_init(&second, &(struct filter_options){ .time = "50%-100%" }, NULL));
	filter_set_duration(&first, 100, 200);
	filter_set_duration(&second, 100, 200);
	for (u64 time = 100; time <= 200; time++)
		assert_true(filter_accepts_moment(&first, 0, time) !=
			    filter_accepts_moment(&second, 0, time));
	filter_deinit(&first);
	filter_deinit(&second);
}

static void test_malformed_lists_are_refused(void **state)
{
	char *numbers[] = { "", "1,", "-1", "2-1", "1-", "x", "1.5", "99999999999999999999" };
	char *times[] = { "", "2,1", "1,2,3", "101%", "60%/2", "10%/0", "1.0000000001", "5%-" };

	assert_true(is_valid((struct filter_options){ .cpus = "0-3,8", .time = "10%/1,10%/3" }));
	for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
		assert_false(is_valid((struct filter_options){ .cpus = numbers[i] }));
	for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
		assert_false(is_valid((struct filter_options){ .time = times[i] }));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_template_keeps_its_commas),
		cmocka_unit_test(test_times_keep_every_nanosecond),
		cmocka_unit_test(test_slices_share_no_moment),
		cmocka_unit_test(test_malformed_lists_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
