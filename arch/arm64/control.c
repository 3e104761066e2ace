// SPDX-License-Identifier: GPL-2.0-or-later
/* Branches, exceptions and system instructions. */
#include "arch/arm64/lower.h"

#define SYSTEM_REGISTER(op0, op1, crn, crm, op2)                                                   \
	((op0) << 14 | (op1) << 11 | (crn) << 7 | (crm) << 3 | (op2))

enum {
	SP_EL0 = SYSTEM_REGISTER(3, 0, 4, 1, 0),
	ICC_PMR_EL1 = SYSTEM_REGISTER(3, 0, 4, 6, 0),
	NZCV = SYSTEM_REGISTER(3, 3, 4, 2, 0),
	DAIF = SYSTEM_REGISTER(3, 3, 4, 2, 1),
	TPIDR_EL0 = SYSTEM_REGISTER(3, 3, 13, 0, 2),
	TPIDR_EL1 = SYSTEM_REGISTER(3, 0, 13, 0, 4),
	TPIDR_EL2 = SYSTEM_REGISTER(3, 4, 13, 0, 2),
	RNDR = SYSTEM_REGISTER(3, 3, 2, 4, 0),
	RNDRRS = SYSTEM_REGISTER(3, 3, 2, 4, 1),
	DC_ZVA = SYSTEM_REGISTER(1, 3, 7, 4, 1),
	DC_GZVA = SYSTEM_REGISTER(1, 3, 7, 4, 4),
};

static void set_target(struct insn *insn, enum control control, s64 words)
{
	insn->control = control;
	insn->target = insn->address + words * 4;
}

static void lower_conditional(u32 word, struct insn *insn)
{
	static const u8 conditions[16] = {
		COND_EQUAL, COND_NOT_EQUAL,   COND_ABOVE_OR_EQUAL,
		COND_BELOW, [8] = COND_ABOVE, COND_BELOW_OR_EQUAL,
	};
	bool is_always = field(word, 3, 1) == 7;

	set_target(insn, is_always ? CONTROL_JUMP : CONTROL_BRANCH, signed_field(word, 23, 5));
	insn->condition = conditions[field(word, 3, 0)];
}

/* cbz and cbnz. */
static void lower_compare_and_branch(u32 word, struct insn *insn)
{
	emit_with_imm(insn, OP_COMPARE, REG_NONE, input_reg(insn, word, RT, TEMP0), 0,
		      data_width(word));
	set_target(insn, CONTROL_BRANCH, signed_field(word, 23, 5));
	insn->condition = bit(word, 24) ? COND_NOT_EQUAL : COND_EQUAL;
}

/* tbz and tbnz. */
static void lower_test_and_branch(u32 word, struct insn *insn)
{
	emit_with_imm(insn, OP_AND, TEMP1, input_reg(insn, word, RT, TEMP0),
		      BIT(bit(word, 31) * 32 + field(word, 23, 19)), data_width(word));
	set_target(insn, CONTROL_BRANCH, signed_field(word, 18, 5));
}

/* cbgt, cbbeq and the like, which compare with a register or an immediate. */
static void lower_compare_two_and_branch(u32 word, struct insn *insn)
{
	static const u8 with_register[8] = {
		[2] = COND_ABOVE,
		COND_ABOVE_OR_EQUAL,
		[6] = COND_EQUAL,
		COND_NOT_EQUAL,
	};
	static const u8 with_immediate[8] = {
		[2] = COND_ABOVE,
		COND_BELOW,
		[6] = COND_EQUAL,
		COND_NOT_EQUAL,
	};
	u8 first = input_reg(insn, word, RT, TEMP0);

	if (bit(word, 24))
		emit_with_imm(insn, OP_COMPARE, REG_NONE, first, field(word, 20, 15),
			      data_width(word));
	else
		emit_binary(insn, OP_COMPARE, REG_NONE, first, input_reg(insn, word, RM, TEMP1),
			    bit(word, 15) ? 1 << bit(word, 14) : data_width(word));
	set_target(insn, CONTROL_BRANCH, signed_field(word, 13, 5));
	insn->condition = (bit(word, 24) ? with_immediate : with_register)[field(word, 23, 21)];
}

/* br, blr, ret and eret, with or without authentication. */
static void lower_indirect(u32 word, struct insn *insn)
{
	switch (field(word, 23, 21)) {
	case 0:
		insn->control = CONTROL_JUMP;
		insn->target_reg = input_reg(insn, word, RN, TEMP0);
		break;
	case 1:
		insn->control = CONTROL_CALL;
		insn->target_reg = input_reg(insn, word, RN, TEMP0);
		if (insn->target_reg == LR) {
			emit_copy(insn, TEMP0, LR, 8);
			insn->target_reg = TEMP0;
		}
		emit_clobber(insn, LR, 8);
		break;
	case 4:
		insn->flags |= INSN_INTERRUPTS_ON | INSN_SETS_FLAGS;
		/* fall through */
	default:
		insn->control = CONTROL_RETURN;
	}
}

static void lower_exception(u32 word, struct insn *insn)
{
	if (field(word, 23, 21)) { /* brk, hlt */
		insn->control = CONTROL_TRAP;
	} else if (field(word, 1, 0) == 1) { /* svc */
		emit_clobber(insn, X0, 8);
	} else { /* hvc, smc */
		emit_clobbers(insn, low_bits(8));
	}
}

static void lower_hint(u32 word, struct insn *insn)
{
	switch (field(word, 11, 5)) {
	case 0x00:
	case 0x20 ... 0x26: /* bti */
		insn->flags |= INSN_NOP;
		break;
	case 0x07:	    /* xpaclri */
	case 0x18 ... 0x1f: /* paciasp and the like */
		emit_copy(insn, LR, LR, 8);
		break;
	case 0x08 ... 0x0e: /* pacia1716 and the like */
		emit_copy(insn, X17, X17, 8);
		break;
	case 0x28: /* chkfeat */
		emit_clobber(insn, 16, 8);
		break;
	}
}

/* Hints, barriers, and msr with an immediate. */
static void lower_processor_state(u32 word, struct insn *insn)
{
	u32 op1 = field(word, 18, 16), crn = field(word, 15, 12), op2 = field(word, 7, 5);
	bool names_irq = bit(word, 9);

	if (crn == 2)
		lower_hint(word, insn);
	else if (crn == 4 && op1 == 3 && op2 == 7 && names_irq) /* daifclr */
		insn->flags |= INSN_INTERRUPTS_ON;
	else if (crn == 4 && !op1 && op2 < 3) /* cfinv, xaflag, axflag */
		insn->flags |= INSN_SETS_FLAGS;
}

/* dc and ic by address. Those by set and way have an even op2. */
static void lower_maintenance(u32 word, struct insn *insn)
{
	u32 name = field(word, 20, 5), crm = field(word, 11, 8);

	if (name == DC_ZVA || name == DC_GZVA) {
		emit_mem(insn, reg_or_zero(word, RT), 0, 0, MEM_STORE)->class = CLASS_BYTES;
		emit_store(insn, REG_NONE, 0, 0);
	} else if (field(word, 15, 12) == 7 && bit(word, 5) && crm >= 4 && crm != 8 && crm != 9) {
		emit_mem(insn, reg_or_zero(word, RT), 0, 0, MEM_LOAD)->is_prefetch = true;
	}
}

static void lower_mrs(u32 word, struct insn *insn)
{
	u32 name = field(word, 20, 5);
	u8 dst = reg_or_zero(word, RT);

	if (name == TPIDR_EL0)
		emit_with_imm(insn, OP_SEGMENT, dst, REG_NONE, SEGMENT_THREAD, 8);
	else if (name == TPIDR_EL1 || name == TPIDR_EL2)
		emit_with_imm(insn, OP_SEGMENT, dst, REG_NONE, SEGMENT_PERCPU, 8);
	else if (name == SP_EL0)
		emit_with_imm(insn, OP_SEGMENT, dst, REG_NONE, SEGMENT_CURRENT, 8);
	else
		emit_clobber(insn, dst, 8);
	if (name == RNDR || name == RNDRRS)
		insn->flags |= INSN_SETS_FLAGS;
}

static void lower_system(u32 word, struct insn *insn)
{
	u32 name = field(word, 20, 5);

	if (bit(word, 21))
		lower_mrs(word, insn);
	else if (field(word, 20, 19) == 0)
		lower_processor_state(word, insn);
	else if (field(word, 20, 19) == 1)
		lower_maintenance(word, insn);
	else if (name == DAIF || name == ICC_PMR_EL1)
		insn->flags |= INSN_INTERRUPTS_ON;
	else if (name == NZCV)
		insn->flags |= INSN_SETS_FLAGS;
}

void arm64_lower_control(u32 word, struct insn *insn)
{
	if (field(word, 30, 26) == 0x05) {
		set_target(insn, bit(word, 31) ? CONTROL_CALL : CONTROL_JUMP,
			   signed_field(word, 25, 0));
		if (bit(word, 31))
			emit_clobber(insn, LR, 8);
	} else if (field(word, 30, 25) == 0x1a) {
		lower_compare_and_branch(word, insn);
	} else if (field(word, 30, 25) == 0x1b) {
		lower_test_and_branch(word, insn);
	} else if (field(word, 31, 24) == 0x54) {
		lower_conditional(word, insn);
	} else if (field(word, 31, 24) == 0xd4) {
		lower_exception(word, insn);
	} else if (field(word, 31, 22) == 0x354) {
		lower_system(word, insn);
	} else if (field(word, 31, 25) == 0x6b) {
		lower_indirect(word, insn);
	} else if (field(word, 30, 25) == 0x3a) {
		lower_compare_two_and_branch(word, insn);
	} else if (field(word, 31, 24) == 0x55) { /* retaasppc */
		insn->control = CONTROL_RETURN;
	} else if (field(word, 31, 22) == 0x355) { /* mrrs writes a pair; msrr and sysp read one */
		if (bit(word, 21))
			emit_clobbers(insn, 3ULL << reg_or_sp(word, RT) & low_bits(SP));
	} else {
		arm64_lower_undecoded(word, insn);
	}
}
