// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/session/by_address.h"

#include "util/base/hash.h"
#include "util/session/watched.h"

/* A header and its payload can add up to a few times the header's size by chance. */
#define MIN_ARRAY_LENGTH 8

struct address_target {
	const struct access *original; /* what the instruction gave */
	struct access access;
	struct target target;
};

static guint target_hash(const void *key)
{
	const struct address_target *target = key;
	const struct type_span *span = &target->access.span;

	return hash_mix(hash_mix((uintptr_t)target->original, span->offset), (uintptr_t)span->type);
}

static gboolean target_equal(const void *left, const void *right)
{
	const struct address_target *a = left, *b = right;

	return a->original == b->original && a->access.span.type == b->access.span.type &&
	       a->access.span.offset == b->access.span.offset &&
	       a->access.span.width == b->access.span.width &&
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

static bool is_choice(const struct target *target)
{
	return target->type && span_is_choice(&target->access->span);
}

bool site_needs_addresses(const struct site *site)
{
	if (site->landing == LANDING_WATCHED && site->has_data_address)
		return site->target.access->reason != REASON_WRONG_BUILD;
	/* Without precision, a counter's data address is not that of the instruction charged. */
	return (may_be_typed(site->target.access) || is_choice(&site->target)) &&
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

/* Give @access the member at the hit's data address, if that is in a known object. */
static bool find_object(struct session *session, struct heap *heap, const struct hit *hit,
			struct access *access)
{
	*access = (struct access){ .operand = hit->target->access->operand,
				   .outcome = OUTCOME_TYPED };
	if (!find_in_heap(heap, hit, access) && !find_in_globals(session, hit, access))
		return false;
	fold_indexes(&access->span);
	return true;
}

static void retarget(struct session *session, struct hit *hit, const struct access *access)
{
	struct address_target key = { hit->target->access, *access };
	struct address_target *known = g_hash_table_lookup(session->address_targets, &key);

	if (!known) {
		known = g_memdup2(&key, sizeof(key));
		known->target = resolver_target(&session->resolver, &known->access);
		g_hash_table_add(session->address_targets, known);
		session_note_type(session, known->target.type);
		session_match_types(session);
	}
	hit->target = &known->target;
}

/* In `p = key < p->key ? p->left : p->right`, the address tells which, if *p is a known object. */
static void settle_choice(struct session *session, struct heap *heap, struct hit *hit)
{
	struct access object = { 0 }, settled = *hit->target->access;
	u64 offsets[SPAN_MAX_ALTERNATIVES + 1];
	u32 count = span_offsets(&settled.span, offsets);

	if (!find_in_heap(heap, hit, &object) && !find_in_globals(session, hit, &object))
		return;
	for (u32 i = 0; i < count; i++) {
		if (!type_embeds(object.span.type, object.span.offset, settled.span.type,
				 offsets[i]))
			continue;
		settled.span.offset = offsets[i];
		settled.span.is_indexed = type_has_array_at(settled.span.type, offsets[i], 0);
		memset(settled.span.alternatives, 0, sizeof(settled.span.alternatives));
		retarget(session, hit, &settled);
		return;
	}
}

void hit_type_by_address(struct session *session, struct heap *heap, struct hit *hit)
{
	struct access access;

	if (!hit->data_address || hit->target != &hit->site->target ||
	    !site_needs_addresses(hit->site))
		return;
	if (is_choice(hit->target)) {
		settle_choice(session, heap, hit);
		return;
	}
	if (!find_object(session, heap, hit, &access))
		return;
	/* A page fault may name any byte of the access, so only that one is sure. */
	if (!access.operand.is_repeated && hit->is_address_inferred) {
		access.span.width = access_width(hit->target->access);
		access.span.used = hit->target->access->used;
	}
	retarget(session, hit, &access);
}

/* How an access lies against the bytes that are watched. */
struct overlap {
	enum {
		OVERLAP_UNKNOWN, /* the instruction's address or extent cannot be worked out */
		OVERLAP_NONE,	 /* so another instruction set off the watchpoint */
		OVERLAP_KNOWN,
	} kind;
	u32 skipped; /* the bytes of the access that come before the watched ones */
	u32 width; /* of the bytes that are in both; unless it is known, of all that are watched */
};

static u32 fixed_width(const struct mem_operand *operand)
{
	return operand->is_repeated ? 0 : operand->width;
}

/* This moves the hit's data address up to the first byte that is in both. */
static struct overlap find_overlap(struct hit *hit, u32 length)
{
	s64 width = fixed_width(&hit->target->access->operand);
	u64 address;

	if (!width || !site_data_address(hit->site, hit->sample, hit->bias, &address))
		return (struct overlap){ OVERLAP_UNKNOWN, .width = length };
	/* From the first watched byte. The shifts drop the tag that arm64 allows in the top byte.
	 */
	s64 start = (s64)((address - hit->data_address) << 8) >> 8;
	s64 first = MAX(start, 0), end = MIN(start + width, length);

	if (first >= end)
		return (struct overlap){ OVERLAP_NONE, .width = length };
	hit->data_address += first;
	return (struct overlap){ OVERLAP_KNOWN, first - start, end - first };
}

/* Whether it makes no difference to the member which bytes of @span are meant. */
static bool is_one_member(const struct type_span *span)
{
	if (!type_is_record(span->type))
		return true;
	g_autoptr(GArray) paths = span_members(span);
	const struct member_path *path = (const struct member_path *)paths->data;

	return paths->len && path[0].group == path[paths->len - 1].group &&
	       (span->offset + span->width <= span->type->size || type_is_open_ended(span->type));
}

/* Whether the member that the instruction names is the watched one. */
static bool names_watched_member(const struct access *access, struct overlap overlap)
{
	u32 width = fixed_width(&access->operand);

	if (overlap.kind == OVERLAP_KNOWN)
		return overlap.width == width;
	if (overlap.kind == OVERLAP_NONE || !width)
		return false;
	/* Watchpoints are aligned, so an aligned access that is no wider lies inside. */
	return (width <= overlap.width && access->span.offset % width == 0) ||
	       is_one_member(&access->span);
}

/* Cut the instruction's own answer down to the watched bytes. This needs no known object. */
static bool narrow_to_overlap(const struct access *whole, struct overlap overlap,
			      struct access *part)
{
	const struct type_span *span = &whole->span;

	if (overlap.kind != OVERLAP_KNOWN || span->width != whole->operand.width ||
	    span_is_choice(span))
		return false;
	*part = *whole;
	part->span = (struct type_span){ span->type, span->offset + overlap.skipped,
					 .is_indexed = span->is_indexed };
	if (!type_is_record(span->type))
		part->span.offset %= MAX(span->type->size, 1);
	else if (span->is_indexed)
		fold_indexes(&part->span);
	return part->span.offset < span->type->size || type_is_open_ended(span->type);
}

/*
 * `record --watch` knows the object, and watches no more than one member with each register. Only
 * the instruction can choose between the arms of a union, or the bit-fields in a byte.
 */
static void charge_aim(struct session *session, struct hit *hit, const struct watch_aim *aim,
		       struct type *type, const char *variable)
{
	const struct access *own = hit->target->access;
	struct access access = { own->operand, .variable = variable, .outcome = OUTCOME_TYPED,
				 .via = VIA_WATCHED_ADDRESS };

	if (hit->target->type == type && !span_is_choice(&own->span) && !own->span.used &&
	    own->span.width && own->span.offset >= aim->offset &&
	    own->span.offset + own->span.width <= aim->offset + aim->length) {
		access.span = own->span;
	} else {
		access.span = (struct type_span){ type, aim->offset, .width = aim->length,
						  .is_indexed = aim->pieces > 1 };
		if (hit->target->type && hit->target->type != type)
			access.span.inner = own->span.type;
	}
	access.operand.width = access.span.width;
	retarget(session, hit, &access);
}

void hit_type_by_watchpoint(struct session *session, struct heap *heap, struct hit *hit, u64 length)
{
	static const struct access unplaced = { .reason = REASON_WATCHED_PART };
	const struct access *own = hit->target->access;
	const char *variable;
	struct type *type;
	const struct watch_aim *aim = watched_aim(session, hit, &type, &variable);

	if (aim && type && aim->offset < type->size && aim->length <= sizeof(u64)) {
		charge_aim(session, hit, aim, type, variable);
		return;
	}
	struct overlap overlap =
		find_overlap(hit, CLAMP(aim ? aim->length : length, 1, UINT16_MAX));
	u32 own_width = fixed_width(&own->operand);
	bool is_typed = hit->target->type;
	struct access access;

	if (is_typed && names_watched_member(own, overlap)) {
		if (is_choice(hit->target) && overlap.kind == OVERLAP_KNOWN)
			settle_choice(session, heap, hit);
		return;
	}
	if (!(is_typed && narrow_to_overlap(own, overlap, &access)) &&
	    !find_object(session, heap, hit, &access)) {
		if (is_typed)
			retarget(session, hit, &unplaced);
		return;
	}
	access.span.width = access.operand.width = overlap.width;
	/* A narrow access at an unknown address may have touched any of the watched members. */
	if (overlap.kind != OVERLAP_KNOWN && own_width && own_width < overlap.width &&
	    !is_one_member(&access.span))
		retarget(session, hit, &unplaced);
	else
		retarget(session, hit, &access);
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

void hit_find_allocation(struct heap *heap, struct hit *hit)
{
	struct heap_place place;

	hit->allocation = hit->data_address && heap_find(heap, hit->pid, hit->data_address, &place)
				  ? (struct hit_allocation){ place.offset, place.size, place.time }
				  : (struct hit_allocation){ 0 };
}

void hit_find_global(struct session *session, struct hit *hit)
{
	struct image_place place;
	const struct symbol *symbol = NULL;

	if (hit->data_address && hit->target->access->via != VIA_GLOBAL &&
	    machine_find_data(hit->machine, hit->pid, hit->data_address, &place))
		symbol = image_symbol_at(place.image, place.address);
	hit->global = symbol && symbol->kind == SYMBOL_OBJECT
			      ? session_symbol_at(session, place.image, place.address)
			      : NULL;
}
