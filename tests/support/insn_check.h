/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What arch/insn.h promises of every lowered instruction, whatever its bytes. */
#pragma once

#include "arch/insn.h"

static inline bool is_reg_or_none(u8 reg)
{
	return reg < REG_COUNT || reg == REG_NONE;
}

static inline const char *mem_operand_fault(const struct mem_operand *mem)
{
	if (!(mem->direction & (MEM_LOAD | MEM_STORE)))
		return "a memory operand has no direction";
	if ((mem->base >= REG_VECTOR && mem->base != REG_NONE) ||
	    (mem->index >= REG_VECTOR && mem->index != REG_NONE))
		return "an address has a register that is not a general one";
	if (mem->is_address && (mem->base != REG_NONE || mem->index != REG_NONE))
		return "a PC-relative address has a register";
	if (!mem->scale)
		return "an address has no scale";
	if (mem->is_prefetch && (mem->width || mem->direction != MEM_LOAD))
		return "a prefetch is not a load of no width";
	if (mem->bits & ~low_bits(8 * mem->width))
		return "the bits lie outside the operand";
	return NULL;
}

static inline const char *access_fault(const struct insn *insn, const struct op *op)
{
	if (op->operand >= insn->mem_count)
		return "a load or store has no memory operand";

	const struct mem_operand *mem = &insn->mem[op->operand];

	if (!(mem->direction & (op->kind == OP_LOAD ? MEM_LOAD : MEM_STORE)))
		return "a load or store goes against its operand's direction";
	if (op->imm < 0 || op->imm + op->width > mem->width)
		return "a load or store lies outside its operand";
	return NULL;
}

/* @temps has a bit for each temporary that has been set. */
static inline bool is_readable(u8 reg, u64 temps)
{
	return is_reg_or_none(reg) &&
	       (reg < REG_TEMP || reg == REG_NONE || temps & BIT(reg - REG_TEMP));
}

static inline const char *op_fault(const struct insn *insn, const struct op *op, u64 temps)
{
	bool has_result = op->kind != OP_STORE && op->kind != OP_COMPARE;
	bool needs_both = op->kind == OP_SELECT || op->kind == OP_MULTIPLY;
	bool needs_first = needs_both || op->kind == OP_AND || op->kind == OP_OR ||
			   op->kind == OP_SHIFT_RIGHT || op->kind == OP_COMPARE;

	if (!is_reg_or_none(op->dst) || has_result != (op->dst != REG_NONE))
		return "an operation has a wrong destination";
	if (!is_readable(op->a, temps) || !is_readable(op->b, temps))
		return "an operation reads a register that has no value";
	if ((needs_first && op->a == REG_NONE) || (needs_both && op->b == REG_NONE))
		return "an operation lacks an input";
	if (op->kind != OP_STORE && (op->width > 8 || __builtin_popcount(op->width) != 1))
		return "an operation has an odd width";
	if (op->kind == OP_SHIFT_RIGHT && (op->imm < 0 || op->imm > 63))
		return "a shift is out of range";
	return op->kind == OP_LOAD || op->kind == OP_STORE ? access_fault(insn, op) : NULL;
}

/* The first promise that @insn breaks, or NULL. It was lowered from @size bytes. */
static inline const char *insn_fault(const struct insn *insn, size_t size)
{
	u64 written = 0, temps = 0, stored = 0;
	const char *fault;

	if (!insn->length || insn->length > size)
		return "the length is out of range";
	if (insn->op_count > INSN_MAX_OPS || insn->mem_count > INSN_MAX_MEM)
		return "there are too many operations or operands";
	for (const struct op *op = insn->ops; op < insn->ops + insn->op_count; op++) {
		fault = op_fault(insn, op, temps);
		if (fault)
			return fault;
		if (op->kind == OP_STORE)
			stored |= BIT(op->operand);
		else if (op->dst < REG_TEMP)
			written |= BIT(op->dst);
		else if (op->dst != REG_NONE)
			temps |= BIT(op->dst - REG_TEMP);
	}
	for (int i = 0; i < insn->mem_count; i++) {
		fault = mem_operand_fault(&insn->mem[i]);
		if (fault)
			return fault;
		if (insn->mem[i].direction & MEM_STORE && !(stored & BIT(i)))
			return "memory is written without an OP_STORE";
	}
	if (written != insn->written)
		return "the mask of written registers disagrees with the operations";
	if (!is_readable(insn->target_reg, temps))
		return "the target's register has no value";
	if (insn->flags & INSN_NOP && (insn->op_count || insn->mem_count))
		return "a nop does something";
	return NULL;
}
