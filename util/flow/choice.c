// SPDX-License-Identifier: GPL-2.0-or-later
/* Place each candidate, take the best, and widen it to the outermost type that is proven. */
#include "util/flow/choice.h"

/* What is added to a candidate's rank. */
enum {
	BONUS_EXACT = 4,
	BONUS_SEVERAL = 3,
	BONUS_PART = 0,
	BONUS_SCALAR = -2,
	BONUS_BUFFER = -5, /* bytes that the code gives a type of its own */
	BONUS_LOOSE = -4,
	SCORE_REJECTED = -100,
};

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
	if (pointer->is_object && !is_array)
		return PLACED_OUTSIDE;
	if (stride && !steps_whole)
		return is_inside && size % stride == 0 && !type_is_open_ended(element)
			       ? PLACED_LOOSELY
			       : PLACED_OUTSIDE;
	*offset = wrap(*offset, size);
	return PLACED_NEIGHBOUR;
}

void candidate_place(struct candidate *candidate, u32 width)
{
	struct type *element = type_element(candidate->pointer.type);
	s64 offset = candidate->pointer.offset;

	candidate->placement = PLACED_OUTSIDE;
	if (!element->size || candidate->pointer.is_vtable)
		return;
	candidate->placement = place(&candidate->pointer, element, &offset);
	if (candidate->placement == PLACED_OUTSIDE)
		return;
	candidate->span = (struct type_span){ element, offset, .width = width,
					      .is_indexed = candidate->pointer.stride };
	span_match(&candidate->span, &candidate->match);
}

static int fit_bonus(const struct candidate *candidate)
{
	const struct span_match *match = &candidate->match;
	const struct type_span *span = &candidate->span;

	if (!type_is_record(span->type)) {
		if (match->fit == FIT_PART && span->offset + span->width > span->type->size)
			return SCORE_REJECTED;
		return match->fit == FIT_EXACT ? BONUS_SCALAR : BONUS_BUFFER - 1;
	}
	if (match->is_in_buffer)
		return span->width > 1 ? BONUS_BUFFER : BONUS_PART;
	if (match->fit == FIT_EXACT)
		return BONUS_EXACT;
	if (match->fit == FIT_NONE ||
	    (candidate->placement != PLACED_INSIDE && match->fit == FIT_PART))
		return SCORE_REJECTED;
	/* One that runs past the end may well be an access to something larger. */
	if (match->fit == FIT_SEVERAL && span->offset + span->width <= span->type->size)
		return BONUS_SEVERAL;
	return BONUS_PART;
}

static int score_access(const struct candidate *candidate)
{
	if (candidate->placement < PLACED_LOOSELY)
		return SCORE_REJECTED;
	int bonus = fit_bonus(candidate);

	if (bonus == SCORE_REJECTED)
		return bonus;
	return candidate->rank + bonus + (candidate->placement == PLACED_LOOSELY ? BONUS_LOOSE : 0);
}

static bool holds(const struct candidate *outer, const struct candidate *inner)
{
	return outer->placement != PLACED_OUTSIDE && inner->placement != PLACED_OUTSIDE &&
	       type_embeds(outer->span.type, outer->span.offset, inner->span.type,
			   inner->span.offset);
}

static bool agree(const struct candidate *a, const struct candidate *b)
{
	return holds(a, b) || holds(b, a) ||
	       (type_same(a->pointer.type, b->pointer.type) &&
		a->pointer.offset == b->pointer.offset);
}

/* Between equals that disagree: positive if @a is to be believed, and 0 if nothing tells. */
static int break_tie(const struct choice *choice, const struct candidate *a,
		     const struct candidate *b)
{
	/* A cast is declared after what it casts, and an inlined call comes after its caller's. */
	if (a->rank >= RANK_OUTER_VARIABLE && a->site.variable != NONE &&
	    b->site.variable != NONE && !a->distance && !b->distance &&
	    a->site.variable != b->site.variable)
		return a->site.variable > b->site.variable ? 1 : -1;
	/* The frame is reused, so the claim made nearest is about what is there now. */
	if (choice->is_in_frame || a->rank >= RANK_EARLIER)
		return (a->distance < b->distance) - (a->distance > b->distance);
	return 0;
}

static struct candidate *take_best(struct choice *choice)
{
	struct candidate *best = NULL, *end = choice->candidates + choice->count;

	for (struct candidate *other = choice->candidates; other < end; other++) {
		if (other->score != SCORE_REJECTED &&
		    (!best || other->score > best->score ||
		     (other->score == best->score && break_tie(choice, other, best) > 0)))
			best = other;
	}
	for (struct candidate *other = choice->candidates; best && other < end; other++) {
		if (other != best && other->score == best->score &&
		    !break_tie(choice, other, best) && !agree(other, best)) {
			choice->reason = REASON_CONFLICT;
			return NULL;
		}
	}
	return best;
}

/* An outer type counts as proven only by a claim that holds on every path to here. */
static struct candidate *widen(struct choice *choice, struct candidate *best)
{
	struct candidate *widest = best;
	enum rank needed = MIN(best->rank, RANK_EARLIER);

	for (struct candidate *other = choice->candidates;
	     other < choice->candidates + choice->count; other++) {
		if (other->placement != PLACED_INSIDE || other == widest ||
		    other->span.type->size < widest->span.type->size ||
		    (other->rank < needed &&
		     !(other->site.is_lifelong && other->site.via == VIA_FRAME)))
			continue;
		if (!type_same(other->span.type, widest->span.type) && holds(other, widest))
			widest = other;
	}
	if (widest != best)
		choice->inner = best->span.type;
	return widest;
}

/* Nothing holds the access, so see what lies around the best of the records that are claimed. */
static struct candidate *look_outside(struct choice *choice, struct inference *inference, u32 width)
{
	struct candidate *best = NULL;

	for (struct candidate *other = choice->candidates;
	     other < choice->candidates + choice->count; other++) {
		struct type *type = type_element(other->pointer.type);

		if (other->pointer.is_vtable) {
			choice->reason = REASON_COMPILER_DATA;
		} else if (type->is_declaration) {
			choice->reason = REASON_INCOMPLETE_TYPE;
		} else if (type_is_record(type) && !other->pointer.is_object &&
			   other->rank > RANK_HINT &&
			   (!best || type->size > type_size(best->pointer.type))) {
			best = other;
		}
	}
	if (!best)
		return NULL;
	choice->reason = REASON_OUTSIDE_TYPE;
	if (best->placement == PLACED_NEIGHBOUR && fit_bonus(best) >= BONUS_SEVERAL &&
	    candidate_has_neighbours(best, inference))
		return best;
	return candidate_find_container(best, inference, choice->at, width) ? best : NULL;
}

const struct candidate *choose_access(struct choice *choice, struct inference *inference,
				      struct value address, u32 at, u32 width)
{
	choice_gather(choice, inference, address, at);
	for (u32 i = 0; i < choice->count; i++) {
		candidate_place(&choice->candidates[i], width);
		choice->candidates[i].score = score_access(&choice->candidates[i]);
	}
	enum reason reason = choice->reason;

	choice->reason = REASON_NONE;
	struct candidate *best = take_best(choice);

	if (choice->reason == REASON_CONFLICT)
		return NULL;
	choice->reason =
		choice->count && reason == REASON_UNTYPED_POINTER ? REASON_OUTSIDE_TYPE : reason;
	if (best)
		best = widen(choice, best);
	if (!best || (!type_is_record(best->span.type) && best->match.fit != FIT_EXACT))
		return look_outside(choice, inference, width) ?: best;
	return best;
}

const struct candidate *choose_pointer(struct choice *choice, struct inference *inference,
				       struct value value, u32 at)
{
	choice_gather(choice, inference, value, at);
	for (u32 i = 0; i < choice->count; i++) {
		struct candidate *candidate = &choice->candidates[i];
		struct type *type = type_strip(candidate->pointer.type);

		/* Finding a definition is costly, and can wait until something is accessed. */
		candidate->placement = PLACED_OUTSIDE;
		candidate->score = candidate->rank;
		if (type->is_declaration)
			continue;
		candidate_place(candidate, 0);
		if (candidate->pointer.is_object && candidate->placement == PLACED_OUTSIDE)
			candidate->score = SCORE_REJECTED;
		else if (!type_is_record(type_element(type)))
			candidate->score += BONUS_SCALAR;
		else if (candidate->placement == PLACED_INSIDE)
			candidate->score +=
				candidate->match.is_in_buffer ? BONUS_PART : BONUS_EXACT;
	}
	struct candidate *best = take_best(choice);

	return best && best->placement == PLACED_INSIDE ? widen(choice, best) : best;
}
