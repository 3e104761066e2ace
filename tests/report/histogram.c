// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/report/histogram.h"

#include "tests/support/unit.h"

struct fixture {
	struct session session;
	struct access access;
	struct site site;
	struct histogram *histogram; /* by pid and cpu */
};

static struct hit hit_of(struct fixture *fixture, u32 pid, u32 cpu, u64 weight)
{
	return (struct hit){ &fixture->site, &fixture->site.target, .pid = pid, .cpu = cpu,
			     .amounts = { .samples = 1, .weight = weight } };
}

static int set_up(void **state)
{
	static const u32 samples[][3] = {
		{ 1, 0, 10 }, { 2, 0, 35 }, { 1, 1, 30 }, { 1, 0, 5 }, { 3, 1, 20 }
	};
	struct fixture *fixture = g_new0(struct fixture, 1);
	struct metrics *metrics = &fixture->session.metrics;
	static struct profile_event event = { "cycles" };
	static const struct profile_info info = { .events = &event, .event_count = 1 };
	struct sort_keys keys = { 0 };

	metrics_init(metrics);
	g_free(metrics_add_events(metrics, &info));
	metrics_prepare(metrics);
	metrics_event(metrics, 0)->total = (struct amounts){ .samples = 5, .weight = 100 };
	metrics_finish(metrics);
	sort_keys_parse(&keys, "pid,cpu", NULL);
	fixture->site.target.access = &fixture->access;
	fixture->histogram = histogram_create(&fixture->session, &keys);
	for (size_t i = 0; i < G_N_ELEMENTS(samples); i++) {
		struct hit hit = hit_of(fixture, samples[i][0], samples[i][1], samples[i][2]);

		histogram_add(fixture->histogram, &hit);
	}
	*state = fixture;
	return 0;
}

static int tear_down(void **state)
{
	struct fixture *fixture = *state;

	histogram_destroy(fixture->histogram);
	metrics_deinit(&fixture->session.metrics);
	g_free(fixture);
	return 0;
}

/* Sort, and compare the weights of the rows that are shown. */
static void check_order(struct histogram *histogram, const char *column,
			struct histogram_order order, const char *expected)
{
	g_autoptr(GString) weights = g_string_new(NULL);

	assert_true(histogram_order_by(&order, &histogram->keys, &histogram->session->metrics,
				       column, NULL));
	histogram_sort(histogram, &order);
	for (guint i = 0; i < histogram->rows->len; i++) {
		const struct histogram_row *row = histogram->rows->pdata[i];

		if (histogram_shows(histogram, row, &order))
			g_string_append_printf(weights, "%" PRIu64 " ",
					       row->counters[COUNTER_WEIGHT]);
	}
	assert_string_equal(g_strchomp(weights->str), expected);
}

static void test_any_column_orders_the_rows(void **state)
{
	struct histogram *histogram = ((struct fixture *)*state)->histogram;

	check_order(histogram, NULL, (struct histogram_order){ 0 }, "35 30 20 15");
	check_order(histogram, "samples", (struct histogram_order){ 0 }, "15 35 30 20");
	check_order(histogram, "cpu", (struct histogram_order){ 0 }, "35 15 30 20");
	check_order(histogram, "pid", (struct histogram_order){ .is_reversed = true },
		    "20 35 15 30");
	check_order(histogram, NULL, (struct histogram_order){ .percent_limit = 30 }, "35 30");
}

static void test_groups_keep_the_total_and_sort_their_parts(void **state)
{
	struct fixture *fixture = *state;

	fixture->histogram = histogram_group(fixture->histogram, 1);
	check_order(fixture->histogram, NULL, (struct histogram_order){ 0 }, "45 35 20");
	const struct histogram_row *first = fixture->histogram->rows->pdata[0];

	assert_int_equal(fixture->histogram->totals[COUNTER_WEIGHT], 100);
	assert_int_equal(first->parts->len, 2);
	assert_int_equal(((struct histogram_row *)first->parts->pdata[0])->values[1].number, 1);
}

static void test_recursion_is_included_once(void **state)
{
	struct fixture *fixture = *state;
	struct histogram_row *row = fixture->histogram->rows->pdata[0];
	struct hit hit = hit_of(fixture, 0, 0, 25);

	histogram_include(fixture->histogram, row, &hit, 1);
	histogram_include(fixture->histogram, row, &hit, 1);
	histogram_include(fixture->histogram, row, &hit, 2);
	assert_int_equal(row->inclusive[COUNTER_WEIGHT], 50);
	check_order(fixture->histogram, NULL, (struct histogram_order){ .is_inclusive = true },
		    "15 35 30 20");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(test_any_column_orders_the_rows, set_up, tear_down),
		cmocka_unit_test_setup_teardown(test_groups_keep_the_total_and_sort_their_parts,
						set_up, tear_down),
		cmocka_unit_test_setup_teardown(test_recursion_is_included_once, set_up, tear_down),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
