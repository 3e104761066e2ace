// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/sharing/sharing.h"

#include "util/base/hash.h"
#include "util/profile/data_source.h"
#include "util/report/histogram.h"
#include "util/sharing/cost.h"
#include "util/sharing/pair.h"
#include "util/sharing/scope.h"
#include "util/types/locks.h"

/* A HITM proves that there was a writer, so it may be looked for further back. */
#define HITM_WINDOW_FACTOR 10
/* A trap takes some 10 microseconds, so hits of one fight are at most about this far apart. */
#define MAX_OBSERVED_GAP 100000

/* The way from two instructions that met to their pair. */
struct link {
	const struct target *targets[2]; /* the sampled one, and its rival */
	bool is_true, in_kernel;
	enum sharing_scope scope;
	struct type *element;
	s64 distance; /* from the rival's address to the sampled one, if their types differ */

	struct sharing_pair *pair;
	bool is_swapped; /* the sampled one is the pair's second side */
	struct sharing_user *users[2];
};

struct sharing_finder {
	struct sharing *sharing;
	struct rivals *rivals;
	GHashTable *links;
	GHashTable *pairs;	/* the set of all that have met, whether or not they fight */
	GHashTable *nests;	/* see scope.h */
	GHashTable *co_writers; /* the set of targets that wrote what another thread had written */
	struct sighting first;
};

static guint link_hash(const void *key)
{
	const struct link *link = key;

	return hash_mix(hash_mix((u64)link->distance, (uintptr_t)link->targets[0]),
			(uintptr_t)link->targets[1]);
}

static gboolean link_equal(const void *left, const void *right)
{
	const struct link *a = left, *b = right;

	return a->targets[0] == b->targets[0] && a->targets[1] == b->targets[1] &&
	       a->is_true == b->is_true && a->scope == b->scope && a->in_kernel == b->in_kernel &&
	       a->distance == b->distance && a->element == b->element;
}

static struct link *find_link(struct sharing_finder *finder, const struct sighting *both[2])
{
	struct session *session = finder->sharing->session;
	bool is_true = sightings_overlap(both[0], both[1]);
	struct link key = {
		.targets = { both[0]->target, both[1]->target },
		.is_true = is_true,
		.distance = both[0]->target->type == both[1]->target->type
				    ? 0
				    : (s64)(both[0]->address - both[1]->address),
		.in_kernel = both[0]->in_kernel,
		.scope = is_true ? SHARING_OBJECT : sightings_scope(session, both[0], both[1]),
		.element = is_true ? NULL : sightings_element(session, finder->nests, both),
	};

	if (key.element && key.scope == SHARING_OBJECT)
		key.scope = SHARING_ELEMENTS;
	struct link *link = g_hash_table_lookup(finder->links, &key);

	if (link)
		return link;
	struct sharing_side sides[] = { side_of_target(session, both[0]->target),
					side_of_target(session, both[1]->target) };
	/* To its users a lock is one thing, whichever of its words they touch. */
	is_true |= key.scope == SHARING_OBJECT && sides[0].type && sides[0].type == sides[1].type &&
		   type_is_lock(sides[0].type);
	bool is_part = side_name_as_part(session, &sides[0], both[0], both[1]) ||
		       side_name_as_part(session, &sides[1], both[1], both[0]);
	int order = side_compare(&sides[0], &sides[1]);

	/* Where a member meets itself, the first side has the writers. */
	key.is_swapped = order ? order > 0 : !both[0]->writes;
	key.pair = pairs_find(
		finder->pairs, &session->metrics,
		&(struct sharing_pair){
			.sides = { sides[key.is_swapped], sides[!key.is_swapped] },
			.is_true = is_true,
			.in_kernel = key.in_kernel,
			.scope = is_part && !key.element ? SHARING_OBJECT : key.scope,
			.element = key.element,
			.line = both[0]->virtual_address & -(u64)finder->sharing->options.line_size,
		});
	for (int i = 0; i < 2; i++)
		key.users[i] = side_find_user(&key.pair->sides[i ^ key.is_swapped], both[i]);
	link = g_memdup2(&key, sizeof(key));
	g_hash_table_add(finder->links, link);
	return link;
}

static void count_observed(const struct link *link, const struct sighting *both[2])
{
	if (both[0]->site->landing != LANDING_WATCHED ||
	    both[1]->site->landing != LANDING_WATCHED || !sightings_interleave(both[0], both[1]))
		return;
	link->users[0]->observed++;
	link->pair->observed++;
	link->pair->close_calls += both[0]->real_time - both[1]->real_time <= MAX_OBSERVED_GAP;
}

static void charge(struct sharing_finder *finder, const struct hit *hit,
		   const struct sighting *both[2])
{
	const struct link *link = find_link(finder, both);
	const struct metrics *metrics = &finder->sharing->session->metrics;
	struct sharing_pair *pair = link->pair;

	counters_add_hit(metrics, pair->counters, hit);
	pair->hitm += data_source_is_contended(hit->data_source);
	if (data_source_is_contended(hit->data_source) || sightings_interleave(both[0], both[1]))
		pair->interleaved_weight += hit_amount(metrics, hit, COUNTER_WEIGHT);
	count_observed(link, both);
	turns_count(&pair->turns, both[0], both[1]);
	if (link->is_true && both[0]->writes && both[1]->writes)
		g_hash_table_add(finder->co_writers, both[0]->target);
	for (int i = 0; i < 2; i++) {
		struct sharing_side *side = &pair->sides[i ^ link->is_swapped];
		bool is_by_cpu = pair->in_kernel && both[i]->cpu != PROFILE_NO_ID;

		*(both[i]->writes ? &side->writes : &side->reads) = true;
		link->users[i]->meetings++;
		g_hash_table_add(side->threads,
				 GUINT_TO_POINTER(is_by_cpu ? both[i]->cpu : both[i]->tid));
	}
}

/* Whether the hardware says that the line was, or was not, in another core's hands. */
static bool has_snoop(const struct hit *hit)
{
	u64 answers = PERF_MEM_S(SNOOP, NONE) | PERF_MEM_S(SNOOP, HIT) | PERF_MEM_S(SNOOP, MISS);

	return data_source_is_contended(hit->data_source) ||
	       ((hit->data_source & answers) &&
		(data_source_op(hit->data_source) & MEMORY_OP_LOAD));
}

/* IBS says HITM or nothing, but an access that hit the core's own cache took no line away. */
static bool is_uncontended(const struct hit *hit)
{
	if (data_source_is_contended(hit->data_source))
		return false;
	return has_snoop(hit) || data_source_is_own_hit(hit->data_source);
}

static void add_hit(const struct hit *hit, void *context)
{
	struct sharing_finder *finder = context;
	struct sharing *sharing = finder->sharing;
	bool is_hitm = data_source_is_contended(hit->data_source);
	struct sighting sighting;

	sharing->accesses += hit->target->access->operand.direction || hit->data_address;
	if (!rivals_observe(finder->rivals, hit, &sighting)) {
		/* What is reached through a segment is a thread's or a CPU's own. */
		if (!hit->data_address && hit->target->type &&
		    !hit->target->access->operand.segment)
			histogram_add(sharing->unaddressed, hit);
		return;
	}
	sharing->addressed++;
	sharing->inferred += hit->is_address_inferred;
	sharing->watched += hit->site->landing == LANDING_WATCHED;
	sharing->snooped += has_snoop(hit);
	if (sharing->addressed == 1)
		finder->first = sighting;
	sharing->has_several_threads |= sighting.in_kernel && sighting.cpu != finder->first.cpu;
	const struct sighting *rival = rivals_meet(
		finder->rivals, sighting.address / sharing->options.line_size, &sighting,
		sharing->options.window * (is_hitm ? HITM_WINDOW_FACTOR : 1));

	if (rival && !is_uncontended(hit))
		charge(finder, hit, (const struct sighting *[]){ &sighting, rival });
	else if (is_hitm)
		histogram_add(sharing->unpaired, hit);
}

static int compare_users(const void *left, const void *right)
{
	const struct sharing_user *a = *(void *const *)left, *b = *(void *const *)right;

	return (a->meetings < b->meetings) - (a->meetings > b->meetings);
}

static int compare_pairs(const void *left, const void *right)
{
	const struct sharing_pair *a = *(void *const *)left, *b = *(void *const *)right;
	u64 first = a->counters[COUNTER_WEIGHT], second = b->counters[COUNTER_WEIGHT];

	if (a->cost != b->cost)
		return a->cost < b->cost ? 1 : -1;
	/* Pairs that only a watchpoint saw, beside a timer, weigh nothing. */
	if (first == second) {
		first = a->counters[COUNTER_SAMPLES];
		second = b->counters[COUNTER_SAMPLES];
	}
	return (first < second) - (first > second) ?: pair_compare_identities(a, b);
}

static bool is_written_together(const struct sharing_finder *finder,
				const struct sharing_pair *pair)
{
	bool has_co_writer = false;

	for (const struct sharing_side *side = pair->sides; side < pair->sides + 2; side++) {
		const struct target *target = sharing_user_at(side, 0)->target;
		/* Whoever reads a word of a lock writes another. */
		bool is_lock = target->type && type_is_lock(target->type);

		if (!(side->writes || is_lock) || g_hash_table_size(side->threads) < 2)
			return false;
		has_co_writer |= is_lock || g_hash_table_contains(finder->co_writers, target);
	}
	return has_co_writer && !pair->is_true && pair->scope == SHARING_OBJECT;
}

const struct sharing *sharing_so_far(struct sharing_finder *finder)
{
	struct sharing *sharing = finder->sharing;
	struct histogram_order order = { metrics_at(&sharing->session->metrics,
						    METRIC_INDEX_PERCENT) };
	struct sharing_pair *pair;
	GHashTableIter pairs;

	g_ptr_array_set_size(sharing->pairs, 0);
	g_ptr_array_set_size(sharing->in_turns, 0);
	g_hash_table_iter_init(&pairs, finder->pairs);
	while (g_hash_table_iter_next(&pairs, (void **)&pair, NULL)) {
		bool fights = sharing_pair_is_observed(pair) || turns_make_fight(&pair->turns);

		if (!fights && !turns_recur(&pair->turns))
			continue;
		g_ptr_array_sort(pair->sides[0].users, compare_users);
		g_ptr_array_sort(pair->sides[1].users, compare_users);
		pair->is_together = is_written_together(finder, pair);
		pair->cost = 0;
		g_ptr_array_add(fights ? sharing->pairs : sharing->in_turns, pair);
	}
	sharing_find_costs(sharing);
	g_ptr_array_sort(sharing->in_turns, compare_pairs);
	g_ptr_array_sort(sharing->pairs, compare_pairs);
	histogram_sort(sharing->unpaired, &order);
	histogram_sort(sharing->unaddressed, &order);
	sharing->has_several_threads |= rivals_saw_several_threads(finder->rivals);
	return sharing;
}

static void unweigh(void *context)
{
	struct sharing_finder *finder = context;
	struct sharing_pair *pair;
	GHashTableIter pairs;

	g_hash_table_iter_init(&pairs, finder->pairs);
	while (g_hash_table_iter_next(&pairs, (void **)&pair, NULL)) {
		counters_unweigh(pair->counters);
		pair->interleaved_weight = 0;
	}
	histogram_unweigh(finder->sharing->unpaired);
	histogram_unweigh(finder->sharing->unaddressed);
}

struct sharing_options sharing_options_settled(const struct sharing_options *options)
{
	struct sharing_options settled = options ? *options : (struct sharing_options){ 0 };

	settled.line_size = settled.line_size ?: CACHE_LINE_SIZE;
	settled.window = settled.window ?: (u64)SHARING_WINDOW_MS * NANOSECONDS_PER_MS;
	return settled;
}

struct sharing_finder *sharing_finder_subscribe(struct session *session,
						const struct sharing_options *options)
{
	struct sharing_finder *finder = g_new(struct sharing_finder, 1);
	struct sharing *sharing = g_new(struct sharing, 1);
	struct sort_keys keys = { 0 };

	sort_keys_parse(&keys, "type,member", NULL);
	*sharing = (struct sharing){
		.session = session,
		.options = sharing_options_settled(options),
		.pairs = g_ptr_array_new(),
		.in_turns = g_ptr_array_new(),
		.unpaired = histogram_create(session, &keys),
		.unaddressed = histogram_create(session, &keys),
	};
	*finder = (struct sharing_finder){
		.sharing = sharing,
		.rivals = rivals_create(&session->metrics),
		.nests = nests_create(),
		.links = g_hash_table_new_full(link_hash, link_equal, g_free, NULL),
		.pairs = pairs_create(),
		.co_writers = g_hash_table_new(NULL, NULL),
	};
	if (session->gives & GIVES_TIME)
		session_subscribe(session, &(struct consumer){ add_hit, .unweigh = unweigh, finder,
							       RIVALS_FIELDS });
	return finder;
}

void sharing_finder_destroy(struct sharing_finder *finder)
{
	if (!finder)
		return;
	g_ptr_array_unref(finder->sharing->pairs);
	g_ptr_array_unref(finder->sharing->in_turns);
	histogram_destroy(finder->sharing->unpaired);
	histogram_destroy(finder->sharing->unaddressed);
	g_free(finder->sharing);
	rivals_destroy(finder->rivals);
	g_hash_table_unref(finder->nests);
	g_hash_table_unref(finder->links);
	g_hash_table_unref(finder->pairs);
	g_hash_table_unref(finder->co_writers);
	g_free(finder);
}
