// SPDX-License-Identifier: GPL-2.0-or-later
/* What a layout would cost: the lines that are fetched, and those that are fought over. */
#include "util/advise/demand.h"

/* Fewer objects than this share start too rarely at a place for it to decide anything. */
#define MIN_PHASE_SHARE 0.05
/* A line that no order can change, of a long array, is numbered from here by its member. */
#define DISTANT_LINE BIT(60)

struct fetch {
	u64 line;
	double weight;
};

/* A layout, for an object that starts @phase bytes into a line. */
struct placing {
	const struct demand *demand;
	const struct arrangement *arrangement;
	u32 phase;
	GArray *fetches;
};

static const struct spot *spots_of(const struct placing *placing)
{
	return (const struct spot *)placing->demand->spots->data;
}

static void find_lines(const struct placing *placing, const struct spot *spot, u64 *first,
		       u64 *last)
{
	u64 start = placing->phase + placing->arrangement->bits[spot->member] / 8 + spot->offset;

	*first = *last = DISTANT_LINE + spot->member;
	if (spot->width) {
		*first = start / placing->demand->line_size;
		*last = (start + spot->width - 1) / placing->demand->line_size;
	}
}

static void fetch(struct placing *placing, const struct spot *spot, double weight)
{
	u64 line, last;

	for (find_lines(placing, spot, &line, &last); line <= last; line++)
		g_array_append_val(placing->fetches, ((struct fetch){ line, weight }));
}

static int compare_fetches(const void *left, const void *right)
{
	const struct fetch *a = left, *b = right;

	return (a->line > b->line) - (a->line < b->line)
		       ?: (a->weight < b->weight) - (a->weight > b->weight);
}

/* The sum of each line's largest weight since the last call. */
static double settle(struct placing *placing)
{
	const struct fetch *fetches = (const struct fetch *)placing->fetches->data;
	double sum = 0;

	g_array_sort(placing->fetches, compare_fetches);
	for (guint i = 0; i < placing->fetches->len; i++)
		sum += !i || fetches[i].line != fetches[i - 1].line ? fetches[i].weight : 0;
	g_array_set_size(placing->fetches, 0);
	return sum;
}

/* Each function may find the object cold, or find what the others left; both count. */
static double weigh_fetches(struct placing *placing)
{
	const struct demand *demand = placing->demand;
	double sum = 0;

	for (guint i = 0; i < demand->uses->len; i++) {
		const GArray *shares = g_array_index(demand->uses, struct use, i).shares;

		for (guint j = 0; j < shares->len; j++) {
			struct share share = g_array_index(shares, struct share, j);

			fetch(placing, &spots_of(placing)[share.spot], share.weight);
		}
		sum += settle(placing);
	}
	for (guint i = 0; i < demand->spots->len; i++)
		fetch(placing, &spots_of(placing)[i], spots_of(placing)[i].weight);
	return sum + settle(placing);
}

static bool is_hot_in(const struct placing *placing, const struct spot *spot, u32 chunk)
{
	return spot->is_hot && placing->demand->rules->slots[spot->member].chunk == chunk;
}

/* An open index may fall anywhere in its array, and so beside what comes before or after. */
static void find_reach(const struct placing *placing, const struct spot *spot, u64 *first,
		       u64 *last)
{
	struct spot whole = { spot->member, 0,
			      MIN(placing->demand->rules->members[spot->member].size, UINT32_MAX) };

	find_lines(placing, spot->width ? spot : &whole, first, last);
}

static bool spots_share_a_line(const struct placing *placing, const struct spot *a,
			       const struct spot *b)
{
	u64 first, last, other_first, other_last;

	find_reach(placing, a, &first, &last);
	find_reach(placing, b, &other_first, &other_last);
	return first <= other_last && other_first <= last;
}

static bool share_a_line(const struct placing *placing, u32 a, u32 b)
{
	const struct spot *spots = spots_of(placing), *end = spots + placing->demand->spots->len;

	for (const struct spot *spot = spots; spot < end; spot++) {
		if (!is_hot_in(placing, spot, a))
			continue;
		for (const struct spot *other = spots; other < end; other++) {
			if (is_hot_in(placing, other, b) &&
			    spots_share_a_line(placing, spot, other))
				return true;
		}
	}
	return false;
}

static void measure_phase(struct placing *placing, double share, struct measure *measure)
{
	const GArray *fights = placing->demand->fights;
	u32 pairs = 0;

	measure->real_fetches += share * weigh_fetches(placing);
	for (guint i = 0; i < fights->len; i++) {
		struct fight fight = g_array_index(fights, struct fight, i);

		if (share_a_line(placing, fight.writer, fight.other)) {
			measure->fights += share * fight.samples;
			pairs++;
		}
	}
	measure->false_pairs = MAX(measure->false_pairs, pairs);
}

/* Objects stay where they were seen, unless the layout asks for more alignment than they had. */
static void measure_phases(struct placing *placing, struct measure *measure)
{
	const u64 *phases = placing->demand->usage->phases;
	u32 alignment = placing->arrangement->alignment;
	u64 total = 0, counted = 0;

	for (int i = 0; i < MAX_PHASES; i++)
		total += phases[i];
	for (int i = 0; i < MAX_PHASES; i++)
		counted += (double)phases[i] >= MIN_PHASE_SHARE * (double)total ? phases[i] : 0;
	if (!counted || alignment > placing->demand->rules->alignment) {
		measure_phase(placing, 1, measure);
		return;
	}
	for (int i = 0; i < MAX_PHASES; i++) {
		placing->phase = i * PHASE_STEP;
		if ((double)phases[i] >= MIN_PHASE_SHARE * (double)total)
			measure_phase(placing, (double)phases[i] / (double)counted, measure);
	}
}

static u32 count_joined(const struct placing *placing)
{
	const GArray *apart = placing->demand->apart;
	u32 count = 0;

	for (guint i = 0; i < apart->len; i++) {
		struct spot_pair pair = g_array_index(apart, struct spot_pair, i);

		count += spots_share_a_line(placing, &spots_of(placing)[pair.first],
					    &spots_of(placing)[pair.second]);
	}
	return count;
}

struct measure demand_measure(const struct demand *demand, const struct arrangement *arrangement)
{
	g_autoptr(GArray) fetches = g_array_new(FALSE, FALSE, sizeof(struct fetch));
	struct placing placing = { demand, arrangement, 0, fetches };
	struct measure measure = { .size = arrangement_size(arrangement) };

	for (guint i = 0; i < demand->spots->len; i++) {
		if (spots_of(&placing)[i].is_hot)
			fetch(&placing, &spots_of(&placing)[i], 1);
	}
	measure.hot_lines = (u32)settle(&placing);
	measure.fetches = weigh_fetches(&placing);
	u32 joined = count_joined(&placing);

	measure_phases(&placing, &measure);
	measure.false_pairs += joined;
	return measure;
}

u32 demand_lines_of_use(const struct demand *demand, const struct arrangement *arrangement,
			const struct use *use)
{
	g_autoptr(GArray) fetches = g_array_new(FALSE, FALSE, sizeof(struct fetch));
	struct placing placing = { demand, arrangement, 0, fetches };

	for (guint i = 0; i < use->shares->len; i++) {
		const struct spot *spot =
			&spots_of(&placing)[g_array_index(use->shares, struct share, i).spot];

		if (spot->is_hot)
			fetch(&placing, spot, 1);
	}
	return (u32)settle(&placing);
}
