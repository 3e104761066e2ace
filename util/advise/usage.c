// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/advise/usage.h"

#include "util/advise/meetings.h"
#include "util/advise/run_rate.h"
#include "util/base/hash.h"
#include "util/session/watched.h"

/* So many calls deep, and from this rate on, a callee is taken to run when its caller does. */
#define CALL_DEPTH 2
#define MIN_CALL_RATE 3

/* The counts of a watched type weigh as much as its samples, or as up to so many of their hits. */
#define COUNTED_WEIGHT 1000

struct survey {
	struct session *session;
	struct routes routes;
	GHashTable *heats; /* for each function, the samples of its instructions */
	GPtrArray *functions;
	GHashTable *calls; /* for each function, how often hot code calls it, as a rate */
	double samples_per_weight, samples_per_period;
};

static guint fight_hash(const void *key)
{
	const struct fight *fight = key;

	return hash_mix(0, (u64)fight->writer << 32 | fight->other);
}

static gboolean fight_equal(const void *left, const void *right)
{
	const struct fight *a = left, *b = right;

	return a->writer == b->writer && a->other == b->other;
}

struct usage *usage_create(struct type *type)
{
	struct usage *usage = g_new0(struct usage, 1);
	size_t count;

	type_members(type, &count);
	usage->type = type;
	usage->touches = g_array_new(FALSE, FALSE, sizeof(struct touch));
	usage->fights = g_hash_table_new_full(fight_hash, fight_equal, g_free, NULL);
	usage->members = g_new0(struct member_usage, count);
	usage->objects = g_hash_table_new(NULL, NULL);
	return usage;
}

void usage_destroy(struct usage *usage)
{
	if (!usage)
		return;
	g_array_unref(usage->touches);
	g_hash_table_unref(usage->fights);
	g_hash_table_unref(usage->objects);
	g_free(usage->members);
	g_free(usage);
}

static void credit(const struct survey *survey, const struct route *route, struct cost_sums cost)
{
	double weight = (double)cost.weight * survey->samples_per_weight;

	for (guint i = 0; i < route->stops->len; i++) {
		const struct stop *stop = &g_array_index(route->stops, struct stop, i);

		touch_of(stop)->samples += weight;
		/* How often it ran, whatever it cost: what always hits L1 is cheap, but not cold.
		 */
		touch_of(stop)->frequency += (double)cost.period * survey->samples_per_period;
		if (!stop->place.is_first)
			continue;
		stop->usage->samples += weight;
		stop->usage->samples_taken += cost.samples;
		stop->usage->by_address += route->whole ? weight : 0;
	}
}

static double *heat_of(struct survey *survey, const struct function *function)
{
	double *heat = g_hash_table_lookup(survey->heats, function);

	if (!heat) {
		heat = g_new0(double, function->count);
		g_hash_table_insert(survey->heats, (void *)function, heat);
		g_ptr_array_add(survey->functions, (void *)function);
	}
	return heat;
}

static void count_accesses(struct survey *survey, const struct hit *hit)
{
	const GArray *stops = routes_of_hit(&survey->routes, hit)->stops;

	for (guint i = 0; i < stops->len; i++)
		touch_of(&g_array_index(stops, struct stop, i))->counted +=
			(double)hit->amounts.period;
}

/* Beside a timer, watchpoints show the members that are used often but cheaply. */
static void add_counts(struct survey *survey, const struct hit *hit)
{
	const GArray *stops = routes_of_hit(&survey->routes, hit)->stops;

	for (guint i = 0; i < stops->len; i++) {
		const struct stop *stop = &g_array_index(stops, struct stop, i);

		touch_of(stop)->accesses += (double)hit->amounts.weight;
		stop->usage->accesses += stop->place.is_first ? (double)hit->amounts.weight : 0;
		stop->usage->hits += stop->place.is_first ? hit->amounts.samples : 0;
	}
}

static void weigh_counts(struct usage *usage)
{
	double weight = MAX(usage->samples, (double)MIN(usage->hits, COUNTED_WEIGHT));

	for (guint i = 0; usage->accesses > 0 && i < usage->touches->len; i++) {
		struct touch *touch = &g_array_index(usage->touches, struct touch, i);

		touch->implied += weight * touch->accesses / usage->accesses;
		touch->frequency += weight * touch->accesses / usage->accesses;
	}
}

/* With nothing but watchpoints to go by, a member with too few turns would pass for cold. */
static bool has_unwatched_member(struct session *session, struct type *type)
{
	const struct sampled_event *lead = session->metrics.lead;
	size_t count;
	const struct member *members = type_members(type, &count);

	if (!lead || !lead->is_estimated || !watched_type(session, type).is_watched)
		return false;
	for (size_t i = 0; i < count; i++) {
		struct watched_bytes bytes =
			watched_bytes(session, type, members[i].offset, members[i].size);

		if (members[i].size && !members[i].is_base &&
		    (!bytes.pieces || (bytes.is_brief && !bytes.hits)))
			return true;
	}
	return false;
}

static void count_hit(const struct hit *hit, void *context)
{
	struct survey *survey = context;
	const struct function *function = hit->site->function;
	struct cost_sums cost = cost_sums_of(&survey->session->metrics, hit);
	const struct sampled_event *event = metrics_event(&survey->session->metrics, hit->event);

	if (hit->target->type && event->is_counted &&
	    (event->kind == EVENT_WATCHPOINT || event->kind == EVENT_SIMULATED))
		count_accesses(survey, hit);
	if (hit->target->type && cost.weight)
		credit(survey, routes_of_hit(&survey->routes, hit), cost);
	else if (hit->target->type &&
		 metrics_event(&survey->session->metrics, hit->event)->is_estimated)
		add_counts(survey, hit);
	/* Callgrind counts every access, and faults and watchpoints say nothing of what ran. */
	const struct instruction *instruction =
		function && event->kind <= EVENT_MEMORY
			? function_instruction_at(function, hit->site->address)
			: NULL;

	if (!instruction || instruction->access->operand.is_repeated)
		return;
	heat_of(survey, function)[instruction - function->instructions] +=
		(double)cost.period * survey->samples_per_period;
}

static double *rates_of(const struct survey *survey, const struct function *function)
{
	const double *calls = g_hash_table_lookup(survey->calls, function);

	return run_rates(function, g_hash_table_lookup(survey->heats, function),
			 calls ? *calls : 0);
}

/*
 * A callee that works on cached data runs in the shadow of its caller's misses, and may draw no
 * samples at all:
 *
 *	for (node = first; node; node = node->next)
 *		count(stats, node);
 */
static void follow_calls(struct survey *survey, const struct function *function)
{
	g_autofree double *rates = rates_of(survey, function);

	for (u32 i = 0; i < function->count; i++) {
		const struct instruction *call = &function->instructions[i];
		enum reason reason;

		if (rates[i] < MIN_CALL_RATE || !call->target ||
		    function_instruction_at(function, call->target))
			continue;
		const struct function *callee = engine_function(
			survey->session->resolver.engine, function->image, call->target, &reason);

		if (!callee || callee->entry != call->target)
			continue;
		const double *known = g_hash_table_lookup(survey->calls, callee);

		heat_of(survey, callee);
		if (!known || *known < rates[i])
			g_hash_table_insert(survey->calls, (void *)callee,
					    g_memdup2(&rates[i], sizeof(double)));
	}
}

/* An access that is not known to have run still gets a touch, which weighs nothing. */
static void add_implied(struct survey *survey, const struct function *function)
{
	g_autofree double *rates = rates_of(survey, function);

	for (u32 i = 0; i < function->count; i++) {
		const struct instruction *instruction = &function->instructions[i];

		if (instruction->access->outcome != OUTCOME_TYPED)
			continue;
		struct route key = { instruction->access, .image = function->image,
				     .address = instruction->address };
		const GArray *stops = routes_find(&survey->routes, &key)->stops;

		for (guint j = 0; j < stops->len; j++)
			touch_of(&g_array_index(stops, struct stop, j))->implied += rates[i];
	}
}

static void copy_meetings(const struct survey *survey, struct usage *usage, const struct usage *met)
{
	GHashTableIter fights;
	struct fight *fight;
	size_t count;

	type_members(usage->type, &count);
	if (count)
		memcpy(usage->members, met->members, count * sizeof(*usage->members));
	memcpy(usage->phases, met->phases, sizeof(usage->phases));
	g_hash_table_unref(usage->objects);
	usage->objects = g_hash_table_ref(met->objects);
	usage->turns = met->turns;
	usage->has_several_threads = met->has_several_threads;
	g_hash_table_iter_init(&fights, met->fights);
	while (g_hash_table_iter_next(&fights, (void **)&fight, NULL)) {
		fight = g_memdup2(fight, sizeof(*fight));
		fight->samples *= survey->samples_per_weight;
		g_hash_table_add(usage->fights, fight);
	}
}

static void add_meetings(struct survey *survey, const struct routes *met)
{
	GHashTableIter usages;
	struct usage *usage;

	for (guint i = 0; i < met->list->len; i++) {
		struct route key = *(struct route *)met->list->pdata[i];
		const struct route *route = routes_find(&survey->routes, &key);

		if (key.whole)
			credit(survey, route, key.sums);
	}
	g_hash_table_iter_init(&usages, met->usages);
	while (g_hash_table_iter_next(&usages, NULL, (void **)&usage))
		copy_meetings(survey, g_hash_table_lookup(survey->routes.usages, usage->type),
			      usage);
}

GHashTable *usages_create(const struct meetings *meetings)
{
	struct session *session = meetings->routes.session;
	g_autoptr(GHashTable) heats = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(GHashTable) calls = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(GPtrArray) functions = g_ptr_array_new();
	const u64 *totals = session->metrics.totals;
	double samples = (double)totals[COUNTER_WEIGHED_SAMPLES];
	struct survey survey = {
		session,
		.heats = heats,
		.functions = functions,
		.calls = calls,
		.samples_per_weight = samples / (double)MAX(totals[COUNTER_WEIGHT], 1),
		.samples_per_period = samples / (double)MAX(totals[COUNTER_PERIOD], 1),
	};
	GHashTableIter iterator;
	struct usage *usage;

	routes_init(&survey.routes, session, meetings->routes.name);
	session_visit(session, count_hit, &survey);
	for (int depth = 0; depth < CALL_DEPTH; depth++) {
		for (guint i = 0, count = functions->len; i < count; i++)
			follow_calls(&survey, functions->pdata[i]);
	}
	for (guint i = 0; i < functions->len; i++)
		add_implied(&survey, functions->pdata[i]);
	add_meetings(&survey, &meetings->routes);

	GHashTable *usages = g_hash_table_ref(survey.routes.usages);

	routes_deinit(&survey.routes);
	g_hash_table_iter_init(&iterator, usages);
	while (g_hash_table_iter_next(&iterator, NULL, (void **)&usage)) {
		usage->percent = percent_of(usage->samples, samples);
		weigh_counts(usage);
		if (has_unwatched_member(session, usage->type))
			usage->samples_taken = 0;
	}
	return usages;
}
