// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/image/unwind.h"

#include <dwarf.h>
#include <linux/perf_event.h>

#define MAX_OPERANDS 16

struct frame_registers {
	u64 known;
	u64 values[REG_VECTOR];
};

struct stack_walk {
	const struct unwind_options *options;
	const struct stack_sample *stack;
	u64 stack_start;
	bool has_run_out; /* a word beyond the copy was wanted */

	/* The frame that has been reached. */
	struct frame_registers regs;
	u64 pc, cfa;
	struct unwind_code code;
	const struct unwind_rule *rule; /* NULL if @code has no table */
};

static bool read_stack(struct stack_walk *walk, u64 address, u64 *value)
{
	u64 offset = address - walk->stack_start;

	if (walk->stack->size < sizeof(*value) || offset > walk->stack->size - sizeof(*value)) {
		walk->has_run_out |= address >= walk->stack_start;
		return false;
	}
	memcpy(value, walk->stack->bytes + offset, sizeof(*value));
	return true;
}

static bool read_register(const struct stack_walk *walk, u64 reg, u64 offset, u64 *value)
{
	const struct arch *arch = walk->options->arch;

	/* DWARF numbers %rip after the general registers, and the rule for the PLT reads it. */
	if (reg < REG_VECTOR && arch->perf_reg(reg) < 0 && arch->perf_reg(reg - 1) >= 0)
		*value = walk->pc + offset;
	else if (reg < REG_VECTOR && walk->regs.known & BIT(reg))
		*value = walk->regs.values[reg] + offset;
	else
		return false;
	return true;
}

static bool find_operand(const struct stack_walk *walk, const struct unwind_op *op, u64 *value)
{
	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		*value = op->atom - DW_OP_lit0;
		return true;
	case DW_OP_const1u ... DW_OP_consts:
		*value = op->number;
		return true;
	case DW_OP_breg0 ... DW_OP_breg31:
		return read_register(walk, op->atom - DW_OP_breg0, op->number, value);
	case DW_OP_bregx:
		return read_register(walk, op->number, op->number2, value);
	case DW_OP_call_frame_cfa:
		*value = walk->cfa;
		return true;
	default:
		return false;
	}
}

static bool combine(u8 atom, u64 *left, u64 right)
{
	switch (atom) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_minus:
		*left -= right;
		return true;
	case DW_OP_mul:
		*left *= right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_shl:
		*left = right < 64 ? *left << right : 0;
		return true;
	case DW_OP_ge:
		*left = (s64)*left >= (s64)right;
		return true;
	default:
		return false;
	}
}

/* This knows the operations that describe the PLT, signal frames and realigned stacks. */
static bool evaluate(struct stack_walk *walk, const struct unwind_place *place, u64 *value)
{
	u64 operands[MAX_OPERANDS];
	size_t depth = 0;

	for (const struct unwind_op *op = place->ops; op < place->ops + place->op_count; op++) {
		if (depth < MAX_OPERANDS && find_operand(walk, op, &operands[depth])) {
			depth++;
		} else if (depth && op->atom == DW_OP_plus_uconst) {
			operands[depth - 1] += op->number;
		} else if (depth && op->atom == DW_OP_deref) {
			if (!read_stack(walk, operands[depth - 1], &operands[depth - 1]))
				return false;
		} else if (depth > 1 &&
			   combine(op->atom, &operands[depth - 2], operands[depth - 1])) {
			depth--;
		} else {
			return false;
		}
	}
	if (depth)
		*value = operands[depth - 1];
	return depth;
}

static bool fetch(struct stack_walk *walk, const struct unwind_place *place, u64 *value)
{
	switch (place->kind) {
	case UNWIND_IN_REG:
		return read_register(walk, place->reg, place->offset, value);
	case UNWIND_IN_FRAME:
		return read_stack(walk, walk->cfa + place->offset, value);
	case UNWIND_EXPRESSION:
		return evaluate(walk, place, value) && read_stack(walk, *value, value);
	case UNWIND_COMPUTED:
		return evaluate(walk, place, value);
	default:
		return false;
	}
}

static void restore_registers(struct stack_walk *walk)
{
	const struct arch *arch = walk->options->arch;
	const struct unwind_rule *rule = walk->rule;
	u64 values[REG_VECTOR], known = walk->regs.known & arch->unwinding->kept_regs;

	for (u8 i = 0; i < rule->saved_count; i++) {
		values[i] = 0;
		known &= ~BIT(rule->saved[i].restores);
		if (fetch(walk, &rule->saved[i], &values[i]))
			known |= BIT(rule->saved[i].restores);
	}
	for (u8 i = 0; i < rule->saved_count; i++)
		walk->regs.values[rule->saved[i].restores] = values[i];
	walk->regs.values[arch->stack_pointer] = walk->cfa;
	walk->regs.known = known | BIT(arch->stack_pointer);
}

static bool arrive(struct stack_walk *walk, u64 pc, bool is_return)
{
	const struct unwind_options *options = walk->options;
	struct unwind_code *code = &walk->code;

	if (!options->find_code(options->context, pc - is_return, code))
		return false;
	walk->pc = pc;
	code->address += is_return;
	walk->rule = code->table ? unwind_table_rule(code->table, code->address, is_return) : NULL;
	return true;
}

/*
 * Assembly code may move the stack pointer and not say so. What is then read in place of the return
 * address is hardly ever one that comes after a call.
 */
static bool return_to(struct stack_walk *walk, u64 address)
{
	for (const u8 *bits = walk->options->arch->unwinding->address_bits; *bits; bits++) {
		if (arrive(walk, address & low_bits(*bits), true))
			return !walk->rule || walk->rule->follows_call ||
			       (walk->rule->is_signal_frame && walk->rule->cfa.kind);
	}
	return false;
}

static bool step_to_caller(struct stack_walk *walk)
{
	const struct unwind_rule *rule = walk->rule;
	u64 stack_pointer = walk->regs.values[walk->options->arch->stack_pointer], address;

	walk->has_run_out = false;
	if (!rule || !fetch(walk, &rule->cfa, &walk->cfa) || walk->cfa < stack_pointer ||
	    !fetch(walk, &rule->return_address, &address))
		return false;
	/* Without this, a rule that changes nothing would give the same frame again and again. */
	if (walk->cfa == stack_pointer && address == walk->pc)
		return false;
	restore_registers(walk);
	walk->has_run_out = false;
	return rule->is_signal_frame ? arrive(walk, address, false) : return_to(walk, address);
}

static bool sampled_register(const struct stack_sample *stack, int number, u64 *value)
{
	if (number < 0 || !(stack->regs_mask & BIT(number)))
		return false;
	*value = stack->regs[__builtin_popcountll(stack->regs_mask & low_bits(number))];
	return true;
}

static u64 function_of(const struct unwind_code *code)
{
	return code->table ? unwind_table_function(code->table, code->address) : 0;
}

static bool is_in_same_function(const struct stack_walk *walk, u64 pc)
{
	struct unwind_code other;

	return walk->options->find_code(walk->options->context, pc, &other) &&
	       other.table == walk->code.table && function_of(&other) &&
	       function_of(&other) == function_of(&walk->code);
}

/* Whether the frame that has been reached is in a direct call to the function at @callee. */
static bool is_calling(const struct stack_walk *walk, const struct unwind_code *callee)
{
	return walk->rule && walk->code.table == callee->table && walk->rule->callee &&
	       walk->rule->callee == function_of(callee);
}

static enum unwind_end reason_to_stop(const struct stack_walk *walk)
{
	/* A goroutine's first function returns to a place that never called it. */
	if (walk->rule && walk->rule->is_outermost)
		return UNWIND_WHOLE;
	return walk->has_run_out ? UNWIND_OUT_OF_ROOM : UNWIND_UNSURE;
}

static void add_stop(GArray *chain, u64 pc)
{
	g_array_append_vals(chain, (u64[]){ PERF_CONTEXT_USER, pc }, 2);
}

u64 unwind_copy_kernel_part(struct cursor recorded, GArray *chain)
{
	while (cursor_left(&recorded)) {
		u64 address = cursor_u64(&recorded);

		if (address == PERF_CONTEXT_USER)
			break;
		g_array_append_val(chain, address);
	}
	return cursor_u64(&recorded);
}

enum unwind_end unwind_stack(const struct unwind_options *options, const struct stack_sample *stack,
			     GArray *chain)
{
	const struct arch *arch = options->arch;
	struct stack_walk walk = { .options = options, .stack = stack };
	bool is_late = stack->timing != STACK_ON_TIME;
	u64 pc;

	if (!sampled_register(stack, arch->unwinding->perf_pc, &pc))
		return UNWIND_UNSURE;
	if (stack->timing == STACK_AND_REGS_LATE && stack->interrupt_pc)
		pc = stack->interrupt_pc;
	add_stop(chain, pc);
	for (int reg = 0; reg < REG_VECTOR; reg++) {
		if (sampled_register(stack, arch->perf_reg(reg), &walk.regs.values[reg]))
			walk.regs.known |= BIT(reg);
	}
	if (!(walk.regs.known & BIT(arch->stack_pointer)) || !arrive(&walk, pc, false))
		return UNWIND_UNSURE;
	walk.stack_start = walk.regs.values[arch->stack_pointer];

	/* The function may have returned since, and another call have taken its place. */
	bool needs_proof = is_late && pc != stack->interrupt_pc &&
			   !is_in_same_function(&walk, stack->interrupt_pc);
	struct unwind_code sampled = walk.code;

	for (u32 callers = 0; !walk.rule || !walk.rule->is_outermost; callers++) {
		bool was_interrupted = walk.rule && walk.rule->is_signal_frame;

		if (!step_to_caller(&walk))
			return reason_to_stop(&walk);
		if (!callers && needs_proof && !is_calling(&walk, &sampled))
			return UNWIND_UNSURE;
		if (callers == options->max_callers)
			return UNWIND_OUT_OF_ROOM;
		if (was_interrupted)
			add_stop(chain, walk.pc);
		else
			g_array_append_val(chain, walk.pc);
	}
	return UNWIND_WHOLE;
}
