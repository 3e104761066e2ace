// SPDX-License-Identifier: GPL-2.0-or-later
/* Where an address, with any index in it, falls in the type that is claimed for it. */
#include "util/flow/choice.h"

static s64 wrap(s64 offset, s64 size)
{
	return (offset % size + size) % size;
}

/* The compiler folds a[i - 1] into the constant, which then falls just short of the array. */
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

static enum placement place(const struct pointer *pointer, struct type *element, s64 *offset)
{
	s64 size = element->size, stride = pointer->stride;
	bool is_array = pointer->type->kind == TYPE_ARRAY;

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
	/* The step of an index that is summed from several parts is known only in part. */
	if (is_inside && type_has_array_at(element, *offset, 0))
		return PLACED_INSIDE;
	/* An index in smaller steps than the struct's size leads to whatever follows it. */
	if ((pointer->is_object && !is_array) || element->ends_in_empty_array ||
	    (stride && !steps_whole))
		return PLACED_OUTSIDE;
	*offset = wrap(*offset, size);
	return PLACED_NEIGHBOUR;
}

/* Code without branches picks one of two like members, such as left and right, with an index. */
static bool picks_from_pair(struct type *record, const struct pointer *pointer, u32 width)
{
	struct span_match first, second;

	if (!type_is_record(record) || width != sizeof(u64) || pointer->stride != width ||
	    pointer->offset < 0 || (u64)pointer->offset + 2 * width > record->size)
		return false;
	span_match(&(struct type_span){ record, pointer->offset, .width = width }, &first);
	span_match(&(struct type_span){ record, pointer->offset + width, .width = width }, &second);
	return first.fit == FIT_EXACT && second.fit == FIT_EXACT &&
	       first.leaves->type == second.leaves->type &&
	       first.leaves->type->kind == TYPE_POINTER;
}

void candidate_place(struct candidate *candidate, u32 width)
{
	struct type *element = type_element(candidate->pointer.type);
	s64 offset = candidate->pointer.offset;

	candidate->placement = PLACED_OUTSIDE;
	if (!element->size || candidate->pointer.is_vtable)
		return;
	candidate->placement = place(&candidate->pointer, element, &offset);
	candidate->is_either = candidate->placement == PLACED_OUTSIDE &&
			       picks_from_pair(element, &candidate->pointer, width);
	if (candidate->is_either)
		candidate->placement = PLACED_INSIDE;
	if (candidate->placement == PLACED_OUTSIDE)
		return;
	candidate->span = (struct type_span){ element, offset, .width = width,
					      .is_indexed = candidate->pointer.stride };
	span_match(&candidate->span, &candidate->match);
}
