// SPDX-License-Identifier: GPL-2.0-or-later
/* The stack, the flow of control, and the plain opcodes that talk to the system. */
#include "arch/x86/lower.h"

static void emit_stack_slot(struct insn *insn, u8 base, s64 disp, u8 width, u8 direction)
{
	emit_mem(insn, base, disp, width, direction)->is_stack = true;
}

static u8 slot_width(const struct general *general)
{
	return encoding_width(general->encoding) == 2 ? 2 : 8;
}

static void lower_push(const struct general *general)
{
	struct insn *insn = general->insn;
	u8 value = operand_read(general, &general->operands[0], TEMP0);
	u8 width = slot_width(general);

	emit_stack_slot(insn, RSP, -width, width, MEM_STORE);
	emit_store(insn, value, 0, width);
	emit_add_imm(insn, RSP, RSP, -width, 8);
}

static void lower_pop_to_memory(const struct general *general, u8 width)
{
	struct insn *insn = general->insn;
	struct mem_operand *mem = operand_access(general, &general->operands[0], MEM_STORE, TEMP0);
	struct op store = insn->ops[--insn->op_count];

	/* The address is worked out after the stack pointer has moved. */
	if (mem->base == RSP)
		mem->disp += width;
	emit_stack_slot(insn, RSP, 0, width, MEM_LOAD);
	emit_load(insn, TEMP0, 0, width, false);
	emit_op(insn, store);
}

static void lower_pop(const struct general *general)
{
	const struct operand *dst = &general->operands[0];
	struct insn *insn = general->insn;
	u8 width = slot_width(general);

	if (dst->kind == OPERAND_MEMORY) {
		lower_pop_to_memory(general, width);
	} else {
		emit_stack_slot(insn, RSP, 0, width, MEM_LOAD);
		emit_load(insn, dst->reg, 0, width, false);
	}
	if (dst->reg != RSP)
		emit_add_imm(insn, RSP, RSP, width, 8);
}

static void lower_enter(const struct general *general)
{
	u64 size = (u16)general->operands[0].imm, nesting = general->operands[1].imm & 31;
	struct insn *insn = general->insn;

	emit_stack_slot(insn, RSP, -8, 8, MEM_STORE);
	emit_store(insn, RBP, 0, 8);
	emit_add_imm(insn, RBP, RSP, -8, 8);
	emit_add_imm(insn, RSP, RSP, -(8 + 8 * nesting + size), 8);
}

static void lower_leave(struct insn *insn)
{
	emit_stack_slot(insn, RBP, 0, 8, MEM_LOAD);
	emit_add_imm(insn, RSP, RBP, 8, 8);
	emit_load(insn, RBP, 0, 8, false);
}

static void lower_transfer(const struct general *general, enum control control)
{
	const struct operand *target = &general->operands[0];
	struct insn *insn = general->insn;

	insn->control = control;
	if (target->kind == OPERAND_IMMEDIATE)
		insn->target = target->imm;
	else
		insn->target_reg = operand_read(general, target, TEMP0);
	if (control == CONTROL_CALL) {
		emit_stack_slot(insn, RSP, -8, 8, MEM_STORE);
		emit_store(insn, REG_NONE, 0, 8);
	}
}

static void lower_ret(const struct general *general)
{
	struct insn *insn = general->insn;

	insn->control = CONTROL_RETURN;
	emit_stack_slot(insn, RSP, 0, 8, MEM_LOAD);
	emit_load(insn, TEMP0, 0, 8, false);
	emit_add_imm(insn, RSP, RSP, 8 + (u16)general->operands[0].imm, 8);
}

static bool lower_branch(const struct general *general)
{
	static const u8 conditions[16] = {
		[2] = COND_BELOW,     [3] = COND_ABOVE_OR_EQUAL, [4] = COND_EQUAL,
		[5] = COND_NOT_EQUAL, [6] = COND_BELOW_OR_EQUAL, [7] = COND_ABOVE,
	};
	const struct encoding *encoding = general->encoding;

	if (encoding->map > MAP_0F ||
	    (encoding->opcode & 0xf0) != (encoding->map == MAP_0F ? 0x80 : 0x70))
		return false;
	lower_transfer(general, CONTROL_BRANCH);
	general->insn->condition = conditions[encoding->opcode & 15];
	return true;
}

static bool lower_stack(const struct general *general)
{
	switch (general->id) {
	case X86_INS_PUSH:
	case X86_INS_PUSHF:
	case X86_INS_PUSHFQ:
		lower_push(general);
		return true;
	case X86_INS_POPF:
	case X86_INS_POPFQ:
		general->insn->flags |= INSN_SETS_FLAGS | INSN_INTERRUPTS_ON;
		lower_pop(general);
		return true;
	case X86_INS_POP:
		lower_pop(general);
		return true;
	case X86_INS_ENTER:
		lower_enter(general);
		return true;
	case X86_INS_LEAVE:
		lower_leave(general->insn);
		return true;
	default:
		return false;
	}
}

static bool lower_flow(const struct general *general)
{
	struct insn *insn = general->insn;

	switch (general->id) {
	case X86_INS_CALL:
	case X86_INS_LCALL:
		lower_transfer(general, CONTROL_CALL);
		return true;
	case X86_INS_JMP:
	case X86_INS_LJMP:
		lower_transfer(general, CONTROL_JUMP);
		return true;
	case X86_INS_LOOP:
	case X86_INS_LOOPE:
	case X86_INS_LOOPNE:
		emit_add_imm(insn, RCX, RCX, -1, general->encoding->has_address_size ? 4 : 8);
		lower_transfer(general, CONTROL_BRANCH);
		return true;
	case X86_INS_XBEGIN:
		emit_clobber(insn, RAX, 4);
		lower_transfer(general, CONTROL_BRANCH);
		return true;
	case X86_INS_JECXZ:
	case X86_INS_JRCXZ:
		lower_transfer(general, CONTROL_BRANCH);
		return true;
	case X86_INS_RET:
		lower_ret(general);
		return true;
	case X86_INS_IRET:
	case X86_INS_IRETD:
	case X86_INS_IRETQ:
		insn->flags |= INSN_SETS_FLAGS | INSN_INTERRUPTS_ON;
		/* fall through */
	case X86_INS_RETF:
	case X86_INS_RETFQ:
		insn->control = CONTROL_RETURN;
		emit_clobber(insn, RSP, 8);
		return true;
	case X86_INS_INT1:
	case X86_INS_INT3:
		insn->control = CONTROL_TRAP;
		return true;
	default:
		return lower_branch(general);
	}
}

static bool lower_machine(const struct general *general)
{
	struct insn *insn = general->insn;

	switch (general->id) {
	case X86_INS_NOP:
		insn->flags |= INSN_NOP;
		return true;
	case X86_INS_STI:
		insn->flags |= INSN_INTERRUPTS_ON | INSN_INTERRUPTS_LATE;
		return true;
	case X86_INS_INT:
		emit_clobber(insn, RAX, 8);
		return true;
	case X86_INS_IN:
		emit_clobber(insn, RAX, general->operands[0].width);
		return true;
	case X86_INS_CLD:
	case X86_INS_CLI:
	case X86_INS_HLT:
	case X86_INS_OUT:
	case X86_INS_PAUSE:
	case X86_INS_STD:
	case X86_INS_WAIT:
	case X86_INS_XABORT:
		return true;
	default:
		return false;
	}
}

bool x86_lower_control(const struct general *general)
{
	return lower_flow(general) || lower_stack(general) || lower_machine(general);
}
