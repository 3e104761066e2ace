// SPDX-License-Identifier: GPL-2.0-or-later
/* Follow an address back through its arithmetic, and rank each claim met on the way. */
#include "util/flow/candidates.h"

#define MAX_STEPS 32
/* Of a claim with more sources than this, only the nearest are ranked. */
#define SOURCE_WINDOW 48

struct gathering {
	struct candidates *candidates;
	struct inference *inference;
	int steps_left;
};

/* An address so far: a node plus @offset plus some multiple of @stride. */
struct reach {
	s64 offset;
	u64 stride;
	bool is_percpu;
	bool is_masked;	  /* so it may have been a number, which a hint does not rule out */
	u8 tag_mask, tag; /* the low bits that a mask has cleared, and what was added in them */
};

/*
 * A use says less the less surely it runs together with the access at @at. For p->len, the calls
 * below rank as earlier, later and elsewhere:
 *
 *	check(p);
 *	if (rare) {
 *		n = ((struct packet *)p)->len;
 *		if (n)
 *			send(p);
 *	} else {
 *		drop(p);
 *	}
 *
 * Within one basic block the order does not matter, so every use there ranks as earlier.
 */
static enum rank rank_by_flow(const struct cfg *cfg, const struct claim_source *source, u32 at)
{
	const struct basic_block *here = &cfg->blocks[cfg->block_of[at]];
	const struct basic_block *there = &cfg->blocks[cfg->block_of[source->from]];

	if (block_dominates(there, here))
		return RANK_EARLIER;
	return block_dominates(here, there) ? RANK_LATER : RANK_ELSEWHERE;
}

/*
 * A variable is the programmer's own word on a type, and the nearer its scope the better. Inside
 * the inlined function, `link` outranks `job`, although both hold the same address:
 *
 *	static inline bool is_last(struct link *link) { return !link->next; }
 *	bool done(struct job *job) { return is_last(&job->queue); }
 *
 * A value keeps its type where the debug info has no location for the variable, so that counts too,
 * a rank lower. A slot of the frame does not keep its type, because variables share slots:
 *
 *	{ struct point p; use(&p); }
 *	{ struct context c; use(&c); }
 */
static enum rank rank_variable(const struct inference *inference, const struct claim *claim,
			       const struct claim_source *source, u32 at)
{
	const struct code *code = inference->code;
	u32 scope = g_array_index(code->info->variables, struct variable, source->variable).scope;
	bool is_in_scope = scope_holds(code, scope, at);
	bool is_located = source->from <= at && at <= source->to;

	if (source->via == VIA_FRAME) {
		/*
		 * A location's range includes the store that overwrites the slot, but that store
		 * writes the slot's next occupant. A whole struct is exempt, since the store may be
		 * to one of its members.
		 */
		if (!source->is_lifelong && at == source->to && code->insns[at].mem_count &&
		    code->insns[at].mem->direction == MEM_STORE &&
		    (source->piece_size || !type_is_record(type_element(claim->pointer.type))))
			return RANK_NONE;
		/* Likewise the range starts only after the store that fills the slot. */
		if (source->is_lifelong ? is_in_scope : is_located || at + 1 == source->from)
			return RANK_OUTER_LOCATED;
		/*
		 * Compilers move the stores that fill a struct out of its scope, so it still counts
		 * there, weakly. A spilled scalar or piece is at best a hint.
		 */
		return source->is_lifelong ||
				       (type_is_record(claim->pointer.type) && !source->piece_size)
			       ? RANK_ELSEWHERE
		       : is_in_scope ? RANK_HINT
				     : RANK_NONE;
	}
	if (is_in_scope && is_same_frame(code, scope, at))
		return is_located ? RANK_OWN_LOCATED : RANK_OWN_VARIABLE;
	if (is_located)
		return is_in_scope ? RANK_OUTER_LOCATED : RANK_OUTER_VARIABLE;
	/* The variable is an outer function's or out of scope, and is not there just now. */
	return MIN(rank_by_flow(inference->cfg, source, at) + 2 * is_in_scope, RANK_OUTER_VARIABLE);
}

static enum rank rank_source(const struct inference *inference, const struct claim *claim,
			     const struct claim_source *source, u32 at)
{
	switch (source->strength) {
	case STRENGTH_VARIABLE:
		return rank_variable(inference, claim, source, at);
	case STRENGTH_DEFINITION:
		return RANK_DEFINITION;
	case STRENGTH_USE:
		return rank_by_flow(inference->cfg, source, at);
	default:
		return RANK_HINT;
	}
}

static bool is_object_itself(const struct claim_source *source)
{
	return source->name && !source->source_member &&
	       (source->via == VIA_FRAME || source->via == VIA_GLOBAL ||
		source->via == VIA_THREAD_LOCAL || source->via == VIA_PERCPU);
}

void candidates_add(struct candidates *candidates, struct pointer pointer,
		    const struct claim_source *source, enum rank rank, u32 distance)
{
	struct candidate *slot = &candidates->items[candidates->count];

	if (candidates->wants_objects && !(pointer.is_object && is_object_itself(source)))
		return;
	for (struct candidate *known = candidates->items;
	     known < candidates->items + candidates->count; known++) {
		if (known->pointer.type == pointer.type &&
		    known->pointer.offset == pointer.offset &&
		    known->pointer.stride == pointer.stride &&
		    known->pointer.is_object == pointer.is_object &&
		    (!candidates->wants_objects || known->source.name == source->name)) {
			slot = known;
			break;
		}
		if (candidates->count == MAX_CANDIDATES &&
		    (slot == candidates->items + MAX_CANDIDATES || known->rank < slot->rank))
			slot = known;
	}
	if (slot == &candidates->items[candidates->count])
		candidates->count++;
	else if (slot->rank >= rank)
		return;
	slot->pointer = pointer;
	slot->source = *source;
	slot->rank = rank;
	slot->distance = distance;
}

static u32 first_source_near(const struct claim *claim, u32 at)
{
	u32 low = 0, high = claim->source_count;

	if (claim->source_count <= SOURCE_WINDOW)
		return 0;
	while (low < high) {
		u32 middle = (low + high) / 2;

		if (claim->sources[middle].to < at)
			low = middle + 1;
		else
			high = middle;
	}
	return MIN(MAX(low, SOURCE_WINDOW / 2) - SOURCE_WINDOW / 2,
		   claim->source_count - SOURCE_WINDOW);
}

/* An optimiser may split a struct, and keep only some of its members in this place. */
static bool is_in_piece(const struct claim_source *source, s64 offset)
{
	return !source->piece_size || (u64)offset - source->piece_offset < source->piece_size;
}

static struct pointer moved(struct pointer pointer, struct reach reach)
{
	pointer.offset = (((u64)pointer.offset + reach.tag) & ~(u64)reach.tag_mask) + reach.offset;
	pointer.stride = gcd(pointer.stride, reach.stride);
	return pointer;
}

/* With an index, the constant may be one element outside the array, as for table[i - 1]. */
static bool is_near_object(const struct pointer *pointer)
{
	s64 slack = pointer->stride;

	return pointer->offset >= -slack && pointer->offset < (s64)type_size(pointer->type) + slack;
}

/*
 * A tag in a pointer's low bits often says that it points to another struct than it is declared to:
 *
 *	if ((uintptr_t)entry & SLIM)
 *		return ((struct slim *)((uintptr_t)entry & ~7))->next;
 *
 * So a struct's type does not pass through a mask. One that is tagged by the claim itself does.
 */
static bool survives_mask(const struct pointer *claimed, struct reach reach)
{
	return !reach.is_masked || !type_is_record(claimed->type) || claimed->is_object ||
	       claimed->offset & reach.tag_mask;
}

static void add_frame_variables(struct gathering *gathering, const struct claim *claim,
				struct pointer pointer)
{
	for (u32 i = 0; i < claim->source_count; i++) {
		const struct claim_source *source = &claim->sources[i];
		enum rank rank = source->via == VIA_FRAME && is_in_piece(source, pointer.offset)
					 ? rank_source(gathering->inference, claim, source,
						       gathering->candidates->at)
					 : RANK_NONE;

		if (rank != RANK_NONE)
			candidates_add(gathering->candidates, pointer, source, rank, 0);
	}
}

static void add_claim(struct gathering *gathering, u32 node, const struct claim *claim,
		      struct reach reach)
{
	struct pointer pointer = moved(claim->pointer, reach);
	u32 at = gathering->candidates->at, first = first_source_near(claim, at), best_distance = 0;
	const struct claim_source *best = NULL;
	enum rank best_rank = RANK_NONE;

	if (claim->sources->is_copy ||
	    (node_is_region(node) && (claim->node != node || !is_near_object(&pointer))))
		return;
	if (gathering->candidates->wants_objects && node == NODE_FRAME) {
		add_frame_variables(gathering, claim, pointer);
		return;
	}
	for (u32 i = 0; i < MIN(claim->source_count, SOURCE_WINDOW); i++) {
		/* The first source may be the definition, so it is always looked at. */
		const struct claim_source *source = &claim->sources[i ? first + i : 0];
		enum rank rank = rank_source(gathering->inference, claim, source, at);
		u32 distance = at < source->from ? source->from - at
			       : at > source->to ? at - source->to
						 : 0;

		if (is_in_piece(source, pointer.offset) &&
		    (rank > best_rank || (rank == best_rank && distance <= best_distance))) {
			best = source;
			best_rank = rank;
			best_distance = distance;
		}
	}
	if (best_rank != RANK_NONE && survives_mask(&claim->pointer, reach))
		candidates_add(gathering->candidates, pointer, best, best_rank, best_distance);
}

/* An object that is near starts in the address's own stretch, or in one beside it. */
static void add_region_claims(struct gathering *gathering, u32 node, struct reach reach)
{
	const struct inference *inference = gathering->inference;

	for (u64 classes = inference->facts[node].size_classes; classes; classes &= classes - 1) {
		int size_class = __builtin_ctzll(classes);
		s64 slack = MIN(reach.stride, BIT(size_class));

		for (s64 stretch = ((reach.offset - slack) >> size_class) - 1;
		     stretch <= (reach.offset + slack) >> size_class; stretch++) {
			const struct claim *claim = *claim_bucket(inference, size_class, stretch);

			for (; claim; claim = claim->next)
				add_claim(gathering, node, claim, reach);
		}
	}
}

static void add_facts(struct gathering *gathering, u32 node, struct reach reach)
{
	const struct facts *facts = &gathering->inference->facts[node];
	struct candidates *candidates = gathering->candidates;

	for (const struct claim *claim = facts->claims; claim; claim = claim->next)
		add_claim(gathering, node, claim, reach);
	add_region_claims(gathering, node, reach);
	for (u32 i = 0; i < facts->derived_count; i++) {
		static const u8 ranks[] = { RANK_HINT, RANK_EARLIER, RANK_DEFINITION };

		/*
		 * A word that is masked may have been a number, if it is only hinted to be a
		 * pointer.
		 */
		if (survives_mask(&facts->derived[i], reach) &&
		    (!reach.is_masked || facts->derived_source->strength != STRENGTH_HINT))
			candidates_add(candidates, moved(facts->derived[i], reach),
				       facts->derived_source,
				       ranks[facts->derived_source->strength], 0);
	}
	if (facts->has_conflict)
		candidates->reason = REASON_CONFLICT;
	else if (facts->is_void_pointer && candidates->reason == REASON_UNTYPED_POINTER)
		candidates->reason = REASON_VOID_POINTER;
}

/* @reach with @scale times @value added, as an index or as a thread's or CPU's base. */
static struct reach indexed(const struct graph *graph, struct reach reach, struct value value,
			    s64 scale)
{
	const struct node *node = &graph->nodes[value.node];
	bool is_base = node->root == NODE_PERCPU || node->root == NODE_THREAD;
	u64 step = node->root == NODE_ZERO || is_base ? node->stride : 1;

	reach.offset = reach.offset + (u64)node->first * scale;
	reach.stride = gcd(reach.stride, step * (scale < 0 ? -(u64)scale : (u64)scale));
	reach.is_percpu |= node->root == NODE_PERCPU;
	return reach;
}

static bool is_pointer(const struct inference *inference, u32 node)
{
	const struct facts *facts = &inference->facts[node];

	return node_is_region(node) || facts->claims || facts->derived_count ||
	       facts->is_void_pointer;
}

static void gather(struct gathering *gathering, u32 index, struct reach reach);

/*
 * Either side of `a + b` may be the pointer, so the claims on both are gathered, each with the
 * other side as an index. The difference of two pointers is a number, and has neither's type:
 *
 *	copy[p - start] = *p;
 */
static void gather_sum(struct gathering *gathering, const struct node *sum, struct reach reach)
{
	const struct inference *inference = gathering->inference;
	const struct graph *graph = inference->graph;
	u32 a_root = graph->nodes[sum->a.node].root, b_root = graph->nodes[sum->b.node].root;

	if (sum->number == -1 && (a_root == b_root || is_pointer(inference, sum->b.node) ||
				  is_pointer(inference, b_root)))
		return;
	/* What is added to a global or a local array is the index, whatever it is claimed to be. */
	if (sum->number != 1 || (b_root != NODE_IMAGE && b_root != NODE_FRAME))
		gather(gathering, sum->a.node, indexed(graph, reach, sum->b, sum->number));
	if (sum->number == 1 && a_root != NODE_IMAGE && a_root != NODE_FRAME)
		gather(gathering, sum->b.node, indexed(graph, reach, sum->a, 1));
}

static void gather(struct gathering *gathering, u32 index, struct reach reach)
{
	const struct node *node = &gathering->inference->graph->nodes[index];
	struct candidates *candidates = gathering->candidates;

	/* A value narrower than 64 bits is no pointer, and no object is 2^48 bytes long. */
	if (--gathering->steps_left < 0 || node->width < sizeof(u64) ||
	    (u64)reach.offset + BIT(48) > BIT(49) || reach.stride > BIT(48))
		return;
	add_facts(gathering, index, reach);
	switch (node->kind) {
	case NODE_FRAME:
		candidates->is_in_frame = true;
		candidates->frame_offset = reach.offset;
		candidates->reason = REASON_UNTYPED_FRAME;
		break;
	case NODE_IMAGE:
	case NODE_THREAD:
	case NODE_PERCPU:
	case NODE_IMPORT:
	case NODE_THREAD_LOCAL:
		candidates_add_global(candidates, gathering->inference, index, reach.offset,
				      reach.stride, reach.is_percpu);
		break;
	case NODE_SUM:
		gather_sum(gathering, node, reach);
		break;
	case NODE_MASK:
		/*
		 * A tag that is added and then masked off cancels out, so it is kept apart from the
		 * offset until a claim's own offset is known:
		 *
		 *	head = (struct page *)(page->compound_head & ~1UL);
		 */
		reach.tag_mask = (node->number & -node->number) - 1;
		reach.tag = node->a.offset & reach.tag_mask;
		reach.offset += node->a.offset - reach.tag;
		reach.is_masked = true;
		if (mask_keeps_pointer(node->number))
			gather(gathering, node->a.node, reach);
		break;
	case NODE_PHI:
	case NODE_SELECT:
		/* In `for (p = first; p < end; p++)`, p has the claims of first, with a stride. */
		reach.offset = (u64)reach.offset + node->first;
		reach.stride = gcd(reach.stride, node->stride);
		if (node->root != index)
			gather(gathering, node->root, reach);
		break;
	default:
		break;
	}
}

static void gather_anew(struct candidates *candidates, struct inference *inference,
			struct value value, u32 at)
{
	struct gathering gathering = { candidates, inference, MAX_STEPS };

	candidates->count = 0;
	candidates->value = value;
	candidates->at = at;
	candidates->reason = REASON_UNTYPED_POINTER;
	candidates->is_in_frame = false;
	candidates->inner = NULL;
	gather(&gathering, value.node, (struct reach){ value.offset });
}

void candidates_gather(struct candidates *candidates, struct inference *inference,
		       struct value value, u32 at)
{
	candidates->wants_objects = false;
	gather_anew(candidates, inference, value, at);
}

void candidates_gather_objects(struct candidates *candidates, struct inference *inference,
			       struct value value, u32 at)
{
	candidates->wants_objects = true;
	gather_anew(candidates, inference, value, at);
}
