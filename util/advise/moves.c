// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The best single move is made again and again, until none helps. That tends to gather everything
 * around the heaviest member, so further series start with the hot members
 * gathered elsewhere. Of all orders on the way that have most of the gain, the easiest to review is
 * taken, without any move that it can do without.
 */
#include "util/advise/moves.h"

#include "util/advise/effort.h"
#include "util/advise/reorder.h"

#define MOST_OF_THE_GAIN 0.9
#define MAX_STEPS 48
#define MAX_GATHERINGS 6
/* A gathering of more pieces than this is not improved on. */
#define MAX_GATHERED 12
/* Each unit of a step's effort must save this share of the cost. */
#define EFFORT_SHARE 0.004
/* Of the moves that look best by demand_spread(), this many are measured in full. */
#define SHORTLIST 48
/* What demand_spread() and a size over the limit add to a cost, as parts of the present one. */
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
	double oversize_share; /* what a size over the limit adds to a cost */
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
	return search->present->cost * (SPREAD_SHARE * spread_now / search->present_spread +
					search->oversize_share * is_oversized);
}

static double guide_of(const struct search *search, const struct placed_piece *order,
		       const struct arrangement *arrangement)
{
	return guided(search, demand_spread(search->demand, arrangement),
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

static bool starts_fight(const struct search *search, const struct moves *moves)
{
	return moves->measure.false_pairs > search->present->measure.false_pairs ||
	       demand_exposes_readers(search->demand, search->present->arrangement,
				      moves->arrangement);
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

/* A member must be in the same configurations at @to as at @from. */
static bool stays_in_branch(const struct search *search, const struct placed_piece *order, u32 from,
			    u32 to)
{
	int branch = to < from && !to
			     ? 0
			     : body_piece(search->body, order[to - (to < from)].piece)->branch;

	return branch == body_piece(search->body, order[from].piece)->branch;
}

static void add_step(const struct search *search, const struct moves *moves, u32 from, u32 to,
		     GArray *steps)
{
	g_autofree struct placed_piece *order =
		g_memdup2(moves->order, search->count * sizeof(*order));
	struct step step = { from, to };

	take_step(search, order, step);
	if (!stays_in_branch(search, moves->order, from, to) || joins_bit_fields(search, order))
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

static double reluctance(const struct search *search, const struct placed_piece *order,
			 struct step step)
{
	return search->present->cost * EFFORT_SHARE *
	       (step.from == step.to
			? PADDING_EFFORT
			: effort_of_move(search->body, search->is_hot, order, step.to));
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
		double cost = tried->cost + step.spread + reluctance(search, order, step);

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

	return moves->cost <= max_cost && moves->count <= search->limits->max_moves &&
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

static double effort_of(const struct search *search, const struct moves *moves)
{
	return effort_of_order(search->body, search->is_hot, moves->order);
}

/* This takes @other. */
static void keep_easier(const struct search *search, struct moves **best, struct moves *other)
{
	bool is_easier = !*best || effort_of(search, other) < effort_of(search, *best);

	moves_destroy(is_easier ? *best : other);
	*best = is_easier ? other : *best;
}

/* Undo the moves that it can do without, the most laborious first. */
static struct moves *prune(const struct search *search, struct moves *moves, double max_cost)
{
	g_autoptr(moves_t) best = NULL;

	for (u32 i = 0; i < search->count; i++) {
		g_autoptr(moves_t) fewer = moves->order[i].is_moved && !moves->order[i].padding
						   ? without_move(search, moves, i)
						   : NULL;

		if (fewer && is_acceptable(search, fewer, max_cost))
			keep_easier(search, &best, g_steal_pointer(&fewer));
	}
	if (!best)
		return moves;
	moves_destroy(moves);
	return prune(search, g_steal_pointer(&best), max_cost);
}

/* Add to @found the order after each step of the series that starts from @moves. */
static void add_series(const struct search *search, struct moves *moves, GPtrArray *found)
{
	for (int steps = 0; steps < MAX_STEPS && (moves = next_moves(search, moves)); steps++) {
		g_ptr_array_add(found, moves);
	}
}

static u32 place_of(const struct placed_piece *order, u32 piece)
{
	u32 at = 0;

	while (order[at].piece != piece)
		at++;
	return at;
}

/* Bring the hot pieces that lie on one side of @anchor next to it, as far as they may come. */
static void gather_side(const struct search *search, struct placed_piece *order, u32 anchor,
			int way)
{
	int edge = (int)place_of(order, anchor);

	for (int from = edge + way; from >= 0 && (u32)from < search->count; from += way) {
		int to = from;

		if (!search->is_hot[order[from].piece])
			continue;
		while (to != edge + way && may_pass(search, order, from, to - way))
			to -= way;
		if (to != edge + way || !stays_in_branch(search, order, from, to))
			continue;
		if (to != from)
			take_step(search, order, (struct step){ from, to });
		edge = to;
	}
}

/* Start a series from each of the last few runs of hot pieces, with all the others around it. */
static void add_gatherings(const struct search *search, GPtrArray *found)
{
	for (u32 anchor = search->count, runs = 0; anchor-- && runs < MAX_GATHERINGS;) {
		if (!search->is_hot[anchor] || (anchor && search->is_hot[anchor - 1]))
			continue;
		g_autofree struct placed_piece *order =
			g_memdup2(search->present->order, search->count * sizeof(*order));

		runs++;
		gather_side(search, order, anchor, -1);
		gather_side(search, order, anchor, 1);
		struct moves *moves = moves_create(search, order);

		g_ptr_array_add(found, moves);
		if (moves->count && moves->count <= MAX_GATHERED)
			add_series(search, moves, found);
	}
}

static bool has_oversized(const struct search *search, const GPtrArray *found)
{
	for (guint i = 0; i < found->len; i++) {
		const struct moves *moves = found->pdata[i];

		if (!has_allowed_size(search, moves->order, moves->measure.size))
			return true;
	}
	return false;
}

static struct moves *find_fewest(const struct search *search)
{
	g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func((GDestroyNotify)moves_destroy);
	double present = search->present->cost, least = present;
	struct moves *best = NULL;

	add_series(search, search->present, found);
	/* That one may have grown the struct, and found no way back. */
	struct search strict = *search;

	strict.oversize_share = 1;
	if (has_oversized(search, found))
		add_series(&strict, search->present, found);
	add_gatherings(search, found);
	for (guint i = 0; i < found->len; i++) {
		const struct moves *moves = found->pdata[i];

		least = is_acceptable(search, moves, least) ? moves->cost : least;
	}
	double max_cost = present - MOST_OF_THE_GAIN * (present - least);

	while (found->len) {
		g_autoptr(moves_t) moves = g_ptr_array_steal_index(found, 0);

		if (is_acceptable(search, moves, max_cost))
			keep_easier(search, &best,
				    prune(search, g_steal_pointer(&moves), max_cost));
	}
	return best;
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
	struct search search = { demand,
				 body,
				 limits,
				 count,
				 is_hot,
				 has_bit_fields,
				 .oversize_share = OVERSIZE_SHARE };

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

	search.present_spread = MAX(demand_spread(demand, present->arrangement), 1);
	struct moves *moves = find_fewest(&search);

	return limits->pads_end ? pad_end(&search, moves) : moves;
}
