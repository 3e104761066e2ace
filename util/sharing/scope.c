// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/sharing/scope.h"

static bool overlap(u64 a, u64 a_size, u64 b, u64 b_size)
{
	return a - b < b_size || b - a < a_size;
}

bool sightings_overlap(const struct sighting *a, const struct sighting *b)
{
	return overlap(a->address, a->width, b->address, b->width);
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
enum sharing_scope sightings_scope(struct session *session, const struct sighting *a,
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

GHashTable *nests_create(void)
{
	return g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
}

/* The layers whose starts follow from the address of the access, outermost first. */
static const GArray *nest_of(struct session *session, GHashTable *nests, struct target *target)
{
	GArray *nest = g_hash_table_lookup(nests, target);
	const struct type_span *span = &target->access->span;

	if (nest)
		return nest;
	nest = g_array_new(FALSE, FALSE, sizeof(struct layer));
	g_hash_table_insert(nests, target, nest);
	if (!target->type || span_is_choice(span))
		return nest;
	g_autoptr(GArray) paths = span_members(span);
	const struct member_path *path = (const struct member_path *)paths->data;
	bool is_element = false;

	for (u32 i = 0; paths->len && i < path->depth; i++) {
		const struct member_step *step = &path->steps[i];
		struct layer layer = { type_table_intern(session->resolver.types, step->record),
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

struct type *sightings_element(struct session *session, GHashTable *nests,
			       const struct sighting *both[2])
{
	const GArray *first = nest_of(session, nests, both[0]->target);
	const GArray *second = nest_of(session, nests, both[1]->target);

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
