// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/flow/resolve.h"

#include "util/flow/counted.h"
#include "util/flow/explain.h"
#include "util/flow/folding.h"
#include "util/flow/kernel.h"
#include "util/flow/wide_access.h"
#include "util/ssa/bits.h"
#include "util/ssa/linkage.h"
#include "util/ssa/saves.h"

/* The slots of the frame that hold no object. */
struct frame_slots {
	struct value canary;
	struct saves saves;
};

static const struct access no_access = { .outcome = OUTCOME_NO_ACCESS };
static const struct access undecoded = { .reason = REASON_UNDECODED };

static bool is_canary(struct inference *inference, struct value address)
{
	return linkage_is_canary(inference->graph, address) || kernel_is_canary(inference, address);
}

/* The frame slot that the canary is copied to, or NODE_UNTRACKED. */
static struct value find_canary_slot(struct inference *inference)
{
	const GArray *transfers = inference->ssa->transfers;

	for (u32 i = 0; i < transfers->len; i++) {
		const struct transfer *transfer = &g_array_index(transfers, struct transfer, i);
		const struct node *node = &inference->graph->nodes[transfer->value.node];

		if (transfer->is_store && transfer->address.node == NODE_FRAME &&
		    node->kind == NODE_LOAD && is_canary(inference, node->a))
			return transfer->address;
	}
	return value_of(NODE_UNTRACKED);
}

struct type *transferred_pointee(struct inference *inference, u32 at)
{
	const struct step *step = &inference->ssa->steps[at];
	struct candidates candidates;

	if (step->first_transfer == step->transfer_end)
		return NULL;
	struct value value =
		g_array_index(inference->ssa->transfers, struct transfer, step->first_transfer)
			.value;
	const struct candidate *chosen = choose_pointer(&candidates, inference, value, at);

	if (!chosen || chosen->pointer.offset || chosen->pointer.is_vtable)
		return NULL;
	return candidates.inner ?: chosen->pointer.type;
}

/*
 * A hint is refuted if it has no pointer where the code finds a pointer to a struct. If
 * `value.array` is hinted, and its first member is a length, this shows that another arm is meant:
 *
 *	struct shape *shape = value.object->shape;
 */
static bool is_refuted(struct inference *inference, u32 at, const struct candidate *chosen)
{
	if (chosen->rank != RANK_HINT || !chosen->match.leaf_count || chosen->match.is_in_union)
		return false;

	struct type *found = transferred_pointee(inference, at);
	struct type *declared = type_pointee(chosen->match.leaves[0].type);

	return found && type_is_record(found) && !declared;
}

static bool is_lone_scalar(const struct candidate *candidate)
{
	return candidate->pointer.type->kind != TYPE_ARRAY && !type_is_record(candidate->span.type);
}

/*
 * The debug info keeps a variable in its slot while that is dead and holds another, or a temporary.
 * Only a number is read in part, as for `(char)digit`, and then only where it is sure to be.
 */
static bool is_in_reused_slot(const struct candidates *candidates, const struct candidate *chosen)
{
	if (!candidates->is_in_frame || chosen->match.fit != FIT_PART || !chosen->span.width ||
	    !is_lone_scalar(chosen))
		return false;
	for_each_candidate(other, candidates) {
		if (other != chosen && other->source.via == VIA_FRAME &&
		    other->placement == PLACED_INSIDE)
			return true;
	}
	return chosen->rank < RANK_OUTER_LOCATED || chosen->span.type->kind == TYPE_POINTER;
}

static bool repeats_beyond(const struct inference *inference, u32 at,
			   const struct mem_operand *operand, const struct candidate *chosen)
{
	return operand->is_repeated &&
	       ((chosen->pointer.is_object && is_lone_scalar(chosen)) ||
		!repeats_in_one_member(inference->ssa, at, operand, &chosen->span));
}

static void describe_typed(struct inference *inference, u32 at, const struct candidates *candidates,
			   const struct candidate *chosen, struct access *access)
{
	access->outcome = OUTCOME_TYPED;
	access->reason = REASON_NONE;
	access->via = chosen->source.via;
	access->variable = chosen->source.name;
	access->source_record = chosen->source.source_record;
	access->source_member = chosen->source.source_member;
	access->span = chosen->span;
	access->span.width = access->operand.is_repeated ? 0 : access->operand.width;
	if (access->used) {
		access->span.used = access->used;
		access->span.width = access_width(access);
	}
	access->span.inner = candidates->inner;
	/*
	 * The class helps to pick an arm of a union. A single word that goes through a vector
	 * register is taken for floating-point, as the movsd for `return number->real` is.
	 */
	access->span.is_float = access->operand.class == CLASS_FLOAT ||
				(access->operand.class == CLASS_BYTES &&
				 inference->code->insns[at].mem_count == 1 && access->span.width &&
				 access->operand.width && access->operand.width <= sizeof(u64) &&
				 !access->operand.is_gather);
	access->span.is_integer = access->operand.class == CLASS_INTEGER;
	access->span.is_two_values = loads_two_values(inference->ssa, at);
	if (chosen->match.has_bit_field)
		access->span.bits = bits_used(inference->ssa, at);
	if (chosen->match.is_in_union)
		access->span.pointee = transferred_pointee(inference, at);
	span_enter_payload(&access->span);
}

static enum reason reason_without_types(const struct code *code)
{
	switch (image_state(code->image)) {
	case IMAGE_HAS_DWARF:
		return code->info->scopes->len ? REASON_NONE : REASON_FUNCTION_UNDESCRIBED;
	case IMAGE_HAS_BTF:
		return REASON_NONE;
	case IMAGE_UNREADABLE_DEBUG_INFO:
		return REASON_UNREADABLE_DEBUG_INFO;
	default:
		return REASON_NO_DEBUG_INFO;
	}
}

/*
 * Whether an access that has no type is a save, a spill or an argument. If the address of the slot
 * or of one below it is passed on, it may be in an unnamed object instead:
 *
 *	draw(&(struct point){ x, y });
 */
static bool is_stack_operation(const struct inference *inference, u32 at, struct value address,
			       const struct saves *saves)
{
	const struct ssa *ssa = inference->ssa;
	const struct mem_operand *operand = &inference->code->insns[at].mem[0];

	if (address.node != NODE_FRAME)
		return operand->base == inference->code->arch->stack_pointer &&
		       operand->index == REG_NONE;
	return !ssa_is_escaped(ssa, address.offset) || saves_hold(saves, address.offset);
}

static void resolve_operand(struct inference *inference, u32 at, u8 index,
			    const struct frame_slots *slots, struct access *access)
{
	const struct mem_operand *operand = &inference->code->insns[at].mem[index];
	struct value address = inference->ssa->steps[at].addresses[index];
	u32 width = operand->is_repeated ? 0 : operand->width >> operand->is_pair;
	struct candidates candidates;

	*access = (struct access){ .operand = *operand };
	if (operand->is_stack) {
		access->outcome = OUTCOME_STACK;
		return;
	}
	if ((address.node == NODE_FRAME && value_equal(address, slots->canary)) ||
	    (width == sizeof(u64) && is_canary(inference, address))) {
		access->outcome = OUTCOME_CANARY;
		return;
	}
	/* On x86-64, `mov %fs:0, %rax` only fetches the thread pointer, which is kept at itself. */
	if (value_equal(address, value_of(NODE_THREAD)) &&
	    inference->code->arch->tls_block_offset(1, 1) < 0) {
		access->reason = REASON_COMPILER_DATA;
		return;
	}
	if (!access_narrow(access, inference->ssa, at, &address, &width)) {
		access->reason = REASON_UNUSED_BYTES;
		return;
	}
	const struct candidate *chosen =
		choose_counted_access(&candidates, inference, address, at, width);

	if (chosen && is_refuted(inference, at, chosen)) {
		access->reason = REASON_CONFLICT;
		candidates.decision = DECISION_REFUTED;
	} else if (chosen && folding_leaves_in_doubt(inference, address)) {
		access->reason = REASON_FOLDED;
		candidates.decision = DECISION_FOLDED;
	} else if (chosen && repeats_beyond(inference, at, operand, chosen)) {
		access->reason = REASON_MANY_MEMBERS;
		candidates.decision = DECISION_REPEATED;
	} else if (chosen && is_in_reused_slot(&candidates, chosen)) {
		access->reason = REASON_UNTYPED_FRAME;
		candidates.decision = DECISION_REUSED_SLOT;
	} else if (chosen) {
		describe_typed(inference, at, &candidates, chosen, access);
	} else if (is_stack_operation(inference, at, address, &slots->saves)) {
		access->outcome = OUTCOME_STACK;
	} else {
		access->reason = reason_without_types(inference->code) ?: candidates.reason;
	}

	bool is_typed = access->outcome == OUTCOME_TYPED;

	/* A second operand replaces the first one's answer only if it has a type. */
	if (inference->explanation && (!index || is_typed))
		explain_access(inference, &candidates, is_typed ? chosen : NULL, width);
}

static struct type *result_type(struct inference *inference, u32 at)
{
	struct value result = call_result(inference, at, inference->code->arch->result_reg);
	struct candidates candidates;

	if (!inference->facts[result.node].claims)
		return NULL;
	const struct candidate *chosen = choose_pointer(&candidates, inference, result, at);

	/*
	 * An allocation is the largest of the types that start where it does, so this is a struct
	 * text:
	 *
	 *	struct text *text = malloc(sizeof(*text));
	 *	init_object(&text->object);
	 */
	for (u32 i = 0; chosen && i < candidates.count; i++) {
		const struct candidate *other = &candidates.items[i];

		if (other->placement == PLACED_INSIDE && !other->pointer.offset &&
		    other->span.type->size > chosen->pointer.type->size &&
		    type_embeds(other->span.type, 0, chosen->pointer.type, 0))
			chosen = other;
	}
	return chosen && !chosen->pointer.offset ? chosen->pointer.type : NULL;
}

void resolve_function(struct inference *inference, struct function *function)
{
	const struct code *code = inference->code;
	struct frame_slots slots = { find_canary_slot(inference) };
	u32 access_count = 0;

	saves_find(&slots.saves, inference->ssa);
	for (u32 at = 0; at < code->count; at++)
		access_count += code->insns[at].mem_count > 0;
	function->count = code->count;
	function->instructions = g_new(struct instruction, code->count);
	function->accesses = g_new(struct access, access_count);

	struct access *access = function->accesses, other;

	for (u32 at = 0; at < code->count; at++) {
		const struct insn *insn = &code->insns[at];
		const struct basic_block *block =
			&inference->cfg->blocks[inference->cfg->block_of[at]];

		function->instructions[at] = (struct instruction){
			.address = insn->address,
			.target = insn->target,
			.written = insn->written,
			.access = insn->mem_count		 ? access
				  : insn->flags & INSN_UNDECODED ? &undecoded
								 : &no_access,
			.result = insn->control == CONTROL_CALL ? result_type(inference, at) : NULL,
			.length = insn->length,
			.control = insn->control,
			.flags = insn->flags,
			.loop_depth = block->loop_depth,
			.starts_block = block->first == at,
		};
		if (!insn->mem_count)
			continue;
		resolve_operand(inference, at, 0, &slots, access);
		if (insn->mem_count > 1 && access->outcome != OUTCOME_TYPED) {
			resolve_operand(inference, at, 1, &slots, &other);
			*access = other.outcome == OUTCOME_TYPED ? other : *access;
		}
		access++;
	}
	resolve_control_blocks(inference, function);
}
