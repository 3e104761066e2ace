// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * p[1].x, a payload after a header and a header before an object all look alike in the code. The
 * first is believed only with some sign of an array, or no sign of the others.
 */
#include "util/flow/candidates.h"

/* Larger structs are seldom reached as p[1]. */
#define MAX_NEIGHBOUR_SIZE 128

struct surroundings {
	bool is_in_array, is_in_struct;
	bool starts_larger; /* a struct other than the one in question starts with it */
};

static struct surroundings surroundings_of(struct debug_info *debug, struct type *part,
					   struct type *whole)
{
	const GArray *containers = debug->ops->containers(debug, part);
	struct surroundings found = { 0 };

	for (u32 i = 0; containers && i < containers->len; i++) {
		const struct container *container = &g_array_index(containers, struct container, i);
		struct type *type = container->type;

		found.is_in_array |= !type;
		found.is_in_struct |= !!type;
		found.starts_larger |= type && !container->offset && type->kind == TYPE_STRUCT &&
				       type->size > whole->size;
	}
	return found;
}

/* A struct that points to its own kind is a node of a list or a tree, and seldom in an array. */
static bool links_to_itself(struct type *type)
{
	size_t count;
	const struct member *members = type_members(type, &count);

	for (size_t i = 0; i < count; i++) {
		struct type *pointee = type_pointee(members[i].type);

		if (pointee && type_same(pointee, type))
			return true;
	}
	return false;
}

/*
 * Whether another struct may lie just after this one. It is claimed to start there or further on,
 * or it is in scope without a location and has a member of exactly these bytes:
 *
 *	struct body *body = (struct body *)(header + 1);
 *	return body->length;
 */
static bool may_be_payload(const struct candidate *candidate, const struct candidates *candidates,
			   struct inference *inference)
{
	const GArray *mentions = mentioned_types(inference);
	struct type *header = candidate->span.type;

	for_each_candidate(other, candidates) {
		struct type *type = type_element(other->pointer.type);

		if (type_is_record(type) && !type_same(type, header) &&
		    candidate->pointer.offset - other->pointer.offset >= (s64)header->size)
			return true;
	}
	for (u32 i = 0; i < mentions->len; i++) {
		const struct mention *mention = &g_array_index(mentions, struct mention, i);
		struct candidate trial = { { mention->type,
					     candidate->pointer.offset - header->size } };

		if (mention->is_located ||
		    !scope_holds(inference->code, mention->scope, candidates->at) ||
		    type_same(mention->type, header))
			continue;
		candidate_place(&trial, candidate->span.width);
		if (trial.placement == PLACED_INSIDE && trial.match.fit == FIT_EXACT)
			return true;
	}
	return false;
}

/*
 * Whether the code shows an array: there is an index, or the same address has a claim on another
 * element, as it has with `struct point *next = p + 1`.
 */
static bool is_stepped(const struct candidate *candidate, const struct candidates *candidates)
{
	for_each_candidate(other, candidates) {
		s64 gap = other->pointer.offset - candidate->pointer.offset;

		if (gap && gap % (s64)candidate->span.type->size == 0 &&
		    type_same(other->pointer.type, candidate->span.type))
			return true;
	}
	return candidate->pointer.stride;
}

bool candidate_has_neighbours(const struct candidate *candidate,
			      const struct candidates *candidates, struct inference *inference)
{
	struct debug_info *debug = inference->code->debug;
	const struct facts *facts = &inference->facts[candidates->value.node];
	struct type *type = candidate->span.type;
	bool is_after = candidate->pointer.offset > 0;
	size_t count;

	if (is_after && may_be_payload(candidate, candidates, inference))
		return false;
	if (is_stepped(candidate, candidates))
		return true;
	/*
	 * The second test finds an access before the struct through a register that points lower
	 * than the struct does. That is a node, whose payload a variable points to:
	 *
	 *	struct item *item = (struct item *)(node + 1);
	 *	node = node->next;
	 */
	if (type->size > MAX_NEIGHBOUR_SIZE ||
	    (candidate->pointer.offset < candidates->value.offset && !is_after) ||
	    links_to_itself(type))
		return false;

	struct surroundings own = surroundings_of(debug, type, type);
	struct type *first = type_strip(type_members(type, &count)->type);

	/*
	 * If other structs hold the type, the access may be to one of those. The kernel's
	 * container_of() starts from any member. Other code mostly casts from the first member, or
	 * between structs that start with the same header, and an array of the type anywhere in the
	 * unit outweighs that.
	 */
	if (inference->code->is_kernel && own.is_in_struct)
		return false;
	if (own.is_in_array)
		return true;
	if (own.starts_larger ||
	    (first->kind == TYPE_STRUCT && surroundings_of(debug, first, type).starts_larger))
		return false;
	/*
	 * Code that reads a payload reads its header too. So p[1].x is believed only if nothing in
	 * p[0] is accessed through the same value.
	 */
	return !is_after ||
	       facts->lowest_access - candidates->value.offset + candidate->pointer.offset >=
		       (s64)type->size;
}
