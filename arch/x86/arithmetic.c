// SPDX-License-Identifier: GPL-2.0-or-later
/* Integer arithmetic, logic and comparisons. */
#include "arch/x86/lower.h"

/* An instruction that works out a new value for its first operand from that and a second. */
static void lower_opaque(const struct general *general)
{
	const struct operand *dst = &general->operands[0];

	if (dst->kind == OPERAND_MEMORY)
		operand_access(general, dst, MEM_LOAD | MEM_STORE, REG_NONE);
	else
		operand_overwrite(general, dst, dst->reg,
				  operand_read(general, &general->operands[1], TEMP0));
}

static bool is_whole_register(const struct operand *operand)
{
	return operand->reg != REG_NONE && !operand->is_high_byte;
}

static bool has_same_operands(const struct general *general)
{
	const struct operand *first = &general->operands[0], *second = &general->operands[1];

	return first->reg != REG_NONE && first->reg == second->reg &&
	       first->is_high_byte == second->is_high_byte;
}

/* Zeroing a part of a register does not make the whole a constant. */
static void lower_zeroing(const struct general *general)
{
	const struct operand *dst = &general->operands[0];

	if (dst->width >= 4)
		emit_constant(general->insn, dst->reg, 0, 8);
	else
		operand_overwrite(general, dst, dst->reg, REG_NONE);
}

/* add and sub; inc and dec, whose second operand is @implied. */
static void lower_add(const struct general *general, s64 sign, u64 implied)
{
	const struct operand *dst = &general->operands[0], *src = &general->operands[1];

	if (!is_whole_register(dst))
		lower_opaque(general);
	else if (sign < 0 && has_same_operands(general))
		lower_zeroing(general);
	else
		emit_add(general->insn, dst->reg, dst->reg, operand_read(general, src, TEMP0), sign,
			 (src->imm + implied) * sign, dst->width);
}

/* Multiply a register by a constant: neg and shl. */
static void lower_scaling(const struct general *general, s64 scale)
{
	const struct operand *dst = &general->operands[0];

	if (is_whole_register(dst))
		emit_add(general->insn, dst->reg, REG_NONE, dst->reg, scale, 0, dst->width);
	else
		lower_opaque(general);
}

/*
 * Combine the first operand with @mask; OP_CLOBBER stands for exclusive or. The result replaces
 * the operand unless @is_test.
 */
static void lower_mask(const struct general *general, enum op_kind kind, u64 mask, bool is_test)
{
	const struct operand *first = &general->operands[0];
	bool clears = kind == OP_AND && !is_test;
	struct insn *insn = general->insn;
	u8 width = first->width, value = first->reg;

	if (first->kind == OPERAND_MEMORY) {
		if (is_test)
			value = operand_read(general, first, TEMP0);
		else
			lower_opaque(general);
		insn->mem[0].bits = (clears ? ~mask : mask) & low_bits(8 * width);
		if (!is_test)
			return;
	}
	if (first->is_high_byte) {
		mask = mask << 8 | (clears ? 0xff : 0);
		width = 2;
	}
	if (kind == OP_CLOBBER)
		emit_derived(insn, value, value, REG_NONE, width);
	else
		emit_with_imm(insn, kind, is_test ? TEMP1 : value, value, mask, width);
}

static void lower_logic(const struct general *general, enum op_kind kind)
{
	const struct operand *dst = &general->operands[0], *src = &general->operands[1];

	/* The short way to load 0 or -1, in code that is optimised for size. */
	if (src->kind == OPERAND_IMMEDIATE && kind != OP_CLOBBER && dst->reg != REG_NONE &&
	    dst->width >= 4 && sign_extend(src->imm, 8 * dst->width) == (kind == OP_OR ? -1 : 0))
		emit_constant(general->insn, dst->reg, src->imm, dst->width);
	else if (src->kind == OPERAND_IMMEDIATE)
		lower_mask(general, kind, src->imm, false);
	else if (kind == OP_CLOBBER && has_same_operands(general))
		lower_zeroing(general);
	else if (is_whole_register(dst))
		emit_binary(general->insn, kind, dst->reg, dst->reg,
			    operand_read(general, src, TEMP0), dst->width);
	else
		lower_opaque(general);
}

/* Emit @kind on the values of both operands, changing neither. */
static void lower_reading(const struct general *general, enum op_kind kind, u8 dst)
{
	const struct operand *first = &general->operands[0], *second = &general->operands[1];
	u8 a = operand_read(general, first, TEMP0);

	if (second->kind == OPERAND_IMMEDIATE)
		emit_with_imm(general->insn, kind, dst, a, second->imm, first->width);
	else
		emit_binary(general->insn, kind, dst, a, operand_read(general, second, TEMP1),
			    first->width);
}

static void lower_test(const struct general *general)
{
	const struct operand *first = &general->operands[0], *second = &general->operands[1];

	if (second->kind == OPERAND_IMMEDIATE)
		lower_mask(general, OP_AND, second->imm, true);
	else if (has_same_operands(general))
		emit_with_imm(general->insn, OP_COMPARE, REG_NONE,
			      operand_read(general, first, TEMP0), 0, first->width);
	else
		lower_reading(general, OP_AND, TEMP2);
}

/* bt, bts, btr and btc. */
static void lower_bit(const struct general *general, enum op_kind kind, bool is_test)
{
	const struct operand *first = &general->operands[0], *number = &general->operands[1];
	u64 bit = BIT(number->imm & (8 * first->width - 1));

	if (number->kind == OPERAND_IMMEDIATE)
		lower_mask(general, kind, kind == OP_AND && !is_test ? ~bit : bit, is_test);
	else if (is_test)
		operand_read(general, first, TEMP0);
	else
		lower_opaque(general);
}

static void lower_shift(const struct general *general)
{
	const struct operand *dst = &general->operands[0], *src = &general->operands[1];
	/* Capstone leaves out the count of some shifts by one, and of some by cl. */
	bool is_by_cl = (general->encoding->opcode & ~1) == 0xd2;
	u8 count = general->count < 2 ? 1 : src->imm & (dst->width == 8 ? 63 : 31);

	if (is_by_cl || !is_whole_register(dst))
		lower_opaque(general);
	else if (general->id == X86_INS_SHL || general->id == X86_INS_SAL)
		lower_scaling(general, shift_scale(count));
	else
		emit_shift_right(general->insn, dst->reg, dst->reg, count, dst->width,
				 general->id == X86_INS_SAR);
}

/* mul, div and their signed forms, on rdx:rax. */
static void lower_double_width(const struct general *general)
{
	u8 width = general->operands[0].width;
	u8 value = operand_read(general, &general->operands[0], TEMP0);
	struct insn *insn = general->insn;

	if (width == 1) {
		emit_derived(insn, RAX, RAX, value, 2);
	} else if (value == RDX) {
		emit_derived(insn, RDX, RAX, RDX, width);
		emit_derived(insn, RAX, RAX, RDX, width);
	} else {
		emit_derived(insn, RDX, RAX, value, width);
		emit_derived(insn, RAX, RAX, value, width);
	}
}

static void lower_imul(const struct general *general)
{
	const struct operand *dst = &general->operands[0];

	if (general->count == 1) {
		lower_double_width(general);
		return;
	}

	u8 value = operand_read(general, &general->operands[1], TEMP0);
	s64 factor = sign_extend(general->operands[2].imm, 8 * dst->width);

	if (general->count == 2)
		emit_binary(general->insn, OP_MULTIPLY, dst->reg, dst->reg, value, dst->width);
	else if (!factor)
		lower_zeroing(general);
	else
		emit_add(general->insn, dst->reg, REG_NONE, value, factor, 0, dst->width);
}

/* No processor fuses an instruction that has both an immediate and memory, or a relative address.
 */
static void mark_fusion(const struct general *general)
{
	const struct insn *insn = general->insn;

	if (!insn->mem_count || (general->operands[1].kind != OPERAND_IMMEDIATE &&
				 insn->mem[0].direction == MEM_LOAD && !insn->mem[0].is_address))
		general->insn->flags |= INSN_FUSES;
}

static bool lower_fusible(const struct general *general)
{
	switch (general->id) {
	case X86_INS_ADD:
	case X86_INS_INC:
		lower_add(general, 1, general->id == X86_INS_INC);
		return true;
	case X86_INS_SUB:
	case X86_INS_DEC:
		lower_add(general, -1, general->id == X86_INS_DEC);
		return true;
	case X86_INS_AND:
		lower_logic(general, OP_AND);
		return true;
	case X86_INS_CMP:
		lower_reading(general, OP_COMPARE, REG_NONE);
		return true;
	case X86_INS_TEST:
		lower_test(general);
		return true;
	default:
		return false;
	}
}

static bool lower_flag_setting(const struct general *general)
{
	switch (general->id) {
	case X86_INS_OR:
		lower_logic(general, OP_OR);
		return true;
	case X86_INS_XOR:
		lower_logic(general, OP_CLOBBER);
		return true;
	case X86_INS_NEG:
		lower_scaling(general, -1);
		return true;
	case X86_INS_SAL:
	case X86_INS_SAR:
	case X86_INS_SHL:
	case X86_INS_SHR:
		lower_shift(general);
		return true;
	case X86_INS_BT:
	case X86_INS_BTR:
		lower_bit(general, OP_AND, general->id == X86_INS_BT);
		return true;
	case X86_INS_BTS:
	case X86_INS_BTC:
		lower_bit(general, general->id == X86_INS_BTS ? OP_OR : OP_CLOBBER, false);
		return true;
	case X86_INS_IMUL:
		lower_imul(general);
		return true;
	case X86_INS_DIV:
	case X86_INS_IDIV:
	case X86_INS_MUL:
		lower_double_width(general);
		return true;
	case X86_INS_SBB:
		/* Of a register with itself, it spreads the carry and takes nothing from the
		 * register. */
		if (has_same_operands(general))
			operand_overwrite(general, &general->operands[0], REG_NONE, REG_NONE);
		else
			lower_opaque(general);
		return true;
	case X86_INS_ADC:
	case X86_INS_RCL:
	case X86_INS_RCR:
	case X86_INS_ROL:
	case X86_INS_ROR:
	case X86_INS_SHLD:
	case X86_INS_SHRD:
		lower_opaque(general);
		return true;
	case X86_INS_CLC:
	case X86_INS_CMC:
	case X86_INS_SAHF:
	case X86_INS_STC:
		return true;
	default:
		return false;
	}
}

static bool lower_flag_keeping(const struct general *general)
{
	switch (general->id) {
	case X86_INS_BSWAP:
	case X86_INS_NOT:
		lower_opaque(general);
		return true;
	case X86_INS_CWD:
	case X86_INS_CDQ:
	case X86_INS_CQO:
		emit_derived(general->insn, RDX, RAX, REG_NONE, encoding_width(general->encoding));
		return true;
	case X86_INS_LAHF:
		emit_clobber(general->insn, RAX, 2);
		return true;
	default:
		return false;
	}
}

bool x86_lower_arithmetic(const struct general *general)
{
	if (lower_fusible(general))
		mark_fusion(general);
	else if (!lower_flag_setting(general))
		return lower_flag_keeping(general);
	general->insn->flags |= INSN_SETS_FLAGS;
	return true;
}
