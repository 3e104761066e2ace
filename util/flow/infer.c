// SPDX-License-Identifier: GPL-2.0-or-later
/* Spread types forwards from operands and backwards from uses, in turn. */
#include "util/flow/coroutine.h"
#include "util/flow/derive.h"
#include "util/flow/kernel.h"

#define MAX_SWEEPS 5
#define MAX_ROUNDS 3
/* Of a node's claims, this many are passed back to its operands. */
#define MAX_HINTS 4

static void need(struct inference *inference, GArray *pending, struct value value)
{
	u32 index = value.node;

	if (!inference->facts[index].is_needed) {
		inference->facts[index].is_needed = true;
		g_array_append_val(pending, index);
	}
}

/* Most nodes are numbers, or phis of dead registers. Find those that an address depends on. */
static void mark_needed(struct inference *inference)
{
	const struct ssa *ssa = inference->ssa;
	g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(u32));
	u32 at;

	for (u32 i = 0; i < inference->code->count; i++) {
		for (u8 j = 0; j < inference->code->insns[i].mem_count; j++) {
			struct value address = ssa->steps[i].addresses[j];
			struct facts *facts = &inference->facts[address.node];

			need(inference, pending, address);
			if (address.offset >= 0 &&
			    (!facts->is_accessed || address.offset < facts->lowest_access)) {
				facts->is_accessed = true;
				facts->lowest_access = address.offset;
			}
		}
		need(inference, pending, ssa->steps[i].target);
	}
	for (u32 i = 0; i < pending->len; i++) {
		u32 index = g_array_index(pending, u32, i);
		const struct node *node = &inference->graph->nodes[index];

		if (node->root == NODE_ZERO)
			continue;
		if (node->kind == NODE_OPAQUE)
			need(inference, pending, call_returned_argument(inference, index));
		if (node->kind == NODE_SUM || node->kind == NODE_MASK)
			need(inference, pending, node->a);
		if (node->kind == NODE_SUM && node->number == 1)
			need(inference, pending, node->b);
		for (u32 j = 0; j < ssa_input_count(ssa, node); j++)
			need(inference, pending, ssa_input(ssa, node, j, &at));
	}
}

static void sweep_forwards(struct inference *inference)
{
	bool has_loops = false, changed = true;

	for (u32 i = 0; i < inference->cfg->block_count; i++)
		has_loops |= inference->cfg->blocks[i].has_back_edge;
	for (int sweep = 0; changed && sweep < (has_loops ? MAX_SWEEPS : 1); sweep++) {
		changed = false;
		for (u32 i = NODE_FIXED_COUNT; i < inference->graph->count; i++) {
			if (inference->facts[i].is_needed &&
			    inference->graph->nodes[i].root != NODE_ZERO)
				changed |= derive_node(inference, i);
		}
	}
}

static bool has_record(const struct facts *facts)
{
	for (const struct claim *claim = facts->claims; claim; claim = claim->next) {
		if (type_is_record(claim->pointer.type))
			return true;
	}
	return facts->derived_count && type_is_record(facts->derived->type);
}

/*
 * A word that is stored in a typed place, or comes back out of a variable's stack slot, has that
 * type. Here the store types the access before it:
 *
 *	void *memory = malloc(24);
 *	((struct point *)memory)->y = 1;
 *	owner->home = memory;
 *
 * The place must be exactly one pointer, outside any union, and its own type must not rest on a
 * hint or on another branch. A fresh load is left to derive.c.
 */
static void claim_transfer(struct inference *inference, const struct transfer *transfer)
{
	const struct node *node = &inference->graph->nodes[transfer->value.node];
	struct candidates candidates;

	if (node->root == NODE_ZERO || node->kind == NODE_UNTRACKED ||
	    (node->kind == NODE_LOAD && node->at == transfer->at))
		return;
	const struct candidate *holder =
		choose_access(&candidates, inference, transfer->address, transfer->at, sizeof(u64));

	if (!holder || holder->match.fit != FIT_EXACT || holder->match.leaf_count != 1 ||
	    holder->match.is_in_union || holder->rank < RANK_LATER)
		return;
	struct claim_source source = source_of_transfer(holder, transfer->at, STRENGTH_USE);
	const struct member *member = holder->match.leaves[0].member;

	if (member && member->is_vptr)
		return;
	if (holder->source.via == VIA_FRAME && !member) {
		source.origin = transfer->is_store ? ORIGIN_STORE : ORIGIN_LOAD;
		source.strength = STRENGTH_VARIABLE;
		source.variable = holder->source.variable;
		source.to = MIN(transfer->at + 1, inference->code->count - 1);
		source.strength = source.variable == NONE ? STRENGTH_USE : source.strength;
	} else if (transfer->is_store) {
		source = source_at(transfer->at, ORIGIN_STORE, STRENGTH_USE, VIA_LATER_USE);
	}
	if (span_erased_pointee(&holder->span))
		claim_word(inference, transfer->value, holder->span.type, holder->span.offset,
			   source);
	else
		claim_word(inference, transfer->value, holder->match.leaves[0].type, 0, source);
}

/*
 * A call through a pointer has the prototype of the import or function whose address that is, or
 * else of the pointer's own type:
 *
 *	return operations->find(key)->z;
 */
static void claim_indirect_call(struct inference *inference, u32 at)
{
	const struct code *code = inference->code;
	struct value target = inference->ssa->steps[at].target;
	struct symbol import = { inference->graph->nodes[target.node].symbol,
				 .kind = SYMBOL_IMPORT };
	struct signature *signature = &code->calls[at]->signature;
	struct candidates candidates;
	u64 address;

	if (import.name) {
		code_find_signature(code, at, &import, signature);
	} else if (graph_number(inference->graph, target, &address)) {
		code_find_signature(code, at, image_symbol_at(code->image, address), signature);
	} else {
		const struct candidate *callee = choose_pointer(&candidates, inference, target, at);

		if (callee && callee->pointer.type->kind == TYPE_FUNCTION) {
			enum convention convention = type_convention(callee->pointer.type);

			*signature = (struct signature){ callee->pointer.type,
							 convention == CONVENTION_C, convention };
		}
	}
	if (signature->prototype)
		claim_call(inference, at, signature);
}

static void claim_uses(struct inference *inference)
{
	const struct code *code = inference->code;
	const GArray *transfers = inference->ssa->transfers;

	for (u32 i = 0; i < transfers->len; i++)
		claim_transfer(inference, &g_array_index(transfers, struct transfer, i));
	for (u32 at = 0; at < code->count; at++) {
		if (code->calls[at] && !code->calls[at]->signature.prototype &&
		    !code->insns[at].target)
			claim_indirect_call(inference, at);
	}
}

/* A value that is already claimed to point to a struct gets no hint of another at its start. */
static void hint(struct inference *inference, struct value value, struct pointer pointer, u32 at)
{
	const struct node *node = &inference->graph->nodes[value.node];

	if (value.node >= NODE_FIXED_COUNT && node->root != NODE_ZERO &&
	    (pointer.offset != value.offset || !has_record(&inference->facts[value.node])))
		claim_add(inference, value, pointer,
			  source_at(at, ORIGIN_LATER_VALUE, STRENGTH_HINT, VIA_LATER_USE));
}

/*
 * What a value is claimed to point to, the values that it is made from probably point to as well.
 * Only `p` has a type here, and the hints pass it to the results of both calls:
 *
 *	struct point *p = cached ? lookup() : allocate();
 *
 * A hint also passes back through an index in whole elements, and through the per-CPU base. It is
 * the weakest of claims, since the code may have cast on the way.
 */
static void sweep_backwards(struct inference *inference)
{
	const struct graph *graph = inference->graph;

	for (u32 i = graph->count; i-- > NODE_FIXED_COUNT;) {
		const struct node *node = &graph->nodes[i], *index = &graph->nodes[node->b.node];
		const struct claim *claim = inference->facts[i].claims;
		u32 at;

		for (int n = 0; claim && n < MAX_HINTS; n++, claim = claim->next) {
			struct pointer pointer = claim->pointer;

			if (!type_is_record(pointer.type) || pointer.is_object)
				continue;
			for (u32 j = 0; j < ssa_input_count(inference->ssa, node); j++) {
				struct value input = ssa_input(inference->ssa, node, j, &at);

				if (input.node != i)
					hint(inference, input, pointer, at);
			}
			if (node->kind != NODE_SUM || !pointer.type->size)
				continue;
			if (index->root == NODE_PERCPU ||
			    (index->root == NODE_ZERO && !index->first &&
			     index->stride * node->number % pointer.type->size == 0))
				hint(inference, node->a, pointer, node->at);
		}
	}
}

void inference_run(struct inference *inference, const struct ssa *ssa,
		   const struct signature *signature)
{
	const struct code *code = ssa->code;

	*inference = (struct inference){ code, ssa->cfg, ssa, &ssa->graph,
					 code_new_array(code, struct facts, ssa->graph.count) };
	if (!code->debug)
		return;
	inference->bucket_mask = low_bits(g_bit_storage(code->count));
	inference->buckets = code_new_array(code, struct claim *, inference->bucket_mask + 1);
	mark_needed(inference);
	if (signature->prototype)
		claim_own_signature(inference, signature);
	claim_variables(inference);
	for (u32 at = 0; at < code->count; at++) {
		if (code->calls[at] && code->calls[at]->signature.prototype)
			claim_call(inference, at, &code->calls[at]->signature);
	}
	if (code->is_kernel)
		kernel_claim_bases(inference);

	sweep_forwards(inference);
	for (int round = 0; round < MAX_ROUNDS; round++) {
		inference->has_new_claims = false;
		claim_uses(inference);
		coroutine_claim_saved(inference);
		sweep_backwards(inference);
		if (!inference->has_new_claims)
			break;
		sweep_forwards(inference);
	}
}

void inference_deinit(struct inference *inference)
{
	g_clear_pointer(&inference->globals, g_hash_table_destroy);
	g_clear_pointer(&inference->mentioned_types, g_array_unref);
}
