// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/analysis/by_address.h"

#include "util/analysis/hash.h"

/* A header and its payload can add up to a few times the header's size by chance. */
#define MIN_ARRAY_LENGTH 8

struct address_target {
	const struct access *untyped; /* what the instruction gave */
	struct access access;
	struct target target;
};

static guint target_hash(const void *key)
{
	const struct address_target *target = key;
	const struct type_span *span = &target->access.span;

	return hash_mix(hash_mix((uintptr_t)target->untyped, span->offset), (uintptr_t)span->type);
}

static gboolean target_equal(const void *left, const void *right)
{
	const struct address_target *a = left, *b = right;

	return a->untyped == b->untyped && a->access.span.type == b->access.span.type &&
	       a->access.span.offset == b->access.span.offset &&
	       a->access.span.is_indexed == b->access.span.is_indexed &&
	       a->access.via == b->access.via && a->access.variable == b->access.variable;
}

GHashTable *address_targets_create(void)
{
	return g_hash_table_new_full(target_hash, target_equal, g_free, NULL);
}

static bool may_be_typed(const struct access *access)
{
	return access->outcome == OUTCOME_UNKNOWN && access->reason != REASON_ADDRESS_MISMATCH &&
	       access->reason != REASON_AMBIGUOUS_SKID && access->reason != REASON_COMPILER_DATA &&
	       access->reason != REASON_UNTYPED_FRAME && access->reason != REASON_WRONG_BUILD;
}

bool site_needs_addresses(const struct site *site)
{
	/* Without precision, a counter's data address is not that of the instruction charged. */
	return may_be_typed(site->target.access) &&
	       (site->has_data_address ? site->landing != LANDING_SKIDDED
				       : site->has_registers && site->instruction);
}

/* Count an element of an array inside the type as element 0, as the engine does an open index. */
static void fold_indexes(struct type_span *span)
{
	g_autoptr(GArray) paths = span_members(&(struct type_span){ span->type, span->offset });
	const struct member_path *path = (const struct member_path *)paths->data;

	/* The arms of a union have arrays of their own. */
	for (u32 i = 0; paths->len == 1 && i < path->depth; i++) {
		const struct member_step *step = &path->steps[i];
		u64 size = type_element(step->member->type)->size;

		if (type_strip(step->member->type)->kind != TYPE_ARRAY || !size ||
		    step->offset < step->member->offset)
			continue;
		span->offset -= (step->offset - step->member->offset) / size * size;
		span->is_indexed = true;
	}
}

static bool find_in_heap(struct heap *heap, const struct hit *hit, struct access *access)
{
	struct heap_place place;

	if (!heap_find(heap, hit->pid, hit->data_address, &place) || place.is_doubtful ||
	    !place.site->type)
		return false;
	struct type *type = place.site->type;

	/* Bytes are what an allocator, or a header and its payload, are carved from. */
	if (type->size == 1 && !type_is_record(type))
		return false;
	if (!place.is_single && !place.site->has_odd_sizes && !type_is_open_ended(type) &&
	    (place.size / type->size >= MIN_ARRAY_LENGTH || !type_is_record(type)))
		place.offset %= type->size;
	access->via = VIA_HEAP_ADDRESS;
	return span_in_object(type, place.offset, 0, &access->span);
}

static bool find_in_globals(struct session *session, const struct hit *hit, struct access *access)
{
	struct image_place place;
	struct type *type;
	u64 start;

	access->via = VIA_GLOBAL_ADDRESS;
	return machine_find_data(hit->machine, hit->pid, hit->data_address, &place) &&
	       engine_global_at(session->resolver.engine, place.image, place.address,
				&access->variable, &start, &type) &&
	       span_in_object(type, place.address - start, 0, &access->span);
}

void hit_type_by_address(struct session *session, struct heap *heap, struct hit *hit)
{
	if (!hit->data_address || hit->target != &hit->site->target ||
	    !site_needs_addresses(hit->site))
		return;
	const struct mem_operand *operand = &hit->target->access->operand;
	struct address_target key = { hit->target->access,
				      { .operand = *operand, .outcome = OUTCOME_TYPED } };

	if (!find_in_heap(heap, hit, &key.access) && !find_in_globals(session, hit, &key.access))
		return;
	fold_indexes(&key.access.span);
	/* A page fault or a watchpoint may name any byte of the access, so only that one is sure.
	 */
	if (!operand->is_repeated && hit->is_address_inferred)
		key.access.span.width = operand->width;

	struct address_target *known = g_hash_table_lookup(session->address_targets, &key);

	if (!known) {
		known = g_memdup2(&key, sizeof(key));
		known->target = resolver_target(&session->resolver, &known->access);
		g_hash_table_add(session->address_targets, known);
	}
	hit->target = &known->target;
}

void hit_find_origin(struct session *session, struct heap *heap, struct hit *hit)
{
	struct heap_place place;

	hit->origin = &session->allocs->without_address;
	if (!hit->data_address)
		return;
	hit->origin = &session->allocs->elsewhere;
	/* Code that uses an object as what it was allocated as shows that it is still there. */
	if (heap_find(heap, hit->pid, hit->data_address, &place) &&
	    (!place.is_doubtful || (place.site->type && place.site->type == hit->target->type)))
		hit->origin = place.site;
}
