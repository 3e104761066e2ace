// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/report/change.h"

#include <glib.h>
#include <math.h>

#include "tests/support/unit.h"

#define RISK 0.02
#define TRIALS 4000
#define MOST_RUNS 12

/* How many standard errors an interval reaches, where both means have the same one. */
static double reach(u32 before_runs, u32 after_runs, double risk)
{
	struct series sides[] = { { before_runs, 1e9, before_runs },
				  { after_runs, 1e9, after_runs } };

	return change_interval(sides, 1, risk, false).high / sqrt(2);
}

static void test_quantiles_are_those_of_the_tables(void **state)
{
	assert_in_range(lround(1000 * reach(2, 2, 0.01)), 9924, 9926);
	assert_in_range(lround(1000 * reach(4, 4, 0.02)), 3142, 3144);
	assert_in_range(lround(1000 * reach(6, 6, 0.001)), 4586, 4588);
	assert_in_range(lround(1000 * reach(61, 61, 0.01)), 2616, 2618);
}

static void test_runs_that_agree_give_a_point(void **state)
{
	struct series sides[] = { series_of((u64[]){ 70, 70 }, 2, 0),
				  series_of((u64[]){ 71, 71, 71 }, 3, 0) };
	struct interval interval = change_interval(sides, 1, RISK, false);

	assert_true(interval.low == 1 && interval.high == 1 && interval.noise == 0);
}

static double normal(GRand *random)
{
	return sqrt(-2 * log1p(-g_rand_double(random))) * cos(2 * G_PI * g_rand_double(random));
}

/* One run in ten is disturbed, and takes up to twice as long. */
static struct series simulate(GRand *random, u32 runs, double time, double spread)
{
	u64 times[MOST_RUNS];

	for (u32 i = 0; i < runs; i++) {
		double delay = g_rand_double(random) < 0.1 ? g_rand_double(random) : 0;

		times[i] = (u64)(time * exp(spread * normal(random)) * (1 + delay));
	}
	return series_of(times, runs, 0);
}

static void test_intervals_miss_no_more_often_than_their_risk(void **state)
{
	static const struct {
		u32 runs[2];
		double ratio, spread;
	} cases[] = {
		{ { 2, 2 }, 1, 0.1 },	{ { 4, 4 }, 1, 0.3 },  { { 12, 12 }, 1, 0.05 },
		{ { 2, 12 }, 1, 0.1 },	{ { 12, 3 }, 1, 0.3 }, { { 5, 5 }, 0.4, 0.2 },
		{ { 10, 10 }, 3, 0.1 },
	};
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		int misses = 0;

		for (int trial = 0; trial < TRIALS; trial++) {
			struct series sides[2];

			for (int side = BEFORE; side <= AFTER; side++)
				sides[side] = simulate(random, cases[i].runs[side],
						       side == AFTER ? 1e9 * cases[i].ratio : 1e9,
						       cases[i].spread);
			struct interval interval = change_interval(sides, 1, RISK, false);
			double truth = (cases[i].ratio - 1) * sides[BEFORE].mean;

			misses += truth < interval.low || truth > interval.high;
			assert_int_equal(fabs(change_of(sides)) > interval.noise,
					 interval.low > 0 || interval.high < 0);
		}
		assert_in_range(misses, 1, RISK * TRIALS);
	}
}

/* Runs of one build, on a machine whose speed keeps half of its last deviation. */
static int claims_between_batches(bool may_drift)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(2);
	double speed = 0;
	int claims = 0;

	for (int trial = 0; trial < TRIALS; trial++) {
		struct series sides[2];
		u64 times[MOST_RUNS];

		for (int side = BEFORE; side <= AFTER; side++) {
			for (u32 i = 0; i < MOST_RUNS; i++) {
				speed = speed / 2 + 0.1 * normal(random);
				times[i] = (u64)(1e9 * exp(speed));
			}
			sides[side] = series_of(times, MOST_RUNS, 0);
		}
		claims += fabs(change_of(sides)) > change_interval(sides, 1, RISK, may_drift).noise;
	}
	return claims;
}

static void test_drift_between_batches_is_allowed_for(void **state)
{
	assert_in_range(claims_between_batches(false), 3 * RISK * TRIALS, TRIALS);
	assert_in_range(claims_between_batches(true), 0, RISK * TRIALS);
}

/* How often a change by @ratio is claimed, on a machine that keeps most of its last deviation. */
static int claims_in_turn(double ratio, bool is_paired)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(3);
	double speed = 0;
	int claims = 0;

	for (int trial = 0; trial < TRIALS; trial++) {
		u64 times[2][MOST_RUNS];

		for (u32 i = 0, side = BEFORE; i < 2 * MOST_RUNS; i++) {
			side = i % 2 ? !side : g_rand_boolean(random);
			speed = 0.8 * speed + 0.1 * normal(random);
			times[side][i / 2] = (u64)(1e9 * exp(speed) * (side == AFTER ? ratio : 1));
		}
		struct series sides[] = { series_of(times[BEFORE], MOST_RUNS, 0),
					  series_of(times[AFTER], MOST_RUNS, 0) };
		const u64 *values[] = { times[BEFORE], times[AFTER] };

		claims += fabs(change_of(sides)) >
			  (is_paired ? paired_interval(sides, values, 1, RISK)
				     : change_interval(sides, 1, RISK, false))
				  .noise;
	}
	return claims;
}

static void test_pairs_find_more_at_the_same_risk(void **state)
{
	assert_in_range(claims_in_turn(1, true), 1, 1.25 * RISK * TRIALS);
	assert_in_range(claims_in_turn(0.9, true), 2 * claims_in_turn(0.9, false), TRIALS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_quantiles_are_those_of_the_tables),
		cmocka_unit_test(test_runs_that_agree_give_a_point),
		cmocka_unit_test(test_intervals_miss_no_more_often_than_their_risk),
		cmocka_unit_test(test_drift_between_batches_is_allowed_for),
		cmocka_unit_test(test_pairs_find_more_at_the_same_risk),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
