// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/flow/claim.h"

/*
 * The most in one list, which bounds the time. Prototypes and variables claim first, so are kept.
 */
#define MAX_CLAIMS 256
#define MIN_STRETCH 64

static struct claim **list_for(struct inference *inference, u32 node, const struct pointer *pointer)
{
	if (!node_is_region(node))
		return &inference->facts[node].claims;

	int size_class = g_bit_storage(MAX(type_size(pointer->type), MIN_STRETCH) - 1);

	inference->facts[node].size_classes |= BIT(size_class);
	return claim_bucket(inference, size_class, -pointer->offset >> size_class);
}

/* NULL if the node has too many. */
static struct claim *find_claim(struct inference *inference, u32 node,
				const struct pointer *pointer, bool is_copy)
{
	struct claim **list = list_for(inference, node, pointer), *claim;
	u32 count = 0;

	for (claim = *list; claim; claim = claim->next, count++) {
		if (claim->pointer.type == pointer->type &&
		    claim->pointer.offset == pointer->offset &&
		    claim->pointer.stride == pointer->stride &&
		    claim->pointer.is_object == pointer->is_object &&
		    claim->sources->is_copy == is_copy && claim->node == node)
			return claim;
	}
	if (count == MAX_CLAIMS)
		return NULL;
	claim = arena_new(inference->code->arena, struct claim);
	*claim = (struct claim){ *pointer, .node = node, .next = *list };
	return *list = claim;
}

/*
 * Extend one of the last few sources if @source only continues it, as a location's next range does.
 */
static bool merge_source(struct claim *claim, const struct claim_source *source)
{
	for (u32 i = claim->source_count; i-- && claim->source_count - i < 8;) {
		struct claim_source *known = &claim->sources[i];

		if (known->variable == source->variable && known->strength == source->strength &&
		    known->piece_offset == source->piece_offset && known->from <= source->from &&
		    source->from <= known->to + 1) {
			known->to = MAX(known->to, source->to);
			return true;
		}
	}
	return false;
}

void claim_add(struct inference *inference, struct value value, struct pointer pointer,
	       struct claim_source source)
{
	struct facts *facts = &inference->facts[value.node];

	if (value.node == NODE_UNTRACKED || value.node == NODE_ZERO || value.node == NODE_PERCPU)
		return;
	if (pointer.type->kind == TYPE_VOID) {
		facts->is_void_pointer = true;
		return;
	}
	/*
	 * The frame, the image and a thread's block hold many objects, so passing &local to a
	 * function that takes a struct point * says nothing of the bytes after that point.
	 */
	pointer.is_object |= value.node < NODE_PAGE_ARRAY && value.node != NODE_CURRENT;
	pointer.offset -= value.offset;

	struct claim *claim = find_claim(inference, value.node, &pointer, source.is_copy);

	if (!claim || merge_source(claim, &source))
		return;

	u32 count = claim->source_count;

	if (!(count & (count - 1))) {
		struct claim_source *sources =
			code_new_array(inference->code, struct claim_source, MAX(2 * count, 1));

		claim->sources =
			count ? memcpy(sources, claim->sources, count * sizeof(source)) : sources;
	}
	claim->sources[claim->source_count++] = source;
	inference->has_new_claims |= !count;
}

void claim_word(struct inference *inference, struct value value, struct type *type, u64 offset,
		struct claim_source source)
{
	struct type_span span;
	struct span_match match;
	struct type *erased = NULL;

	type = type_strip(type);
	if (type_is_record(type) && span_in_object(type, offset, sizeof(u64), &span)) {
		span_match(&span, &match);
		if (match.fit != FIT_EXACT || match.leaf_count != 1)
			return;
		type = match.leaves[0].type;
		erased = span_erased_pointee(&span);
	} else if (offset) {
		return;
	}
	if (type->kind == TYPE_POINTER)
		claim_add(inference, value, (struct pointer){ erased ?: type_pointee(type) },
			  source);
}

void claim_object(struct inference *inference, struct value value, struct type *type,
		  struct claim_source source)
{
	claim_add(inference, value, (struct pointer){ type_strip(type), .is_object = true },
		  source);
}

/*
 * The debug info may place a variable in the very word that it was read from, as "p is at 16(%rdi)"
 * for:
 *
 *	struct point *p = owner->data;
 *
 * That range often starts only after the load, so it counts anywhere in the basic block where it
 * starts.
 */
const struct claim_source *claim_copy_at(const struct inference *inference, struct value address,
					 u32 at, struct type **type)
{
	const struct claim *claim = inference->facts[address.node].claims;
	const u32 *block_of = inference->cfg->block_of;

	for (; claim && address.node >= NODE_FIXED_COUNT; claim = claim->next) {
		if (!claim->sources->is_copy || claim->pointer.offset + address.offset)
			continue;
		for (const struct claim_source *source = claim->sources;
		     source < claim->sources + claim->source_count; source++) {
			*type = claim->pointer.type;
			if ((source->from <= at && at <= source->to) ||
			    block_of[source->from] == block_of[at])
				return source;
		}
	}
	return NULL;
}
