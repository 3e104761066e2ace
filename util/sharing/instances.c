// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/sharing/instances.h"

#include "util/base/hash.h"
#include "util/session/type_search.h"
#include "util/sharing/rivals.h"

struct population {
	GHashTable *objects; /* a set of hashes of the memory and the address */
	struct instance_count count;
};

/* An object that an access lies in, and how far into it. */
struct enclosure {
	struct population *population;
	u64 offset;
};

struct instances {
	struct session *session;
	const char *name;
	GHashTable *populations; /* by interned type */
	GHashTable *enclosures;	 /* by target: an array of struct enclosure */
};

static void population_destroy(void *data)
{
	struct population *population = data;

	g_hash_table_unref(population->objects);
	g_free(population);
}

static void add_enclosure(struct instances *instances, GArray *enclosures, struct type *record,
			  u64 offset)
{
	struct type *type = type_table_intern(instances->session->resolver.types, record);
	struct enclosure enclosure = { g_hash_table_lookup(instances->populations, type), offset };

	if (instances->name && !type_answers_to(type, instances->name))
		return;
	if (!enclosure.population) {
		enclosure.population = g_new0(struct population, 1);
		enclosure.population->objects = g_hash_table_new(NULL, NULL);
		g_hash_table_insert(instances->populations, type, enclosure.population);
	}
	g_array_append_val(enclosures, enclosure);
}

static GArray *find_enclosures(struct instances *instances, const struct type_span *span)
{
	GArray *enclosures = g_array_new(FALSE, FALSE, sizeof(struct enclosure));
	g_autoptr(GArray) paths = span_members(span);
	const struct member_path *path = (const struct member_path *)paths->data;
	bool is_settled = paths->len == 1 || (paths->len > 1 && path[1].group != path->group);

	/* The object's start is not known without the offset of the access. */
	if (span_is_choice(span))
		return enclosures;
	for (u32 depth = paths->len ? path->depth : 0; depth--;) {
		const struct member_step *step = &path->steps[depth];

		/* With an open index, nobody knows how far back the object around the array starts.
		 */
		if (span->is_indexed && type_strip(step->member->type)->kind == TYPE_ARRAY)
			break;
		if (is_settled || !depth)
			add_enclosure(instances, enclosures, step->record, step->offset);
	}
	return enclosures;
}

static GArray *enclosures_of(struct instances *instances, struct target *target)
{
	GArray *enclosures = g_hash_table_lookup(instances->enclosures, target);

	if (!enclosures) {
		enclosures = find_enclosures(instances, &target->access->span);
		g_hash_table_insert(instances->enclosures, target, enclosures);
	}
	return enclosures;
}

static void count_object(struct population *population, u64 space, u64 start)
{
	if (instance_count_is_full(&population->count))
		return;
	population->count.samples++;
	if (g_hash_table_add(population->objects, GSIZE_TO_POINTER(hash_mix(space, start)))) {
		population->count.seen++;
		population->count.line_aligned += start % CACHE_LINE_SIZE == 0;
	}
}

static void add_hit(const struct hit *hit, void *context)
{
	struct instances *instances = context;

	/* A watchpoint's address is the one watched, wherever in it the access fell. */
	if (!hit->target->type || !hit->data_address || hit->site->landing == LANDING_WATCHED ||
	    hit->target->access->operand.is_repeated)
		return;
	GArray *enclosures = enclosures_of(instances, hit->target);
	u64 space, address;

	hit_find_memory(hit, &space, &address);
	for (guint i = 0; i < enclosures->len; i++) {
		struct enclosure *enclosure = &g_array_index(enclosures, struct enclosure, i);

		count_object(enclosure->population, space, address - enclosure->offset);
	}
}

struct instances *instances_subscribe(struct session *session, const char *name)
{
	struct instances *instances = g_new(struct instances, 1);

	*instances = (struct instances){
		.session = session,
		.name = name,
		.populations = g_hash_table_new_full(NULL, NULL, NULL, population_destroy),
		.enclosures =
			g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
	};
	if (session->gives & GIVES_ADDRESSES)
		session_subscribe(session, &(struct consumer){ add_hit, .context = instances,
							       .fields = HIT_DATA_LINE });
	return instances;
}

void instances_destroy(struct instances *instances)
{
	if (!instances)
		return;
	g_hash_table_unref(instances->enclosures);
	g_hash_table_unref(instances->populations);
	g_free(instances);
}

struct instance_count instances_of(const struct instances *instances, struct type *type)
{
	const struct population *population = g_hash_table_lookup(instances->populations, type);

	return population ? population->count : (struct instance_count){ 0 };
}
