// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The best single move is made again and again, until none helps. Then the shortest start of that
 * series is taken that has most of its gain, and any move that it can do without is undone.
 */
#include "util/advise/moves.h"

#include <math.h>

#include "util/advise/reorder.h"

#define MOST_OF_THE_GAIN 0.9
#define MAX_STEPS 48
/* Of the moves that look best by spread(), this many are measured in full. */
#define SHORTLIST 48
/* A line that is fought over costs several times a fetch from memory. */
#define FIGHT_COST 8
/* What spread() and a size over the limit add to a cost, as parts of the present one. */
#define SPREAD_SHARE 0.3
#define OVERSIZE_SHARE 0.02

struct search {
	const struct demand *demand;
	const struct body *body;
	const struct move_limits *limits;
	u32 count; /* of pieces */
	bool *is_hot, *has_bit_fields;
	struct moves *present;
	double present_spread;
};

/* The piece at @from goes to @to. If they are equal, padding is put after it. */
struct step {
	u32 from, to;
	double spread;
};

static struct arrangement *lay_out(const struct search *search, const struct placed_piece *order)
{
	const struct layout_rules *rules = search->demand->rules;
	struct arrangement *arrangement = arrangement_create(rules);

	for (u32 i = 0; i < search->count; i++) {
		const struct source_piece *piece = body_piece(search->body, order[i].piece);

		for (u32 j = piece->first_member; j < piece->first_member + piece->member_count;
		     j++) {
			if (rules->chunks[rules->slots[j].chunk].first == j)
				arrangement_add(arrangement, rules->slots[j].chunk, 0);
		}
		if (order[i].padding)
			arrangement->end = (arrangement_end(arrangement) + order[i].padding) * 8;
	}
	return arrangement;
}

static struct moves *moves_create(const struct search *search, const struct placed_piece *order)
{
	struct moves *moves = g_new0(struct moves, 1);

	moves->order = g_memdup2(order, search->count * sizeof(*order));
	moves->arrangement = lay_out(search, order);
	moves->measure = demand_measure(search->demand, moves->arrangement);
	moves->cost = moves->measure.real_fetches + FIGHT_COST * moves->measure.fights;
	for (u32 i = 0; i < search->count; i++)
		moves->count += order[i].is_moved + !!order[i].padding;
	return moves;
}

void moves_destroy(struct moves *moves)
{
	if (!moves)
		return;
	arrangement_destroy(moves->arrangement);
	g_free(moves->order);
	g_free(moves);
}

static u64 offset_of_chunk(const struct arrangement *arrangement, const struct demand *demand,
			   u32 chunk)
{
	return arrangement->bits[demand->chunks[chunk].busiest] / 8;
}

/*
 * A quick stand-in for the cost. A line costs as much with one hot member as with two, so moving
 * the first of two away gains nothing by itself. The root of each line's weight does reward it.
 */
static double spread(const struct search *search, const struct arrangement *arrangement)
{
	const struct demand *demand = search->demand;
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

static bool has_padding(const struct search *search, const struct placed_piece *order)
{
	for (u32 i = 0; i < search->count; i++) {
		if (order[i].padding)
			return true;
	}
	return false;
}

static bool has_allowed_size(const struct search *search, const struct placed_piece *order,
			     u64 size)
{
	if (search->limits->restraints->size)
		return size == search->present->measure.size;
	return size <= search->limits->max_size || has_padding(search, order);
}

static double guided(const struct search *search, double spread_now, bool is_oversized)
{
	return search->present->cost *
	       (SPREAD_SHARE * spread_now / search->present_spread + OVERSIZE_SHARE * is_oversized);
}

static double guide_of(const struct search *search, const struct placed_piece *order,
		       const struct arrangement *arrangement)
{
	return guided(search, spread(search, arrangement),
		      !has_allowed_size(search, order, arrangement_size(arrangement)));
}

static bool parts_bit_fields(const struct search *search, u32 piece)
{
	return body_piece(search->body, piece)->member_count && !search->has_bit_fields[piece] &&
	       !body_piece(search->body, piece)->is_conditional;
}

/* Runs of bit-fields that come to touch are one memory location, on which threads would race. */
static bool joins_bit_fields(const struct search *search, const struct placed_piece *order)
{
	u32 last = UINT32_MAX;

	for (u32 i = 0; i < search->count; i++) {
		u32 piece = order[i].piece;

		for (u32 j = MIN(last, piece);
		     search->has_bit_fields[piece] && last != UINT32_MAX && j < MAX(last, piece);
		     j++) {
			if (parts_bit_fields(search, j))
				return true;
		}
		if (search->has_bit_fields[piece])
			last = piece;
		else if (parts_bit_fields(search, piece))
			last = UINT32_MAX;
	}
	return false;
}

static bool are_on_one_line(const struct search *search, const struct moves *moves, u32 a, u32 b)
{
	const struct demand *demand = search->demand;

	return offset_of_chunk(moves->arrangement, demand, a) / demand->line_size ==
	       offset_of_chunk(moves->arrangement, demand, b) / demand->line_size;
}

/* A lock or an atomic counter is there to be written by several CPUs, even if none was seen to. */
static bool starts_fight(const struct search *search, const struct moves *moves)
{
	const struct demand *demand = search->demand;

	for (u32 a = 0; a < demand->rules->chunk_count; a++) {
		const struct chunk_demand *writer = &demand->chunks[a];
		bool is_shared = writer->is_contended || writer->is_atomic || writer->is_lock;

		for (u32 b = 0; is_shared && b < demand->rules->chunk_count; b++) {
			if (a != b && demand->chunks[b].is_hot && !demand->chunks[b].is_written &&
			    are_on_one_line(search, moves, a, b) &&
			    !are_on_one_line(search, search->present, a, b))
				return true;
		}
	}
	return moves->measure.false_pairs > search->present->measure.false_pairs;
}

static void take_step(const struct search *search, struct placed_piece *order, struct step step)
{
	struct placed_piece taken = order[step.from];

	if (step.from == step.to)
		taken.padding = search->demand->line_size;
	else
		taken.is_moved = true;
	if (step.from < step.to)
		memmove(&order[step.from], &order[step.from + 1],
			(step.to - step.from) * sizeof(taken));
	else
		memmove(&order[step.to + 1], &order[step.to],
			(step.from - step.to) * sizeof(taken));
	order[step.to] = taken;
}

static void add_step(const struct search *search, const struct moves *moves, u32 from, u32 to,
		     GArray *steps)
{
	g_autofree struct placed_piece *order =
		g_memdup2(moves->order, search->count * sizeof(*order));
	struct step step = { from, to };

	take_step(search, order, step);
	if (joins_bit_fields(search, order))
		return;
	g_autoptr(arrangement_t) arrangement = lay_out(search, order);

	step.spread = guide_of(search, order, arrangement);
	g_array_append_val(steps, step);
}

static bool may_pass(const struct search *search, const struct placed_piece *order, u32 from,
		     int to)
{
	return to >= 0 && (u32)to < search->count &&
	       !restraints_between(search->limits->restraints, order[from].piece, order[to].piece);
}

/* A piece goes next to a hot one, or as far as it can; or anywhere, to fill a hole. */
static void add_steps_of(const struct search *search, const struct moves *moves, u32 from,
			 GArray *steps)
{
	const struct placed_piece *order = moves->order;
	bool goes_anywhere = search->count <= 64 || (order[from].is_moved && search->count <= 256);

	for (int way = -1; way <= 1; way += 2) {
		for (int to = (int)from + way; may_pass(search, order, from, to); to += way) {
			u32 before = order[MAX(way < 0 ? to - 1 : to, 0)].piece;

			if (goes_anywhere || !may_pass(search, order, from, to + way) ||
			    (search->is_hot[before] && search->is_hot[order[from].piece]))
				add_step(search, moves, from, to, steps);
		}
	}
}

static bool may_pad_after(const struct search *search, const struct placed_piece *order, u32 at)
{
	const struct restraints *restraints = search->limits->restraints;

	return !order[at].padding && !restraints->size &&
	       !restraints->joints[order[at].piece + 1] &&
	       !restraints->joints[at + 1 < search->count ? order[at + 1].piece : search->count] &&
	       body_piece(search->body, order[at].piece)->member_count;
}

static int compare_steps(const void *left, const void *right)
{
	const struct step *a = left, *b = right;

	return (a->spread > b->spread) - (a->spread < b->spread);
}

/* Among equals, a maintainer would rather see a hot member join another than a cold one go. */
static double reluctance(const struct search *search, const struct moves *moves, struct step step)
{
	u32 moved = moves->order[step.from].piece;
	u32 before = moves->order[step.to - (step.to && step.to < step.from)].piece;
	const struct source_piece *piece = body_piece(search->body, moved);

	return search->present->cost / 1000 *
	       (1 + !search->is_hot[moved] + !search->is_hot[before] + piece->is_conditional +
		(piece->access != body_piece(search->body, before)->access) +
		4 * (step.from == step.to));
}

/* The order after the best step from @moves, or NULL if none helps. */
static struct moves *next_moves(const struct search *search, const struct moves *moves)
{
	g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(struct step));
	double least = moves->cost + guide_of(search, moves->order, moves->arrangement);
	bool may_add = moves->count < search->limits->max_moves;
	struct moves *best = NULL;

	for (u32 i = 0; i < search->count; i++) {
		if (body_piece(search->body, moves->order[i].piece)->member_count &&
		    (may_add || moves->order[i].is_moved))
			add_steps_of(search, moves, i, steps);
		if (may_add && moves->measure.fights > 0 && may_pad_after(search, moves->order, i))
			add_step(search, moves, i, i, steps);
	}
	g_array_sort(steps, compare_steps);
	for (guint i = 0, measured = 0; i < steps->len && i < 8 * SHORTLIST && measured < SHORTLIST;
	     i++) {
		struct step step = g_array_index(steps, struct step, i);
		g_autofree struct placed_piece *order =
			g_memdup2(moves->order, search->count * sizeof(*order));

		take_step(search, order, step);
		g_autoptr(moves_t) tried = moves_create(search, order);
		double cost = tried->cost + step.spread + reluctance(search, moves, step);

		if (starts_fight(search, tried))
			continue;
		measured++;
		if (cost < least) {
			least = cost;
			moves_destroy(best);
			best = g_steal_pointer(&tried);
		}
	}
	return best;
}

static bool is_acceptable(const struct search *search, const struct moves *moves, double max_cost)
{
	const struct measure *present = &search->present->measure;

	return moves->cost <= max_cost &&
	       has_allowed_size(search, moves->order, moves->measure.size) &&
	       measure_is_worth_a_patch(search->demand, &moves->measure, present) &&
	       !starts_fight(search, moves) && !joins_bit_fields(search, moves->order);
}

/* The same order, but with the piece at @from back among those that have not moved. */
static struct moves *without_move(const struct search *search, const struct moves *moves, u32 from)
{
	g_autofree struct placed_piece *order =
		g_memdup2(moves->order, search->count * sizeof(*order));
	u32 to = 0;

	for (u32 i = 0; i < search->count; i++) {
		if (!order[i].is_moved && order[i].piece < order[from].piece)
			to = i + (i < from);
	}
	if (to != from)
		take_step(search, order, (struct step){ from, to });
	order[to].is_moved = false;
	return order_keeps(order, search->limits->restraints) ? moves_create(search, order) : NULL;
}

static struct moves *prune(const struct search *search, struct moves *moves, double max_cost)
{
	for (u32 i = 0; i < search->count; i++) {
		g_autoptr(moves_t) fewer = moves->order[i].is_moved && !moves->order[i].padding
						   ? without_move(search, moves, i)
						   : NULL;

		if (fewer && is_acceptable(search, fewer, max_cost)) {
			moves_destroy(moves);
			return prune(search, g_steal_pointer(&fewer), max_cost);
		}
	}
	return moves;
}

static struct moves *find_fewest(const struct search *search)
{
	g_autoptr(GPtrArray) series = g_ptr_array_new_with_free_func((GDestroyNotify)moves_destroy);
	double present = search->present->cost, least = present;

	for (struct moves *moves = search->present;
	     series->len < MAX_STEPS && (moves = next_moves(search, moves));) {
		g_ptr_array_add(series, moves);
		least = is_acceptable(search, moves, least) ? moves->cost : least;
	}
	double max_cost = present - MOST_OF_THE_GAIN * (present - least);

	for (guint i = 0; i < series->len; i++) {
		if (is_acceptable(search, series->pdata[i], max_cost))
			return prune(search, g_ptr_array_steal_index(series, i), max_cost);
	}
	return NULL;
}

/* @moves, which may be NULL, with a line of padding after the last member if that is allowed. */
static struct moves *pad_end(const struct search *search, struct moves *moves)
{
	const struct moves *base = moves ?: search->present;
	g_autofree struct placed_piece *order =
		g_memdup2(base->order, search->count * sizeof(*order));
	u32 last = search->count - 1;

	while (last && !body_piece(search->body, order[last].piece)->member_count)
		last--;
	if (base->count >= search->limits->max_moves || !may_pad_after(search, order, last))
		return moves;
	take_step(search, order, (struct step){ last, last });
	moves_destroy(moves);
	return moves_create(search, order);
}

struct moves *moves_find(const struct demand *demand, const struct body *body,
			 const struct move_limits *limits)
{
	u32 count = body->pieces->len;
	g_autofree bool *is_hot = g_new0(bool, count);
	g_autofree bool *has_bit_fields = g_new0(bool, count);
	g_autofree struct placed_piece *order = g_new0(struct placed_piece, count);
	struct search search = { demand, body, limits, count, is_hot, has_bit_fields };

	for (u32 i = 0; i < count; i++) {
		const struct source_piece *piece = body_piece(body, i);

		order[i].piece = i;
		for (u32 j = piece->first_member; j < piece->first_member + piece->member_count;
		     j++)
			is_hot[i] |= demand->members[j].is_hot;
	}
	for (u32 i = 0; i < body->fields->len; i++)
		has_bit_fields[body_field(body, i)->piece] |= body_field(body, i)->is_bit_field;
	g_autoptr(moves_t) present = search.present = moves_create(&search, order);

	search.present_spread = MAX(spread(&search, present->arrangement), 1);
	struct moves *moves = find_fewest(&search);

	return limits->pads_end ? pad_end(&search, moves) : moves;
}
