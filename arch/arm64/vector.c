// SPDX-License-Identifier: GPL-2.0-or-later
/* Floating point, Advanced SIMD and SVE. Nearly all of it just overwrites one vector register. */
#include "arch/arm64/lower.h"

static bool matches(u32 word, u32 mask, u32 value)
{
	return (word & mask) == value;
}

/* Conversions and moves between a general and a floating-point register. */
static void lower_conversion(u32 word, struct insn *insn)
{
	u32 operation = field(word, 18, 16), mode = field(word, 20, 19);
	u8 vector = vector_reg(word, RD), width = data_width(word);

	if (operation == 7 && mode) { /* fmov to the upper half */
		emit_copy(insn, vector, vector, 8);
	} else if (operation == 7) {
		emit_copy(insn, vector, reg_or_zero(word, RN), width);
	} else if (operation == 6 && !mode) {
		emit_copy(insn, reg_or_zero(word, RD), vector_reg(word, RN), width);
	} else if (operation == 2 || operation == 3) { /* scvtf, ucvtf */
		emit_clobber(insn, vector, 8);
	} else {
		emit_clobber(insn, reg_or_zero(word, RD), width);
		if (operation == 6 && mode == 3) /* fjcvtzs */
			insn->flags |= INSN_SETS_FLAGS;
	}
}

static void lower_scalar_float(u32 word, struct insn *insn)
{
	static const u8 widths[] = { 4, 8, 8, 2 };
	u8 dst = vector_reg(word, RD), src = vector_reg(word, RN);
	u8 width = widths[field(word, 23, 22)];

	if (!bit(word, 21) || !field(word, 15, 10))
		lower_conversion(word, insn);
	else if (field(word, 13, 10) == 8 || field(word, 11, 10) == 1) /* fcmp, fccmp */
		insn->flags |= INSN_SETS_FLAGS;
	else if (field(word, 11, 10) == 3)
		emit_binary(insn, OP_SELECT, dst, src, vector_reg(word, RM), width);
	else if (field(word, 20, 10) == 0x10) /* fmov */
		emit_copy(insn, dst, src, width);
	else
		emit_clobber(insn, dst, 8);
}

/* dup, ins, smov and umov. */
static void lower_lane_copy(u32 word, struct insn *insn)
{
	u32 lane = field(word, 20, 16), operation = field(word, 14, 11);
	u8 dst = vector_reg(word, RD), src = vector_reg(word, RN);
	bool between_lanes = bit(word, 29), inserts = between_lanes || operation == 3;
	bool is_low_word = lane == 8, is_8_bytes = (lane & 15) == 8;

	if (inserts && bit(word, 20))
		emit_copy(insn, dst, dst, 8);
	else if (between_lanes ? is_low_word && !bit(word, 14) : !operation && is_low_word)
		emit_copy(insn, dst, src, 8);
	else if (!between_lanes && (operation == 1 || operation == 3) && is_8_bytes)
		emit_copy(insn, dst, reg_or_zero(word, RN), 8);
	else if (between_lanes || operation < 4)
		emit_clobber(insn, dst, 8);
	else if (__builtin_popcount(lane) == 1 && lane <= 8) /* the first lane */
		emit_extend(insn, reg_or_zero(word, RD), src, lane, operation == 5);
	else
		emit_clobber(insn, reg_or_zero(word, RD), bit(word, 30) ? 8 : 4);
}

void arm64_lower_simd(u32 word, struct insn *insn)
{
	bool is_mov = matches(word, 0xbfe0fc00, 0x0ea01c00) &&
		      vector_reg(word, RN) == vector_reg(word, RM);
	bool is_movi_zero =
		matches(word, 0x9fffffe0, 0x0f00e400) || matches(word, 0xbfffffe0, 0x0f000400);

	if (field(word, 30, 24) == 0x1e)
		lower_scalar_float(word, insn);
	else if (matches(word, 0x8fe08400, 0x0e000400))
		lower_lane_copy(word, insn);
	else if (is_mov)
		emit_copy(insn, vector_reg(word, RD), vector_reg(word, RN), 8);
	else if (is_movi_zero)
		emit_constant(insn, vector_reg(word, RD), 0, 8);
	else
		emit_clobber(insn, vector_reg(word, RD), 8);
}

enum sve_addressing {
	SVE_PLUS_REGISTER, /* a general register, counting elements */
	SVE_PLUS_VECTORS,  /* an immediate, counting vectors of a length that we do not know */
	SVE_PLUS_BLOCKS,   /* an immediate, counting blocks of 16 or 32 bytes */
	SVE_PLUS_ELEMENTS, /* an immediate, to load one element */
	SVE_GATHER,	   /* a general base and a vector of indexes */
	SVE_VECTOR_BASE,
};

struct sve_access {
	enum sve_addressing addressing;
	u8 element_shift;
	u8 reg_count; /* vector registers moved */
	bool is_prefetch;
	s64 imm;
};

/* The size in memory that a four-bit dtype stands for; the signed ones count downwards. */
static u8 dtype_shift(u32 high, u32 low)
{
	return high <= low ? high : 3 - high;
}

static struct sve_access sve_contiguous_load(u32 word)
{
	u32 size = field(word, 24, 23), low = field(word, 22, 21);
	s64 imm = signed_field(word, 19, 16);

	switch (field(word, 15, 13)) {
	case 0:
		return (struct sve_access){ SVE_PLUS_REGISTER, size, 1 };
	case 1:
		return (struct sve_access){ SVE_PLUS_BLOCKS, size, 1,
					    .imm = imm * (low ? 32 : 16) };
	case 2:
	case 3:
		return (struct sve_access){ SVE_PLUS_REGISTER, dtype_shift(size, low), 1 };
	case 6:
		return (struct sve_access){ SVE_PLUS_REGISTER, size, low + 1 };
	case 7:
		return (struct sve_access){ SVE_PLUS_VECTORS, size, low + 1, .imm = imm };
	default:
		return (struct sve_access){ SVE_PLUS_VECTORS, size, 1, .imm = imm };
	}
}

/* ldr and str of a whole vector or predicate. */
static bool is_sve_spill(u32 word)
{
	return !bit(word, 29) == !bit(word, 30) && field(word, 24, 22) == 6 && !bit(word, 15) &&
	       !bit(word, 13);
}

static struct sve_access sve_store(u32 word)
{
	switch (field(word, 15, 13)) {
	case 1:
		return (struct sve_access){ SVE_VECTOR_BASE };
	case 2:
	case 3:
		return (struct sve_access){ SVE_PLUS_REGISTER, field(word, 24, 23) };
	case 5:
		return (struct sve_access){ bit(word, 22) ? SVE_VECTOR_BASE : SVE_GATHER };
	case 7:
		return (struct sve_access){ SVE_PLUS_VECTORS, .imm = signed_field(word, 19, 16) };
	default:
		return (struct sve_access){ SVE_GATHER };
	}
}

/* Gathers, and the prefetches and broadcasts among the 32-bit ones. */
static struct sve_access sve_gather(u32 word)
{
	bool is_32_bits = !bit(word, 30);
	u32 size = field(word, 24, 23);

	if (is_32_bits && field(word, 24, 22) == 7 && !bit(word, 15))
		return (struct sve_access){ SVE_PLUS_VECTORS, .is_prefetch = true,
					    .imm = signed_field(word, 21, 16) };
	if (is_32_bits && bit(word, 22) && bit(word, 15))
		return (struct sve_access){ SVE_PLUS_ELEMENTS,
					    dtype_shift(size, field(word, 14, 13)), 1,
					    .imm = field(word, 21, 16) };
	if (!bit(word, 15) || bit(word, 22))
		return (struct sve_access){ SVE_GATHER, size, 1, !size && bit(word, 21) };
	if (is_32_bits && !bit(word, 21) && field(word, 14, 13) == 2)
		return (struct sve_access){ SVE_PLUS_REGISTER, size, .is_prefetch = true };
	return (struct sve_access){ SVE_VECTOR_BASE, size, 1,
				    !bit(word, 21) && field(word, 14, 13) == 3 };
}

static struct sve_access sve_access_of(u32 word)
{
	if (is_sve_spill(word))
		return (struct sve_access){ SVE_PLUS_VECTORS, 0, bit(word, 14),
					    .imm = field(word, 21, 16) | field(word, 12, 10) };
	if (field(word, 30, 29) == 3)
		return sve_store(word);
	return bit(word, 29) ? sve_contiguous_load(word) : sve_gather(word);
}

static void lower_sve_memory(u32 word, struct insn *insn)
{
	struct sve_access access = sve_access_of(word);
	bool stores = field(word, 30, 29) == 3;
	u8 base = access.addressing == SVE_VECTOR_BASE ? REG_NONE : reg_or_sp(word, RN);
	struct mem_operand *mem = emit_mem(insn, base, 0, 0, stores ? MEM_STORE : MEM_LOAD);

	mem->class = CLASS_BYTES;
	mem->is_prefetch = access.is_prefetch;
	if (access.addressing == SVE_PLUS_REGISTER) {
		mem->index = reg_or_zero(word, RM);
		mem->scale = mem->index == REG_NONE ? 1 : 1 << access.element_shift;
	} else if (access.addressing == SVE_PLUS_BLOCKS) {
		mem->disp = access.imm;
	} else if (access.addressing == SVE_PLUS_ELEMENTS) {
		mem->width = 1 << access.element_shift;
		mem->disp = access.imm * mem->width;
	} else {
		/* A part of the address is left out, unless it is zero vectors. */
		mem->is_gather = access.addressing != SVE_PLUS_VECTORS || access.imm;
		if (access.addressing != SVE_PLUS_VECTORS && !access.is_prefetch)
			mem->width = 1 << field(word, 24, 23);
		if (access.addressing == SVE_VECTOR_BASE && arm64_sve_adds_immediate(word))
			mem->disp = field(word, 20, 16) * mem->width;
	}
	if (stores)
		emit_store(insn, REG_NONE, 0, 0);
	for (int i = 0; i < access.reg_count && !stores && !access.is_prefetch; i++)
		emit_clobber(insn, vector_reg(word + i, RT), 8);
}

/* cnt, inc and dec of elements and of predicates; lasta and clasta. */
static bool sve_writes_general(u32 word)
{
	return matches(word, 0xff20e000, 0x0420e000) || matches(word, 0xff2ee000, 0x0520a000) ||
	       matches(word, 0xff38c000, 0x25208000) || matches(word, 0xff38f800, 0x25288800);
}

static bool sve_writes_predicate(u32 word)
{
	if (field(word, 31, 25) == 0x12)
		return !matches(word, 0xff20c000, 0x2520c000) &&
		       !matches(word, 0xff38f800, 0x25288000);
	return matches(word, 0xff20e000, 0x05204000) || /* permutations */
	       matches(word, 0xff204000, 0x65004000) || /* floating-point comparisons */
	       matches(word, 0xff3ce000, 0x65102000) || matches(word, 0xffa0e000, 0x45208000);
}

/* @dst = @base + @step for each 16 bytes of a vector, whose length is not known. */
static void add_lengths(struct insn *insn, u8 dst, u8 base, s64 step)
{
	emit_clobber(insn, TEMP0, 4);
	emit_add(insn, dst, base, TEMP0, step, 0, 8);
}

/* cntd, incd and decd of all elements, and their kin. */
static void lower_element_count(u32 word, struct insn *insn)
{
	s64 step = (16 >> field(word, 23, 22)) * (field(word, 19, 16) + 1);
	u8 dst = reg_or_zero(word, RD);

	add_lengths(insn, dst, bit(word, 20) ? dst : REG_NONE, bit(word, 10) ? -step : step);
}

void arm64_lower_sve(u32 word, struct insn *insn)
{
	bool is_add_length = matches(word, 0xffa0f000, 0x04205000);

	if (bit(word, 31))
		lower_sve_memory(word, insn);
	else if (matches(word, 0xff20fbe0, 0x0420e3e0))
		lower_element_count(word, insn);
	else if (is_add_length && !bit(word, 22) && reg_or_sp(word, RD) != SP &&
		 reg_or_sp(word, RM) != SP)
		add_lengths(insn, reg_or_sp(word, RD), reg_or_sp(word, RM),
			    16 * signed_field(word, 10, 5));
	else if (matches(word, 0xfffff800, 0x04bf5000)) /* rdvl */
		add_lengths(insn, reg_or_zero(word, RD), REG_NONE, 16 * signed_field(word, 10, 5));
	else if (is_add_length)
		emit_derived(insn, reg_or_sp(word, RD), reg_or_sp(word, RM), REG_NONE, 8);
	else if (sve_writes_general(word) || matches(word, 0xffa0f000, 0x04a05000)) /* or rdsvl */
		emit_clobber(insn, reg_or_zero(word, RD), 8);
	else if (sve_writes_predicate(word))
		insn->flags |= INSN_SETS_FLAGS;
	else
		emit_clobber(insn, vector_reg(word, RD), 8);
}
