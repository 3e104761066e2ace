// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/advise/usage.h"

#include "util/advise/places.h"
#include "util/advise/run_rate.h"
#include "util/base/hash.h"
#include "util/session/summary.h"
#include "util/sharing/locks.h"
#include "util/sharing/rivals.h"

/* Objects that were seen lately are found by their lines, in a table of fixed size. */
#define OWNER_SLOTS (1 << 16)
#define MAX_OWNED_BYTES 16384
#define OWNER_WINDOW_FACTOR 10

/* Where the samples of one instruction go in one struct. */
struct stop {
	struct usage *usage;
	struct place place;
	u32 touch;
};

struct route {
	const struct access *access;
	/* The object that the address was in, if the instruction knows only a part of it. */
	struct type *owner;
	u64 offset;
	GArray *stops;
};

struct owner {
	struct type *type;
	u64 space, start, time;
};

struct survey {
	struct session *session;
	const struct sharing_options *options;
	GPtrArray *wanted;
	GHashTable *usages, *routes;
	GHashTable *heats; /* for each function, the samples of its instructions */
	GPtrArray *functions;
	double samples_per_weight, samples_per_period;
	struct rivals *rivals;
	struct owner *owners;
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

static guint route_hash(const void *key)
{
	const struct route *route = key;

	return hash_mix(hash_mix(route->offset, (uintptr_t)route->access), (uintptr_t)route->owner);
}

static gboolean route_equal(const void *left, const void *right)
{
	const struct route *a = left, *b = right;

	return a->access == b->access && a->owner == b->owner && a->offset == b->offset;
}

static void route_destroy(void *data)
{
	g_array_unref(((struct route *)data)->stops);
	g_free(data);
}

static void add_stop(struct survey *survey, struct route *route, const struct place *place,
		     struct image *image, u64 address)
{
	struct type *type = type_table_intern(survey->session->resolver.types, place->record);
	struct stop stop = { g_hash_table_lookup(survey->usages, type), *place };

	if (survey->wanted && !g_ptr_array_find(survey->wanted, type, NULL))
		return;
	struct touch touch = {
		.function = session_symbol_at(survey->session, image, address),
		.member = place->member,
		.offset = place->offset,
		.width = place->width,
		.is_undecided = place->is_undecided,
		.writes = route->access->operand.direction & MEM_STORE,
		.is_atomic = route->access->operand.direction & MEM_ATOMIC,
	};

	if (!stop.usage) {
		stop.usage = usage_create(type);
		stop.usage->in_kernel = image && image_kind(image) != IMAGE_USER;
		g_hash_table_insert(survey->usages, type, stop.usage);
	}
	stop.touch = stop.usage->touches->len;
	g_array_append_val(stop.usage->touches, touch);
	g_array_append_val(route->stops, stop);
}

/* Whether code that does not know @owner may have been handed the part at @offset. */
static bool is_handed_out(struct type *owner, u64 offset, const GArray *places)
{
	size_t count;

	return places->len > 1 || type_has_array_at(owner, offset, 0) ||
	       (places->len &&
		member_is_lock(&type_members(
			owner, &count)[g_array_index(places, struct place, 0).member]));
}

/* The instruction at @address makes the access. */
static const GArray *find_stops(struct survey *survey, const struct route *key, struct image *image,
				u64 address)
{
	struct route *route = g_hash_table_lookup(survey->routes, key);
	const struct type_span *own = &key->access->span;
	bool is_typed = key->access->outcome == OUTCOME_TYPED;

	if (route)
		return route->stops;
	route = g_memdup2(key, sizeof(*key));
	route->stops = g_array_new(FALSE, FALSE, sizeof(struct stop));
	g_hash_table_add(survey->routes, route);
	/* A string operation that starts at a scalar clears or copies much more than that. */
	if (key->access->operand.is_repeated && is_typed &&
	    !type_has_array_at(own->type, own->offset, 0))
		return route->stops;
	/* The memory may have been freed and used again, unless the types agree. */
	if (key->owner && is_typed && !type_embeds(key->owner, key->offset, own->type, own->offset))
		return route->stops;
	struct type_span in_owner = { key->owner, key->offset, .width = access_width(key->access),
				      .used = key->access->used };
	g_autoptr(GArray) places = span_places(key->owner ? &in_owner : own);

	if (key->owner && !is_typed && !is_handed_out(key->owner, key->offset, places))
		return route->stops;
	for (guint i = 0; i < places->len; i++) {
		const struct place *place = &g_array_index(places, struct place, i);

		if (key->owner && is_typed && type_same(place->record, own->type))
			break;
		add_stop(survey, route, place, image, address);
	}
	return route->stops;
}

static const GArray *own_stops(struct survey *survey, const struct hit *hit)
{
	return find_stops(survey, &(struct route){ hit->target->access }, hit->site->image,
			  hit->site->address);
}

static struct touch *touch_of(const struct stop *stop)
{
	return &g_array_index(stop->usage->touches, struct touch, stop->touch);
}

static double weight_of(const struct survey *survey, const struct hit *hit)
{
	return (double)hit_amount(&survey->session->metrics, hit, COUNTER_WEIGHT) *
	       survey->samples_per_weight;
}

/* How often the code ran, whatever it cost: a member that always hits L1 is cheap, but not cold. */
static double frequency_of(const struct survey *survey, const struct hit *hit)
{
	return (double)hit_amount(&survey->session->metrics, hit, COUNTER_PERIOD) *
	       survey->samples_per_period;
}

static void credit(const struct survey *survey, const GArray *stops, const struct hit *hit,
		   bool is_by_address)
{
	double weight = weight_of(survey, hit);
	u64 taken = hit_amount(&survey->session->metrics, hit, COUNTER_WEIGHED_SAMPLES);

	for (guint i = 0; i < stops->len; i++) {
		const struct stop *stop = &g_array_index(stops, struct stop, i);

		touch_of(stop)->samples += weight;
		touch_of(stop)->frequency += frequency_of(survey, hit);
		stop->usage->samples += stop->place.is_first ? weight : 0;
		stop->usage->samples_taken += stop->place.is_first ? taken : 0;
		stop->usage->by_address += stop->place.is_first && is_by_address ? weight : 0;
	}
}

static void count_hit(const struct hit *hit, void *context)
{
	struct survey *survey = context;
	const struct function *function = hit->site->function;

	if (hit->target->type && weight_of(survey, hit) > 0)
		credit(survey, own_stops(survey, hit), hit, false);
	/* Callgrind counts every access, and faults and watchpoints say nothing of what ran. */
	enum event_kind kind = metrics_event(&survey->session->metrics, hit->event)->kind;
	const struct instruction *instruction =
		function && kind <= EVENT_MEMORY
			? function_instruction_at(function, hit->site->address)
			: NULL;

	if (!instruction || instruction->access->operand.is_repeated)
		return;
	double *heat = g_hash_table_lookup(survey->heats, function);

	if (!heat) {
		heat = g_new0(double, function->count);
		g_hash_table_insert(survey->heats, (void *)function, heat);
		g_ptr_array_add(survey->functions, (void *)function);
	}
	heat[instruction - function->instructions] += frequency_of(survey, hit);
}

static void add_implied(struct survey *survey, const struct function *function)
{
	g_autofree double *rates =
		run_rates(function, g_hash_table_lookup(survey->heats, function));

	for (u32 i = 0; i < function->count; i++) {
		const struct instruction *instruction = &function->instructions[i];

		if (rates[i] == 0 || instruction->access->outcome != OUTCOME_TYPED)
			continue;
		const GArray *stops = find_stops(survey, &(struct route){ instruction->access },
						 function->image, instruction->address);

		for (guint j = 0; j < stops->len; j++)
			touch_of(&g_array_index(stops, struct stop, j))->implied += rates[i];
	}
}

static void note_agent(u32 *first, bool *has_several, const struct sighting *sighting)
{
	u32 agent = (sighting->in_kernel && sighting->cpu != PROFILE_NO_ID ? sighting->cpu
									   : sighting->tid) +
		    1;

	*first = *first ?: agent;
	*has_several |= *first != agent;
}

static void note_fight(struct usage *usage, const struct sighting *writer,
		       const struct sighting *other, double weight)
{
	struct fight key = { writer->tag, other->tag };
	struct fight *fight = g_hash_table_lookup(usage->fights, &key);
	struct member_usage *member = &usage->members[writer->tag];

	if (!fight) {
		fight = g_memdup2(&key, sizeof(key));
		g_hash_table_add(usage->fights, fight);
	}
	fight->samples += weight;
	turns_count(&member->turns, writer, other);
}

/* Threads that meet anywhere in an object would fight if a new order put them on one line. */
static void visit_object(struct survey *survey, const struct stop *stop, struct sighting *sighting,
			 double weight)
{
	struct usage *usage = stop->usage;
	struct member_usage *member = &usage->members[stop->place.member];
	u64 start = sighting->address - stop->place.distance;

	usage->phases[start % survey->options->line_size / PHASE_STEP]++;
	if (g_hash_table_size(usage->objects) < USAGE_MAX_OBJECTS)
		g_hash_table_add(usage->objects,
				 GSIZE_TO_POINTER(hash_mix(sighting->space, start)));
	note_agent(&usage->seen_by, &usage->has_several_threads, sighting);
	if (sighting->writes)
		note_agent(&member->writer, &member->has_several_writers, sighting);
	sighting->tag = stop->place.member;
	const struct sighting *rival =
		rivals_meet(survey->rivals, hash_mix(type_id(usage->type), start), sighting,
			    survey->options->window);

	if (rival && sighting->writes)
		note_fight(usage, sighting, rival, rival->writes ? weight / 2 : weight);
	if (rival && rival->writes)
		note_fight(usage, rival, sighting, sighting->writes ? weight / 2 : weight);
}

static void visit_objects(struct survey *survey, const GArray *stops, struct sighting *sighting,
			  double weight)
{
	for (guint i = 0; i < stops->len; i++) {
		const struct stop *stop = &g_array_index(stops, struct stop, i);

		if (stop->place.is_first && stop->place.has_start)
			visit_object(survey, stop, sighting, weight);
	}
}

static struct owner *owner_slot(struct survey *survey, u64 space, u64 address)
{
	return &survey->owners[(space + address / CACHE_LINE_SIZE) % OWNER_SLOTS];
}

/* A function that is given a pointer to a member, such as a lock, does not know whose it is. */
static bool visit_owner(struct survey *survey, const struct hit *hit, struct sighting *sighting)
{
	const struct owner *owner = owner_slot(survey, sighting->space, sighting->address);
	struct route key = { hit->target->access, owner->type, sighting->address - owner->start };

	if (!owner->type || owner->type == hit->target->type || owner->space != sighting->space ||
	    key.offset >= owner->type->size || !hit->site->instruction ||
	    sighting->time - owner->time > survey->options->window * OWNER_WINDOW_FACTOR)
		return false;
	const GArray *stops = find_stops(survey, &key, hit->site->image, hit->site->address);

	credit(survey, stops, hit, true);
	visit_objects(survey, stops, sighting, weight_of(survey, hit));
	return stops->len;
}

static void remember_owner(struct survey *survey, const struct hit *hit,
			   const struct sighting *sighting)
{
	const struct type_span *span = &hit->target->access->span;
	struct owner owner = { hit->target->type, sighting->space, sighting->address - span->offset,
			       sighting->time };
	const struct owner *known = owner_slot(survey, owner.space, sighting->address);

	if (!type_is_record(owner.type) || span->is_indexed || span_is_choice(span) ||
	    owner.type->size > MAX_OWNED_BYTES)
		return;
	if (known->type == owner.type && known->start == owner.start &&
	    owner.time - known->time < survey->options->window)
		return;
	for (u64 at = 0; at < owner.type->size + owner.start % CACHE_LINE_SIZE;
	     at += CACHE_LINE_SIZE)
		*owner_slot(survey, owner.space, owner.start + at) = owner;
}

static void follow_hit(const struct hit *hit, void *context)
{
	struct survey *survey = context;
	struct sighting sighting;

	/* Neither's address need be that of the bytes that the instruction names. */
	if (!rivals_observe(survey->rivals, hit, &sighting) ||
	    hit->site->landing == LANDING_WATCHED || hit->target->access->operand.is_repeated)
		return;
	bool is_owned = visit_owner(survey, hit, &sighting);

	if (!hit->target->type)
		return;
	visit_objects(survey, own_stops(survey, hit), &sighting, weight_of(survey, hit));
	if (!is_owned)
		remember_owner(survey, hit, &sighting);
}

GHashTable *usages_create(struct session *session, GPtrArray *types,
			  const struct sharing_options *options, GError **error)
{
	g_autoptr(GHashTable) usages =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)usage_destroy);
	g_autoptr(GHashTable) routes =
		g_hash_table_new_full(route_hash, route_equal, route_destroy, NULL);
	g_autoptr(GHashTable) heats = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autofree struct owner *owners = g_new0(struct owner, OWNER_SLOTS);
	g_autoptr(GPtrArray) functions = g_ptr_array_new();
	g_autoptr(summary_t) summary = summary_create(session);
	g_autoptr(rivals_t) rivals = rivals_create();
	const u64 *totals = session->metrics.totals;
	double samples = (double)totals[COUNTER_WEIGHED_SAMPLES];
	struct survey survey = {
		session,
		options,
		types,
		usages,
		routes,
		heats,
		functions,
		.samples_per_weight = samples / (double)MAX(totals[COUNTER_WEIGHT], 1),
		.samples_per_period = samples / (double)MAX(totals[COUNTER_PERIOD], 1),
		rivals,
		owners,
	};
	GHashTableIter iterator;
	struct usage *usage;

	session_visit(session, 0, count_hit, &survey, NULL);
	for (guint i = 0; i < functions->len; i++)
		add_implied(&survey, functions->pdata[i]);
	if (summary->has_data_addresses &&
	    !session_visit(session, HIT_EACH_SAMPLE, follow_hit, &survey, error))
		return NULL;
	g_hash_table_iter_init(&iterator, usages);
	while (g_hash_table_iter_next(&iterator, NULL, (void **)&usage))
		usage->percent = percent_of(usage->samples, samples);
	return g_steal_pointer(&usages);
}
