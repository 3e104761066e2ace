// SPDX-License-Identifier: GPL-2.0-or-later
/* What an APX instruction does that the older one in its place does not. */
#include "arch/x86/apx.h"
#include "arch/x86/lower.h"

/* Until the stand-ins are gone, the added register has this name: it may be one of them. */
#define ADDED TEMP3

static void lower_two_on_stack(const struct general *general, bool pushes)
{
	u8 second = general->operands[0].reg;
	struct insn *insn = general->insn;
	struct mem_operand *mem =
		emit_mem(insn, RSP, pushes ? -16 : 0, 16, pushes ? MEM_STORE : MEM_LOAD);

	mem->is_stack = mem->is_pair = true;
	if (pushes) {
		emit_store(insn, ADDED, 8, 8);
		emit_store(insn, second, 0, 8);
	} else {
		emit_load(insn, ADDED, 0, 8, false);
		emit_load(insn, second, 8, 8, false);
	}
	emit_add_imm(insn, RSP, RSP, pushes ? -16 : 16, 8);
}

/* If the condition fails, memory stays as it was and a register becomes 0. */
static void lower_move_or_zero(const struct general *general)
{
	const struct operand *dst = &general->operands[0];

	if (dst->kind == OPERAND_MEMORY) {
		operand_overwrite(general, dst, REG_NONE, REG_NONE);
		return;
	}

	u8 value = operand_read(general, &general->operands[1], TEMP0);

	emit_constant(general->insn, TEMP1, 0, 8);
	emit_binary(general->insn, OP_SELECT, dst->reg, value, TEMP1, dst->width);
}

/* The first operand is only read, and the result goes to the added register. */
static bool lower_with_new_destination(struct general *general)
{
	struct operand *first = &general->operands[0];

	if (first->kind == OPERAND_MEMORY)
		*first = (struct operand){ OPERAND_REGISTER, operand_read(general, first, TEMP2),
					   first->width };
	return x86_lower_move(general) || x86_lower_arithmetic(general);
}

bool apx_lower(const struct apx *apx, struct general *general)
{
	bool has_added_reg = apx->added_reg != REG_NONE;

	switch (apx->kind) {
	case APX_PUSH_TWO:
	case APX_POP_TWO:
		if (!has_added_reg)
			return false;
		lower_two_on_stack(general, apx->kind == APX_PUSH_TWO);
		return true;
	case APX_JUMP_ABSOLUTE:
		general->insn->control = CONTROL_JUMP;
		general->insn->target = general->operands[1].imm;
		return true;
	case APX_SWAP_BYTES:
		operand_overwrite(general, &general->operands[0], general->operands[1].reg,
				  REG_NONE);
		return true;
	case APX_MOVE_IF:
	case APX_MOVE_TO_RM_IF:
		if (has_added_reg)
			break;
		lower_move_or_zero(general);
		return true;
	}
	return has_added_reg && lower_with_new_destination(general);
}

static u8 real_register(const struct apx *apx, u8 reg)
{
	if (reg == ADDED)
		return apx->added_reg;
	return reg >= R8 && reg <= R15 && apx->real[reg - R8] ? apx->real[reg - R8] : reg;
}

void apx_restore(const struct apx *apx, struct insn *insn)
{
	bool is_on_stack = apx->kind == APX_PUSH_TWO || apx->kind == APX_POP_TWO;
	u8 count = insn->op_count;

	insn->address -= apx->extra_length;
	insn->length += apx->extra_length;
	for (u8 i = 0; i < insn->mem_count; i++) {
		insn->mem[i].base = real_register(apx, insn->mem[i].base);
		insn->mem[i].index = real_register(apx, insn->mem[i].index);
	}
	/* Whatever may have a new destination works out its result in its last operation. */
	if (apx->added_reg != REG_NONE && !is_on_stack && count &&
	    insn->ops[count - 1].dst != REG_NONE)
		insn->ops[count - 1].dst = ADDED;
	insn->op_count = 0;
	insn->written = 0;
	for (u8 i = 0; i < count; i++) {
		struct op op = insn->ops[i];

		op.dst = real_register(apx, op.dst);
		op.a = real_register(apx, op.a);
		op.b = real_register(apx, op.b);
		/* After ccmp, the flags may say nothing about its operands. */
		if (op.kind != OP_COMPARE || apx->kind != APX_COMPARE_IF)
			emit_op(insn, op);
	}
	insn->target_reg = real_register(apx, insn->target_reg);
	if (apx->keeps_flags)
		insn->flags &= ~(INSN_SETS_FLAGS | INSN_FUSES);
}
