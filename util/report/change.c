// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/report/change.h"

#include <glib.h>
#include <math.h>

/* The bounds of the search for a quantile. Above 2, the tail is under 0.046 at best. */
#define LEAST_T 2.0
#define MOST_T 1e15
#define PRECISION 1e-7
/* An interval this wide says nothing, and a wider one would overflow. */
#define MOST_LOG_MARGIN 20
/*
 * A machine's speed wanders, so runs that follow each other agree better than two batches do, and
 * no number of runs averages that out. This many of a run's standard deviations were enough on a
 * very busy machine: see the figures in datatype-prof-diff(1).
 */
#define DRIFT_DEVIATIONS 2

struct series series_of(const u64 *values, u32 runs, double least_variance)
{
	double sum = 0, squares = 0;

	for (u32 i = 0; i < runs; i++)
		sum += (double)values[i];
	double mean = sum / runs;

	for (u32 i = 0; i < runs; i++)
		squares += pow((double)values[i] - mean, 2);
	return (struct series){ runs, mean, fmax(squares / MAX(runs - 1, 1), least_variance),
				least_variance };
}

/*
 * The probability that Student's t is further than @t from 0. That is the regularised incomplete
 * beta function I_x(freedom / 2, 1 / 2), which is summed here as its power series in x.
 */
static double student_tails(double t, double freedom)
{
	double a = freedom / 2, b = 0.5, x = freedom / (freedom + t * t);
	double sum = 1, term = 1;

	for (int n = 0; term > sum * PRECISION * (1 - x); n++) {
		term *= x * (a + b + n) / (a + 1 + n);
		sum += term;
	}
	return sum * exp(a * log(x) + b * log1p(-x) + lgamma(a + b) - lgamma(a + 1) - lgamma(b));
}

static double student_quantile(double risk, double freedom)
{
	double low = LEAST_T, high = MOST_T;

	while (high > low * (1 + PRECISION)) {
		double middle = sqrt(low * high);

		if (student_tails(middle, freedom) > risk)
			low = middle;
		else
			high = middle;
	}
	return high;
}

static double variance_of_mean(const struct series *series)
{
	return series->variance / series->runs;
}

/*
 * Welch's interval lets the sides vary by different amounts, as two builds may. But it
 * is too narrow when a side has few runs against many, and those few happen to agree. Student's
 * pools the sides, and is exact for two sets of runs of one build. The wider one serves both cases.
 */
static double margin_of(const struct series sides[2], double risk, bool may_drift)
{
	double variance = 0, uncertainty = 0, squares = 0, freedom = 0, inverse_runs = 0;

	for (const struct series *side = sides; side < sides + 2; side++) {
		variance += variance_of_mean(side);
		uncertainty += pow(variance_of_mean(side), 2) / (side->runs - 1);
		squares += side->variance * (side->runs - 1);
		freedom += side->runs - 1;
		inverse_runs += 1.0 / side->runs;
	}
	if (variance == 0)
		return 0;
	double welch = student_quantile(risk, variance * variance / uncertainty) * sqrt(variance);
	double student = student_quantile(risk, freedom) * sqrt(squares / freedom * inverse_runs);

	return hypot(fmax(welch, student),
		     may_drift ? DRIFT_DEVIATIONS * sqrt(squares / freedom) : 0);
}

/* @margin is of the logarithm of the ratio. */
static struct interval interval_of(const struct series sides[2], double offset, double margin)
{
	double before = sides[BEFORE].mean + offset, after = sides[AFTER].mean + offset;
	double change = change_of(sides), bounded = fmin(margin, MOST_LOG_MARGIN);

	return (struct interval){
		.low = fmax(change + after * expm1(-margin), -sides[BEFORE].mean),
		.high = change + after * expm1(bounded),
		.noise = change < 0 ? -before * expm1(-margin) : before * expm1(bounded),
	};
}

/*
 * A busy machine slows a run by a factor, so a slow build varies by more milliseconds than a fast
 * one. In logarithms the two vary alike, and fewer runs tell them apart.
 */
struct interval change_interval(const struct series sides[2], double offset, double risk,
				bool may_drift)
{
	double before = sides[BEFORE].mean + offset, after = sides[AFTER].mean + offset;
	struct series logs[] = {
		{ sides[BEFORE].runs, log(before), sides[BEFORE].variance / (before * before) },
		{ sides[AFTER].runs, log(after), sides[AFTER].variance / (after * after) },
	};

	return interval_of(sides, offset, margin_of(logs, risk, may_drift));
}

struct interval paired_interval(const struct series sides[2], const u64 *const values[2],
				double offset, double risk)
{
	double before = sides[BEFORE].mean + offset, after = sides[AFTER].mean + offset;
	double least = sides[BEFORE].least_variance / (before * before) +
		       sides[AFTER].least_variance / (after * after);
	double pairs = sides[BEFORE].runs, squares = 0;

	for (u32 i = 0; i < sides[BEFORE].runs; i++)
		squares += pow(((double)values[AFTER][i] + offset) / after -
				       ((double)values[BEFORE][i] + offset) / before,
			       2);
	double error = sqrt(fmax(squares / (pairs - 1), least) / pairs);

	return interval_of(sides, offset, student_quantile(risk, pairs - 1) * error);
}
