// SPDX-License-Identifier: GPL-2.0-or-later
/* Lower an instruction from its encoding and its row in the table of forms. */
#include "arch/x86/vector.h"

#include "arch/x86/lower.h"

static bool is_opcode(const struct encoding *encoding, enum opcode_map map, u8 opcode)
{
	return encoding->map == map && encoding->opcode == opcode;
}

static bool uses_mmx(const struct encoding *encoding, const struct form *form)
{
	return form->traits & MMX && encoding->scheme == SCHEME_LEGACY && !encoding->selector;
}

static u8 element_width(const struct encoding *encoding)
{
	return encoding->is_wide ? 8 : 4;
}

static u8 operand_width(const struct encoding *encoding, const struct form *form)
{
	u8 whole = uses_mmx(encoding, form) ? 8 : encoding->vector_bytes;

	if (encoding->is_broadcast && encoding->has_memory && form->size)
		return form->traits & HALVES ? 2 : element_width(encoding);
	switch (form->size) {
	case SIZE_VECTOR ... SIZE_EIGHTH:
		return whole >> (form->size - SIZE_VECTOR);
	case SIZE_BY_PREFIX:
		if (encoding->selector < SELECT_F3)
			return whole;
		return encoding->selector == SELECT_F3 ? 4 : 8;
	case SIZE_BY_W:
		return element_width(encoding);
	case SIZE_INTEGER:
		return encoding_width(encoding);
	case SIZE_WIDENED:
		return encoding->scheme == SCHEME_EVEX && encoding->is_wide ? whole : whole / 2;
	case SIZE_DUPLICATE:
		return whole == 16 ? 8 : whole;
	case SIZE_MASK:
		return (encoding->selector ? 1 : 2) << (encoding->is_wide ? 2 : 0);
	default:
		return form->size;
	}
}

static u8 named_register(const struct vector *vector, u8 number, enum form_trait if_general)
{
	if (vector->traits & if_general)
		return encoding_general_reg(number);
	return uses_mmx(vector->encoding, vector->form) ? REG_NONE : REG_VECTOR + number;
}

static u16 traits_in_effect(const struct encoding *encoding, const struct form *form, u8 width)
{
	bool is_movhlps =
		is_opcode(encoding, MAP_0F, 0x12) && !encoding->has_memory && !encoding->selector;
	u16 traits = form->traits;

	if (traits & PICKS_LANE && width >= 8) {
		if (!encoding->imm)
			traits |= MOVES;
		else if (form->destination == TO_REG && encoding->imm & 1)
			traits |= KEEPS_LOW;
	}
	if (encoding->is_masked || is_movhlps)
		traits &= ~(MOVES | KEEPS_LOW | SELF_ZEROES);
	return traits;
}

u8 vector_destination(const struct vector *vector)
{
	if (vector->traits & TO_MASK && vector->encoding->scheme == SCHEME_EVEX)
		return REG_NONE;
	switch (vector->form->destination) {
	case TO_REG:
		return vector->reg;
	case TO_RM:
		return vector->rm;
	case TO_VVVV:
		return vector->encoding->scheme == SCHEME_LEGACY ? vector->rm : vector->vvvv;
	case TO_RCX:
		return RCX;
	case TO_XMM0:
		return REG_VECTOR;
	default:
		return REG_NONE;
	}
}

static void add_memory_operand(const struct vector *vector, u8 direction)
{
	const struct encoding *encoding = vector->encoding;
	u8 unit = vector->width;

	if (vector->traits & PACKS)
		unit = element_width(encoding) / (encoding->opcode < 0x80 ? 4 : 1);
	/* Without the unit, a short displacement would give a wrong address. */
	if (!unit && encoding->scheme == SCHEME_EVEX) {
		vector->insn->flags |= INSN_UNDECODED;
		if (direction == MEM_LOAD)
			return;
	}

	struct mem_operand *mem =
		encoding_emit_mem(encoding, vector->insn, vector->width, unit, direction);

	if (vector->traits & FLOAT)
		mem->class = CLASS_FLOAT;
	else if (!(vector->traits & INTEGER))
		mem->class = CLASS_BYTES;
	if (vector->traits & GATHERS) {
		mem->is_gather = true;
		mem->index = REG_NONE;
		mem->scale = 1;
		mem->extend = EXTEND_NONE;
	}
}

static void lower_store(const struct vector *vector)
{
	add_memory_operand(vector, MEM_STORE);
	if (vector->traits & MOVES)
		emit_store_low(vector->insn, vector->reg, 0, vector->width);
	else
		emit_store(vector->insn, REG_NONE, 0, vector->width);
}

/* Integer arithmetic, whose inputs may matter to the engine. */
static void lower_general_result(const struct vector *vector, u8 dst)
{
	const struct encoding *encoding = vector->encoding;
	u8 width = vector->form->size == SIZE_INTEGER ? vector->width : element_width(encoding);
	u8 source = vector->traits & GENERAL_RM ? vector->rm : REG_NONE;

	if (vector->traits & INTEGER && encoding->has_memory && !(vector->traits & UPDATES)) {
		emit_load(vector->insn, TEMP0, 0, vector->width, false);
		source = TEMP0;
	}
	/* crc32 of 16 bits writes 32. */
	if (encoding->selector == SELECT_F2)
		width = MAX(width, 4);
	emit_derived(vector->insn, dst, source, REG_NONE, width);
}

static void lower_result(const struct vector *vector, u8 dst)
{
	const struct encoding *encoding = vector->encoding;
	u8 first = encoding->scheme == SCHEME_LEGACY ? vector->reg : vector->vvvv;
	u8 source = vector->form->destination == TO_RM ? vector->reg : vector->rm;
	struct insn *insn = vector->insn;

	if (vector->traits & MOVES && encoding->has_memory)
		emit_load_low(insn, dst, 0, vector->width);
	else if (vector->traits & MOVES && source != REG_NONE)
		emit_copy(insn, dst, source, MIN(vector->width, 8));
	else if (vector->traits & KEEPS_LOW)
		emit_copy(insn, dst, first, 8);
	else if (vector->traits & SELF_ZEROES && first == source)
		emit_constant(insn, dst, 0, 8);
	else if (dst < REG_VECTOR)
		lower_general_result(vector, dst);
	else
		emit_clobber(insn, dst, 8);
}

/* The few that write somewhere that their operands do not name. */
static void lower_implicit(const struct vector *vector)
{
	const struct encoding *encoding = vector->encoding;
	struct insn *insn = vector->insn;
	u8 base;

	if (is_opcode(encoding, MAP_0F, 0x77) && encoding->vector_bytes == 32) {
		/* vzeroall clears 16 registers, and there is room to say so of the first. */
		emit_clobbers(insn, low_bits(INSN_MAX_OPS) << REG_VECTOR);
		return;
	}
	if (is_opcode(encoding, MAP_0F, 0xf7)) /* maskmovdqu */
		base = RDI;
	else if (is_opcode(encoding, MAP_0F38, 0xf8)) /* movdir64b */
		base = encoding_general_reg(encoding->reg);
	else
		return;
	emit_mem(insn, base, 0, vector->width, MEM_STORE)->class = CLASS_BYTES;
	emit_store(insn, REG_NONE, 0, vector->width);
}

bool vector_init(struct vector *vector, const struct encoding *encoding)
{
	const struct form *form = form_find(encoding);

	if (!form)
		return false;
	*vector = (struct vector){ encoding, form, .width = operand_width(encoding, form) };
	vector->traits = traits_in_effect(encoding, form, vector->width);
	vector->reg = named_register(vector, encoding->reg, GENERAL_REG);
	vector->vvvv = named_register(vector, encoding->vvvv, GENERAL_REG);
	vector->rm =
		encoding->has_memory ? REG_NONE : named_register(vector, encoding->rm, GENERAL_RM);
	return true;
}

bool x86_lower_vector(const struct encoding *encoding, struct insn *insn)
{
	struct vector vector;

	if (!vector_init(&vector, encoding))
		return false;
	vector.insn = insn;
	if (vector.traits & SETS_FLAGS)
		insn->flags |= INSN_SETS_FLAGS;
	if (encoding->has_memory && vector.form->destination == TO_RM) {
		lower_store(&vector);
		return true;
	}
	if (encoding->has_memory && vector.traits & UPDATES) {
		add_memory_operand(&vector, MEM_LOAD | MEM_STORE | MEM_ATOMIC);
		emit_store(insn, REG_NONE, 0, vector.width);
	} else if (encoding->has_memory) {
		add_memory_operand(&vector, MEM_LOAD);
	}
	lower_result(&vector, vector_destination(&vector));
	if (vector.traits & WRITES_VVVV && encoding->scheme == SCHEME_VEX)
		emit_clobber(insn, vector.vvvv, 8);
	lower_implicit(&vector);
	return true;
}
