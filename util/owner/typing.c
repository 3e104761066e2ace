// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/owner/typing.h"

#include "util/flow/candidates.h"
#include "util/owner/call_sites.h"
#include "util/types/authorship.h"
#include "util/types/locks.h"

/* A struct this small is mostly a part of others, and their callers are worth analysing. */
#define MAX_PART_BYTES 32
#define MAX_DEPTH 24

/* What is known of a pointer. */
struct laid {
	struct pointer pointer; /* its type is NULL if nothing is */
	struct pointer given;	/* the same as it was passed to the sampled function */
	const struct caller *giver;
	bool overrides; /* the callers contradict the function's own types */
	bool is_cyclic; /* it leads back to a join that is being worked out, and says nothing */
};

struct open_join {
	const struct activation *activation;
	const struct path_link *link;
	struct laid assumed;
	const struct open_join *outer;
	int depth;
};

struct pointer link_pointer(const struct path_link *link)
{
	if (link->pointee)
		return (struct pointer){ link->pointee, link->pointee_offset,
					 .is_object = link->kind == LINK_OBJECT };
	return (struct pointer){ link->span ? span_pointee(link->span) : NULL };
}

bool pointer_span(struct pointer pointer, u32 width, struct type_span *span)
{
	struct candidate candidate = { pointer };

	if (!pointer.type)
		return false;
	candidate.pointer.type = type_complete(pointer.type);
	candidate_place(&candidate, width);
	*span = candidate.span;
	return candidate.placement == PLACED_INSIDE && candidate.match.fit != FIT_NONE;
}

static struct pointer displaced(struct pointer pointer, struct path path)
{
	pointer.offset += (u64)path.offset;
	pointer.stride = gcd(pointer.stride, path.stride);
	return pointer;
}

static bool holds(struct pointer outer, struct pointer inner)
{
	struct type_span span;

	outer.offset -= inner.offset;
	return pointer_span(outer, 0, &span) &&
	       type_embeds(span.type, span.offset, type_element(type_complete(inner.type)), 0);
}

/*
 * No pointer leads to a function whose address is never taken. The call entered another, which
 * jumped on, perhaps with another argument of the same type:
 *
 *	void take_second(struct lock *first, struct lock *second) { take(second); }
 */
static bool is_only_called_directly(struct walk *walk, const struct function *function)
{
	return call_sites_of(walk->walker->call_sites, function->image, function->entry);
}

/* The call may have entered a function that jumped on with another argument of the same type. */
bool caller_is_credible(struct walk *walk, const struct activation *callee,
			const struct caller *caller, const struct path_link *link)
{
	const struct function_paths *paths = caller->activation->function->paths;
	struct pointer taken = link_pointer(link);
	bool is_passed = false;

	if (!caller->is_unproven)
		return true;
	if (!taken.type || !type_is_record(taken.type))
		return false;
	for (u32 i = 0; i < caller->call->argument_count; i++) {
		const struct path_argument *argument =
			&paths->arguments[caller->call->first_argument + i];
		struct path own = passed_for(caller, link), path = argument->path;

		if (!holds(displaced(link_pointer(link_of(caller->activation, path)), path), taken))
			continue;
		if (path.link != own.link || path.offset != own.offset)
			return false;
		is_passed = true;
	}
	return is_passed && !is_only_called_directly(walk, callee->function);
}

static struct laid lay(struct walk *walk, struct activation *activation, struct path path,
		       const struct open_join *joins);

enum nature {
	NATURE_UNKNOWN,
	NATURE_NUMBER,
	NATURE_POINTER,
};

static enum nature nature_of(struct walk *walk, struct activation *activation, struct path path,
			     int depth)
{
	const struct path_link *link = link_of(activation, path);
	const struct caller *callers;
	struct span_match match;
	struct type_span span;
	bool is_number = false;

	if (link->kind == LINK_NUMBER)
		return NATURE_NUMBER;
	if (link->pointee)
		return NATURE_POINTER;
	/* Without debug info, a string's length and its text differ only by the caller's type. */
	if (link->span ||
	    (link->kind == LINK_LOAD && depth < 2 &&
	     pointer_span(lay(walk, activation, input_of(activation, link, 0), NULL).pointer,
			  sizeof(u64), &span))) {
		span_match(link->span ?: &span, &match);
		/* clang leaves a library's class undefined, so its words may be anything. */
		if (!match.leaf_count || type_is_record(match.leaves->type))
			return NATURE_UNKNOWN;
		return match.leaves->type->kind == TYPE_POINTER ? NATURE_POINTER : NATURE_NUMBER;
	}
	u32 count = link->kind == LINK_ARGUMENT ? walk_callers(walk, activation, &callers)
		    : link->kind == LINK_LOAD	? 0
						: link->input_count;

	for (u32 i = 0; i < count && depth < 4 && --walk->steps_left > 0; i++) {
		enum nature nature = link->kind == LINK_ARGUMENT
					     ? nature_of(walk, callers[i].activation,
							 passed_for(&callers[i], link), depth + 1)
					     : nature_of(walk, activation,
							 input_of(activation, link, i), depth + 1);

		if (nature == NATURE_POINTER)
			return nature;
		is_number = nature == NATURE_NUMBER && (is_number || !i);
	}
	return is_number ? NATURE_NUMBER : NATURE_UNKNOWN;
}

/* memcpy's last load is at from + length - 32, and only its caller knows which is the address. */
struct path sum_base(struct walk *walk, struct activation *activation, const struct path_link *link)
{
	struct path best = { LINK_UNKNOWN };
	enum nature best_nature = NATURE_NUMBER;
	bool is_tied = false;

	for (u32 i = 0; i < link->input_count; i++) {
		enum nature nature = nature_of(walk, activation, input_of(activation, link, i), 0);

		if (nature == NATURE_NUMBER ||
		    (nature == NATURE_UNKNOWN && best_nature == NATURE_POINTER))
			continue;
		is_tied = nature == best_nature;
		best = input_of(activation, link, i);
		best_nature = nature;
	}
	return is_tied ? (struct path){ LINK_UNKNOWN } : best;
}

static bool are_different_members(struct pointer a, struct pointer b)
{
	struct type_span first, second;

	if (a.offset == b.offset || !type_is_record(a.type) || !pointer_span(a, 0, &first) ||
	    !pointer_span(b, 0, &second))
		return false;
	g_autofree char *name = span_member_name(&first), *other = span_member_name(&second);

	return g_strcmp0(name, other) != 0;
}

/*
 * A stride that leaves the array in one step, either way, is the distance to another member:
 *
 *	for (old = grid->even, new = grid->odd; steps--; swap(old, new))
 *		advance(new, old);
 */
bool pointer_hops_between_arrays(struct pointer pointer)
{
	struct type_span span;
	bool reaches_other = false;

	if (pointer.stride <= 1 || !pointer_span(pointer, 0, &span) || !type_is_record(span.type) ||
	    pointer.stride % span.type->size == 0 || !type_has_array_at(span.type, span.offset, 0))
		return false;
	struct pointer here = { span.type, span.offset };

	for (int sign = -1; sign <= 1; sign += 2) {
		struct pointer next = { span.type, here.offset + sign * pointer.stride };

		if (are_different_members(here, next))
			reaches_other = true;
		else if (pointer_span(next, 0, &(struct type_span){ 0 }))
			return false;
	}
	return reaches_other;
}

static bool merge(struct laid *merged, const struct laid *other, bool may_differ)
{
	struct pointer *a = &merged->pointer;
	const struct pointer *b = &other->pointer;

	merged->overrides |= other->overrides;
	if (!a->type || !b->type || !type_same(a->type, b->type) ||
	    (!may_differ && a->offset != b->offset) ||
	    merged->given.offset != other->given.offset || are_different_members(*a, *b))
		return false;
	a->stride = gcd(gcd(a->stride, b->stride),
			a->offset > b->offset ? a->offset - b->offset : b->offset - a->offset);
	a->is_object &= b->is_object;
	return true;
}

static bool may_be_part(struct type *type)
{
	return !type || !type_is_record(type) || type->size <= MAX_PART_BYTES ||
	       type_is_lock(type) || type_is_standard(type);
}

static bool contradicts(struct pointer passed, struct pointer taken)
{
	return passed.type && taken.type && !type_is_bytes(passed.type) &&
	       !type_is_bytes(taken.type) && !holds(passed, taken) && !holds(taken, passed);
}

/*
 * A word of a union may be any arm. But if just one points to a struct that has the callee's type
 *at the very offset that is passed, it is that one:
 *
 *	down_read(&node->dir.root->lock);
 */
static struct pointer arm_that_holds(const struct activation *activation, struct path path,
				     struct pointer taken)
{
	const struct type_span *span = link_of(activation, path)->span;
	struct pointer found = { 0 };
	struct span_match match;

	if (!span || !taken.type || !type_is_record(taken.type) || !path.offset || path.stride)
		return found;
	span_match(span, &match);
	for (u32 i = 0; match.fit == FIT_EXACT && i < match.leaf_count; i++) {
		struct pointer arm = { type_pointee(match.leaves[i].type), path.offset };

		if (!arm.type || !holds(arm, taken))
			continue;
		if (found.type && !type_same(found.type, arm.type))
			return (struct pointer){ 0 };
		found = arm;
	}
	return found;
}

static struct laid lay_argument(struct walk *walk, struct activation *activation,
				const struct path_link *link, const struct open_join *joins)
{
	struct laid own = { link_pointer(link) }, merged = { 0 };
	bool is_suspect = activation->function->may_be_merged, agree = true,
	     is_contradicted = false;
	const struct caller *callers;
	u32 count = is_suspect || may_be_part(own.pointer.type)
			    ? walk_callers(walk, activation, &callers)
			    : 0;

	for (u32 i = 0; i < count; i++) {
		struct laid passed = { 0 };

		if (caller_is_credible(walk, activation, &callers[i], link))
			passed = lay(walk, callers[i].activation, passed_for(&callers[i], link),
				     joins);
		if (!passed.pointer.type && !callers[i].is_unproven)
			passed.pointer = arm_that_holds(callers[i].activation,
							passed_for(&callers[i], link), own.pointer);
		passed.given = passed.pointer;
		passed.giver = &callers[i];
		is_contradicted |= is_suspect &&
				   (passed.overrides || contradicts(passed.pointer, own.pointer));
		if (!i)
			merged = passed;
		else
			agree &= merge(&merged, &passed, false);
	}
	merged.is_cyclic = false;
	merged.overrides = is_contradicted;
	if (!agree)
		merged.pointer.type = NULL;
	if (is_contradicted)
		return merged;
	if (!merged.pointer.type)
		return own;
	return !own.pointer.type || type_is_bytes(own.pointer.type) ||
			       holds(merged.pointer, own.pointer)
		       ? merged
		       : own;
}

static struct laid lay_load(struct walk *walk, struct activation *activation,
			    const struct path_link *link, const struct open_join *joins)
{
	struct laid own = { link_pointer(link) };
	struct path_link retyped = { LINK_LOAD };
	struct type_span span;

	if (link->span && !activation->function->may_be_merged)
		return own;
	struct laid holder = lay(walk, activation, input_of(activation, link, 0), joins);

	if (!holder.overrides && (link->span || own.pointer.type))
		return own;
	if (pointer_span(holder.pointer, sizeof(u64), &span))
		retyped.span = &span;
	holder.pointer = link_pointer(&retyped);
	holder.given = holder.pointer;
	return holder;
}

static struct laid lay_inputs(struct walk *walk, struct activation *activation,
			      const struct path_link *link, const struct open_join *join)
{
	struct laid merged = { .is_cyclic = true };
	bool agree = true;

	for (u32 i = 0; i < link->input_count; i++) {
		struct path input = input_of(activation, link, i);

		if (input.link == LINK_NUMBER && !input.stride)
			continue;
		struct laid laid = lay(walk, activation, input, join);

		if (merged.is_cyclic)
			merged = laid;
		else if (!laid.is_cyclic)
			agree &= merge(&merged, &laid, true);
	}
	merged.pointer.type = agree ? merged.pointer.type : NULL;
	return merged;
}

/* A loop's pointer has the type that it starts with, if going round once more keeps that type. */
static struct laid lay_join(struct walk *walk, struct activation *activation,
			    const struct path_link *link, const struct open_join *joins)
{
	struct open_join join = {
		activation, link, { .is_cyclic = true }, joins, joins->depth + 1
	};
	struct laid own = { link_pointer(link) };

	for (const struct open_join *open = joins; open; open = open->outer) {
		if (open->activation == activation && open->link == link)
			return open->assumed;
	}
	if (own.pointer.type && !type_is_bytes(own.pointer.type) &&
	    !activation->function->may_be_merged)
		return own;
	join.assumed = lay_inputs(walk, activation, link, &join);
	if (join.assumed.pointer.type)
		join.assumed = lay_inputs(walk, activation, link, &join);
	return join.assumed.overrides || !own.pointer.type ||
			       (type_is_bytes(own.pointer.type) && join.assumed.pointer.type)
		       ? join.assumed
		       : own;
}

static struct laid lay(struct walk *walk, struct activation *activation, struct path path,
		       const struct open_join *joins)
{
	const struct path_link *link = link_of(activation, path);
	struct open_join deeper = { .outer = joins, .depth = joins ? joins->depth + 1 : 0 };
	struct laid laid = { link_pointer(link) };

	if (--walk->steps_left < 0 || deeper.depth > MAX_DEPTH)
		return (struct laid){ 0 };
	if (link->kind == LINK_ARGUMENT)
		laid = lay_argument(walk, activation, link, &deeper);
	else if (link->kind == LINK_LOAD)
		laid = lay_load(walk, activation, link, &deeper);
	else if (link->kind == LINK_JOIN)
		laid = lay_join(walk, activation, link, &deeper);
	else if (link->kind == LINK_SUM)
		laid = lay(walk, activation, sum_base(walk, activation, link), &deeper);
	else if (link->home && (!laid.pointer.type || type_is_bytes(laid.pointer.type)))
		laid.pointer = link_pointer(link_of(activation, (struct path){ link->home }));
	laid.pointer = displaced(laid.pointer, path);
	return laid;
}

static void retype(struct access *access, const struct type_span *found)
{
	struct type_span *span = &access->span;

	if (access->outcome != OUTCOME_TYPED)
		*span = (struct type_span){ .width = found->width };
	else if (span->type != found->type)
		span->inner = span->inner ?: span->type;
	span->type = found->type;
	span->offset = found->offset;
	span->is_indexed |= found->is_indexed;
	span_enter_payload(span);
	access->outcome = OUTCOME_TYPED;
	access->reason = REASON_NONE;
	access->via = VIA_CALLER;
	access->variable = access->source_member = NULL;
}

/* Whether the caller passes a constant, as a length is, that reaches past the array at @span. */
static bool outruns_array(const struct caller *giver, const struct type_span *span)
{
	const struct function_paths *paths = giver->activation->function->paths;

	for (u32 i = 0; i < giver->call->argument_count; i++) {
		struct path path = paths->arguments[giver->call->first_argument + i].path;
		struct type_span whole = { span->type, span->offset, .width = path.offset };

		if (path.link != LINK_NUMBER || path.stride || path.offset <= (s64)sizeof(u64) ||
		    (u64)path.offset > span->type->size - MIN(span->offset, span->type->size))
			continue;
		g_autoptr(GArray) members = span_members(&whole);

		if (members->len > 1)
			return true;
	}
	return false;
}

/* What is given an array of structs does not work on their first members alone. */
static bool is_in_scalar_array(const struct type_span *span)
{
	struct span_match match;

	span_match(span, &match);
	return match.leaf_count && type_strip(match.leaves->member->type)->kind == TYPE_ARRAY;
}

/* Code that works on bytes is charged to the array that it was given, wherever in it it is. */
static bool type_by_buffer(const struct laid *laid, struct access *access)
{
	struct type_span span;

	if (!pointer_span(laid->given, 0, &span) ||
	    (type_is_record(span.type) &&
	     (!is_in_scalar_array(&span) || outruns_array(laid->giver, &span))))
		return false;
	if (access->outcome == OUTCOME_TYPED && !type_is_record(span.type))
		return false;
	span.is_indexed = true;
	access->outcome = OUTCOME_UNKNOWN;
	retype(access, &span);
	return true;
}

static bool may_gain_type(const struct access *access)
{
	return access->reason == REASON_NO_DEBUG_INFO ||
	       access->reason == REASON_UNREADABLE_DEBUG_INFO ||
	       access->reason == REASON_FUNCTION_UNDESCRIBED ||
	       access->reason == REASON_UNTYPED_POINTER || access->reason == REASON_VOID_POINTER ||
	       access->reason == REASON_INCOMPLETE_TYPE || access->reason == REASON_FOLDED;
}

static bool fits_exactly(const struct type_span *span)
{
	struct span_match match;

	span_match(span, &match);
	return match.fit == FIT_EXACT;
}

bool access_type_by_callers(struct walk *walk, struct activation *activation, struct path path,
			    struct access *access)
{
	const struct type_span *own = access->outcome == OUTCOME_TYPED ? &access->span : NULL;
	u32 width =
		access->operand.is_repeated ? 0 : access_width(access) >> access->operand.is_pair;
	struct type_span span;

	if (own ? !activation->function->may_be_merged && !may_be_part(own->type)
		: !may_gain_type(access))
		return false;
	struct laid laid = lay(walk, activation, path, NULL);
	bool is_placed = pointer_span(laid.pointer, width, &span);

	if (laid.overrides || access->reason == REASON_FOLDED) {
		bool has_answer = laid.giver && is_placed && fits_exactly(&span);

		*access = (struct access){ access->operand, .used = access->used,
					   .skipped = access->skipped, .reason = REASON_FOLDED };
		if (has_answer)
			retype(access, &span);
		return true;
	}
	if (!laid.giver || !laid.pointer.type || pointer_hops_between_arrays(laid.given))
		return false;
	if (own && !type_is_bytes(own->type)) {
		if (!is_placed || type_same(span.type, own->type) ||
		    !type_embeds(span.type, span.offset, own->type, own->offset) ||
		    (access->operand.is_repeated && !span_run_is_one_member(&span, 0)))
			return false;
	} else if (!is_placed || path.stride || !width || width > sizeof(u64) ||
		   laid.pointer.stride != laid.given.stride || !type_is_record(span.type) ||
		   !fits_exactly(&span)) {
		return type_by_buffer(&laid, access);
	}
	retype(access, &span);
	return true;
}
