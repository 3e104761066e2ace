// SPDX-License-Identifier: GPL-2.0-or-later
/* Moves, exchanges and string operations. */
#include "arch/x86/lower.h"

static void lower_mov(const struct general *general, bool is_signed)
{
	const struct operand *dst = &general->operands[0], *src = &general->operands[1];
	struct insn *insn = general->insn;

	if (dst->kind == OPERAND_MEMORY) {
		operand_access(general, dst, MEM_STORE, operand_read(general, src, TEMP0));
	} else if (dst->is_high_byte) {
		operand_overwrite(general, dst, dst->reg, operand_read(general, src, TEMP0));
	} else if (src->kind == OPERAND_MEMORY) {
		operand_access(general, src, MEM_LOAD, REG_NONE);
		emit_load(insn, dst->reg, 0, src->width, is_signed);
	} else if (src->reg != REG_NONE) {
		emit_extend(insn, dst->reg, operand_read(general, src, TEMP0), src->width,
			    is_signed);
	} else if (src->kind == OPERAND_IMMEDIATE && dst->width >= 4) {
		emit_constant(insn, dst->reg, src->imm, dst->width);
	} else {
		emit_clobber(insn, dst->reg, dst->width);
	}
}

static void lower_lea(const struct general *general)
{
	const struct operand *dst = &general->operands[0];
	struct mem_operand address = operand_address(general, &general->operands[1]);
	u8 width = general->encoding->has_address_size ? MIN(dst->width, 4) : dst->width;
	struct insn *insn = general->insn;

	if (width < 4 && address.base == REG_NONE && address.index == REG_NONE)
		emit_clobber(insn, dst->reg, width);
	else if (address.is_address)
		emit_with_imm(insn, OP_ADDRESS, dst->reg, REG_NONE,
			      address.disp & low_bits(8 * width), 8);
	else
		emit_add(insn, dst->reg, address.base, address.index, address.scale, address.disp,
			 width);
}

/* Read memory into TEMP0 and replace it with @stored. */
static void exchange_memory(const struct general *general, const struct operand *memory,
			    u8 direction, u8 stored)
{
	operand_read(general, memory, TEMP0);
	general->insn->mem[0].direction |= MEM_STORE | direction;
	emit_store(general->insn, stored, 0, memory->width);
}

static void write_register(const struct general *general, const struct operand *dst, u8 value)
{
	if (dst->is_high_byte)
		operand_overwrite(general, dst, dst->reg, value);
	else
		emit_copy(general->insn, dst->reg, value, dst->width);
}

static void lower_xchg(const struct general *general)
{
	bool swapped = general->operands[1].kind == OPERAND_MEMORY;
	const struct operand *first = &general->operands[swapped];
	const struct operand *second = &general->operands[!swapped];
	u8 value = operand_read(general, second, TEMP1);

	if (first->kind == OPERAND_MEMORY) {
		exchange_memory(general, first, MEM_ATOMIC, value);
	} else {
		emit_copy(general->insn, TEMP0, operand_read(general, first, TEMP0), first->width);
		write_register(general, first, value);
	}
	write_register(general, second, TEMP0);
}

static void lower_xadd(const struct general *general)
{
	const struct operand *dst = &general->operands[0], *src = &general->operands[1];
	struct insn *insn = general->insn;

	insn->flags |= INSN_SETS_FLAGS;
	if (dst->kind == OPERAND_MEMORY) {
		exchange_memory(general, dst, general->encoding->has_lock ? MEM_ATOMIC : 0,
				REG_NONE);
		write_register(general, src, TEMP0);
		return;
	}

	u8 old = operand_read(general, dst, TEMP0);

	emit_add(insn, TEMP1, old, operand_read(general, src, TEMP1), 1, 0, dst->width);
	write_register(general, src, old);
	write_register(general, dst, TEMP1);
}

static void lower_cmpxchg(const struct general *general)
{
	const struct operand *dst = &general->operands[0];
	u8 value = operand_read(general, &general->operands[1], TEMP1);
	struct insn *insn = general->insn;

	insn->flags |= INSN_SETS_FLAGS;
	if (dst->kind == OPERAND_MEMORY) {
		exchange_memory(general, dst, general->encoding->has_lock ? MEM_ATOMIC : 0, value);
	} else {
		emit_copy(insn, TEMP0, operand_read(general, dst, TEMP0), dst->width);
		operand_overwrite(general, dst, dst->reg, value);
	}
	emit_binary(insn, OP_SELECT, RAX, RAX, TEMP0, dst->width);
}

/* Code that reads more than the low byte afterwards has cleared the rest before. */
static void lower_set(struct insn *insn, u8 reg)
{
	emit_constant(insn, TEMP0, 0, sizeof(u64));
	emit_constant(insn, TEMP1, 1, sizeof(u64));
	emit_binary(insn, OP_SELECT, reg, TEMP0, TEMP1, sizeof(u64));
}

/* cmov and set, whose opcodes are in order where capstone's names for them are not. */
static bool lower_conditional(const struct general *general)
{
	const struct operand *dst = &general->operands[0];
	u8 row = general->encoding->map == MAP_0F ? general->encoding->opcode & 0xf0 : 0;

	if (row == 0x40)
		emit_binary(general->insn, OP_SELECT, dst->reg, dst->reg,
			    operand_read(general, &general->operands[1], TEMP0), dst->width);
	else if (row == 0x90 && dst->reg != REG_NONE && !dst->is_high_byte)
		lower_set(general->insn, dst->reg);
	else if (row == 0x90)
		operand_overwrite(general, dst, REG_NONE, REG_NONE);
	return row == 0x40 || row == 0x90;
}

static void lower_xlat(const struct general *general)
{
	struct insn *insn = general->insn;

	/* No operand can say that the index is a byte, so the place in the table is left open. */
	emit_mem(insn, RBX, 0, 0, MEM_LOAD)->segment = general->encoding->segment;
	emit_clobber(insn, RAX, 1);
}

bool x86_lower_move(const struct general *general)
{
	struct insn *insn = general->insn;

	switch (general->id) {
	case X86_INS_MOV:
	case X86_INS_MOVABS:
	case X86_INS_MOVNTI:
	case X86_INS_MOVZX:
		lower_mov(general, false);
		return true;
	case X86_INS_MOVSX:
	case X86_INS_MOVSXD:
		lower_mov(general, true);
		return true;
	case X86_INS_LEA:
		if (general->operands[1].kind != OPERAND_MEMORY)
			return false;
		lower_lea(general);
		return true;
	case X86_INS_CBW:
		emit_extend(insn, RAX, RAX, 1, true);
		return true;
	case X86_INS_CWDE:
		emit_extend(insn, RAX, RAX, 2, true);
		return true;
	case X86_INS_CDQE:
		emit_extend(insn, RAX, RAX, 4, true);
		return true;
	case X86_INS_XCHG:
		lower_xchg(general);
		return true;
	case X86_INS_XADD:
		lower_xadd(general);
		return true;
	case X86_INS_CMPXCHG:
		lower_cmpxchg(general);
		return true;
	case X86_INS_XLATB:
		lower_xlat(general);
		return true;
	default:
		return lower_conditional(general);
	}
}

static const struct string_form {
	u8 opcode;	   /* of the form for bytes */
	u8 at_rdi, at_rsi; /* enum direction */
	bool moves_rax, compares;
} string_forms[] = {
	{ 0x6c, MEM_STORE, 0 },			   /* ins */
	{ 0x6e, 0, MEM_LOAD },			   /* outs */
	{ 0xa4, MEM_STORE, MEM_LOAD },		   /* movs */
	{ 0xa6, MEM_LOAD, MEM_LOAD, false, true }, /* cmps */
	{ 0xaa, MEM_STORE, 0, true },		   /* stos */
	{ 0xac, 0, MEM_LOAD, true },		   /* lods */
	{ 0xae, MEM_LOAD, 0, false, true },	   /* scas */
};

static void lower_string_pointer(const struct encoding *encoding, const struct string_form *form,
				 u8 pointer, u8 width, struct insn *insn)
{
	u8 direction = pointer == RDI ? form->at_rdi : form->at_rsi;

	if (!direction)
		return;

	struct mem_operand *mem = emit_mem(insn, pointer, 0, width, direction);

	encoding_apply_prefixes(encoding, mem);
	if (pointer == RDI)
		mem->segment = SEGMENT_NONE;
	mem->class = CLASS_BYTES;
	mem->is_repeated = encoding->selector >= SELECT_F3;
	mem->count = RCX;
	if (direction == MEM_STORE)
		emit_store(insn, form->moves_rax && !mem->is_repeated ? RAX : REG_NONE, 0, width);
	else if (form->moves_rax)
		emit_load(insn, RAX, 0, width, false);
	/* The ABI keeps the direction flag clear. */
	if (mem->is_repeated)
		emit_clobber(insn, pointer, 8);
	else
		emit_add_imm(insn, pointer, pointer, width, encoding->has_address_size ? 4 : 8);
}

static u8 string_width(const struct encoding *encoding)
{
	bool is_port = encoding->opcode < 0x70;

	return encoding->opcode & 1 ? MIN(encoding_width(encoding), is_port ? 4 : 8) : 1;
}

bool x86_lower_string(const struct encoding *encoding, struct insn *insn)
{
	for (size_t i = 0; i < G_N_ELEMENTS(string_forms); i++) {
		const struct string_form *form = &string_forms[i];

		if (encoding->map != MAP_PLAIN || (encoding->opcode & ~1) != form->opcode)
			continue;
		lower_string_pointer(encoding, form, RDI, string_width(encoding), insn);
		lower_string_pointer(encoding, form, RSI, string_width(encoding), insn);
		if (encoding->selector >= SELECT_F3)
			emit_clobber(insn, RCX, 8);
		if (form->compares)
			insn->flags |= INSN_SETS_FLAGS;
		return true;
	}
	return false;
}
