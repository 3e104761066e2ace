// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/advise/routes.h"

#include "util/base/hash.h"
#include "util/session/type_search.h"
#include "util/types/locks.h"

static guint route_hash(const void *key)
{
	const struct route *route = key;

	return hash_mix(hash_mix(route->offset, (uintptr_t)route->access), (uintptr_t)route->whole);
}

static gboolean route_equal(const void *left, const void *right)
{
	const struct route *a = left, *b = right;

	return a->access == b->access && a->whole == b->whole && a->offset == b->offset;
}

static void route_destroy(void *data)
{
	g_array_unref(((struct route *)data)->stops);
	g_free(data);
}

void routes_init(struct routes *routes, struct session *session, const char *name)
{
	*routes = (struct routes){
		.session = session,
		.name = name,
		.usages = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)usage_destroy),
		.index = g_hash_table_new(route_hash, route_equal),
		.list = g_ptr_array_new_with_free_func(route_destroy),
	};
}

void routes_deinit(struct routes *routes)
{
	g_hash_table_unref(routes->index);
	g_ptr_array_unref(routes->list);
	g_hash_table_unref(routes->usages);
}

static void add_stop(struct routes *routes, struct route *route, const struct place *place)
{
	struct image *image = route->image;
	struct type *type = type_table_intern(routes->session->resolver.types, place->record);
	struct stop stop = { g_hash_table_lookup(routes->usages, type), *place };

	if (routes->name && !type_answers_to(type, routes->name))
		return;
	struct touch touch = {
		.function = session_symbol_at(routes->session, image, route->address),
		.member = place->member,
		.offset = place->offset,
		.width = place->width,
		.is_undecided = place->is_undecided,
		.writes = route->access->operand.direction & (MEM_STORE | MEM_ATOMIC),
		.is_atomic = route->access->operand.direction & MEM_ATOMIC,
	};

	if (!stop.usage) {
		stop.usage = usage_create(type);
		stop.usage->in_kernel = image && image_kind(image) != IMAGE_USER;
		g_hash_table_insert(routes->usages, type, stop.usage);
	}
	stop.touch = stop.usage->touches->len;
	g_array_append_val(stop.usage->touches, touch);
	g_array_append_val(route->stops, stop);
}

/* Whether code that does not know @whole may have been handed the part at @offset. */
static bool is_handed_out(struct type *whole, u64 offset, const GArray *places)
{
	size_t count;

	return places->len > 1 || type_has_array_at(whole, offset, 0) ||
	       (places->len &&
		member_is_lock(&type_members(
			whole, &count)[g_array_index(places, struct place, 0).member]));
}

struct route *routes_find(struct routes *routes, const struct route *key)
{
	struct route *route = g_hash_table_lookup(routes->index, key);
	const struct type_span *own = &key->access->span;
	bool is_typed = key->access->outcome == OUTCOME_TYPED;

	if (route)
		return route;
	route = g_memdup2(key, sizeof(*key));
	route->stops = g_array_new(FALSE, FALSE, sizeof(struct stop));
	g_hash_table_add(routes->index, route);
	g_ptr_array_add(routes->list, route);
	/* A string operation that starts at a scalar clears or copies much more than that. */
	if (key->access->operand.is_repeated && is_typed &&
	    !type_has_array_at(own->type, own->offset, 0))
		return route;
	/* The memory may have been freed and used again, unless the types agree. */
	if (key->whole && is_typed && !type_embeds(key->whole, key->offset, own->type, own->offset))
		return route;
	struct type_span in_whole = { key->whole, key->offset, .width = access_width(key->access),
				      .used = key->access->used };
	g_autoptr(GArray) places = span_places(key->whole ? &in_whole : own);

	/* On arm64, even an atomic increment is often a call that is handed the address. */
	if (key->whole && !is_typed && !(key->access->operand.direction & MEM_ATOMIC) &&
	    !is_handed_out(key->whole, key->offset, places))
		return route;
	for (guint i = 0; i < places->len; i++) {
		const struct place *place = &g_array_index(places, struct place, i);

		if (key->whole && is_typed && type_same(place->record, own->type))
			break;
		add_stop(routes, route, place);
	}
	return route;
}

struct route *routes_of_hit(struct routes *routes, const struct hit *hit)
{
	return routes_find(routes, &(struct route){ hit->target->access, .image = hit->site->image,
						    .address = hit->site->address });
}

struct cost_sums cost_sums_of(const struct metrics *metrics, const struct hit *hit)
{
	return (struct cost_sums){ hit_amount(metrics, hit, COUNTER_WEIGHED_SAMPLES),
				   hit_amount(metrics, hit, COUNTER_PERIOD),
				   hit_amount(metrics, hit, COUNTER_WEIGHT) };
}
