// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A few orders are built, each by a plain rule that a reviewer can follow: the hot members first,
 * a line for each contended group, the cold ones as they were. They are tried from the least
 * disturbing on, and a later one must be clearly better.
 */
#include "util/advise/reorder.h"

/* The share of the samples that ending a fight must save to be worth a patch. */
#define WORTHY_FIGHTS 0.02
/* What is left of the fetches in an order that is worth a patch: with fewer hot lines, or not. */
#define WORTHY_WITH_FEWER_LINES 0.95
#define WORTHY_WITH_SAME_LINES 0.85
#define NO_GROUP UINT32_MAX

enum hot_order {
	HOT_AS_DECLARED,
	HOT_BY_ALIGNMENT,
	HOT_BY_AFFINITY,
	HOT_ORDER_COUNT
};
enum cold_order {
	COLD_AS_DECLARED,
	COLD_INTO_HOLES,
	COLD_BY_ALIGNMENT,
	COLD_ORDER_COUNT
};

struct recipe {
	u32 pinned; /* the first chunks, which stay */
	bool keeps_last;
	bool starts_on_line; /* cold members fill up the line that the pinned ones end in */
	enum hot_order hot;
	enum cold_order cold;
};

struct builder {
	const struct demand *demand;
	const struct layout_rules *rules;
	const struct recipe *recipe;
	struct arrangement *arrangement;
	bool *is_placed;
	u32 first, end; /* the chunks of the section at hand */
	u32 group;	/* of the last hot chunk */
	/* The busiest use that each function makes of the line at hand. */
	double line_profile[PROFILE_FUNCTIONS];
	u64 line;
};

bool chunk_is_marker(const struct layout_rules *rules, u32 chunk)
{
	const struct member *member = &rules->members[rules->chunks[chunk].first];

	return !member->size && chunk + 1 < rules->chunk_count &&
	       (type_strip(member->type)->kind == TYPE_ARRAY ||
		rules->chunks[chunk].alignment >= CACHE_LINE_SIZE);
}

bool chunk_may_be_tail(const struct demand *demand)
{
	const struct layout_rules *rules = demand->rules;
	const struct member *member = &rules->members[rules->count - 1];

	if (type_strip(member->type)->kind == TYPE_ARRAY &&
	    !demand->chunks[rules->chunk_count - 1].is_hot)
		return true;
	return member->size > CACHE_LINE_SIZE;
}

static void place(struct builder *builder, u32 chunk, u32 alignment)
{
	const double *profile = builder->demand->chunks[chunk].profile;

	arrangement_add(builder->arrangement, chunk, alignment);
	builder->is_placed[chunk] = true;
	u64 line = arrangement_end(builder->arrangement) / builder->demand->line_size;

	for (int i = 0; i < PROFILE_FUNCTIONS; i++)
		builder->line_profile[i] =
			line == builder->line ? MAX(builder->line_profile[i], profile[i]) : 0;
	builder->line = line;
	if (builder->demand->chunks[chunk].is_hot)
		builder->group = builder->demand->chunks[chunk].group;
}

static bool ends_by(const struct builder *builder, u32 chunk, u64 limit)
{
	return arrangement_next_offset(builder->arrangement, chunk) +
		       builder->rules->chunks[chunk].size <=
	       limit;
}

static bool may_fill(const struct builder *builder, u32 index, bool takes_hot)
{
	const struct chunk_demand *demand = &builder->demand->chunks[index];
	const struct chunk *chunk = &builder->rules->chunks[index];
	bool follows_writer = builder->group && builder->group != NO_GROUP;

	if (builder->is_placed[index] || !chunk->size || demand->is_hot != takes_hot)
		return false;
	if (takes_hot)
		return demand->group == builder->group;
	/* What is used at all, however little, stays clear of a contended writer. */
	return !(follows_writer && demand->weight > 0) && !demand->is_lock;
}

/* Put what fits before @limit: hot chunks of the group at hand, or else cold ones. */
static void fill_up_to(struct builder *builder, u64 limit, bool takes_hot)
{
	const struct arrangement *arrangement = builder->arrangement;

	while (arrangement_end(arrangement) < limit) {
		u64 soonest = limit;
		u32 best = 0;

		for (u32 i = builder->first; i < builder->end; i++) {
			if (may_fill(builder, i, takes_hot) && ends_by(builder, i, limit) &&
			    arrangement_next_offset(arrangement, i) < soonest) {
				soonest = arrangement_next_offset(arrangement, i);
				best = i;
			}
		}
		if (soonest == limit)
			return;
		place(builder, best, 0);
	}
}

static void place_after_filling(struct builder *builder, u32 index)
{
	const struct chunk_demand *chunk = &builder->demand->chunks[index];
	u32 line_size = builder->demand->line_size;
	bool needs_line = chunk->is_hot && builder->group != NO_GROUP &&
			  builder->group != chunk->group && builder->rules->pack <= 1;
	u64 offset = arrangement_next_offset(builder->arrangement, index);

	builder->is_placed[index] = true;
	if (needs_line)
		offset = round_up_to(offset, line_size);
	if (chunk->is_hot && !needs_line)
		fill_up_to(builder, offset, true);
	if (builder->recipe->cold != COLD_AS_DECLARED)
		fill_up_to(builder, offset, false);
	place(builder, index, needs_line ? line_size : 0);
}

/* How much the line at hand wants a chunk, for each of its bytes. */
static double attraction(const struct builder *builder, u32 index)
{
	const struct chunk_demand *chunk = &builder->demand->chunks[index];
	const struct chunk *rules = &builder->rules->chunks[index];
	double weight = chunk->weight;

	for (int i = 0; i < PROFILE_FUNCTIONS; i++)
		weight += 4 * MIN(chunk->profile[i], builder->line_profile[i]);
	return weight / (double)MAX(rules->size, sizeof(u64));
}

/* The hot chunk of @group that should come next is the one with the highest score. */
static double hot_score(const struct builder *builder, u32 index)
{
	const struct chunk *chunk = &builder->rules->chunks[index];
	u32 line_size = builder->demand->line_size;
	u64 line_end = (builder->line + 1) * line_size;

	if (builder->recipe->hot == HOT_AS_DECLARED)
		return 0;
	/* A long one would keep the short ones apart. */
	if (chunk->size > line_size)
		return -1;
	if (builder->recipe->hot == HOT_BY_ALIGNMENT)
		return chunk->alignment;
	if (chunk->alignment >= line_size)
		return arrangement_end(builder->arrangement) % line_size ? 0 : G_MAXDOUBLE;
	return ends_by(builder, index, line_end) ? attraction(builder, index) : 0;
}

static bool is_waiting(const struct builder *builder, u32 index, u32 group)
{
	const struct chunk_demand *chunk = &builder->demand->chunks[index];

	return !builder->is_placed[index] && (chunk->is_hot ? chunk->group : NO_GROUP) == group;
}

/* Place the section's chunks of @group, which is NO_GROUP for the cold ones. */
static void place_group(struct builder *builder, u32 group)
{
	for (;;) {
		u32 best = builder->end;
		double most = -G_MAXDOUBLE;

		for (u32 i = builder->first; i < builder->end; i++) {
			if (!is_waiting(builder, i, group))
				continue;
			double score = group != NO_GROUP ? hot_score(builder, i)
							 : builder->rules->chunks[i].alignment;

			if (score > most) {
				best = i;
				most = score;
			}
			if (group == NO_GROUP && builder->recipe->cold != COLD_BY_ALIGNMENT)
				break;
		}
		if (best == builder->end)
			return;
		place_after_filling(builder, best);
	}
}

static void place_section(struct builder *builder)
{
	const struct demand *demand = builder->demand;
	u32 leading = builder->group == NO_GROUP ? 0 : builder->group;

	if (builder->recipe->starts_on_line && builder->group == NO_GROUP)
		fill_up_to(builder,
			   round_up_to(arrangement_end(builder->arrangement), demand->line_size),
			   false);
	place_group(builder, leading);
	/* The readers go last, so that the cold members follow them and not a writer. */
	for (u32 group = 1; group <= demand->group_count; group++)
		place_group(builder, group % demand->group_count);
	place_group(builder, NO_GROUP);
}

static bool starts_section(const struct builder *builder, u32 chunk)
{
	return chunk_is_marker(builder->rules, chunk) ||
	       builder->rules->chunks[chunk].alignment >= CACHE_LINE_SIZE;
}

static struct arrangement *build(const struct demand *demand, const struct recipe *recipe)
{
	const struct layout_rules *rules = demand->rules;
	g_autofree bool *is_placed = g_new0(bool, rules->chunk_count);
	struct builder builder = { demand,    rules,
				   recipe,    arrangement_create(rules),
				   is_placed, .group = NO_GROUP };
	u32 movable_end = rules->chunk_count - recipe->keeps_last;

	for (; builder.end < MIN(recipe->pinned, movable_end); builder.end++) {
		if (builder.end >= rules->fixed_count)
			place(&builder, builder.end, 0);
		else if (demand->chunks[builder.end].is_hot)
			builder.group = demand->chunks[builder.end].group;
	}
	while (builder.end < rules->chunk_count) {
		u32 leader = builder.end;
		bool has_leader = leader == movable_end || starts_section(&builder, leader);

		/* The gap before a leader belongs to the section before, which is complete. */
		builder.first = builder.end;
		if (has_leader && leader >= rules->fixed_count)
			place_after_filling(&builder, leader);
		if (has_leader && rules->chunks[leader].alignment >= demand->line_size &&
		    !demand->chunks[leader].is_hot)
			builder.group = NO_GROUP;
		for (builder.end++;
		     builder.end < movable_end && !starts_section(&builder, builder.end);)
			builder.end++;
		place_section(&builder);
	}
	return builder.arrangement;
}

struct search {
	const struct demand *demand;
	const struct reorder_limits *limits;
	struct measure present, least; /* @least is @best's */
	struct arrangement *best;
	u64 max_size;
	bool keeps_last;
	u32 pinned; /* in @best */
};

static bool ends_fights(const struct demand *demand, const struct measure *new,
			const struct measure *old)
{
	return old->fights - new->fights >= WORTHY_FIGHTS * demand->usage->samples;
}

static bool saves_lines(const struct measure *new, const struct measure *old, bool must_be_fewer)
{
	if (new->real_fetches >= old->real_fetches || new->hot_lines > old->hot_lines)
		return false;
	if (new->hot_lines < old->hot_lines)
		return new->fetches <= WORTHY_WITH_FEWER_LINES * old->fetches;
	return !must_be_fewer && new->fetches <= WORTHY_WITH_SAME_LINES * old->fetches;
}

bool measure_is_worth_a_patch(const struct demand *demand, const struct measure *new,
			      const struct measure *old)
{
	/* A patch adds no alignment, so the gain must hold for objects where they really start. */
	double most = saves_lines(new, old, false) ? WORTHY_WITH_FEWER_LINES
		      : old->is_off_line	   ? WORTHY_WITH_SAME_LINES
						   : 0;

	return ends_fights(demand, new, old) ||
	       (most > 0 && new->real_fetches <= most * old->real_fetches);
}

static bool is_better(const struct search *search, const struct recipe *recipe,
		      const struct measure *new)
{
	const struct measure *old = &search->least;
	bool must_grow =
		search->limits->aligns_object || ends_fights(search->demand, new, &search->present);

	if (ends_fights(search->demand, new, old) ||
	    (search->limits->aligns_object && !search->best))
		return true;
	if (new->false_pairs > old->false_pairs || (new->size > search->max_size && !must_grow))
		return false;
	if (must_grow && new->size != old->size &&new->hot_lines == old->hot_lines)
		return new->size < old->size;
	return saves_lines(new, old, search->best && recipe->pinned < search->pinned);
}

static void try_recipe(struct search *search, struct recipe recipe)
{
	g_autoptr(arrangement_t) smallest = NULL;

	/* Cold members move only as far as it takes to keep the size. */
	for (recipe.cold = 0; recipe.cold < COLD_ORDER_COUNT; recipe.cold++) {
		struct arrangement *built = build(search->demand, &recipe);

		if (search->limits->aligns_object)
			built->alignment = MAX(built->alignment, search->demand->line_size);
		if (!smallest || arrangement_size(built) < arrangement_size(smallest)) {
			arrangement_destroy(smallest);
			smallest = built;
		} else {
			arrangement_destroy(built);
		}
		if (arrangement_size(smallest) <= search->present.size)
			break;
	}
	struct measure measure = demand_measure(search->demand, smallest);

	if (!is_better(search, &recipe, &measure))
		return;
	arrangement_destroy(search->best);
	search->best = g_steal_pointer(&smallest);
	search->least = measure;
	search->pinned = recipe.pinned;
}

static void try_recipes(struct search *search, u32 pinned)
{
	for (int i = 0; i < 2 * HOT_ORDER_COUNT; i++) {
		try_recipe(search, (struct recipe){ pinned, search->keeps_last, i / HOT_ORDER_COUNT,
						    i % HOT_ORDER_COUNT });
	}
}

struct arrangement *reorder(const struct demand *demand, const struct reorder_limits *limits)
{
	const struct layout_rules *rules = demand->rules;
	g_autoptr(arrangement_t) present = arrangement_as_declared(rules);
	struct search search = { demand, limits, demand_measure(demand, present) };
	u32 pinned = MAX(rules->fixed_count, limits->header_chunks);

	search.least = search.present;
	/* Only if nothing else helps may a likely tail move, and then the size grow by a word. */
	for (int round = 0; !search.best && round < 3; round++) {
		search.keeps_last = rules->has_tail || (round != 1 && chunk_may_be_tail(demand));
		search.max_size = rules->type->size + (round == 2 ? sizeof(u64) : 0);
		try_recipes(&search, MAX(pinned, 1));
		if (!pinned)
			try_recipes(&search, 0);
	}
	return search.best;
}

/* The chunks that stay are the heaviest run that is still in its old order. */
bool *find_moves(const struct demand *demand, const struct arrangement *arrangement)
{
	u32 count = arrangement->count, last = 0;
	g_autofree u64 *weights = g_new0(u64, count);
	g_autofree u32 *previous = g_new(u32, count);
	bool *is_moved = g_new(bool, count);
	const u32 *order = arrangement->order;

	for (u32 i = 0; i < count; i++) {
		previous[i] = count;
		for (u32 j = 0; j < i; j++) {
			if (order[j] < order[i] && weights[j] > weights[i]) {
				weights[i] = weights[j];
				previous[i] = j;
			}
		}
		/* Rather say that a hot member came than that a cold one made way. */
		weights[i] += demand->chunks[order[i]].is_hot ? 2 : 3;
		last = weights[i] > weights[last] ? i : last;
		is_moved[order[i]] = true;
	}
	for (u32 i = last; i < count; i = previous[i])
		is_moved[order[i]] = false;
	return is_moved;
}
