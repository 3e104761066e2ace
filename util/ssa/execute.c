// SPDX-License-Identifier: GPL-2.0-or-later
/* What one instruction does to the registers and stack slots. */
#include "util/ssa/lanes.h"
#include "util/ssa/linkage.h"

#define WORD ((s64)sizeof(u64))
/*
 * An OR with less than this is taken for an addition. It sets a tag, as `(uintptr_t)node | 1` does,
 * or reaches a member of an object whose alignment the compiler knows.
 */
#define MAX_OR_AS_ADD 64
/* With less than this, it may step an offset on by some elements; see combine(). */
#define MAX_OR_AS_STEP 4096

static void write_place(struct execution *execution, u32 place, struct value value)
{
	struct write write = { value, place };

	if (place < REG_TEMP || place >= REG_COUNT) {
		if (value_equal(execution->state[place], value))
			return;
		g_array_append_val(execution->ssa->writes, write);
	}
	execution->state[place] = value;
}

static struct value read_register(struct execution *execution, u8 reg)
{
	if (reg == REG_NONE)
		return value_of(NODE_ZERO);
	if (execution->state[reg].node == NODE_UNTRACKED)
		return graph_opaque(&execution->ssa->graph, 0);
	return execution->state[reg];
}

static struct value segment_base(u8 segment)
{
	return value_of(NODE_THREAD + segment - SEGMENT_THREAD);
}

static struct value gather_offset(struct ssa *ssa)
{
	struct value offset = value_of(NODE_UNTRACKED);

	if (ssa->lanes)
		offset = lanes_gather_offset(ssa->lanes, ssa->graph.at);
	return offset.node == NODE_UNTRACKED ? graph_opaque(&ssa->graph, sizeof(u32)) : offset;
}

static struct value operand_address(struct execution *execution, const struct mem_operand *operand)
{
	struct graph *graph = &execution->ssa->graph;
	struct value index = read_register(execution, operand->index), address;

	if (operand->extend != EXTEND_NONE)
		index = graph_narrow(graph, index, sizeof(u32), operand->extend == EXTEND_S32);
	if (operand->is_gather)
		index = gather_offset(execution->ssa);
	if (operand->is_address)
		address = graph_address(graph, operand->disp);
	else
		address = graph_plus(graph, read_register(execution, operand->base), operand->disp);
	address = graph_sum(graph, address, index, operand->scale ?: 1);
	if (operand->segment != SEGMENT_NONE)
		address = graph_sum(graph, address, segment_base(operand->segment), 1);
	return address;
}

static void note_transfer(struct execution *execution, struct value address, struct value value,
			  bool is_store)
{
	struct ssa *ssa = execution->ssa;
	struct transfer transfer = { address, value, ssa->graph.at, is_store };

	g_array_append_val(ssa->transfers, transfer);
}

static void note_escape(struct execution *execution, struct value value)
{
	s64 offset = value.offset;

	if (value.node == NODE_FRAME)
		g_array_append_val(execution->new_escapes, offset);
}

static struct value load(struct execution *execution, const struct op *op, struct value address,
			 const struct mem_operand *operand)
{
	struct ssa *ssa = execution->ssa;
	struct value value = value_of(NODE_UNTRACKED);
	bool is_word = op->width == WORD;
	u32 place = NONE;

	if (is_word && address.node == NODE_FRAME) {
		s64 offset = address.offset;

		place = ssa_slot_place(ssa, offset);
		if (place != NONE)
			value = execution->state[place];
		else if (!operand->is_stack)
			g_array_append_val(execution->new_slots, offset);
	} else if (is_word) {
		value = linkage_load(&ssa->graph, address);
	}
	if (value.node == NODE_UNTRACKED) {
		if (op->width > WORD)
			return value;
		value = graph_add(&ssa->graph,
				  (struct node){ address, .kind = NODE_LOAD, .width = op->width,
						 .is_signed = op->is_signed });
		if (place != NONE)
			write_place(execution, place, value);
	}
	if (is_word && !operand->is_stack)
		note_transfer(execution, address, value, false);
	return value;
}

static void store(struct execution *execution, const struct op *op, struct value address,
		  const struct mem_operand *operand)
{
	struct ssa *ssa = execution->ssa;
	struct value value = value_of(NODE_UNTRACKED);
	s64 width = op->width ?: operand->width ?: WORD;

	if (op->a != REG_NONE && width == WORD) {
		value = execution->state[op->a];
		note_transfer(execution, address, value, true);
		/*
		 * After `request->reply = &local`, any call may change `local`. Spilling that
		 * address to a private slot gives it to no one.
		 */
		if (address.node != NODE_FRAME || ssa_is_escaped(ssa, address.offset))
			note_escape(execution, value);
	}
	if (address.node != NODE_FRAME)
		return;
	if (operand->is_repeated)
		width = INT32_MAX;
	for (u32 slot = offsets_below(ssa->slots, address.offset - WORD + 1);
	     slot < ssa->slots->len; slot++) {
		s64 offset = g_array_index(ssa->slots, s64, slot);

		if (offset >= address.offset + width)
			break;
		write_place(execution, REG_COUNT + slot,
			    offset == address.offset ? value : value_of(NODE_UNTRACKED));
	}
}

/* Whether @value is a multiple of something, and so no pointer. */
static bool is_offset(const struct graph *graph, struct value value)
{
	const struct node *node = &graph->nodes[value.node];

	return node->kind == NODE_SUM && node->a.node == NODE_ZERO;
}

/* The one bit that a mask has left of @value, or 0. A sign bit does not count. */
static u64 single_bit_of(const struct graph *graph, struct value value)
{
	const struct node *node = &graph->nodes[value.node];

	if (node->kind == NODE_NARROW && node->width == sizeof(u32))
		node = &graph->nodes[node->a.node];
	if (value.offset || node->kind != NODE_MASK || (u64)node->number > INT32_MAX)
		return 0;
	return __builtin_popcountll(node->number) == 1 ? node->number : 0;
}

/* An operation on two values, of which little is known unless one is a constant. */
static struct value combine(struct graph *graph, const struct op *op, struct value a,
			    struct value b)
{
	u64 left, right;
	bool has_left = a.node != NODE_IMAGE && graph_number(graph, a, &left);

	if (b.node == NODE_IMAGE || !graph_number(graph, b, &right)) {
		if (has_left && op->kind != OP_SHIFT_RIGHT)
			return combine(graph, op, b, a);
		return op->kind == OP_MULTIPLY ? graph_product(graph, a, b)
					       : graph_opaque(graph, op->width);
	}
	switch (op->kind) {
	case OP_AND:
		return graph_mask(graph, a, right);
	case OP_MULTIPLY:
		return graph_sum(graph, value_of(NODE_ZERO), a, right);
	case OP_OR:
		if (has_left)
			return graph_constant(graph, left | right);
		if (right < MAX_OR_AS_ADD)
			return graph_plus(graph, a, right);
		/* In an unrolled loop, clang reaches a[i + 8] by (i * 8) | 64. */
		if (right < MAX_OR_AS_STEP && is_offset(graph, a))
			return graph_sum(graph, a, graph_opaque(graph, sizeof(u32)),
					 right & -right);
		return graph_opaque(graph, op->width);
	default:
		/* The sign bit alone is 0 or 1, as in child[key < 0]. */
		if (right == 8U * op->width - 1 && !op->is_signed)
			return graph_mask(graph, graph_opaque(graph, sizeof(u32)), 1);
		/* So is a flag that is shifted down, as in `flags & 4 ? range->high : range->low`.
		 */
		if (right < 64 && single_bit_of(graph, a) >> right)
			return graph_mask(graph, graph_opaque(graph, sizeof(u32)),
					  single_bit_of(graph, a) >> right);
		/*
		 * As in buckets[hash >> 20], what a shift leaves is no pointer. A narrow value says
		 * so.
		 */
		return graph_opaque(graph, MIN(op->width, sizeof(u32)));
	}
}

static struct value compute(struct execution *execution, const struct op *op)
{
	struct graph *graph = &execution->ssa->graph;

	if (op->kind == OP_CLOBBER)
		return op->dst >= REG_VECTOR && op->dst < REG_TEMP
			       ? value_of(NODE_UNTRACKED)
			       : graph_opaque(graph, op->width < sizeof(u32) ? 0 : op->width);
	if (op->kind == OP_ADDRESS)
		return graph_address(graph, op->imm);
	if (op->kind == OP_SEGMENT)
		return segment_base(op->imm);

	struct value a = read_register(execution, op->a), b = read_register(execution, op->b);

	if (op->kind == OP_ADD)
		a = graph_plus(graph, graph_sum(graph, a, b, op->scale), op->imm);
	else if (op->kind != OP_SELECT)
		a = combine(graph, op, a, op->b == REG_NONE ? graph_constant(graph, op->imm) : b);
	else if (!value_equal(a, b))
		a = graph_add(graph, (struct node){ a, b, .kind = NODE_SELECT });
	/* `and $0xf8, %al` keeps the upper bytes of rax, so the result may still be a pointer. */
	if (op->width < sizeof(u32) && op->kind != OP_ADD)
		return graph_opaque(graph, 0);
	return graph_narrow(graph, a, op->width, op->is_signed);
}

static void execute_op(struct execution *execution, const struct insn *insn, const struct op *op,
		       const struct step *step)
{
	struct value address = step->addresses[op->operand % INSN_MAX_MEM];
	const struct mem_operand *operand = &insn->mem[op->operand % INSN_MAX_MEM];

	switch (op->kind) {
	case OP_LOAD:
		address = graph_plus(&execution->ssa->graph, address, op->imm);
		write_place(execution, op->dst, load(execution, op, address, operand));
		break;
	case OP_STORE:
		store(execution, op, graph_plus(&execution->ssa->graph, address, op->imm), operand);
		break;
	case OP_COMPARE:
		if (op->a != REG_NONE && op->b == REG_NONE && !op->imm && op->width == WORD)
			execution->zero_tested = execution->state[op->a];
		break;
	default:
		write_place(execution, op->dst, compute(execution, op));
	}
}

/*
 * Only the registers that may hold a result are changed. If correct code reads any other after a
 * call, the callee has kept it, as gcc arranges for local functions and the kernel for its helpers.
 */
static void execute_call(struct execution *execution, const struct call *call, struct step *step)
{
	struct ssa *ssa = execution->ssa;
	const struct arch *arch = ssa->code->arch;
	struct value result = linkage_result(&ssa->graph, call, step);

	for (u64 regs = call->arguments & low_bits(SSA_ARGUMENT_REGS); regs; regs &= regs - 1)
		note_escape(execution, execution->state[__builtin_ctzll(regs)]);
	for (u32 slot = 0; (call->changes_frame || ssa->escapes->len) && slot < ssa->slots->len;
	     slot++) {
		if (call->changes_frame ||
		    ssa_is_escaped(ssa, g_array_index(ssa->slots, s64, slot)))
			write_place(execution, REG_COUNT + slot, value_of(NODE_UNTRACKED));
	}
	if (result.node != NODE_UNTRACKED) {
		write_place(execution, arch->result_reg, result);
		return;
	}
	for (u64 regs = call->results; regs; regs &= regs - 1) {
		u8 reg = __builtin_ctzll(regs);

		write_place(execution, reg,
			    reg < REG_VECTOR ? graph_opaque(&ssa->graph, 0)
					     : value_of(NODE_UNTRACKED));
	}
}

/*
 * An ordinary operation follows only copies of a vector's low word. The vectors' own graph knows
 * the other lanes, such as the second pointer here if both are loaded at once:
 *
 *	struct slice copy = *slice;
 *	return copy.context->calls;
 */
static void execute_extract(struct execution *execution, u32 index)
{
	struct ssa *ssa = execution->ssa;
	u8 reg = ssa->lanes->steps[index].extracted_to;
	const struct node *known = &ssa->graph.nodes[execution->state[reg].node];

	if (known->kind == NODE_LOAD && known->at != index)
		return;

	struct value value = lanes_extracted(ssa->lanes, index);

	if (value.node == NODE_UNTRACKED || ssa->graph.nodes[value.node].kind == NODE_OPAQUE)
		return;
	/* The instruction has one result, so this takes the place of what it wrote. */
	if (ssa->writes->len > ssa->steps[index].first_write &&
	    g_array_index(ssa->writes, struct write, ssa->writes->len - 1).place == reg)
		g_array_set_size(ssa->writes, ssa->writes->len - 1);
	execution->state[reg] = value_of(NODE_UNTRACKED);
	write_place(execution, reg, value);
	if (ssa->transfers->len) {
		struct transfer *last =
			&g_array_index(ssa->transfers, struct transfer, ssa->transfers->len - 1);

		if (last->at == index && !last->is_store)
			last->value = value;
	}
}

void ssa_execute(struct execution *execution, u32 index)
{
	struct ssa *ssa = execution->ssa;
	const struct code *code = ssa->code;
	const struct insn *insn = &code->insns[index];
	struct step *step = &ssa->steps[index];

	ssa->graph.at = index;
	step->first_write = ssa->writes->len;
	step->first_transfer = ssa->transfers->len;
	if (insn->mem_count) {
		step->base = read_register(execution, insn->mem[0].base);
		step->index = read_register(execution, insn->mem[0].index);
	}
	for (u8 i = 0; i < insn->mem_count; i++)
		step->addresses[i] = operand_address(execution, &insn->mem[i]);
	if (insn->flags & INSN_SETS_FLAGS)
		execution->zero_tested = value_of(NODE_UNTRACKED);
	for (u8 i = 0; i < insn->op_count; i++)
		execute_op(execution, insn, &insn->ops[i], step);
	if (ssa->lanes && ssa->lanes->steps[index].extracted)
		execute_extract(execution, index);
	step->zero_tested = execution->zero_tested;

	if (code->calls[index] || insn->control == CONTROL_RETURN) {
		if (!step->registers)
			step->registers = code_new_array(code, struct value, SSA_ARGUMENT_REGS);
		memcpy(step->registers, execution->state, SSA_ARGUMENT_REGS * sizeof(struct value));
		if (insn->target_reg != REG_NONE)
			step->target = read_register(execution, insn->target_reg);
	}
	if (insn->control == CONTROL_CALL)
		execute_call(execution, code->calls[index], step);
	step->write_end = ssa->writes->len;
	step->transfer_end = ssa->transfers->len;
}
