// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/report/diff_verdict.h"

#include <math.h>
#include <stdlib.h>

/*
 * At most 1 in 20 comparisons of a build with itself may claim a change anywhere. That risk is
 * dealt in three equal parts: to the total, to the elapsed time, and to all the rows together.
 */
#define RISK_OF_A_PART (0.05 / 3)

/*
 * A count of n samples varies by about its square root, and the machine's speed by some 15% of n.
 * The logarithm of n plus about 1 / (2 * 0.15^2) then varies alike for rows of all sizes.
 */
#define OFFSET_SAMPLES 20

/* Pairing halves the degrees of freedom. With fewer pairs than this, that loses more than it wins.
 */
#define LEAST_PAIRS 6

/*
 * What sampling alone does to one run's amount. The number of a run's samples is no matter of
 * chance, but for the last one; which of them fall on this row is.
 */
static double sampling_variance(const struct diff *diff, const struct cost *cost, enum side side)
{
	const struct session *session = diff->sessions[side];
	const struct cost *total = &diff->total->costs[side];
	double amount = 0;

	if (diff->basis != BASIS_REPEATS || !total->samples)
		return 0;
	for (u32 i = 0; i < session->input_count; i++)
		amount += (double)cost->amounts[i];
	double spread = cost->squares - amount * amount / (double)session->metrics.samples;

	return spread / session->input_count + total->squares / (double)total->samples;
}

static enum change_status status_of(const struct comparison *comparison, enum diff_basis basis)
{
	const struct series *sides = comparison->sides;
	double change = change_of(sides);

	if (basis == BASIS_EXACT && change == 0 && comparison->interval.noise == 0)
		return CHANGE_SAME;
	if (fabs(change) <= comparison->interval.noise)
		return CHANGE_NOISE;
	if (basis == BASIS_NONE)
		return CHANGE_UNPROVEN;
	if (sides[BEFORE].mean == 0 || sides[AFTER].mean == 0)
		return change > 0 ? CHANGE_NEW : CHANGE_GONE;
	return change < 0 ? CHANGE_LESS : CHANGE_MORE;
}

static void measure_row(const struct diff *diff, struct diff_row *row)
{
	for (int side = BEFORE; side <= AFTER; side++)
		row->comparison.sides[side] =
			series_of(row->costs[side].amounts, diff->sessions[side]->input_count,
				  sampling_variance(diff, &row->costs[side], side));
}

/* Over the runs of both sides, so that it does not depend on which side a run is on. */
static double amount_of(const struct diff_row *row)
{
	const struct series *sides = row->comparison.sides;

	return sides[BEFORE].mean * sides[BEFORE].runs + sides[AFTER].mean * sides[AFTER].runs;
}

static double offset_of(const struct diff *diff)
{
	const struct cost *costs = diff->total->costs;
	u64 samples = costs[BEFORE].samples + costs[AFTER].samples;

	return OFFSET_SAMPLES * fmax(amount_of(diff->total) / (double)MAX(samples, 1), 1);
}

static struct interval interval_of(const struct diff *diff, const struct series sides[2],
				   const u64 *before, const u64 *after, double offset, double risk)
{
	if (!diff->partners)
		return change_interval(sides, offset, risk, diff->is_in_batches);
	g_autofree u64 *partners = g_new(u64, sides[BEFORE].runs);

	for (u32 i = 0; i < sides[BEFORE].runs; i++)
		partners[i] = after[diff->partners[i]];
	return paired_interval(sides, (const u64 *[]){ before, partners }, offset, risk);
}

static void judge_row(const struct diff *diff, struct diff_row *row, double risk)
{
	struct comparison *comparison = &row->comparison;
	double variance = 0;

	/* Even a simulator's counts vary if the program has threads, so repeats always count. */
	if (is_repeated(comparison)) {
		comparison->interval =
			interval_of(diff, comparison->sides, row->costs[BEFORE].amounts,
				    row->costs[AFTER].amounts, offset_of(diff), risk);
	} else if (diff->basis == BASIS_EXACT) {
		comparison->interval.low = comparison->interval.high = change_of(comparison->sides);
	} else {
		for (int side = BEFORE; side <= AFTER; side++)
			variance += row->costs[side].squares / pow(comparison->sides[side].runs, 2);
		comparison->interval.noise = DIFF_NOISE_ERRORS * sqrt(variance);
	}
	comparison->status = status_of(comparison, diff->basis);
}

/*
 * Each row is one more chance of a false claim, so the rows share one risk. They share it by their
 * cost: a thousand rows of a few samples each then take little from the few that matter.
 */
static double risk_of(const struct diff *diff, const struct diff_row *row)
{
	return RISK_OF_A_PART * amount_of(row) / fmax(amount_of(diff->total), 1);
}

static void judge_group(const struct diff *diff, struct diff_row *group)
{
	/* A group and its only part are one claim. */
	double levels = group->parts->len > 1 ? 2 : 1;

	measure_row(diff, group);
	judge_row(diff, group, risk_of(diff, group) / levels);
	for (guint i = 0; i < group->parts->len; i++) {
		struct diff_row *part = group->parts->pdata[i];

		measure_row(diff, part);
		judge_row(diff, part, risk_of(diff, part) / levels);
	}
}

static bool measure_elapsed(const struct session *session, u64 *times, struct series *series)
{
	for (u32 i = 0; i < session->input_count; i++) {
		const struct command_life *command = &session->inputs[i].command;

		if (command->end <= command->start)
			return false;
		times[i] = command->end - command->start;
	}
	*series = series_of(times, session->input_count, 0);
	return true;
}

static void judge_elapsed(struct diff *diff)
{
	struct comparison *elapsed = &diff->elapsed;
	g_autofree u64 *before = g_new(u64, diff->sessions[BEFORE]->input_count);
	g_autofree u64 *after = g_new(u64, diff->sessions[AFTER]->input_count);

	diff->has_elapsed =
		measure_elapsed(diff->sessions[BEFORE], before, &elapsed->sides[BEFORE]) &&
		measure_elapsed(diff->sessions[AFTER], after, &elapsed->sides[AFTER]);
	if (!diff->has_elapsed)
		return;
	if (is_repeated(elapsed))
		elapsed->interval =
			interval_of(diff, elapsed->sides, before, after, 1, RISK_OF_A_PART);
	elapsed->status = status_of(elapsed, is_repeated(elapsed) ? BASIS_REPEATS : BASIS_NONE);
}

/*
 * Whether the sides' typical moments are further apart than the runs' moments spread, and than a
 * run lasts. Two batches are over 1.5 standard deviations apart, and runs in turn under 0.8.
 */
static bool is_in_batches(const struct diff *diff)
{
	u32 runs = diff->sessions[BEFORE]->input_count + diff->sessions[AFTER]->input_count;
	g_autofree u64 *moments = g_new(u64, runs);
	u64 *next = moments;
	struct series sides[2];
	double duration = 0;

	for (int side = BEFORE; side <= AFTER; side++) {
		const struct session *session = diff->sessions[side];

		for (u32 i = 0; i < session->input_count; i++) {
			const struct profile_counts *counts =
				&profile_info(session->inputs[i].profile)->counts;

			next[i] = counts->first_time / 2 + counts->last_time / 2;
			duration += ((double)counts->last_time - (double)counts->first_time) / runs;
		}
		sides[side] = series_of(next, session->input_count, 0);
		next += session->input_count;
	}
	return fabs(change_of(sides)) > fmax(duration, sqrt(series_of(moments, runs, 0).variance));
}

struct run {
	u64 start, end;
	enum side side;
	u32 number;
};

static int compare_runs(const void *left, const void *right)
{
	const struct run *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

/*
 * Runs are pairs if they were made one at a time, two by two. Each side must go first as often as
 * the other, or a machine that slowly warms up would shift every pair alike, and seem a change.
 */
static u32 *find_partners(const struct diff *diff)
{
	u32 count = diff->sessions[BEFORE]->input_count;
	int lead = 0;

	if (count < LEAST_PAIRS || count != diff->sessions[AFTER]->input_count)
		return NULL;
	g_autofree struct run *runs = g_new(struct run, 2 * count);
	g_autofree u32 *partners = g_new(u32, count);

	for (u32 i = 0; i < 2 * count; i++) {
		const struct profile_counts *counts =
			&profile_info(diff->sessions[i % 2]->inputs[i / 2].profile)->counts;

		runs[i] = (struct run){ counts->first_time, counts->last_time, i % 2, i / 2 };
	}
	qsort(runs, 2 * (size_t)count, sizeof(*runs), compare_runs);
	for (u32 i = 0; i < 2 * count; i += 2) {
		const struct run *pair = &runs[i];
		bool is_swapped = pair->side == AFTER;

		if (pair[0].side == pair[1].side || pair[1].start <= pair[0].end ||
		    (i && pair->start <= pair[-1].end))
			return NULL;
		partners[pair[is_swapped].number] = pair[!is_swapped].number;
		lead += is_swapped ? -1 : 1;
	}
	return abs(lead) <= 1 ? g_steal_pointer(&partners) : NULL;
}

void diff_judge(struct diff *diff)
{
	diff->partners = find_partners(diff);
	diff->is_in_batches = is_in_batches(diff);
	measure_row(diff, diff->total);
	judge_row(diff, diff->total, RISK_OF_A_PART);
	for (guint i = 0; i < diff->groups->len; i++)
		judge_group(diff, diff->groups->pdata[i]);
	judge_elapsed(diff);
}
