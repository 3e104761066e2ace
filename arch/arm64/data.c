// SPDX-License-Identifier: GPL-2.0-or-later
/* Data processing on general registers. */
#include "arch/arm64/lower.h"

enum logic {
	LOGIC_AND,
	LOGIC_OR,
	LOGIC_XOR,
	LOGIC_AND_FLAGS
};
enum shift {
	SHIFT_LSL,
	SHIFT_LSR,
	SHIFT_ASR,
	SHIFT_ROR
};

static void lower_opaque(u32 word, struct insn *insn, u8 second)
{
	emit_derived(insn, reg_or_zero(word, RD), reg_or_zero(word, RN), second, data_width(word));
}

static void lower_address(u32 word, struct insn *insn)
{
	u64 offset = signed_field(word, 23, 5) * 4 + field(word, 30, 29);
	u64 address = bit(word, 31) ? (insn->address & ~low_bits(12)) + (offset << 12)
				    : insn->address + offset;

	emit_with_imm(insn, OP_ADDRESS, reg_or_zero(word, RD), REG_NONE, address, 8);
}

static void lower_add_immediate(u32 word, struct insn *insn)
{
	s64 amount = (s64)field(word, 21, 10) << (bit(word, 22) ? 12 : 0);
	bool sets_flags = bit(word, 29);
	u8 dst = sets_flags ? reg_or_zero(word, RD) : reg_or_sp(word, RD);

	if (bit(word, 30))
		amount = -amount;
	if (sets_flags)
		insn->flags |= INSN_SETS_FLAGS;
	if (dst == REG_NONE)
		emit_with_imm(insn, OP_COMPARE, REG_NONE, reg_or_sp(word, RN), -amount,
			      data_width(word));
	else
		emit_add_imm(insn, dst, reg_or_sp(word, RN), amount, data_width(word));
}

/* addg and subg: the tag changes, and the pointer is otherwise the same. */
static void lower_add_tagged(u32 word, struct insn *insn)
{
	s64 amount = field(word, 21, 16) * 16;

	emit_add_imm(insn, reg_or_sp(word, RD), reg_or_sp(word, RN),
		     bit(word, 30) ? -amount : amount, 8);
}

/* A run of ones, rotated within an element that is repeated; 0 if the encoding is reserved. */
static u64 logical_immediate(u32 word)
{
	u32 size_marker = bit(word, 22) << 6 | (~field(word, 15, 10) & 63);

	if (size_marker < 2)
		return 0;

	unsigned int size = 1U << (31 - __builtin_clz(size_marker));
	unsigned int rotation = field(word, 21, 16) & (size - 1);
	u64 value = low_bits((field(word, 15, 10) & (size - 1)) + 1);

	if (rotation)
		value = (value >> rotation | value << (size - rotation)) & low_bits(size);
	for (; size < 64; size *= 2)
		value |= value << size;
	return value;
}

/* tst is an and whose result goes to a temporary. */
static u8 flag_setting_result(u32 word, struct insn *insn)
{
	insn->flags |= INSN_SETS_FLAGS;
	return reg_or_zero(word, RD) == REG_NONE ? TEMP2 : reg_or_zero(word, RD);
}

static void lower_logic_immediate(u32 word, struct insn *insn)
{
	enum logic logic = field(word, 30, 29);
	u8 dst = logic == LOGIC_AND_FLAGS ? flag_setting_result(word, insn) : reg_or_sp(word, RD);
	u8 src = reg_or_zero(word, RN), width = data_width(word);
	u64 mask = logical_immediate(word);

	if (src == REG_NONE)
		emit_constant(insn, dst, logic == LOGIC_OR || logic == LOGIC_XOR ? mask : 0, width);
	else if (logic == LOGIC_XOR)
		emit_derived(insn, dst, src, REG_NONE, width);
	else
		emit_with_imm(insn, logic == LOGIC_OR ? OP_OR : OP_AND, dst, src, mask, width);
}

/* movn, movz and movk. */
static void lower_move_wide(u32 word, struct insn *insn)
{
	unsigned int shift = 16 * field(word, 22, 21);
	u64 value = (u64)field(word, 20, 5) << shift;
	u8 dst = reg_or_zero(word, RD), width = data_width(word);

	if (field(word, 30, 29) == 3) {
		emit_with_imm(insn, OP_AND, dst, dst, ~(low_bits(16) << shift), width);
		emit_with_imm(insn, OP_OR, dst, dst, value, width);
	} else {
		emit_constant(insn, dst, bit(word, 30) ? value : ~value, width);
	}
}

static void keep_low_bits(struct insn *insn, u8 dst, u8 src, u8 count, u8 width, bool is_signed)
{
	if (count == 8 || count == 16 || count == 32)
		emit_extend(insn, dst, src, count / 8, is_signed);
	else
		emit_with_imm(insn, OP_AND, dst, src, low_bits(count), width);
}

/* bfi, bfxil and bfc. */
static void lower_insert(u32 word, struct insn *insn, u64 mask)
{
	u8 dst = reg_or_zero(word, RD), src = reg_or_zero(word, RN), width = data_width(word);

	if (src != REG_NONE)
		emit_derived(insn, TEMP0, src, REG_NONE, width);
	emit_with_imm(insn, OP_AND, dst, dst, ~mask, width);
	if (src != REG_NONE)
		emit_binary(insn, OP_OR, dst, dst, TEMP0, width);
}

/* sbfm, bfm and ubfm, which also stand for the shifts and the extensions. */
static void lower_bitfield(u32 word, struct insn *insn)
{
	u8 width = data_width(word), bits = 8 * width;
	u8 rotation = field(word, 21, 16) & (bits - 1), top = field(word, 15, 10) & (bits - 1);
	u8 dst = reg_or_zero(word, RD), src = reg_or_zero(word, RN);
	bool is_signed = !field(word, 30, 29), moves_left = top < rotation;
	u8 count = moves_left ? top + 1 : top + 1 - rotation;

	if (field(word, 30, 29) == 1) {
		lower_insert(word, insn, low_bits(count) << (moves_left ? bits - rotation : 0));
	} else if (src == REG_NONE) {
		emit_constant(insn, dst, 0, width);
	} else if (moves_left) {
		if (count != rotation) {
			keep_low_bits(insn, TEMP0, src, count, width, is_signed);
			src = TEMP0;
		}
		emit_add(insn, dst, REG_NONE, src, shift_scale(bits - rotation), 0, width);
	} else if (top == bits - 1) {
		emit_shift_right(insn, dst, src, rotation, width, is_signed);
	} else if (!rotation) {
		keep_low_bits(insn, dst, src, count, width, is_signed);
	} else {
		emit_shift_right(insn, TEMP0, src, rotation, width, is_signed);
		emit_with_imm(insn, OP_AND, dst, TEMP0, low_bits(count), width);
	}
}

void arm64_lower_data_immediate(u32 word, struct insn *insn)
{
	switch (field(word, 25, 23)) {
	case 0:
	case 1:
		lower_address(word, insn);
		break;
	case 2:
		lower_add_immediate(word, insn);
		break;
	case 3:
		if (bit(word, 22)) /* smax and the like */
			lower_opaque(word, insn, REG_NONE);
		else
			lower_add_tagged(word, insn);
		break;
	case 4:
		lower_logic_immediate(word, insn);
		break;
	case 5:
		lower_move_wide(word, insn);
		break;
	case 6:
		lower_bitfield(word, insn);
		break;
	default: /* extr */
		lower_opaque(word, insn, reg_or_zero(word, RM));
	}
}

/* A second operand: a register times a scale. */
struct scaled {
	u8 reg;
	s64 scale;
};

static struct scaled shifted_operand(u32 word, struct insn *insn)
{
	u8 reg = reg_or_zero(word, RM), count = field(word, 15, 10), width = data_width(word);
	enum shift shift = field(word, 23, 22);

	if (reg == REG_NONE || !count || shift == SHIFT_LSL)
		return (struct scaled){ reg, shift_scale(count) };
	if (shift == SHIFT_ROR)
		emit_derived(insn, TEMP1, reg, REG_NONE, width);
	else
		emit_shift_right(insn, TEMP1, reg, count, width, shift == SHIFT_ASR);
	return (struct scaled){ TEMP1, 1 };
}

static struct scaled extended_operand(u32 word, struct insn *insn)
{
	struct scaled operand = { reg_or_zero(word, RM), shift_scale(field(word, 12, 10)) };
	u8 width = 1 << field(word, 14, 13);

	if (operand.reg != REG_NONE && width < data_width(word)) {
		emit_extend(insn, TEMP1, operand.reg, width, bit(word, 15));
		operand.reg = TEMP1;
	}
	return operand;
}

/* The operand's value in a single register. */
static u8 settle(struct scaled operand, u8 width, struct insn *insn)
{
	if (operand.reg != REG_NONE && operand.scale == 1)
		return operand.reg;
	emit_add(insn, TEMP1, REG_NONE, operand.reg, operand.scale, 0, width);
	return TEMP1;
}

static void lower_add_register(u32 word, struct insn *insn)
{
	bool is_extended = bit(word, 21), sets_flags = bit(word, 29), subtracts = bit(word, 30);
	struct scaled second =
		is_extended ? extended_operand(word, insn) : shifted_operand(word, insn);
	u8 dst = is_extended && !sets_flags ? reg_or_sp(word, RD) : reg_or_zero(word, RD);
	u8 first = is_extended ? reg_or_sp(word, RN) : reg_or_zero(word, RN);
	u8 width = data_width(word);

	if (sets_flags)
		insn->flags |= INSN_SETS_FLAGS;
	if (sets_flags && subtracts && dst == REG_NONE) {
		first = first == REG_NONE ? input_reg(insn, word, RN, TEMP0) : first;
		emit_binary(insn, OP_COMPARE, REG_NONE, first, settle(second, width, insn), width);
	} else {
		emit_add(insn, dst, first, second.reg, subtracts ? -second.scale : second.scale, 0,
			 width);
	}
}

static void lower_logic_register(u32 word, struct insn *insn)
{
	enum logic logic = field(word, 30, 29);
	u8 dst = logic == LOGIC_AND_FLAGS ? flag_setting_result(word, insn) : reg_or_zero(word, RD);
	struct scaled second = shifted_operand(word, insn);
	bool inverts = bit(word, 21);
	u8 width = data_width(word);

	if (logic == LOGIC_OR && reg_or_zero(word, RN) == REG_NONE) {
		/* mov, and mvn as -x - 1 so that a constant mask stays one. */
		emit_add(insn, dst, REG_NONE, second.reg, inverts ? -second.scale : second.scale,
			 -inverts, width);
		return;
	}
	if (logic == LOGIC_XOR) {
		lower_opaque(word, insn, second.reg);
		return;
	}

	u8 first = input_reg(insn, word, RN, TEMP0), value = settle(second, width, insn);

	if (inverts)
		emit_add(insn, TEMP1, REG_NONE, value, -1, -1, width);
	emit_binary(insn, logic == LOGIC_OR ? OP_OR : OP_AND, dst, first, inverts ? TEMP1 : value,
		    width);
}

/* csel, csinc, csinv and csneg. */
static void lower_select(u32 word, struct insn *insn)
{
	bool negates = bit(word, 30), increments = bit(word, 10);
	u8 first = input_reg(insn, word, RN, TEMP0), second = reg_or_zero(word, RM);
	u8 width = data_width(word);

	if (negates || increments || second == REG_NONE) {
		emit_add(insn, TEMP1, REG_NONE, second, negates ? -1 : 1, increments - negates,
			 width);
		second = TEMP1;
	}
	emit_binary(insn, OP_SELECT, reg_or_zero(word, RD), first, second, width);
}

/* madd, msub, and their forms that widen 32-bit factors or check a pointer. */
static void lower_multiply(u32 word, struct insn *insn)
{
	u8 dst = reg_or_zero(word, RD), addend = reg_or_zero(word, RA), width = data_width(word);
	bool subtracts = bit(word, 15);

	if (field(word, 22, 21) == 2) { /* smulh, umulh */
		lower_opaque(word, insn, reg_or_zero(word, RM));
		return;
	}

	u8 first = input_reg(insn, word, RN, TEMP0), second = input_reg(insn, word, RM, TEMP1);

	if (field(word, 22, 21) == 1) {
		emit_extend(insn, TEMP0, first, 4, !bit(word, 23));
		emit_extend(insn, TEMP1, second, 4, !bit(word, 23));
		first = TEMP0;
		second = TEMP1;
	}
	if (addend == REG_NONE && !subtracts) {
		emit_binary(insn, OP_MULTIPLY, dst, first, second, width);
		return;
	}
	emit_binary(insn, OP_MULTIPLY, TEMP2, first, second, width);
	emit_add(insn, dst, addend, TEMP2, subtracts ? -1 : 1, 0, width);
}

static void lower_one_source(u32 word, struct insn *insn)
{
	u8 dst = reg_or_zero(word, RD);

	if (field(word, 20, 16) == 1) /* pac, aut and xpac leave a pointer what it was */
		emit_copy(insn, dst, dst, 8);
	else
		lower_opaque(word, insn, REG_NONE);
}

static void lower_two_sources(u32 word, struct insn *insn)
{
	if (bit(word, 29))
		insn->flags |= INSN_SETS_FLAGS;
	if (!field(word, 15, 10)) /* subp */
		emit_add(insn, reg_or_zero(word, RD), reg_or_sp(word, RN), reg_or_sp(word, RM), -1,
			 0, 8);
	else if (field(word, 15, 10) == 4) /* irg */
		emit_copy(insn, reg_or_sp(word, RD), reg_or_sp(word, RN), 8);
	else
		lower_opaque(word, insn, reg_or_zero(word, RM));
}

/* adc and sbc; addpt and subpt; rmif and setf. */
static void lower_carry(u32 word, struct insn *insn)
{
	if (bit(word, 29))
		insn->flags |= INSN_SETS_FLAGS;
	if (!field(word, 15, 10))
		lower_opaque(word, insn, reg_or_zero(word, RM));
	else if (!bit(word, 29) && field(word, 15, 13) == 1)
		emit_add(insn, reg_or_sp(word, RD), reg_or_sp(word, RN), reg_or_zero(word, RM),
			 (bit(word, 30) ? -1 : 1) * shift_scale(field(word, 12, 10)), 0, 8);
	else if (!bit(word, 29))
		arm64_lower_undecoded(word, insn);
}

void arm64_lower_data_register(u32 word, struct insn *insn)
{
	u32 kind = field(word, 24, 21);

	if (!bit(word, 28) && bit(word, 24))
		lower_add_register(word, insn);
	else if (!bit(word, 28))
		lower_logic_register(word, insn);
	else if (bit(word, 24))
		lower_multiply(word, insn);
	else if (kind == 0)
		lower_carry(word, insn);
	else if (kind == 2) /* ccmp, ccmn */
		insn->flags |= INSN_SETS_FLAGS;
	else if (kind == 4)
		lower_select(word, insn);
	else if (kind == 6 && bit(word, 30))
		lower_one_source(word, insn);
	else if (kind == 6)
		lower_two_sources(word, insn);
	else
		arm64_lower_undecoded(word, insn);
}
