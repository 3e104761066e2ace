// SPDX-License-Identifier: GPL-2.0-or-later
/* Where an address, with any index in it, falls in the type that is claimed for it. */
#include "util/flow/candidates.h"

static s64 wrap(s64 offset, s64 size)
{
	return (offset % size + size) % size;
}

/*
 * Whether steps of @stride from *@offset walk an array member of @type. Compilers fold a constant
 * part of the index into the offset, which then falls one element short of the array, so that is
 * tried too:
 *
 *	return stack->items[stack->depth - 1];
 *
 * With a stride of 1 the element's size is not known, so any array at *@offset itself will do.
 */
static bool find_array(struct type *type, s64 *offset, u64 stride)
{
	for (s64 at = *offset; at <= *offset + (s64)stride; at += stride) {
		if (at >= 0 && type_has_array_at(type, at, stride == 1 ? 0 : stride)) {
			*offset = at;
			return true;
		}
		if (stride == 1)
			break;
	}
	return false;
}

/*
 * Place @pointer in its type, whose arrays are stripped to @element, and reduce *@offset to one
 * element. An index is explained either by an array of the whole type or by an array inside it:
 *
 *	particles[i].mass
 *	table->buckets[i]
 */
static enum placement place(const struct pointer *pointer, struct type *element, s64 *offset)
{
	s64 size = element->size, stride = pointer->stride;
	bool is_array = pointer->type->kind == TYPE_ARRAY;

	/* A variable's extent is known, except that an array may be declared without a size. */
	if (pointer->is_object && (is_array || !type_is_open_ended(element))) {
		s64 total = is_array && !pointer->type->size ? (s64)TYPE_MAX_SIZE
							     : (s64)type_size(pointer->type);

		if (*offset < -stride || *offset >= total + (is_array ? stride : 0))
			return PLACED_OUTSIDE;
	}
	if (is_array || !type_is_record(element)) {
		if (pointer->is_object && !is_array && stride)
			return PLACED_OUTSIDE;
		*offset = wrap(*offset, size);
	}
	if (!type_is_record(element))
		return PLACED_INSIDE;

	bool is_inside = *offset >= 0 && (*offset < size || type_is_open_ended(element));
	bool steps_whole = stride % size == 0 && (is_array || !pointer->is_object);

	if (stride && !(steps_whole && *offset < size) && find_array(element, offset, stride))
		return PLACED_INSIDE;
	if (is_inside && (!stride || steps_whole))
		return PLACED_INSIDE;
	/*
	 * For grid->cells[y * width + x], the stride that was found may only divide the true one.
	 */
	if (is_inside && type_has_array_at(element, *offset, 0))
		return PLACED_INSIDE;
	/*
	 * There is no next element after a single variable or a flexible array. Nor does an index
	 * in other steps than the struct's size lead to one:
	 *
	 *	*(void **)((char *)pool + pool->next_offset) = NULL;
	 */
	if ((pointer->is_object && !is_array) || element->ends_in_empty_array ||
	    (stride && !steps_whole))
		return PLACED_OUTSIDE;
	*offset = wrap(*offset, size);
	return PLACED_NEIGHBOUR;
}

/*
 * An index that steps from one pointer member to the next of the same type picks among them, even
 * where the code does not show its range:
 *
 *	struct tree *child(struct tree *t, bool right) { return right ? t->right : t->left; }
 */
static bool picks_like_pointers(struct type_span *span, const struct pointer *pointer)
{
	struct type_span next = { span->type, span->offset, .width = span->width };
	struct span_match first, other;

	if (!type_is_record(span->type) || span->width != sizeof(u64) ||
	    pointer->stride != span->width || span->offset >= span->type->size)
		return false;
	span_match(&next, &first);
	if (first.fit != FIT_EXACT || first.leaves->type->kind != TYPE_POINTER)
		return false;
	for (int i = 0;; i++) {
		next.offset += next.width;
		span_match(&next, &other);
		if (other.fit != FIT_EXACT || other.leaves->type != first.leaves->type)
			return i;
		if (i == SPAN_MAX_ALTERNATIVES)
			return false;
		span->alternatives[i] = next.offset - span->offset;
	}
}

void candidate_place(struct candidate *candidate, u32 width)
{
	struct type *element = type_element(candidate->pointer.type);
	s64 offset = candidate->pointer.offset;

	candidate->placement = PLACED_OUTSIDE;
	if (!element->size || candidate->pointer.is_vtable)
		return;
	candidate->placement = place(&candidate->pointer, element, &offset);
	candidate->span = (struct type_span){ element, offset, .width = width,
					      .is_indexed = candidate->pointer.stride };
	if (candidate->placement == PLACED_OUTSIDE &&
	    picks_like_pointers(&candidate->span, &candidate->pointer))
		candidate->placement = PLACED_INSIDE;
	if (candidate->placement != PLACED_OUTSIDE)
		span_match(&candidate->span, &candidate->match);
}
