// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/advise/meetings.h"

#include "util/advise/scatter.h"
#include "util/base/hash.h"

#define OBJECT_SLOTS (1 << 16)
#define MAX_OBJECT_BYTES 16384
#define OBJECT_WINDOW_FACTOR 10

struct seen_object {
	struct type *type;
	u64 space, start, time;
};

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
	const struct sighting *later = writer->serial > other->serial ? writer : other;
	const struct sighting *earlier = later == writer ? other : writer;

	if (!fight) {
		fight = g_memdup2(&key, sizeof(key));
		g_hash_table_add(usage->fights, fight);
	}
	fight->samples += weight;
	turns_count(&member->turns, later, earlier);
	turns_count(&usage->turns, later, earlier);
}

/* Threads that meet anywhere in an object would fight if a new order put them on one line. */
static void visit_object(struct meetings *meetings, const struct stop *stop, u64 start,
			 struct sighting *sighting, double weight)
{
	struct usage *usage = stop->usage;
	struct member_usage *member = &usage->members[stop->place.member];

	usage->phases[start % meetings->options.line_size / PHASE_STEP] +=
		sighting->site->landing != LANDING_WATCHED;
	/* Watchpoints see the few objects that were chosen for them. */
	if (sighting->site->landing != LANDING_WATCHED &&
	    g_hash_table_size(usage->objects) < USAGE_MAX_OBJECTS)
		g_hash_table_add(usage->objects,
				 GSIZE_TO_POINTER(hash_mix(sighting->space, start)));
	note_agent(&usage->seen_by, &usage->has_several_threads, sighting);
	if (sighting->writes)
		note_agent(&member->writer, &member->has_several_writers, sighting);
	sighting->tag = stop->place.member;
	const struct sighting *rival =
		rivals_meet(meetings->rivals, hash_mix(type_id(usage->type), start), sighting,
			    meetings->options.window);

	if (rival && sighting->writes)
		note_fight(usage, sighting, rival, rival->writes ? weight / 2 : weight);
	if (rival && rival->writes)
		note_fight(usage, rival, sighting, sighting->writes ? weight / 2 : weight);
}

static struct seen_object *object_slot(struct meetings *meetings, u64 space, u64 address)
{
	return &meetings->objects[(space + address / CACHE_LINE_SIZE) % OBJECT_SLOTS];
}

static void visit_objects(struct meetings *meetings, const GArray *stops, struct sighting *sighting,
			  double weight)
{
	for (guint i = 0; i < stops->len; i++) {
		const struct stop *stop = &g_array_index(stops, struct stop, i);
		const struct seen_object *seen =
			object_slot(meetings, sighting->space, sighting->address);

		if (!stop->place.is_first)
			continue;
		/* An open index hides where the object starts, but another access may have shown
		 * it. */
		if (stop->place.has_start)
			visit_object(meetings, stop, sighting->address - stop->place.distance,
				     sighting, weight);
		else if (seen->type == stop->usage->type && seen->space == sighting->space &&
			 !stop->place.is_undecided &&
			 sighting->address - seen->start < seen->type->size)
			visit_object(meetings, stop, seen->start, sighting, weight);
	}
}

/* A function that is given a pointer to a member, such as a lock, does not know whose it is. */
static bool visit_whole(struct meetings *meetings, const struct hit *hit, struct sighting *sighting)
{
	const struct seen_object *object =
		object_slot(meetings, sighting->space, sighting->address);
	struct route key = { hit->target->access, object->type, sighting->address - object->start,
			     hit->site->image, hit->site->address };

	if (!object->type || object->type == hit->target->type ||
	    object->space != sighting->space || key.offset >= object->type->size ||
	    !hit->site->instruction)
		return false;
	/*
	 * Of many objects, each is seen seldom. A struct of the right type at the right place is
	 * evidence that it is still the same object; a bare word is not.
	 */
	if (sighting->time - object->time > meetings->options.window * OBJECT_WINDOW_FACTOR &&
	    !(hit->target->type && type_is_record(hit->target->type)))
		return false;
	struct route *route = routes_find(&meetings->routes, &key);
	struct cost_sums cost = cost_sums_of(&meetings->routes.session->metrics, hit);

	route->sums.samples += cost.samples;
	route->sums.period += cost.period;
	route->sums.weight += cost.weight;
	visit_objects(meetings, route->stops, sighting, (double)cost.weight);
	return route->stops->len;
}

static void remember_object(struct meetings *meetings, const struct hit *hit,
			    const struct sighting *sighting)
{
	const struct type_span *span = &hit->target->access->span;
	struct seen_object object = { hit->target->type, sighting->space,
				      sighting->address - span->offset, sighting->time };
	const struct seen_object *known = object_slot(meetings, object.space, sighting->address);

	if (!type_is_record(object.type) || span->is_indexed || span_is_choice(span) ||
	    object.type->size > MAX_OBJECT_BYTES)
		return;
	if (known->type == object.type && known->start == object.start &&
	    object.time - known->time < meetings->options.window)
		return;
	for (u64 at = 0; at < object.type->size + object.start % CACHE_LINE_SIZE;
	     at += CACHE_LINE_SIZE)
		*object_slot(meetings, object.space, object.start + at) = object;
}

static void follow_hit(const struct hit *hit, void *context)
{
	struct meetings *meetings = context;
	struct sighting sighting;

	/* Neither's address need be that of the bytes that the instruction names. */
	if (!rivals_observe(meetings->rivals, hit, &sighting) ||
	    (hit->site->landing == LANDING_WATCHED && !hit->site->has_registers) ||
	    hit->target->access->operand.is_repeated)
		return;
	if (hit->site->landing != LANDING_WATCHED)
		scatters_add(meetings->scatters, &sighting);
	bool is_part = visit_whole(meetings, hit, &sighting);

	if (!hit->target->type)
		return;
	visit_objects(meetings, routes_of_hit(&meetings->routes, hit)->stops, &sighting,
		      (double)hit_amount(&meetings->routes.session->metrics, hit, COUNTER_WEIGHT));
	if (!is_part)
		remember_object(meetings, hit, &sighting);
}

static void unweigh(void *context)
{
	const struct routes *routes = &((struct meetings *)context)->routes;
	GHashTableIter usages, fights;
	struct usage *usage;
	struct fight *fight;

	for (guint i = 0; i < routes->list->len; i++)
		((struct route *)routes->list->pdata[i])->sums = (struct cost_sums){ 0 };
	g_hash_table_iter_init(&usages, routes->usages);
	while (g_hash_table_iter_next(&usages, NULL, (void **)&usage)) {
		g_hash_table_iter_init(&fights, usage->fights);
		while (g_hash_table_iter_next(&fights, (void **)&fight, NULL))
			fight->samples = 0;
	}
}

struct meetings *meetings_subscribe(struct session *session, const char *name,
				    const struct sharing_options *options)
{
	struct meetings *meetings = g_new(struct meetings, 1);

	routes_init(&meetings->routes, session, name);
	meetings->options = sharing_options_settled(options);
	meetings->rivals = rivals_create(&session->metrics);
	session_keep(session, HIT_OWNER);
	meetings->scatters = scatters_create();
	meetings->objects = g_new0(struct seen_object, OBJECT_SLOTS);
	if (session->gives & GIVES_ADDRESSES)
		session_subscribe(session, &(struct consumer){ follow_hit, .unweigh = unweigh,
							       meetings, RIVALS_FIELDS });
	return meetings;
}

void meetings_destroy(struct meetings *meetings)
{
	if (!meetings)
		return;
	routes_deinit(&meetings->routes);
	rivals_destroy(meetings->rivals);
	g_hash_table_unref(meetings->scatters);
	g_free(meetings->objects);
	g_free(meetings);
}
