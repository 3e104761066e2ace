// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/advise/demand.h"

#include "util/advise/intent.h"
#include "util/sharing/rivals.h"
#include "util/types/locks.h"

#define SPOT_BYTES 8
/* A spot is hot from this share of the hottest one's samples, and this weight, on. */
#define HOT_SHARE 0.02
#define HOT_WEIGHT 3
/*
 * One miss can outweigh a hundred hits that run as often. So in a function with this share of the
 * struct's weight, code that is seen to run at all needs far less.
 */
#define BUSY_SHARE 0.1
#define HOT_SHARE_IF_BUSY 0.001
/* A writer is contended from this share of its struct's samples on. */
#define CONTENDED_SHARE 0.02
/* Or from this share of its own, where it is one of many that are that much together. */
#define CONTENDED_OWN_SHARE 0.25
/* Two writers may share a line if they meet in less than this share of the lesser one's samples. */
#define HARMLESS_SHARE 0.05
/* With fewer samples than this, one thread may have drawn them all by chance. */
#define TELLING_SAMPLES 8
#define TOGETHER 0.5
#define WRITTEN_SHARE 0.2

static void use_clear(void *data)
{
	g_array_unref(((struct use *)data)->shares);
}

static int compare_uses(const void *left, const void *right)
{
	const struct use *a = left, *b = right;

	return (a->weight < b->weight) - (a->weight > b->weight)
		       ?: strcmp(a->function, b->function);
}

static struct spot *spot_at(const struct demand *demand, u32 index)
{
	return &g_array_index(demand->spots, struct spot, index);
}

/* The element of @array that @key stands for in @index; a new one is zeroed. */
static u32 find_index(GHashTable *index, const void *key, GArray *array)
{
	u32 number = GPOINTER_TO_UINT(g_hash_table_lookup(index, key));

	if (!number) {
		number = g_array_set_size(array, array->len + 1)->len;
		g_hash_table_insert(index, (void *)key, GUINT_TO_POINTER(number));
	}
	return number - 1;
}

static u32 add_to_spot(struct demand *demand, GHashTable *index, const struct touch *touch)
{
	u64 word = touch->width ? touch->offset / SPOT_BYTES : UINT32_MAX;
	u32 number =
		find_index(index, GSIZE_TO_POINTER((u64)touch->member << 32 | word), demand->spots);
	struct spot *spot = spot_at(demand, number);

	/* A copy of the whole member does not make all of it as hot as its first word. */
	if (touch->samples + touch->implied > spot->weight) {
		spot->member = touch->member;
		spot->offset = touch->offset;
		spot->width = touch->width;
	}
	spot->samples += touch->samples;
	spot->frequency += touch->frequency;
	spot->writes |= touch->writes;
	spot->is_atomic |= touch->is_atomic;
	spot->weight += touch->samples + touch->implied;
	return number;
}

static void add_share(struct use *use, u32 spot, const struct touch *touch)
{
	double weight = touch->samples + touch->implied;
	struct share *shares = (struct share *)use->shares->data;
	guint i = 0;

	while (i < use->shares->len && shares[i].spot != spot)
		i++;
	if (i == use->shares->len)
		g_array_append_val(use->shares, ((struct share){ spot }));
	g_array_index(use->shares, struct share, i).weight += weight;
	g_array_index(use->shares, struct share, i).implied += touch->implied;
	g_array_index(use->shares, struct share, i).is_sure |= !touch->is_undecided;
	use->weight += weight;
}

/* Counts say what is used, and the samples what all of that costs. */
static double find_samples_per_access(const struct usage *usage)
{
	double accesses = 0;

	for (guint i = 0; i < usage->touches->len; i++)
		accesses += g_array_index(usage->touches, struct touch, i).counted;
	return accesses > 0 ? usage->samples / accesses : 0;
}

static void add_touches(struct demand *demand)
{
	g_autoptr(GHashTable) spots = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) uses = g_hash_table_new(NULL, NULL);
	const GArray *touches = demand->usage->touches;
	double samples_per_access = find_samples_per_access(demand->usage);

	for (guint i = 0; i < touches->len; i++) {
		struct touch known = g_array_index(touches, struct touch, i), *touch = &known;

		if (touch->member >= demand->rules->count)
			continue;
		struct member_demand *member = &demand->members[touch->member];
		double by_count = touch->counted * samples_per_access;

		/* A count says how often it ran better than the heat around it can. */
		if (touch->counted > 0) {
			touch->implied = MAX(by_count - touch->samples, 0);
			touch->frequency = by_count;
		}
		double weight = touch->samples + touch->implied;

		member->is_mentioned = true;
		member->is_counted |= touch->counted > 0;
		if (weight == 0)
			continue;
		member->is_atomic |= touch->is_atomic;
		u32 number = find_index(uses, touch->function, demand->uses);
		struct use *use = &g_array_index(demand->uses, struct use, number);

		use->function = touch->function;
		use->shares = use->shares ?: g_array_new(FALSE, FALSE, sizeof(struct share));
		add_share(use, add_to_spot(demand, spots, touch), touch);
		*(touch->writes ? &member->stores : &member->loads) += touch->samples;
		if (!touch->is_undecided)
			*(touch->writes ? &member->sure_stores : &member->sure_loads) +=
				touch->samples;
		member->is_sure |= !touch->is_undecided;
		member->weight += weight;
		demand->chunks[demand->rules->slots[touch->member].chunk].is_atomic |=
			touch->is_atomic;
		member->implied += touch->implied;
		member->implied_stores += touch->writes ? touch->implied : 0;
	}
	g_array_sort(demand->uses, compare_uses);
}

static void add_profiles(struct demand *demand)
{
	double total = 0;

	for (guint i = 0; i < demand->uses->len; i++)
		total += g_array_index(demand->uses, struct use, i).weight;
	for (guint i = 0; i < demand->uses->len; i++) {
		const struct use *use = &g_array_index(demand->uses, struct use, i);

		for (guint j = 0; j < use->shares->len; j++) {
			struct share share = g_array_index(use->shares, struct share, j);
			u32 index = spot_at(demand, share.spot)->member;
			struct member_demand *member = &demand->members[index];

			if (use->weight >= BUSY_SHARE * total)
				spot_at(demand, share.spot)->busy_implied += share.implied;
			if (i < PROFILE_FUNCTIONS)
				demand->chunks[demand->rules->slots[index].chunk].profile[i] +=
					share.weight;
			if (share.weight > member->busiest) {
				member->busiest = share.weight;
				member->function = use->function;
			}
		}
	}
}

static void find_contended(struct demand *demand)
{
	g_autofree double *fought = g_new0(double, demand->rules->count);
	const struct usage *usage = demand->usage;
	const struct fight *fight;
	GHashTableIter iterator;
	double total = 0;

	g_hash_table_iter_init(&iterator, usage->fights);
	while (g_hash_table_iter_next(&iterator, (void **)&fight, NULL))
		fought[fight->writer] += fight->samples;
	for (u32 i = 0; i < demand->rules->count; i++)
		total += fought[i];
	if (!turns_make_fight(&usage->turns) || total < CONTENDED_SHARE * usage->samples)
		return;
	for (u32 i = 0; i < demand->rules->count; i++) {
		struct member_demand *member = &demand->members[i];
		double own = member->loads + member->stores;

		member->is_contended =
			turns_recur(&usage->members[i].turns) &&
			(fought[i] >= CONTENDED_SHARE * usage->samples ||
			 (fought[i] >= CONTENDED_OWN_SHARE * own &&
			  own * demand->rules->count >= CONTENDED_OWN_SHARE * usage->samples));
	}
}

/* Samples say what an access costs, so the heat of the code around it says more of how often. */
static bool is_much_written(const struct member_demand *member)
{
	double written = member->stores + member->implied_stores;

	if (member->is_contended || member->is_atomic)
		return true;
	if (written < HOT_WEIGHT)
		return written * 2 > member->weight;
	return member->implied > 0 ? member->implied_stores > WRITTEN_SHARE * member->implied
				   : member->stores > WRITTEN_SHARE * member->weight;
}

static void find_hot(struct demand *demand)
{
	double most = 0, most_often = 0;

	for (guint i = 0; i < demand->spots->len; i++) {
		most = MAX(most, spot_at(demand, i)->samples);
		most_often = MAX(most_often, spot_at(demand, i)->frequency);
	}
	for (guint i = 0; i < demand->spots->len; i++) {
		struct spot *spot = spot_at(demand, i);
		struct member_demand *member = &demand->members[spot->member];

		/* What always hits L1 costs little, but would miss if it were put among the cold.
		 */
		spot->is_hot = spot->weight >= MAX(HOT_WEIGHT, HOT_SHARE * most) ||
			       spot->frequency >= MAX(HOT_WEIGHT, HOT_SHARE * most_often) ||
			       (spot->weight >= HOT_WEIGHT &&
				spot->busy_implied > HOT_SHARE_IF_BUSY * most) ||
			       (member->is_contended && spot->weight >= member->busiest);
		member->is_hot |= spot->is_hot;
		/* A long array takes its lines wherever it is. */
		demand->chunks[demand->rules->slots[spot->member].chunk].is_hot |=
			spot->is_hot && (spot->width || member->is_contended);
	}
	for (u32 i = 0; i < demand->rules->count; i++) {
		struct member_demand *member = &demand->members[i];
		struct chunk_demand *chunk = &demand->chunks[demand->rules->slots[i].chunk];

		if (chunk->weight == 0 || member->weight > demand->members[chunk->busiest].weight)
			chunk->busiest = i;
		chunk->is_lock = member_is_lock(&demand->rules->members[i]);
		chunk->weight += member->weight;
		member->is_written = member->is_hot && is_much_written(member);
		chunk->is_written |= member->is_written;
		chunk->samples += member->loads + member->stores;
		chunk->is_contended |= member->is_contended && member->is_hot;
	}
}

double demand_affinity(const struct demand *demand, u32 a, u32 b)
{
	const struct chunk_demand *first = &demand->chunks[a], *second = &demand->chunks[b];
	double common = 0;

	for (int i = 0; i < PROFILE_FUNCTIONS && first->weight > 0 && second->weight > 0; i++)
		common +=
			MIN(first->profile[i] / first->weight, second->profile[i] / second->weight);
	return common;
}

/* The samples in which @writer was written while another thread used @other. */
static double fought(const struct demand *demand, u32 writer, u32 other)
{
	const struct chunk *a = &demand->rules->chunks[writer], *b = &demand->rules->chunks[other];
	double samples = 0;

	for (u32 i = 0; i < a->count * b->count; i++) {
		struct fight key = { a->first + i / b->count, b->first + i % b->count };
		const struct fight *fight = g_hash_table_lookup(demand->usage->fights, &key);

		samples += fight ? fight->samples : 0;
	}
	return samples;
}

static bool has_several_writers(const struct demand *demand, u32 index)
{
	const struct chunk *chunk = &demand->rules->chunks[index];
	bool has = false;

	for (u32 i = chunk->first; i < chunk->first + chunk->count; i++)
		has |= demand->usage->members[i].has_several_writers;
	return has;
}

/* A lock is taken in other functions than use its data, so their affinity says nothing. */
static bool may_guard(const struct demand *demand, u32 lock, u32 index)
{
	const struct chunk_demand *data = &demand->chunks[index];

	return demand->chunks[lock].is_lock && has_several_writers(demand, lock) &&
	       !data->is_lock && data->is_written && !data->is_atomic &&
	       (has_several_writers(demand, index) || data->samples < TELLING_SAMPLES);
}

static bool go_together(const struct demand *demand, u32 a, u32 b)
{
	/* The same few functions take all locks. */
	if (demand->chunks[a].is_lock && demand->chunks[b].is_lock)
		return false;
	return may_guard(demand, a, b) || may_guard(demand, b, a) ||
	       demand_affinity(demand, a, b) >= TOGETHER;
}

/* A lock and what it guards go from thread to thread together: one line moves, not two. */
static bool move_together(const struct demand *demand, u32 a, u32 b)
{
	return may_guard(demand, a, b) || may_guard(demand, b, a) ||
	       (has_several_writers(demand, a) && has_several_writers(demand, b) &&
		fought(demand, a, a) + fought(demand, b, b) > 0 && go_together(demand, a, b));
}

/* As member_usage.writer, if only that one writes the chunk; else 0. */
static u32 sole_writer(const struct demand *demand, u32 index)
{
	return has_several_writers(demand, index)
		       ? 0
		       : demand->usage->members[demand->chunks[index].busiest].writer;
}

static bool may_share_line(const struct demand *demand, u32 a, u32 b)
{
	u32 first = sole_writer(demand, a), second = sole_writer(demand, b);

	if (move_together(demand, a, b))
		return true;
	if (first && second && first != second)
		return false;
	return fought(demand, a, b) + fought(demand, b, a) <=
	       HARMLESS_SHARE * MIN(demand->chunks[a].samples, demand->chunks[b].samples);
}

static bool may_join(const struct demand *demand, u32 chunk, u32 group, bool needs_affinity)
{
	bool has_affinity = !needs_affinity;
	u32 writer = sole_writer(demand, chunk);
	double met = 0;

	for (u32 other = 0; other < demand->rules->chunk_count; other++) {
		if (demand->chunks[other].group != group)
			continue;
		if (!may_share_line(demand, chunk, other))
			return false;
		if (!move_together(demand, chunk, other))
			met += fought(demand, chunk, other) + fought(demand, other, chunk);
		has_affinity |= go_together(demand, chunk, other) ||
				(writer && writer == sole_writer(demand, other));
	}
	/* Among many members, each pair meets too seldom to tell by itself. */
	return has_affinity && met <= CONTENDED_OWN_SHARE * demand->chunks[chunk].samples;
}

static void find_groups(struct demand *demand)
{
	demand->group_count = 1;
	for (u32 i = 0; i < demand->rules->chunk_count; i++) {
		u32 group = 1;

		if (!demand->chunks[i].is_contended)
			continue;
		while (group < demand->group_count && !may_join(demand, i, group, false))
			group++;
		demand->chunks[i].group = group;
		demand->group_count = MAX(demand->group_count, group + 1);
	}
	/* A store that seldom stalls draws few samples, but would still hurt the readers. */
	for (u32 i = 0; i < demand->rules->chunk_count; i++) {
		struct chunk_demand *chunk = &demand->chunks[i];
		bool is_writer = chunk->is_hot && chunk->is_written;

		for (u32 group = 1; is_writer && !chunk->group && group < demand->group_count;
		     group++)
			chunk->group = may_join(demand, i, group, true) ? group : 0;
	}
}

static void list_fights(struct demand *demand)
{
	const struct chunk_demand *chunks = demand->chunks;

	for (u32 a = 0; a < demand->rules->chunk_count; a++) {
		for (u32 b = 0; chunks[a].group && b < demand->rules->chunk_count; b++) {
			if (!chunks[b].is_hot || chunks[b].group >= chunks[a].group)
				continue;
			struct fight fight = { a, b, fought(demand, a, b) + fought(demand, b, a) };

			g_array_append_val(demand->fights, fight);
		}
	}
}

struct demand *demand_create(const struct layout_rules *rules, const struct usage *usage,
			     u32 line_size)
{
	struct demand *demand = g_new(struct demand, 1);

	*demand = (struct demand){
		.rules = rules,
		.usage = usage,
		.line_size = line_size,
		.spots = g_array_new(FALSE, TRUE, sizeof(struct spot)),
		.uses = g_array_new(FALSE, TRUE, sizeof(struct use)),
		.members = g_new0(struct member_demand, rules->count),
		.chunks = g_new0(struct chunk_demand, rules->chunk_count),
		.fights = g_array_new(FALSE, FALSE, sizeof(struct fight)),
		.apart = g_array_new(FALSE, FALSE, sizeof(struct spot_pair)),
	};
	g_array_set_clear_func(demand->uses, use_clear);
	add_touches(demand);
	add_profiles(demand);
	find_contended(demand);
	find_hot(demand);
	find_groups(demand);
	list_fights(demand);
	demand_respect_intent(demand);
	return demand;
}

void demand_destroy(struct demand *demand)
{
	if (!demand)
		return;
	g_array_unref(demand->spots);
	g_array_unref(demand->uses);
	g_array_unref(demand->fights);
	g_array_unref(demand->apart);
	g_free(demand->members);
	g_free(demand->chunks);
	g_free(demand);
}
