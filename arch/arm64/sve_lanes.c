// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * SVE, as far as the addresses of gathers and the registers of ld2 to ld4 need it. Predicates are
 * taken to be all true: the lanes that they leave out are those past the end of a loop.
 */
#include "arch/arm64/lanes.h"

static bool matches(u32 word, u32 mask, u32 value)
{
	return (word & mask) == value;
}

static void describe_gather(u32 word, const struct insn *insn, struct lane_insn *lanes)
{
	bool stores = insn->mem->direction & MEM_STORE, has_base = insn->mem->base != REG_NONE;
	bool is_narrow = stores ? bit(word, has_base ? 22 : 21) : !bit(word, 30);
	bool has_long_indexes = stores ? field(word, 15, 13) == 5 : bit(word, 15);
	u8 container = is_narrow ? 4 : 8, width = MIN(insn->mem->width, container);
	u8 index_bytes = has_long_indexes ? container : 4, count = VECTOR_BYTES / container;

	lane_resize(lane_emit(lanes, LANE_MOVE, TEMP0, count * index_bytes, index_bytes,
			      vector_reg(word, has_base ? RM : RN)),
		    0, container, index_bytes, false);
	if (stores)
		lane_emit(lanes, LANE_ANY, REG_NONE, 1, 1, vector_reg(word, RT));

	struct lane_op *op = lane_emit(lanes, LANE_GATHER, TEMP1, count * width, width, TEMP0);

	op->index_bytes = index_bytes;
	op->number = has_base && bit(word, 21) ? width : 1;
	op->is_index_unsigned = !has_base || !bit(word, stores ? 14 : 22);
	if (!stores)
		lane_resize(lane_emit(lanes, LANE_MOVE, vector_reg(word, RT), VECTOR_BYTES,
				      container, TEMP1),
			    0, width, width, !bit(word, 14));
}

/* ld1 and ld1r, whose four bits of type give the sizes in memory and in the vector. */
static void load_extended(u32 word, struct lane_insn *lanes, u32 high, u32 low, bool repeats)
{
	bool is_signed = high > low;
	u8 width = 1 << (is_signed ? 3 - high : high), element = 1 << (is_signed ? 3 - low : low);

	lanes->memory_bytes = VECTOR_BYTES / element * width;
	lane_resize(lane_emit(lanes, LANE_MOVE, vector_reg(word, RT), VECTOR_BYTES, element,
			      LANE_MEMORY),
		    0, repeats ? 0 : width, width, is_signed);
}

static void describe_memory(u32 word, const struct insn *insn, struct lane_insn *lanes)
{
	u32 high = field(word, 24, 23), low = field(word, 22, 21), form = field(word, 15, 13);
	bool stores = insn->mem->direction & MEM_STORE, is_contiguous = field(word, 30, 29) == 1;
	bool has_structures =
		stores ? form == 3 || (form == 7 && bit(word, 20)) : is_contiguous && form >= 6;

	if (insn->mem->is_prefetch)
		return;
	if (insn->mem->is_gather && insn->mem->width &&
	    (insn->mem->base != REG_NONE || arm64_sve_adds_immediate(word))) {
		describe_gather(word, insn, lanes);
	} else if (has_structures) {
		lanes->memory_bytes = (low + 1) * VECTOR_BYTES;
		arm64_lanes_interleaved(word, lanes, !stores, low + 1, VECTOR_BYTES, 1 << high);
	} else if (is_contiguous && form >= 2 && form != 4) {
		load_extended(word, lanes, high, low, false);
	} else if (!stores && !insn->mem->is_gather && insn->mem->width) {
		load_extended(word, lanes, high, field(word, 14, 13), true);
	} else {
		lane_emit(lanes, LANE_ANY, REG_NONE, 1, 1, stores ? vector_reg(word, RT) : REG_NONE,
			  insn->mem->base == REG_NONE ? vector_reg(word, RN) : REG_NONE);
	}
}

/* @dst gets @first, @first + @step and so on. */
static void emit_series(struct lane_insn *lanes, u8 dst, u8 element, s64 first, s64 step)
{
	struct lane_op *op = lane_emit(lanes, LANE_MOVE, dst, VECTOR_BYTES, element, REG_NONE);

	for (int i = 0; i < VECTOR_BYTES; i++)
		op->map[i] = lane_literal((first + i / element * step) >> i % element * 8);
}

static void emit_each(struct lane_insn *lanes, enum lane_kind kind, u8 dst, u8 element, u8 a, u8 b)
{
	lane_emit(lanes, kind, dst, VECTOR_BYTES, element, a, b);
}

static void emit_shift_left(struct lane_insn *lanes, u8 dst, u8 element, u8 source, u8 count)
{
	lane_emit(lanes, LANE_SHIFT_LEFT, dst, VECTOR_BYTES, element, source)->number = count;
}

/* Its start and its step are each a register or an immediate. */
static void describe_index(u32 word, struct lane_insn *lanes, u8 element)
{
	for (int i = 0; i < 2; i++) {
		enum reg_field at = i ? RM : RN;

		if (bit(word, 10 + i))
			arm64_lanes_repeat(lanes, TEMP0 + i, VECTOR_BYTES, element,
					   reg_or_zero(word, at), 0);
		else
			emit_series(lanes, TEMP0 + i, element, signed_field(word, at + 4, at), 0);
	}
	emit_series(lanes, TEMP2, element, 0, 1);
	emit_each(lanes, LANE_MULTIPLY, TEMP1, element, TEMP1, TEMP2);
	emit_each(lanes, LANE_ADD, vector_reg(word, RD), element, TEMP0, TEMP1);
}

static void describe_adr(u32 word, struct lane_insn *lanes)
{
	u8 element = field(word, 23, 22) == 2 ? 4 : 8;

	lane_resize(lane_emit(lanes, LANE_MOVE, TEMP0, VECTOR_BYTES, element, vector_reg(word, RM)),
		    0, element, bit(word, 23) ? element : 4, !bit(word, 22));
	emit_shift_left(lanes, TEMP0, element, TEMP0, field(word, 11, 10));
	emit_each(lanes, LANE_ADD, vector_reg(word, RD), element, vector_reg(word, RN), TEMP0);
}

/* The arithmetic that makes addresses. False for any other instruction. */
static bool describe_arithmetic(u32 word, struct lane_insn *lanes)
{
	u8 d = vector_reg(word, RD), n = vector_reg(word, RN), m = vector_reg(word, RM);
	u8 element = 1 << field(word, 23, 22);
	u32 shift = field(word, 23, 22) << 5 | field(word, 20, 16);

	if (matches(word, 0xff20f000, 0x04204000)) {
		describe_index(word, lanes, element);
	} else if (matches(word, 0xff20f000, 0x0420a000)) {
		describe_adr(word, lanes);
	} else if (matches(word, 0xff20f800, 0x04200000)) { /* add, sub */
		emit_each(lanes, bit(word, 10) ? LANE_SUBTRACT : LANE_ADD, d, element, n, m);
	} else if (matches(word, 0xff20fc00, 0x04206000)) {
		emit_each(lanes, LANE_MULTIPLY, d, element, n, m);
	} else if (matches(word, 0xff3fe000, 0x04100000)) { /* mul with a predicate */
		emit_each(lanes, LANE_MULTIPLY, d, element, d, n);
	} else if (matches(word, 0xff206000, 0x04004000)) { /* mla, mad */
		emit_each(lanes, LANE_MULTIPLY, TEMP0, element, bit(word, 15) ? d : n, m);
		emit_each(lanes, LANE_ADD, d, element, bit(word, 15) ? n : d, TEMP0);
	} else if (matches(word, 0xff20fc00, 0x04209c00) && shift >= 8) { /* lsl */
		element = 1 << (28 - __builtin_clz(shift));
		emit_shift_left(lanes, d, element, n, shift - 8 * element);
	} else if (matches(word, 0xff3fc000, 0x2520c000)) { /* add of an immediate */
		emit_series(lanes, TEMP0, element, field(word, 12, 5) << 8 * bit(word, 13), 0);
		emit_each(lanes, LANE_ADD, d, element, d, TEMP0);
	} else if (matches(word, 0xff3fe000, 0x2530c000)) { /* mul by one */
		emit_series(lanes, TEMP0, element, signed_field(word, 12, 5), 0);
		emit_each(lanes, LANE_MULTIPLY, d, element, d, TEMP0);
	} else {
		return false;
	}
	return true;
}

static bool describe_move(u32 word, struct lane_insn *lanes)
{
	u8 d = vector_reg(word, RD), n = vector_reg(word, RN), element = 1 << field(word, 23, 22);

	if (matches(word, 0xff3ffc00, 0x05203800)) /* dup of a general register */
		arm64_lanes_repeat(lanes, d, VECTOR_BYTES, element, reg_or_sp(word, RN), 0);
	else if (matches(word, 0xff3fc000, 0x2538c000)) /* of an immediate */
		emit_series(lanes, d, element,
			    signed_field(word, 12, 5) * (bit(word, 13) ? 256 : 1), 0);
	else if (matches(word, 0xfffffc00, 0x0420bc00) || /* movprfx, mov */
		 (matches(word, 0xffe0fc00, 0x04603000) && n == vector_reg(word, RM)))
		lane_emit(lanes, LANE_MOVE, d, VECTOR_BYTES, 1, n);
	else if (matches(word, 0xff3cfc00, 0x05303800) && element > 1) /* sunpklo and its kin */
		lane_resize(lane_emit(lanes, LANE_MOVE, d, VECTOR_BYTES, element, n),
			    8 * bit(word, 16), element / 2, element / 2, !bit(word, 17));
	else if (matches(word, 0xfffee000, 0x04d4a000)) /* sxtw, uxtw */
		lane_resize(lane_emit(lanes, LANE_MOVE, d, VECTOR_BYTES, 8, n), 0, 8, 4,
			    !bit(word, 16));
	else
		return false;
	return true;
}

/* Whether bits 20 to 16 are a part of the opcode, as in most instructions with a predicate. */
static bool lacks_rm(u32 word)
{
	return matches(word, 0xff204000, 0x04000000) || matches(word, 0xff208000, 0x65008000) ||
	       matches(word, 0xff20e000, 0x65002000) || field(word, 31, 24) == 0x25;
}

/* cntd, incd of a general register, addvl, whilelo and ptrue. */
static bool reads_no_vector(u32 word)
{
	return matches(word, 0xff20e000, 0x0420e000) || matches(word, 0xff20f000, 0x04205000) ||
	       matches(word, 0xff20c000, 0x25200000) || matches(word, 0xff20c000, 0x2500c000);
}

void arm64_lanes_sve(u32 word, const struct insn *insn, struct lane_insn *lanes)
{
	u8 d = vector_reg(word, RD);
	bool writes_vector = insn->written & BIT(d);

	if (insn->mem_count)
		describe_memory(word, insn, lanes);
	else if (!describe_arithmetic(word, lanes) && !describe_move(word, lanes) &&
		 !reads_no_vector(word))
		lane_emit(lanes, LANE_ANY, writes_vector ? d : REG_NONE, VECTOR_BYTES, 1,
			  writes_vector ? d : REG_NONE, vector_reg(word, RN),
			  lacks_rm(word) ? REG_NONE : vector_reg(word, RM));
}
