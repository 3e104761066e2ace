// SPDX-License-Identifier: GPL-2.0-or-later
/* Score each candidate, take the best, and widen it to the outermost type that is proven. */
#include "util/flow/candidates.h"

#include "util/flow/footprint.h"
#include "util/ssa/alternatives.h"

/*
 * What is added to a candidate's rank. An exact member is worth four ranks, so a struct that the
 * pointer was loaded as outscores a `char *` or `long *` variable that holds the same address.
 */
enum {
	BONUS_EXACT = 4,
	BONUS_SEVERAL = 3,
	BONUS_PART = 0,
	BONUS_SCALAR = -2,
	BONUS_BYTES = -6,  /* a scalar of another width */
	BONUS_BEFORE = -2, /* of a pointer to what lies before the type */
	SCORE_REJECTED = -100,
};

/* How well the bytes match the members of the claimed type, or SCORE_REJECTED if they refute it. */
static int fit_bonus(const struct candidate *candidate)
{
	const struct span_match *match = &candidate->match;
	const struct type_span *span = &candidate->span;

	if (!type_is_record(span->type)) {
		/*
		 * A scalar is refuted by an access across its end. It is also refuted by a wider
		 * word before it, since string libraries keep a header before the text:
		 *
		 *	size_t length(const char *s) { return ((struct header *)s)[-1].length; }
		 */
		if ((match->fit == FIT_PART && span->offset + span->width > span->type->size) ||
		    (match->fit == FIT_SEVERAL && candidate->pointer.offset < 0 &&
		     !span->is_indexed && span->width <= sizeof(u64)))
			return SCORE_REJECTED;
		return match->fit == FIT_EXACT ? BONUS_SCALAR : BONUS_BYTES;
	}
	/*
	 * A constant offset past the struct's end may be in its flexible array, as name->text[8]
	 * is. But it may be in a struct around this one, so any other fit is better.
	 */
	if (match->fit != FIT_NONE && span->offset >= span->type->size && !span->is_indexed)
		return BONUS_PART - 1;
	if (match->fit == FIT_EXACT)
		return BONUS_EXACT;
	/*
	 * Nothing accesses a hole. A part of a member in another element is believed only with an
	 * index, as where an unrolled loop tests one byte for `a[i + 1].flags & 1`.
	 */
	if (match->fit == FIT_NONE || (candidate->placement != PLACED_INSIDE &&
				       match->fit == FIT_PART && !candidate->pointer.stride))
		return SCORE_REJECTED;
	/*
	 * A whole word at an odd offset, across aligned members, shows that the pointer has a tag
	 * and points to another type:
	 *
	 *	return ((struct leaf *)((char *)tree - 1))->value;
	 */
	if (match->fit == FIT_PART && span->offset % sizeof(u32) && !match->is_in_buffer &&
	    match->leaves->type->size >= sizeof(u32) && span->width >= match->leaves->type->size)
		return SCORE_REJECTED;
	/*
	 * A copy such as `*to = *from` covers several members at once. If it runs past the struct's
	 * end, it is more likely a copy of something larger.
	 */
	if (match->fit == FIT_SEVERAL && span->offset + span->width <= span->type->size)
		return BONUS_SEVERAL;
	return BONUS_PART;
}

static void reject(struct candidate *candidate, enum standing why)
{
	candidate->score = SCORE_REJECTED;
	candidate->rejection = why;
}

static void score_access(struct candidate *candidate, bool is_kernel)
{
	int bonus;

	candidate->rejection = 0;
	if (candidate->placement != PLACED_INSIDE)
		reject(candidate, STANDING_OUTSIDE);
	else if (is_kernel && candidate_overruns(candidate))
		reject(candidate, STANDING_OVERRUN);
	else if ((bonus = fit_bonus(candidate)) == SCORE_REJECTED)
		reject(candidate, STANDING_MISFIT);
	else
		candidate->score = candidate->rank + bonus;
}

static bool holds(const struct candidate *outer, const struct candidate *inner)
{
	return outer->placement != PLACED_OUTSIDE && inner->placement != PLACED_OUTSIDE &&
	       type_embeds(outer->span.type, outer->span.offset, inner->span.type,
			   inner->span.offset);
}

static bool is_record_match(const struct candidate *candidate)
{
	return candidate->score != SCORE_REJECTED && candidate->placement != PLACED_OUTSIDE &&
	       type_is_record(candidate->span.type) && candidate->match.fit >= FIT_SEVERAL;
}

/*
 * Two structs that start alike, as the versions of a header do, give the same answer there, so they
 * are no rivals for `length`:
 *
 *	struct header_v1 { u32 length; u16 id; };
 *	struct header_v2 { u32 length; u64 id; };
 */
static bool are_twins(const struct candidate *a, const struct candidate *b)
{
	return MAX(a->rank, b->rank) > RANK_ELSEWHERE && is_record_match(a) && is_record_match(b) &&
	       a->span.offset == b->span.offset &&
	       !g_strcmp0(a->match.leaves[0].member->name, b->match.leaves[0].member->name);
}

static bool agree(const struct candidate *a, const struct candidate *b)
{
	return holds(a, b) || holds(b, a) || are_twins(a, b) ||
	       (type_same(a->pointer.type, b->pointer.type) &&
		a->pointer.offset == b->pointer.offset);
}

static bool are_two_variables_here(const struct candidate *a, const struct candidate *b)
{
	return a->rank >= RANK_OUTER_VARIABLE && a->source.variable != NONE &&
	       b->source.variable != NONE && !a->distance && !b->distance &&
	       a->source.variable != b->source.variable;
}

/* Between equals that disagree: positive if @a is to be believed, and 0 if nothing tells. */
static int break_tie(const struct candidates *candidates, const struct candidate *a,
		     const struct candidate *b)
{
	/*
	 * A cast is declared after what it casts, and an inlined call's variables come after its
	 * caller's. So the later variable, here `text`, is the one that the code means:
	 *
	 *	struct object *object = pop(stack);
	 *	struct text *text = (struct text *)object;
	 */
	if (are_two_variables_here(a, b))
		return a->source.variable > b->source.variable ? 1 : -1;
	/*
	 * Slots of the frame are reused and pointers are cast again, so the claim that is made
	 * nearest is about what is there now. Between weak claims, distance means nothing.
	 */
	if (candidates->is_in_frame || a->rank >= RANK_EARLIER)
		return (a->distance < b->distance) - (a->distance > b->distance);
	return 0;
}

/* The candidate with the top score, or NULL if there is none or equals disagree. */
static struct candidate *take_best(struct candidates *candidates)
{
	struct candidate *best = NULL;

	for_each_candidate(other, candidates) {
		if (other->score != SCORE_REJECTED &&
		    (!best || other->score > best->score ||
		     (other->score == best->score && break_tie(candidates, other, best) > 0)))
			best = other;
	}
	if (!best) {
		candidates->decision =
			candidates->count ? DECISION_ALL_REJECTED : DECISION_NO_CLAIM;
		return NULL;
	}
	candidates->decision = DECISION_BEST_SCORE;
	for_each_candidate(other, candidates) {
		if (other == best || other->score != best->score)
			continue;
		if (break_tie(candidates, other, best)) {
			candidates->decision = are_two_variables_here(other, best)
						       ? DECISION_LAST_VARIABLE
						       : DECISION_NEAREST;
		} else if (!agree(other, best)) {
			candidates->decision = DECISION_TIED;
			return NULL;
		}
	}
	return best;
}

/*
 * An array of integers yields to a struct that the code lays over it, which says more:
 *
 *	struct header *header = (struct header *)conn->buffer;
 *	return header->length;
 *
 * If that struct has a buffer there too, the one that starts nearer to the access stays.
 */
static void drop_cast_buffers(struct candidates *candidates)
{
	for_each_candidate(buffer, candidates) {
		if (buffer->placement == PLACED_OUTSIDE || !buffer->match.is_in_buffer)
			continue;
		for_each_candidate(cast, candidates) {
			/* Another variable that shares a stack slot with the buffer is no cast. */
			if (cast != buffer && is_record_match(cast) && cast->rank > RANK_HINT &&
			    cast->source.via != VIA_FRAME &&
			    (s64)cast->span.offset <= buffer->match.buffer_offset &&
			    !agree(cast, buffer) &&
			    (!cast->match.is_in_buffer ||
			     cast->match.buffer_offset < buffer->match.buffer_offset))
				reject(buffer, STANDING_CAST_BUFFER);
		}
	}
}

/* Whether @outer's type holds @inner's where they are claimed to be, whatever is accessed. */
static bool contains(const struct candidate *outer, const struct candidate *inner)
{
	s64 position = outer->pointer.offset - inner->pointer.offset;

	return position >= 0 &&
	       type_embeds(outer->pointer.type, position, type_element(inner->pointer.type), 0);
}

/*
 * A pointer to the end of an array points to no element, but to the member that follows:
 *
 *	struct token *end = lexer->window + WINDOW_SIZE;
 *	const char *input = lexer->input;
 */
static void drop_array_ends(struct candidates *candidates)
{
	for_each_candidate(end, candidates) {
		struct type *element = type_element(end->pointer.type);

		if (!is_record_match(end) || end->pointer.is_object || end->pointer.stride ||
		    end->pointer.offset < 0)
			continue;
		for_each_candidate(outer, candidates) {
			s64 last = outer->pointer.offset - end->pointer.offset - (s64)element->size;

			if (last >= 0 && is_record_match(outer) && outer->rank >= RANK_EARLIER &&
			    type_embeds(outer->pointer.type, last, element, 0) &&
			    type_has_array_at(outer->pointer.type, last, element->size) &&
			    !agree(outer, end))
				reject(end, STANDING_OUTSIDE);
		}
	}
}

/*
 * A use in another branch, or one that may not follow, is believed only if all else that is known
 * of the pointer allows it. Each branch here may be for another kind of object:
 *
 *	n = ((long *)p)[1];
 *	if (is_point)
 *		draw(p);
 *	else
 *		unlink(p);
 *
 * Another struct contradicts @best if it has a different member there. It also does if it is surely
 * claimed for the same address and does not hold the bytes, unless @best is a later use and one of
 * the two structs holds the other, as with a cast from a header.
 */
static bool is_contradicted(const struct candidates *candidates, const struct candidate *best)
{
	if (best->rank >= RANK_EARLIER || candidates->is_in_frame ||
	    !type_is_record(best->span.type))
		return false;
	for_each_candidate(other, candidates) {
		struct type *type = type_strip(other->pointer.type);

		if (other == best || !type_is_record(type) || type->is_declaration)
			continue;
		/*
		 * If a union has pointers to a small and a large struct, u.small[i + 1].x is not in
		 * the large one merely because only that reaches so far.
		 */
		if (best->rank == RANK_HINT && other->placement == PLACED_NEIGHBOUR &&
		    other->pointer.stride && other->match.fit == FIT_EXACT && !agree(other, best))
			return true;
		/*
		 * An index that the sure struct cannot explain does not make an array of one of its
		 * members: `(char *)job + offset` is not job->queue[n].
		 */
		if (best->pointer.stride && other->rank >= RANK_EARLIER &&
		    other->score == SCORE_REJECTED && contains(other, best))
			return true;
		if (is_record_match(other)
			    ? !agree(other, best)
			    : other->rank >= RANK_EARLIER && other->score == SCORE_REJECTED &&
				      other->pointer.offset == best->pointer.offset &&
				      (best->rank < RANK_LATER ||
				       (!contains(best, other) && !contains(other, best))))
			return true;
	}
	return false;
}

/*
 * A pointer that is cast to one struct for a while is not the other struct that it was before:
 *
 *	if (is_buffer) { struct buffer *b = (struct buffer *)object; ((struct dynamic *)b)->data; }
 *
 * The access is outside a buffer, but the object's member at that offset is not the answer.
 */
static bool is_recast(const struct candidates *candidates, const struct candidate *best)
{
	for_each_candidate(other, candidates) {
		if (other->rank == RANK_OWN_LOCATED && best->rank < other->rank && best->distance &&
		    other->score == SCORE_REJECTED && type_is_record(other->pointer.type) &&
		    !other->pointer.type->is_declaration && type_is_record(best->span.type) &&
		    other->pointer.offset == best->pointer.offset && !contains(best, other) &&
		    !contains(other, best))
			return true;
	}
	return false;
}

/*
 * A mere hint at a struct is believed for a word only if that is one member. If `u.pair` points to
 * two ints, a load of 8 bytes through it is more likely that of `u.number`, a long *.
 */
static bool is_loose_hint(const struct candidate *best)
{
	return best->rank == RANK_HINT && type_is_record(best->span.type) &&
	       best->match.fit == FIT_SEVERAL && best->span.width <= sizeof(u64);
}

/* Whether the top score is not enough. If so, @candidates->decision says why. */
static bool is_doubted(struct candidates *candidates, const struct candidate *best)
{
	if (is_contradicted(candidates, best))
		candidates->decision = DECISION_CONTRADICTED;
	else if (is_recast(candidates, best))
		candidates->decision = DECISION_RECAST;
	else if (is_loose_hint(best))
		candidates->decision = DECISION_LOOSE_HINT;
	else
		return false;
	return true;
}

/*
 * Name the outermost type that is claimed to hold @best's, so that this is job.queue.prev and not
 * link.prev:
 *
 *	struct link *link = &find_job()->queue;
 *	return link->prev;
 *
 * The outer claim must hold on every way here, or be no weaker than @best, or be of an object that
 * has its place in the frame for life.
 */
static struct candidate *widen(struct candidates *candidates, struct candidate *best)
{
	struct candidate *widest = best;
	enum rank needed = MIN(best->rank, RANK_EARLIER);

	for_each_candidate(other, candidates) {
		if (other->placement != PLACED_INSIDE || other == widest ||
		    other->span.type->size < widest->span.type->size ||
		    (other->rank < needed &&
		     !(other->source.is_lifelong && other->source.via == VIA_FRAME)))
			continue;
		if (!type_same(other->span.type, widest->span.type) && holds(other, widest))
			widest = other;
	}
	if (widest != best) {
		candidates->inner = best->span.type;
		candidates->decision = DECISION_WIDENED;
	}
	return widest;
}

/*
 * No claimed type holds the access. Take the largest struct that is surely claimed, or the only
 * one, and see whether the bytes are in another element of an array of it, or in a struct around
 * it:
 *
 *	return point[1].x;
 *	return container_of(link, struct job, queue)->priority;
 */
static struct candidate *look_outside(struct candidates *candidates, struct inference *inference,
				      u32 width)
{
	struct candidate *largest = NULL;
	u32 record_count = 0;

	for_each_candidate(other, candidates)
		record_count += type_is_record(other->pointer.type);
	for_each_candidate(other, candidates) {
		struct type *type = type_element(other->pointer.type);

		if (other->pointer.is_vtable) {
			candidates->reason = REASON_COMPILER_DATA;
		} else if (type->is_declaration) {
			candidates->reason = REASON_INCOMPLETE_TYPE;
		} else if (type_is_record(type) && !other->pointer.is_object &&
			   (other->rank >= RANK_EARLIER || record_count == 1) &&
			   (!largest || type->size > type_size(largest->pointer.type))) {
			largest = other;
		}
	}
	if (!largest)
		return NULL;
	candidates->reason = REASON_OUTSIDE_TYPE;
	if (largest->placement == PLACED_NEIGHBOUR && largest->rank > RANK_HINT &&
	    fit_bonus(largest) >= (largest->pointer.stride ? BONUS_PART : BONUS_SEVERAL) &&
	    candidate_has_neighbours(largest, candidates, inference))
		candidates->decision = DECISION_NEIGHBOUR;
	else if (needs_footprints(inference) &&
		 candidate_find_by_footprint(largest, inference, candidates->value, width))
		candidates->decision = DECISION_FOOTPRINT;
	else if (!needs_footprints(inference) &&
		 candidate_find_container(largest, inference, candidates->value, candidates->at,
					  width))
		candidates->decision = DECISION_CONTAINER;
	else
		return NULL;
	return largest;
}

/*
 * The word belongs to no known object, but the debug info places a pointer variable in it. So its
 * own type at least is known, which is `struct point *` for:
 *
 *	struct point *p = ((void **)table)[3];
 */
static struct candidate *choose_copy(struct candidates *candidates, struct inference *inference,
				     u32 width)
{
	struct pointer pointer = { .is_object = true };
	const struct claim_source *source =
		claim_copy_at(inference, candidates->value, candidates->at, &pointer.type);

	if (!source || width != sizeof(u64))
		return NULL;
	candidates->count = 0;
	candidates->decision = DECISION_COPY;
	candidates_add(candidates, pointer, source, RANK_EARLIER, 0);
	candidate_place(candidates->items, width);
	return candidates->items;
}

void candidates_score(struct candidates *candidates, struct inference *inference,
		      struct value address, u32 at, u32 width)
{
	candidates_gather(candidates, inference, address, at);
	for_each_candidate(candidate, candidates) {
		candidate_place(candidate, width);
		score_access(candidate, inference->code->is_kernel);
	}
	drop_cast_buffers(candidates);
	drop_array_ends(candidates);
}

static struct candidate *choose_one_place(struct candidates *candidates,
					  struct inference *inference, struct value address, u32 at,
					  u32 width)
{
	candidates_score(candidates, inference, address, at, width);

	struct candidate *best = take_best(candidates);

	if (best ? is_doubted(candidates, best) : candidates->decision == DECISION_TIED) {
		/*
		 * If every sure claim was rejected, the code may have cast from a header to a
		 * struct around it, and the weak claims were only in the way.
		 */
		bool is_downcast = true;

		for_each_candidate(other, candidates)
			is_downcast &= other->rank < RANK_EARLIER || other->score == SCORE_REJECTED;
		best = is_downcast ? look_outside(candidates, inference, width) : NULL;
		candidates->reason = REASON_CONFLICT;
		return best;
	}
	if (candidates->count && candidates->reason == REASON_UNTYPED_POINTER)
		candidates->reason = REASON_OUTSIDE_TYPE;
	if (!best)
		return look_outside(candidates, inference, width)
			       ?: choose_copy(candidates, inference, width);
	best = widen(candidates, best);
	if (type_is_record(best->span.type) || best->pointer.is_object ||
	    (best->match.fit == FIT_EXACT && (u64)best->pointer.offset < best->span.type->size))
		return best;

	/*
	 * A pointer to a scalar may be one to a member, and an access at a distance from it be to
	 * another member. So if a struct is claimed too, the scalar is not the answer:
	 *
	 *	long *count = &stats->count;
	 *	return count[4];
	 */
	candidates->reason = REASON_NONE;

	struct candidate *record = look_outside(candidates, inference, width);

	if (record || candidates->reason != REASON_OUTSIDE_TYPE)
		return record ?: best;
	candidates->decision = DECISION_SCALAR_OR_MEMBER;
	return NULL;
}

/*
 * The answer for the first of @places with the others added, if they are all in one record. See
 * util/ssa/alternatives.c for the code that needs it.
 */
static struct candidate *choose_alternatives(struct candidates *candidates,
					     struct inference *inference,
					     const struct alternatives *places, u32 at, u32 width)
{
	struct candidate *first = NULL;
	struct type_span spans[G_N_ELEMENTS(places->offsets)];
	bool is_one_member = true;

	for (u32 i = places->count; i--;) {
		first = choose_one_place(candidates, inference,
					 (struct value){ places->offsets[i], places->node }, at,
					 width);
		/* The arms of a union are too many to multiply by the places. */
		if (!first || !is_record_match(first) ||
		    (first->match.is_in_union && first->span.type->language != LANGUAGE_RUST))
			return NULL;
		spans[i] = first->span;
	}
	if (!first)
		return NULL;
	g_autofree char *name = span_member_name(spans);

	for (u32 i = 1; i < places->count; i++) {
		g_autofree char *other = span_member_name(&spans[i]);

		if (!type_same(spans[i].type, spans->type))
			return NULL;
		is_one_member &= !strcmp(name, other);
		if (!is_one_member &&
		    spans[i].offset - spans->offset != (u64)places->offsets[i] - places->offsets[0])
			return NULL;
		first->span.alternatives[i - 1] = spans[i].offset - spans->offset;
	}
	/* Elements of one array are one member. */
	if (is_one_member)
		memset(first->span.alternatives, 0, sizeof(first->span.alternatives));
	first->span.is_indexed = true;
	span_match(&first->span, &first->match);
	return first;
}

/*
 * A choice between an element of an array and another member looks like an index into the array:
 *
 *	++*(i < BUCKETS ? &stats->bucket[i] : &stats->overflow);
 */
static bool add_member_beside_array(struct candidate *best, struct inference *inference,
				    struct value address, u32 at, u32 width)
{
	const struct node *node = &inference->graph->nodes[address.node];
	struct type_span spans[2];
	struct candidates own;
	u32 from;

	if (!best->span.is_indexed || !type_is_record(best->span.type) || best->match.is_in_union ||
	    span_is_choice(&best->span) || ssa_input_count(inference->ssa, node) != 2)
		return false;
	for (u32 i = 0; i < 2; i++) {
		struct value input = ssa_input(inference->ssa, node, i, &from);

		/* What comes round a loop walks the array. */
		if (input.node >= address.node)
			return false;
		input.offset += address.offset;
		const struct candidate *one = choose_one_place(&own, inference, input, at, width);

		if (!one || one->match.fit != FIT_EXACT || span_is_choice(&one->span) ||
		    !type_same(one->span.type, best->span.type))
			return false;
		spans[i] = one->span;
	}
	g_autofree char *name = span_member_name(&spans[0]), *other = span_member_name(&spans[1]);
	u64 low = MIN(spans[0].offset, spans[1].offset),
	    high = MAX(spans[0].offset, spans[1].offset);

	if (!strcmp(name, other) || high - low > UINT16_MAX)
		return false;
	best->span.offset = low;
	best->span.alternatives[0] = high - low;
	span_match(&best->span, &best->match);
	return true;
}

/*
 * A walk that starts in one of several arrays looks like an index into the lowest:
 *
 *	for (char *p = is_short ? user->nick : user->name; *p; p++)
 *
 * Name them all, or none if they are too far apart for that.
 */
static struct candidate *add_other_arrays(struct candidates *candidates, struct candidate *best,
					  struct inference *inference, struct value address, u32 at,
					  u32 width)
{
	struct alternatives starts;
	struct candidates other;

	if (!best->span.is_indexed || !type_is_record(best->span.type) ||
	    span_is_choice(&best->span) || !alternative_starts_of(inference->ssa, address, &starts))
		return best;
	const struct candidate *either = choose_alternatives(&other, inference, &starts, at, width);

	if (!either || !type_same(either->span.type, best->span.type))
		return best;
	/* A walk that starts at an array's end is empty. */
	for (u32 i = 0; i < starts.count; i++) {
		if (!type_has_array_at(
			    either->span.type,
			    either->span.offset + ((u64)starts.offsets[i] - starts.offsets[0]), 0))
			return best;
	}
	struct type_span last = { either->span.type,
				  either->span.offset + ((u64)starts.offsets[starts.count - 1] -
							 starts.offsets[0]),
				  .width = width };
	struct type_span first = { either->span.type, either->span.offset, .width = width };

	if (last.offset - first.offset > UINT16_MAX) {
		g_autofree char *name = span_member_name(&first),
				*last_name = span_member_name(&last);

		if (last.offset >= last.type->size || !strcmp(name, last_name))
			return best;
		candidates->reason = REASON_CONFLICT;
		candidates->decision = DECISION_TIED;
		return NULL;
	}
	if (either->span.alternatives[0]) {
		best->span = either->span;
		best->match = either->match;
		candidates->decision = DECISION_ALTERNATIVES;
	}
	return best;
}

const struct candidate *choose_access(struct candidates *candidates, struct inference *inference,
				      struct value address, u32 at, u32 width)
{
	struct candidate *best = choose_one_place(candidates, inference, address, at, width);
	struct alternatives places;
	struct candidates other;

	if (!alternatives_of(inference->ssa, address, &places)) {
		if (best && add_member_beside_array(best, inference, address, at, width))
			candidates->decision = DECISION_ALTERNATIVES;
		return best ? add_other_arrays(candidates, best, inference, address, at, width)
			    : NULL;
	}
	const struct candidate *either = choose_alternatives(&other, inference, &places, at, width);

	/* A variable that points to the chosen member already has the answer that all share. */
	if (!either ||
	    (best && type_is_record(best->span.type) &&
	     (!either->span.alternatives[0] || (!type_same(best->span.type, either->span.type) &&
						best->span.type->language != LANGUAGE_RUST))))
		return best;
	*candidates = other;
	candidates->decision = DECISION_ALTERNATIVES;
	return &candidates->items[either - other.items];
}

/*
 * As for an access, but with no bytes to fit. A struct that starts at the address is best, then one
 * that holds it. One that lies after it is worst, since container_of() has left it behind.
 */
const struct candidate *choose_pointer(struct candidates *candidates, struct inference *inference,
				       struct value value, u32 at)
{
	candidates_gather(candidates, inference, value, at);
	for_each_candidate(candidate, candidates) {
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
			candidate->score += candidate->span.offset ? BONUS_SEVERAL : BONUS_EXACT;
		else if (candidate->pointer.offset < 0 && !candidate->pointer.stride)
			candidate->score += BONUS_BEFORE;
	}
	drop_cast_buffers(candidates);

	struct candidate *best = take_best(candidates);

	return best && best->placement == PLACED_INSIDE ? widen(candidates, best) : best;
}
