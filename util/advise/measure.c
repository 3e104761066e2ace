// SPDX-License-Identifier: GPL-2.0-or-later
/* What a layout would cost: the lines that are fetched, and those that are fought over. */
#include "util/advise/demand.h"

#include <math.h>

/* Fewer objects than this share start too rarely at a place for it to decide anything. */
#define MIN_PHASE_SHARE 0.05
#define MANY_OBJECTS 64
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

/*
 * Where malloc happened to put objects depends on the input, and a layout should not be tuned to
 * that. So if they start at several places, all with that alignment count alike.
 */
static void even_out(double shares[MAX_PHASES], u32 count)
{
	u32 bits = 0, seen = 0;

	for (u32 i = 0; i < MAX_PHASES; i++) {
		bits |= shares[i] > 0 ? i : 0;
		seen += shares[i] > 0;
	}
	u32 step = bits & -bits;

	for (u32 i = 0; seen > 1 && i < MAX_PHASES; i++)
		shares[i] = i < count && i % step == 0 ? (double)step / count : 0;
}

/*
 * The share of the objects that start at each place in a line. They stay where they were seen,
 * unless the layout asks for more alignment than they had.
 */
static void find_phases(const struct placing *placing, double shares[MAX_PHASES])
{
	const u64 *phases = placing->demand->usage->phases;
	double total = 0, counted = 0;

	for (int i = 0; i < MAX_PHASES; i++)
		total += (double)phases[i];
	for (int i = 0; i < MAX_PHASES; i++) {
		shares[i] = (double)phases[i] >= MIN_PHASE_SHARE * total ? (double)phases[i] : 0;
		counted += shares[i];
	}
	bool is_known =
		counted > 0 && placing->arrangement->alignment <= placing->demand->rules->alignment;

	for (int i = 0; i < MAX_PHASES; i++)
		shares[i] = is_known ? shares[i] / counted : !i;
	if (g_hash_table_size(placing->demand->usage->objects) >= MANY_OBJECTS)
		even_out(shares, placing->demand->line_size / PHASE_STEP);
}

static void measure_phases(struct placing *placing, struct measure *measure)
{
	double shares[MAX_PHASES];

	find_phases(placing, shares);
	for (int i = 0; i < MAX_PHASES; i++) {
		placing->phase = i * PHASE_STEP;
		if (shares[i] > 0)
			measure_phase(placing, shares[i], measure);
	}
	measure->is_off_line = shares[0] < 1;
}

/* The lines that hold the hot spots of @use, or all hot spots if it is NULL. */
static u32 count_lines(struct placing *placing, const struct use *use)
{
	for (guint i = 0; i < (use ? use->shares : placing->demand->spots)->len; i++) {
		u32 index = use ? g_array_index(use->shares, struct share, i).spot : i;

		if (spots_of(placing)[index].is_hot)
			fetch(placing, &spots_of(placing)[index], 1);
	}
	return (u32)settle(placing);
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

	measure.hot_lines = count_lines(&placing, NULL);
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

	return count_lines(&placing, use);
}

double demand_mean_lines(const struct demand *demand, const struct arrangement *arrangement,
			 const struct use *use)
{
	g_autoptr(GArray) fetches = g_array_new(FALSE, FALSE, sizeof(struct fetch));
	struct placing placing = { demand, arrangement, 0, fetches };
	double shares[MAX_PHASES], lines = 0;

	find_phases(&placing, shares);
	for (int i = 0; i < MAX_PHASES; i++) {
		placing.phase = i * PHASE_STEP;
		lines += shares[i] > 0 ? shares[i] * count_lines(&placing, use) : 0;
	}
	return lines;
}

bool demand_has_fight(const struct demand *demand, const struct arrangement *arrangement,
		      struct fight fight)
{
	struct placing placing = { demand, arrangement };
	double shares[MAX_PHASES];

	find_phases(&placing, shares);
	for (int i = 0; i < MAX_PHASES; i++) {
		placing.phase = i * PHASE_STEP;
		if (shares[i] > 0 && share_a_line(&placing, fight.writer, fight.other))
			return true;
	}
	return false;
}

static u64 offset_of_chunk(const struct arrangement *arrangement, const struct demand *demand,
			   u32 chunk)
{
	return arrangement->bits[demand->chunks[chunk].busiest] / 8;
}

/*
 * A quick stand-in for the cost of fetches and fights. A line costs as much with one hot member as
 * with two, so moving the first of two away gains nothing by itself. The root of each line's weight
 * does reward it.
 */
double demand_spread(const struct demand *demand, const struct arrangement *arrangement)
{
	const struct spot *spots = (const struct spot *)demand->spots->data;
	u32 step = CLAMP(arrangement->alignment, demand->line_size / 4, demand->line_size);
	double sum = 0, fights = 0;

	for (u32 phase = 0; phase < demand->line_size; phase += step) {
		/* Lines that are far apart may share an entry, which only blurs the estimate. */
		double lines[128] = { 0 };

		for (guint i = 0; i < demand->spots->len; i++) {
			u64 offset =
				phase + arrangement->bits[spots[i].member] / 8 + spots[i].offset;

			if (spots[i].width)
				lines[offset / demand->line_size % G_N_ELEMENTS(lines)] +=
					spots[i].weight;
		}
		for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
			sum += lines[i] > 0 ? sqrt(lines[i] * demand->usage->samples) : 0;
	}
	for (guint i = 0; i < demand->fights->len; i++) {
		struct fight fight = g_array_index(demand->fights, struct fight, i);
		double distance = fabs((double)offset_of_chunk(arrangement, demand, fight.writer) -
				       (double)offset_of_chunk(arrangement, demand, fight.other));

		fights += fight.samples * MAX(1 - distance / demand->line_size, 0);
	}
	return sum * step / demand->line_size + FIGHT_COST * fights;
}

static bool are_on_one_line(const struct demand *demand, const struct arrangement *arrangement,
			    u32 a, u32 b)
{
	return offset_of_chunk(arrangement, demand, a) / demand->line_size ==
	       offset_of_chunk(arrangement, demand, b) / demand->line_size;
}

/* A lock or an atomic counter is there to be written by several CPUs, even if none was seen to. */
bool demand_exposes_readers(const struct demand *demand, const struct arrangement *old,
			    const struct arrangement *new)
{
	for (u32 a = 0; a < demand->rules->chunk_count; a++) {
		const struct chunk_demand *writer = &demand->chunks[a];
		bool is_shared = writer->is_contended || writer->is_atomic || writer->is_lock;

		for (u32 b = 0; is_shared && b < demand->rules->chunk_count; b++) {
			if (a != b && demand->chunks[b].is_hot && !demand->chunks[b].is_written &&
			    are_on_one_line(demand, new, a, b) &&
			    !are_on_one_line(demand, old, a, b))
				return true;
		}
	}
	return false;
}
