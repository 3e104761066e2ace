// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/sharing/sharing.h"

#include "util/base/hash.h"
#include "util/profile/data_source.h"
#include "util/report/histogram.h"
#include "util/session/display_name.h"
#include "util/sharing/rivals.h"
#include "util/types/locks.h"

/* A HITM proves that there was a writer, so it may be looked for further back. */
#define HITM_WINDOW_FACTOR 10
/* A trap takes some 10 microseconds, so hits of one fight are at most about this far apart. */
#define MAX_OBSERVED_GAP 100000
#define MIN_OBSERVED 3
#define MIN_PERCENT_IN_TURNS 1
/* A member without addresses is worth a word from this fraction of the samples on. */
#define BLIND_SPOT_DIVISOR 10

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
	GHashTable *nests;	/* by target: see nest_of() */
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

static int compare_sides(const struct sharing_side *a, const struct sharing_side *b)
{
	int order = !a->type - !b->type;

	order = order ?: strcmp(a->type_text, b->type_text);
	order = order ?: strcmp(a->member, b->member);
	order = order ?: strcmp(a->variable, b->variable);
	if (order || a->type == b->type)
		return order;
	return type_id(a->type) < type_id(b->type) ? -1 : 1;
}

static int compare_identities(const struct sharing_pair *a, const struct sharing_pair *b)
{
	int order = compare_sides(&a->sides[0], &b->sides[0]);

	order = order ?: compare_sides(&a->sides[1], &b->sides[1]);
	order = order ?: a->is_true - b->is_true;
	order = order ?: (int)a->scope - (int)b->scope;
	order = order ?: !a->element - !b->element;
	return order ?: a->in_kernel - b->in_kernel;
}

static guint pair_hash(const void *key)
{
	const struct sharing_side *sides = ((const struct sharing_pair *)key)->sides;

	return hash_mix(hash_mix((uintptr_t)sides[0].type, (uintptr_t)sides[0].member),
			(uintptr_t)sides[1].member);
}

static gboolean pair_equal(const void *left, const void *right)
{
	return !compare_identities(left, right);
}

static void pair_destroy(void *data)
{
	struct sharing_pair *pair = data;

	for (int i = 0; i < 2; i++) {
		g_ptr_array_unref(pair->sides[i].users);
		g_hash_table_unref(pair->sides[i].threads);
	}
	g_free(pair->counters);
	g_free(pair);
}

static struct sharing_side side_of(struct session *session, struct target *target)
{
	bool is_scalar = target->type && !type_is_record(target->type);

	return (struct sharing_side){
		.type = target->type,
		.type_text = session_intern(session, target->type ? type_name(target->type)
								  : outcome_name(OUTCOME_UNKNOWN)),
		.member = session_member(session, target),
		.variable =
			is_scalar ? session_variable(session, target) : session_intern(session, ""),
	};
}

/*
 * Code that is handed a member, such as a lock, does not know whose it is. If @part lies in the
 * object that @whole used, give its @side that object's names.
 */
static bool name_as_part(struct session *session, struct sharing_side *side,
			 const struct sighting *part, const struct sighting *whole)
{
	const struct type_span *own = &part->target->access->span;
	const struct type_span *outer = &whole->target->access->span;
	struct type *type = whole->target->type;
	struct type_span span = { type, part->address - whole->address + outer->offset,
				  .width = part->width, .inner = part->target->type };

	if (!type || type == part->target->type || !type_is_record(type) || outer->is_indexed ||
	    span_is_choice(outer) || span.offset >= type->size ||
	    (part->target->type && !type_embeds(type, span.offset, own->type, own->offset)))
		return false;
	g_autofree char *member = span_member_name(&span);

	*side = side_of(session, whole->target);
	side->member = session_intern(session, member);
	return true;
}

static struct sharing_pair *find_pair(struct sharing_finder *finder, const struct sharing_pair *key)
{
	struct sharing_pair *pair = g_hash_table_lookup(finder->pairs, key);

	if (pair)
		return pair;
	pair = g_memdup2(key, sizeof(*key));
	pair->counters = counters_create(&finder->sharing->session->metrics);
	for (int i = 0; i < 2; i++) {
		pair->sides[i].users = g_ptr_array_new_with_free_func(g_free);
		pair->sides[i].threads = g_hash_table_new(NULL, NULL);
	}
	g_hash_table_add(finder->pairs, pair);
	return pair;
}

static struct sharing_user *find_user(struct sharing_side *side, const struct sighting *sighting)
{
	struct sharing_user user = { sighting->site, sighting->target };

	for (u32 i = 0; i < side->users->len; i++) {
		if (sharing_user_at(side, i)->target == user.target)
			return side->users->pdata[i];
	}
	g_ptr_array_add(side->users, g_memdup2(&user, sizeof(user)));
	return side->users->pdata[side->users->len - 1];
}

static bool overlap(u64 a, u64 a_size, u64 b, u64 b_size)
{
	return a - b < b_size || b - a < a_size;
}

/* For two accesses to different bytes, at these offsets in their types. */
static enum sharing_scope scope_at(struct session *session, const struct sighting *a, u64 a_offset,
				   const struct sighting *b, u64 b_offset)
{
	const struct type_span *x = &a->target->access->span, *y = &b->target->access->span;
	u64 a_start = a->address - a_offset, b_start = b->address - b_offset;
	struct type *type = a->target->type, *other = b->target->type;

	if (!type || !other)
		return SHARING_UNTYPED;
	if (type != other)
		return overlap(a_start, type->size, b_start, other->size) ? SHARING_OBJECT
									  : SHARING_NEIGHBOURS;
	if (!type_is_record(type))
		return x->is_indexed || y->is_indexed ? SHARING_ELEMENTS : SHARING_NEIGHBOURS;
	bool a_in_array = type_has_array_at(type, a_offset, 0),
	     b_in_array = type_has_array_at(type, b_offset, 0);

	/* An open index shifts the place where the object seems to start. */
	if (a_start != b_start && !(x->is_indexed && a_in_array) &&
	    !(y->is_indexed && b_in_array) && !overlap(a_start, type->size, b_start, type->size))
		return SHARING_NEIGHBOURS;
	return a_in_array && b_in_array &&
			       session_member(session, a->target) ==
				       session_member(session, b->target)
		       ? SHARING_ELEMENTS
		       : SHARING_OBJECT;
}

/* Where the code picks one of several members, the scope must hold for each of them. */
static enum sharing_scope scope_of(struct session *session, const struct sighting *a,
				   const struct sighting *b)
{
	u64 x[SPAN_MAX_ALTERNATIVES + 1], y[SPAN_MAX_ALTERNATIVES + 1];
	u32 x_count = span_offsets(&a->target->access->span, x);
	u32 y_count = span_offsets(&b->target->access->span, y);
	enum sharing_scope scope = scope_at(session, a, x[0], b, y[0]);

	for (u32 i = 1; i < x_count * y_count; i++) {
		if (scope_at(session, a, x[i / y_count], b, y[i % y_count]) != scope)
			return SHARING_UNTYPED;
	}
	return scope;
}

/* A struct that an access lies in, and how far into it. */
struct layer {
	struct type *record; /* interned */
	u64 offset;
	bool is_element; /* of an array in the layer before */
};

/* The layers whose starts follow from the address of the access, outermost first. */
static const GArray *nest_of(struct sharing_finder *finder, struct target *target)
{
	GArray *nest = g_hash_table_lookup(finder->nests, target);
	const struct type_span *span = &target->access->span;

	if (nest)
		return nest;
	nest = g_array_new(FALSE, FALSE, sizeof(struct layer));
	g_hash_table_insert(finder->nests, target, nest);
	if (!target->type || span_is_choice(span))
		return nest;
	g_autoptr(GArray) paths = span_members(span);
	const struct member_path *path = (const struct member_path *)paths->data;
	bool is_element = false;

	for (u32 i = 0; paths->len && i < path->depth; i++) {
		const struct member_step *step = &path->steps[i];
		struct layer layer = { type_table_intern(finder->sharing->session->resolver.types,
							 step->record),
				       step->offset, is_element };

		g_array_append_val(nest, layer);
		is_element = type_strip(step->member->type)->kind == TYPE_ARRAY;
		if (is_element && span->is_indexed)
			g_array_set_size(nest, 0);
		if (step->record->kind == TYPE_UNION)
			break;
	}
	return nest;
}

/*
 * The outermost struct of which the two use different objects, or NULL. Aligning it ends the fight,
 * whichever of its members they use:
 *
 *	struct pool { struct worker { long done, failed; } workers[8]; };
 */
static struct type *find_element(struct sharing_finder *finder, const struct sighting *both[2])
{
	const GArray *first = nest_of(finder, both[0]->target);
	const GArray *second = nest_of(finder, both[1]->target);

	for (guint i = 0; i < first->len * second->len; i++) {
		guint x = i / second->len, y = i % second->len;
		const struct layer *a = &g_array_index(first, struct layer, x);
		const struct layer *b = &g_array_index(second, struct layer, y);
		bool is_free_standing = !x && !y;

		if (a->record == b->record &&
		    (is_free_standing || a->is_element || b->is_element) &&
		    !overlap(both[0]->address - a->offset, a->record->size,
			     both[1]->address - b->offset, b->record->size))
			return a->record;
	}
	return NULL;
}

static struct link *find_link(struct sharing_finder *finder, const struct sighting *both[2])
{
	struct session *session = finder->sharing->session;
	bool is_true = overlap(both[0]->address, both[0]->width, both[1]->address, both[1]->width);
	struct link key = {
		.targets = { both[0]->target, both[1]->target },
		.is_true = is_true,
		.distance = both[0]->target->type == both[1]->target->type
				    ? 0
				    : (s64)(both[0]->address - both[1]->address),
		.in_kernel = both[0]->in_kernel,
		.scope = is_true ? SHARING_OBJECT : scope_of(session, both[0], both[1]),
		.element = is_true ? NULL : find_element(finder, both),
	};

	if (key.element && key.scope == SHARING_OBJECT)
		key.scope = SHARING_ELEMENTS;
	struct link *link = g_hash_table_lookup(finder->links, &key);

	if (link)
		return link;
	struct sharing_side sides[] = { side_of(session, both[0]->target),
					side_of(session, both[1]->target) };
	/* To its users a lock is one thing, whichever of its words they touch. */
	is_true |= key.scope == SHARING_OBJECT && sides[0].type && sides[0].type == sides[1].type &&
		   type_is_lock(sides[0].type);
	bool is_part = name_as_part(session, &sides[0], both[0], both[1]) ||
		       name_as_part(session, &sides[1], both[1], both[0]);
	int order = compare_sides(&sides[0], &sides[1]);

	/* Where a member meets itself, the first side has the writers. */
	key.is_swapped = order ? order > 0 : !both[0]->writes;
	key.pair = find_pair(
		finder,
		&(struct sharing_pair){
			.sides = { sides[key.is_swapped], sides[!key.is_swapped] },
			.is_true = is_true,
			.in_kernel = key.in_kernel,
			.scope = is_part && !key.element ? SHARING_OBJECT : key.scope,
			.element = key.element,
			.line = both[0]->virtual_address & -(u64)finder->sharing->options.line_size,
		});
	for (int i = 0; i < 2; i++)
		key.users[i] = find_user(&key.pair->sides[i ^ key.is_swapped], both[i]);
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
	return (first < second) - (first > second) ?: compare_identities(a, b);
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

/* What a timer and the watchpoints say of one instruction. */
struct exposure {
	u64 weight, watched;
};

struct exposures {
	const struct metrics *metrics;
	GHashTable *by_instruction;
};

static void add_exposure(const struct hit *hit, void *context)
{
	const struct exposures *exposures = context;
	void *instruction = (void *)hit->site->instruction;
	struct exposure *exposure = g_hash_table_lookup(exposures->by_instruction, instruction);

	if (!exposure) {
		exposure = g_new0(struct exposure, 1);
		g_hash_table_insert(exposures->by_instruction, instruction, exposure);
	}
	exposure->weight += hit_amount(exposures->metrics, hit, COUNTER_WEIGHT);
	exposure->watched += hit->site->landing == LANDING_WATCHED ? hit->amounts.samples : 0;
}

/*
 * A cheap store draws no samples of a timer, so the loads that it slows down meet no rival there.
 * Each instruction's time is then shared out as its hits were.
 */
static double observed_weight(const struct exposures *exposures, const struct sharing_pair *pair)
{
	double weight = 0;

	for (const struct sharing_side *side = pair->sides; side < pair->sides + 2; side++) {
		for (guint i = 0; i < side->users->len; i++) {
			const struct sharing_user *user = sharing_user_at(side, i);
			const struct exposure *exposure = g_hash_table_lookup(
				exposures->by_instruction, user->site->instruction);

			if (user->observed && user->site->instruction && exposure &&
			    exposure->watched)
				weight += (double)exposure->weight * (double)user->observed /
					  (double)exposure->watched;
		}
	}
	return weight;
}

static void find_costs(const struct sharing *sharing)
{
	const struct metrics *metrics = &sharing->session->metrics;
	g_autoptr(GHashTable) by_instruction = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	struct exposures exposures = { metrics, by_instruction };

	if (sharing->watched)
		session_visit(sharing->session, add_exposure, &exposures);
	for (guint i = 0; i < sharing->pairs->len; i++) {
		struct sharing_pair *pair = sharing->pairs->pdata[i];
		double weight = observed_weight(&exposures, pair);

		pair->cost = percent_of(MAX((double)pair->interleaved_weight, weight),
					(double)metrics->totals[COUNTER_WEIGHT]);
	}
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
	find_costs(sharing);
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
		.nests = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
		.links = g_hash_table_new_full(link_hash, link_equal, g_free, NULL),
		.pairs = g_hash_table_new_full(pair_hash, pair_equal, pair_destroy, NULL),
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

static bool side_is_in(const struct sharing_side *side, struct type *type)
{
	if (!side->type || side->type == type)
		return side->type;
	const struct target *target = sharing_user_at(side, 0)->target;

	if (!target->type)
		return false;
	g_autoptr(GArray) paths = span_members(&target->access->span);
	const struct member_path *path = (const struct member_path *)paths->data;

	for (u32 i = 0; paths->len && i < path->depth; i++) {
		if (type_same(path->steps[i].record, type))
			return true;
	}
	return false;
}

char *sharing_blind_spot(const struct sharing *sharing, struct type *type, u64 samples)
{
	const GPtrArray *rows = sharing->unaddressed->rows;

	for (guint i = 0; sharing->addressed && sharing->has_several_threads && i < rows->len;
	     i++) {
		const struct histogram_row *row = rows->pdata[i];

		if ((!type || row->values[0].type == type) && *row->values[1].text &&
		    row->counters[COUNTER_SAMPLES] * BLIND_SPOT_DIVISOR >= samples)
			return g_strdup_printf(
				"many samples of %s in %s have no address, so a fight over it may go unseen",
				row->values[1].text, row->values[0].text);
	}
	return NULL;
}

double sharing_percent_in_turns(const struct sharing *sharing, struct type *type)
{
	u64 weight = 0;

	for (guint i = 0; i < sharing->in_turns->len; i++) {
		const struct sharing_pair *pair = sharing->in_turns->pdata[i];

		if (!type || sharing_pair_involves(pair, type))
			weight += pair->counters[COUNTER_WEIGHT];
	}
	return percent_of((double)weight, (double)sharing->session->metrics.totals[COUNTER_WEIGHT]);
}

char *sharing_turns_note(const struct sharing *sharing, struct type *type)
{
	double percent = sharing_percent_in_turns(sharing, type);
	const struct sharing_pair *const *pair = (const void *)sharing->in_turns->pdata;

	if (percent < MIN_PERCENT_IN_TURNS)
		return NULL;
	while (type && !sharing_pair_involves(*pair, type))
		pair++;
	const struct sharing_side *side = (*pair)->sides;
	g_autofree char *name =
		member_display_name(side->type, side->type_text, side->member, side->variable);

	return g_strdup_printf(
		"%.0f%% is on lines that threads used in turns, such as that of %s. That is no fight; but if they only waited for a CPU, record again when more are free",
		percent, name);
}

bool sharing_pair_is_observed(const struct sharing_pair *pair)
{
	return pair->hitm || (pair->close_calls >= MIN_OBSERVED && turns_recur(&pair->turns));
}

bool sharing_pair_involves(const struct sharing_pair *pair, struct type *type)
{
	return side_is_in(&pair->sides[0], type) || side_is_in(&pair->sides[1], type);
}
