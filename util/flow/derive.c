// SPDX-License-Identifier: GPL-2.0-or-later
/* Forward inference: what a node points to, from what its operands point to. */
#include "util/flow/derive.h"

#include "util/flow/kernel.h"

#define MIN_ALIGNMENT 4

struct derivation {
	struct pointer pointers[MAX_DERIVED];
	u8 count;
	struct claim_source source;
	bool has_conflict, is_void_pointer;
};

static void add_pointee(struct derivation *result, struct type *pointee)
{
	if (pointee->kind == TYPE_VOID) {
		result->is_void_pointer = true;
		return;
	}
	for (u8 i = 0; i < result->count; i++) {
		if (type_same(result->pointers[i].type, pointee))
			return;
	}
	result->pointers[result->count++] = (struct pointer){ pointee };
}

struct claim_source source_of_transfer(const struct candidate *holder, u32 at,
				       enum strength strength)
{
	const struct leaf *leaf = &holder->match.leaves[0];
	struct claim_source source = source_at(at, ORIGIN_LOAD, strength, holder->source.via);

	if (leaf->member) {
		source.via = VIA_MEMBER;
		source.source_record = leaf->record;
		source.source_member = leaf->member->name;
	} else {
		source.via = source.via == VIA_FRAME ? VIA_VARIABLE : source.via;
		source.name = holder->source.name;
		source.source_record = holder->source.source_record;
		source.source_member = holder->source.source_member;
	}
	return source;
}

/* The class whose vtable this pointer leads to: the outermost that starts with it. */
static struct type *class_of_vtable(const struct candidate *holder)
{
	g_autoptr(GArray) paths = span_members(&holder->span);
	const struct member_step *step = g_array_index(paths, struct member_path, 0).steps;

	while (step->offset || (!step->member->is_base && !step->member->is_vptr))
		step++;
	return step->record;
}

/*
 * A word that is loaded from a vtable points to the method in that slot, whose prototype then types
 * the call's arguments and result:
 *
 *	return shape->bounds()->width;
 */
static void derive_method(const struct candidates *candidates, struct derivation *result)
{
	for (u32 i = 0; i < candidates->count && !result->count; i++) {
		const struct pointer *slot = &candidates->items[i].pointer;
		struct type *method = NULL;

		if (slot->is_vtable && !slot->stride && slot->offset >= 0)
			method = type_virtual_method(slot->type, slot->offset / sizeof(u64));
		if (method)
			add_pointee(result, method);
	}
}

/*
 * The debug info may place a pointer variable in the word that is loaded. That types what a void *,
 * a union or an unknown object leaves open:
 *
 *	struct point *p = event->data;
 */
static bool derive_from_copy(struct inference *inference, const struct node *node,
			     struct derivation *result)
{
	struct type *type;
	const struct claim_source *source = claim_copy_at(inference, node->a, node->at, &type);

	if (source) {
		add_pointee(result, type_pointee(type));
		result->source.origin = ORIGIN_LOCATION;
		result->source.via = VIA_VARIABLE;
		result->source.name = source->name;
	}
	return result->count;
}

/*
 * A loaded word has the type of the member that it is loaded from, as in `owner->home->z`. From a
 * union it may have that of any arm. So it is only hinted to be a pointer unless all arms of that
 * size are pointers to one type (floating-point arms aside):
 *
 *	union value { struct string *string; struct table *table; long number; };
 */
static void derive_load(struct inference *inference, const struct node *node,
			struct derivation *result)
{
	struct candidates candidates;
	const struct candidate *holder =
		choose_access(&candidates, inference, node->a, node->at, node->width);

	if (!holder)
		derive_method(&candidates, result);
	if ((!holder || holder->match.is_in_union || !type_pointee(holder->match.leaves[0].type) ||
	     type_pointee(holder->match.leaves[0].type)->kind == TYPE_VOID) &&
	    derive_from_copy(inference, node, result))
		return;
	if (!holder || holder->match.fit != FIT_EXACT)
		return;
	result->source = source_of_transfer(holder, node->at, STRENGTH_DEFINITION);
	if (holder->match.leaves[0].member && holder->match.leaves[0].member->is_vptr) {
		result->pointers[result->count++] =
			(struct pointer){ class_of_vtable(holder), .is_vtable = true };
		return;
	}

	struct type_span span = holder->span;
	struct span_match match = holder->match;

	if (match.is_in_union && candidates.inner) {
		span.inner = candidates.inner;
		span_match(&span, &match);
	}
	for (u32 i = 0; i < match.leaf_count; i++) {
		if (match.leaves[i].type->kind == TYPE_POINTER)
			add_pointee(result, span_erased_pointee(&span)
						    ?: type_pointee(match.leaves[i].type));
		else if (match.leaves[i].type->kind == TYPE_INTEGER)
			result->source.strength = STRENGTH_HINT;
	}
	if (result->count > 1 || result->is_void_pointer || holder->rank == RANK_HINT)
		result->source.strength = STRENGTH_HINT;
	if (inference->code->is_kernel)
		result->count += kernel_tagged_pointer(holder, &result->pointers[result->count]);
}

static struct type *find_virtual_base(struct type *type, s64 vtable_offset)
{
	size_t count;

	for (;;) {
		const struct member *members = type_members(type, &count);

		for (u16 i = 0; i < type->virtual_base_count; i++) {
			if (type->virtual_bases[i].vtable_offset == vtable_offset)
				return type_strip(type->virtual_bases[i].type);
		}
		if (!count || !members->is_base)
			return NULL;
		type = type_element(members->type);
	}
}

/*
 * In the Itanium C++ ABI, the distance to a virtual base is a word below the vtable. So an object's
 * address plus that word, from its own vtable, is the address of the base:
 *
 *	struct File : virtual Stream { int state() { return Stream::flags; } };
 */
static void derive_virtual_base(struct inference *inference, struct value object,
				struct value distance, struct derivation *result)
{
	const struct node *load = &inference->graph->nodes[distance.node];
	const struct facts *vtable = &inference->facts[load->a.node];

	if (load->kind != NODE_LOAD || !vtable->derived_count || !vtable->derived->is_vtable)
		return;
	const struct node *vptr = &inference->graph->nodes[load->a.node];
	struct type *base = find_virtual_base(vtable->derived->type, load->a.offset);

	if (base && vptr->kind == NODE_LOAD && vptr->a.node == object.node)
		result->pointers[result->count++] = (struct pointer){ base, -(s64)vptr->a.offset };
}

/*
 * Pointers into different structs join as the outermost part that they have in common, at the same
 * offset. Here that is a struct link:
 *
 *	link = urgent ? &job->queue : &timer->pending;
 */
static bool find_common_part(struct pointer *joined, const struct pointer *other)
{
	struct candidate a = { .pointer = *joined }, b = { .pointer = *other };

	candidate_place(&a, 0);
	candidate_place(&b, 0);
	if (a.placement != PLACED_INSIDE || b.placement != PLACED_INSIDE || !a.match.leaf_count)
		return false;

	g_autoptr(GArray) paths = span_members(&a.span);
	const struct member_path *path = (struct member_path *)paths->data;
	u32 depth = paths->len ? path->depth : 0;

	for (u32 i = 0; i <= depth; i++) {
		struct type *part = i < depth ? path->steps[i].record : a.match.leaves[0].type;
		u64 offset = i < depth ? path->steps[i].offset : 0;

		if (type_embeds(b.span.type, b.span.offset, part, offset)) {
			*joined = (struct pointer){ part, offset };
			return true;
		}
	}
	return false;
}

/*
 * Merge @other into @joined, or return false if nothing is true of both. Pointers to one type at
 * different offsets join with a stride, if a loop or an array explains the distance:
 *
 *	p = odd ? points + 1 : points;
 */
static bool join(struct pointer *joined, const struct pointer *other, bool is_back_edge)
{
	u64 gap = joined->offset > other->offset ? joined->offset - other->offset
						 : other->offset - joined->offset;
	struct type *type = joined->type;

	if (joined->is_vtable != other->is_vtable)
		return false;
	if (type == other->type ||
	    (type->is_declaration || other->type->is_declaration
		     ? type->name && !g_strcmp0(type->name, other->type->name)
		     : type_same(type, other->type))) {
		u64 size = type->size ? type_element(type)->size : 0;

		if (!gap || is_back_edge || (size && gap % size == 0) ||
		    (joined->offset >= 0 && type_has_array_at(type, joined->offset, gap))) {
			joined->stride = gcd(gcd(joined->stride, other->stride), gap);
			joined->is_object &= other->is_object;
			joined->type = type->is_declaration ? other->type : type;
			return true;
		}
		/*
		 * Flags in a pointer's low bits are masked off before it is used:
		 *
		 *	link = is_red ? (uintptr_t)node | 1 : (uintptr_t)node;
		 */
		if (gap < MIN_ALIGNMENT && !MIN(joined->offset, other->offset) &&
		    type_is_record(type) && type_alignment(type) >= MIN_ALIGNMENT) {
			joined->offset = 0;
			return true;
		}
	}
	return !type->is_declaration && !other->type->is_declaration &&
	       find_common_part(joined, other);
}

/*
 * A phi or a select points to what all of its inputs point to. NULL agrees with anything:
 *
 *	p = n ? owner->home : NULL;
 *
 * The inputs from before a loop come first, so that the way round only adds a stride to them. An
 * input without a type does not contradict the others, but weakens the claim from a definition to a
 * use. An input that is only hinted at counts only while there is nothing better.
 */
static void derive_join(struct inference *inference, u32 index, struct derivation *result)
{
	const struct node *node = &inference->graph->nodes[index];
	u32 count = ssa_input_count(inference->ssa, node), at;
	enum strength strength = STRENGTH_DEFINITION;
	struct candidates candidates;

	for (u32 i = 0; i < 2 * count; i++) {
		struct value input =
			ssa_input(inference->ssa, node, i < count ? i : i - count, &at);
		bool is_back_edge = input.node >= index;

		if (is_back_edge != (i >= count) || input.node == NODE_ZERO ||
		    value_equal(input, value_of(index)))
			continue;
		const struct candidate *chosen = choose_pointer(&candidates, inference, input, at);

		result->is_void_pointer |= !chosen && candidates.reason == REASON_VOID_POINTER;

		if (candidates.reason == REASON_CONFLICT &&
		    (!chosen || chosen->rank < RANK_EARLIER))
			strength = STRENGTH_HINT;
		if (!chosen || chosen->rank < RANK_LATER)
			strength = MIN(strength, STRENGTH_USE);
		if (!chosen || (chosen->rank == RANK_HINT && result->count))
			continue;
		if (!result->count || result->source.strength == STRENGTH_HINT) {
			result->pointers[0] = chosen->pointer;
			result->source = chosen->source;
			result->source.strength =
				chosen->rank == RANK_HINT ? STRENGTH_HINT : STRENGTH_USE;
			result->count = 1;
		} else if (!join(result->pointers, &chosen->pointer, is_back_edge)) {
			result->has_conflict = true;
		} else if (g_strcmp0(result->source.name, chosen->source.name) && !is_back_edge) {
			result->source.name = NULL;
		}
	}
	if (result->source.strength != STRENGTH_HINT)
		result->source.strength = strength;
	result->source.variable = NONE;
	result->source.origin = ORIGIN_JOIN;
	result->source.from = result->source.to =
		node->kind == NODE_PHI ? inference->cfg->blocks[node->at].first : node->at;
}

/*
 * gcc knows that memmove() and its like return their first argument, and goes on with the result
 * instead of keeping the pointer across the call:
 *
 *	memmove(p, p + 1, size);
 *	return p->y;
 *
 * The two stay separate nodes. gcc may place a variable in the result's register before it is set,
 * and that claim must not spread to the argument.
 */
static void derive_returned_argument(struct inference *inference, struct value argument, u32 at,
				     struct derivation *result)
{
	struct candidates candidates;
	const struct candidate *chosen = choose_pointer(&candidates, inference, argument, at);

	if (!chosen || chosen->rank < RANK_EARLIER)
		return;
	result->pointers[result->count++] = chosen->pointer;
	result->source = source_at(at, ORIGIN_RESULT, STRENGTH_DEFINITION, VIA_RETURN);
	result->source.name = chosen->source.name;
}

static bool store_result(struct inference *inference, struct facts *facts,
			 struct derivation *result)
{
	u8 count = result->has_conflict ? 0 : result->count;
	bool changed = count != facts->derived_count || result->has_conflict != facts->has_conflict;

	if (count > facts->derived_count) {
		facts->derived = code_new_array(inference->code, struct pointer, count);
		facts->derived_source = arena_new(inference->code->arena, struct claim_source);
	}
	for (u8 i = 0; i < count; i++) {
		const struct pointer *old = &facts->derived[i], *new = &result->pointers[i];

		changed |= old->type != new->type || old->offset != new->offset ||
			   old->stride != new->stride;
		facts->derived[i] = *new;
		*facts->derived_source = result->source;
	}
	facts->derived_count = count;
	facts->has_conflict = result->has_conflict;
	facts->is_void_pointer |= result->is_void_pointer;
	return changed;
}

bool derive_node(struct inference *inference, u32 index)
{
	const struct node *node = &inference->graph->nodes[index];
	struct derivation result = { .source = source_at(node->at, ORIGIN_LOAD, STRENGTH_DEFINITION,
							 VIA_MEMBER) };

	if (node->kind == NODE_LOAD && node->width == sizeof(u64)) {
		derive_load(inference, node, &result);
	} else if (node->kind == NODE_PHI || node->kind == NODE_SELECT) {
		derive_join(inference, index, &result);
	} else if (node->kind == NODE_SUM && node->number == 1) {
		result.source.origin =
			inference->code->is_kernel ? ORIGIN_KERNEL : ORIGIN_VIRTUAL_BASE;
		derive_virtual_base(inference, node->a, node->b, &result);
		derive_virtual_base(inference, node->b, node->a, &result);
		if (inference->code->is_kernel)
			result.count = kernel_sum(inference, node, result.pointers);
	} else {
		struct value argument = call_returned_argument(inference, index);

		if (argument.node == NODE_UNTRACKED)
			return false;
		derive_returned_argument(inference, argument, node->at, &result);
	}
	return store_result(inference, &inference->facts[index], &result);
}
