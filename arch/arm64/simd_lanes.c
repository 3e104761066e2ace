// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Floating point and Advanced SIMD, byte by byte. Each function takes one class of the manual's
 * encodings, and returns false for an instruction that is taken to use all of its registers.
 */
#include "arch/arm64/lanes.h"

struct simd {
	u32 word;
	struct lane_insn *lanes;
	u8 d, n, m;
	u8 size;    /* of the vector */
	u8 element; /* by the usual size field */
	bool is_high, is_unsigned;
};

static u8 float_element(const struct simd *simd)
{
	return 4 << bit(simd->word, 22);
}

static bool each(const struct simd *simd, enum lane_kind kind, u8 element, bool reads_old)
{
	const u8 sources[] = { simd->n, simd->m, simd->d };

	lane_emit_from(simd->lanes, kind, simd->d, simd->size, element, sources, 2 + reads_old);
	return true;
}

/* @dst gets the low or the high half of @source, with each element twice as wide. */
static void widen(const struct simd *simd, u8 dst, u8 source, u8 element)
{
	lane_resize(lane_emit(simd->lanes, LANE_MOVE, dst, VECTOR_BYTES, 2 * element, source),
		    8 * simd->is_high, element, element, !simd->is_unsigned);
}

/* The low or the high half of the destination gets the low part of each element of @source. */
static bool narrow(const struct simd *simd, u8 source, u8 element)
{
	struct lane_op *op =
		lane_emit(simd->lanes, LANE_MOVE, simd->d, simd->size, element, simd->d, source);

	for (int i = 0; i < 8 / element; i++)
		lane_pick(op, i + simd->is_high * 8 / element, 1, 2 * i);
	return true;
}

static bool pairwise(const struct simd *simd, u8 element)
{
	struct lane_op *op = lane_emit(simd->lanes, LANE_CONVERT, simd->d, simd->size, element,
				       simd->n, simd->m);

	op->number = 2 * element;
	for (int i = 0; i < op->size; i++)
		op->map[i] = lane_byte(2 * i / op->size, 2 * (i - i % element) % op->size);
	return true;
}

static bool logical(const struct simd *simd)
{
	u32 operation = simd->is_unsigned << 2 | field(simd->word, 23, 22);

	if (operation == 2 && simd->n == simd->m) {
		lane_emit(simd->lanes, LANE_MOVE, simd->d, simd->size, 1, simd->n);
		return true;
	}
	return each(simd, operation ? LANE_EACH : LANE_AND, 1, operation > 4);
}

/* The destination plus or minus the product of two registers. */
static bool accumulate(const struct simd *simd, u8 a, u8 b, u8 size, u8 element, bool subtracts)
{
	lane_emit(simd->lanes, LANE_MULTIPLY, TEMP2, size, element, a, b);
	lane_emit(simd->lanes, subtracts ? LANE_SUBTRACT : LANE_ADD, simd->d, size, element,
		  simd->d, TEMP2);
	return true;
}

static bool three_same(const struct simd *simd)
{
	u32 opcode = field(simd->word, 15, 11);

	switch (opcode) {
	case 0x03:
		return logical(simd);
	case 0x10:
		return each(simd, simd->is_unsigned ? LANE_SUBTRACT : LANE_ADD, simd->element,
			    false);
	case 0x12:
		return accumulate(simd, simd->n, simd->m, simd->size, simd->element,
				  simd->is_unsigned);
	case 0x13:
		return each(simd, simd->is_unsigned ? LANE_EACH : LANE_MULTIPLY, simd->element,
			    false);
	case 0x14:
	case 0x15:
	case 0x17:
		return pairwise(simd, simd->element);
	case 0x18 ... 0x1f:
		if (opcode == (simd->is_unsigned ? 0x19 : 0x1d)) /* fmlal */
			return false;
		if (simd->is_unsigned &&
		    (opcode == 0x18 || opcode == 0x1e || (opcode == 0x1a && !bit(simd->word, 23))))
			return pairwise(simd, float_element(simd));
		return each(simd, LANE_EACH, float_element(simd), opcode == 0x19);
	default:
		return each(simd, LANE_EACH, simd->element, opcode == 0x0f);
	}
}

/* saddl, uaddw, smull, umlal and their kin */
static bool three_different(const struct simd *simd)
{
	u32 opcode = field(simd->word, 15, 12);
	u8 first = opcode & 1 ? simd->n : TEMP0, wide = 2 * simd->element;

	if (simd->element == 8 || (opcode > 3 && opcode != 8 && opcode != 10 && opcode != 12))
		return false;
	widen(simd, TEMP0, simd->n, simd->element);
	widen(simd, TEMP1, simd->m, simd->element);
	if (opcode == 8 || opcode == 10)
		return accumulate(simd, TEMP0, TEMP1, VECTOR_BYTES, wide, opcode == 10);
	lane_emit(simd->lanes,
		  opcode == 12 ? LANE_MULTIPLY
		  : opcode & 2 ? LANE_SUBTRACT
			       : LANE_ADD,
		  simd->d, VECTOR_BYTES, wide, first, TEMP1);
	return true;
}

static bool two_registers(const struct simd *simd)
{
	u32 opcode = field(simd->word, 16, 12);
	u8 element = opcode < 0x0c ? simd->element : float_element(simd), source = simd->n;
	u8 size = simd->size;

	if (opcode == 0x12 && !simd->is_unsigned) /* xtn */
		return narrow(simd, simd->n, simd->element);
	if (opcode == 0x16) { /* fcvtn */
		lane_emit(simd->lanes, LANE_EACH, TEMP0, VECTOR_BYTES, element, simd->n);
		return narrow(simd, TEMP0, element / 2);
	}
	if (!opcode && !simd->is_unsigned) { /* rev64 */
		struct lane_op *op =
			lane_emit(simd->lanes, LANE_MOVE, simd->d, size, element, source);

		for (int i = 0; i < size / element; i++)
			lane_pick(op, i, 0, i ^ (8 / element - 1));
		return true;
	}
	if (opcode == 0x17) { /* fcvtl */
		widen(simd, TEMP0, simd->n, element / 2);
		source = TEMP0;
		size = VECTOR_BYTES;
	} else if (opcode == 2 || opcode == 6) { /* saddlp, sadalp */
		element *= 2;
	} else if (opcode < 2 || (opcode >= 0x10 && opcode < 0x18)) {
		return false;
	}
	lane_emit(simd->lanes, LANE_EACH, simd->d, size, element, source,
		  opcode == 3 || opcode == 6 ? simd->d : REG_NONE);
	return true;
}

static bool across_lanes(const struct simd *simd)
{
	lane_emit(simd->lanes, LANE_ANY, simd->d, VECTOR_BYTES, 1, simd->n);
	return true;
}

/* dup, ins, smov and umov */
static bool copy(const struct simd *simd)
{
	u32 word = simd->word, lane = field(word, 20, 16), operation = field(word, 14, 11);
	u8 element = lane & -lane, start = lane >> 1 & -element;

	if (!element || element > 8)
		return false;
	if (simd->is_unsigned || operation == 3)
		lane_pick(lane_emit(simd->lanes, LANE_MOVE, simd->d, VECTOR_BYTES, element, simd->d,
				    simd->is_unsigned ? simd->n : reg_or_zero(word, RN)),
			  start / element, 1, simd->is_unsigned ? operation / element : 0);
	else if (operation == 1)
		arm64_lanes_repeat(simd->lanes, simd->d, simd->size, element, reg_or_zero(word, RN),
				   0);
	else if (!operation)
		arm64_lanes_repeat(simd->lanes, simd->d, bit(word, 28) ? element : simd->size,
				   element, simd->n, start);
	else
		lane_resize(lane_emit(simd->lanes, LANE_MOVE, reg_or_zero(word, RD), simd->size / 2,
				      simd->size / 2, simd->n),
			    start, 0, element, operation == 5);
	return true;
}

/* uzp, trn and zip */
static bool interleave(const struct simd *simd)
{
	struct lane_op *op = lane_emit(simd->lanes, LANE_MOVE, simd->d, simd->size, simd->element,
				       simd->n, simd->m);
	int count = op->size / op->element, part = bit(simd->word, 14);

	for (int i = 0; i < count; i++) {
		if (field(simd->word, 13, 12) == 1)
			lane_pick(op, i, (2 * i + part) / count, (2 * i + part) % count);
		else if (field(simd->word, 13, 12) == 2)
			lane_pick(op, i, i & 1, (i & ~1) + part);
		else
			lane_pick(op, i, i & 1, (part * count + i) / 2);
	}
	return true;
}

static bool extract(const struct simd *simd)
{
	struct lane_op *op =
		lane_emit(simd->lanes, LANE_MOVE, simd->d, simd->size, 1, simd->n, simd->m);
	int shift = field(simd->word, 14, 11) % op->size;

	for (int i = 0; i < op->size; i++)
		lane_pick(op, i, (i + shift) / op->size, (i + shift) % op->size);
	return true;
}

/* tbx keeps the old byte where tbl gives zero, so all of the old vector may matter. */
static bool look_up(const struct simd *simd)
{
	bool keeps = bit(simd->word, 12);
	u8 sources[LANE_MAX_SOURCES] = { simd->m }, count = field(simd->word, 14, 13) + 1;

	for (int i = 0; i < count; i++)
		sources[i + 1] = REG_VECTOR + (simd->n + i) % 32;

	struct lane_op *op = lane_emit_from(simd->lanes, LANE_PERMUTE, keeps ? TEMP0 : simd->d,
					    simd->size, 1, sources, count + 1);

	op->number = VECTOR_BYTES;
	op->overflow = LANE_ZERO_IF_PAST;
	if (keeps)
		lane_emit(simd->lanes, LANE_EACH, simd->d, simd->size, 1, simd->d, TEMP0);
	return true;
}

/* movi, mvni, fmov, and orr and bic with an immediate */
static bool immediate(const struct simd *simd)
{
	u32 mode = field(simd->word, 15, 12);
	u64 byte = field(simd->word, 18, 16) << 5 | field(simd->word, 9, 5), pattern = 0;
	bool inverts = simd->is_unsigned, combines = mode < 12 && mode & 1;

	if (mode == 15) {
		lane_emit(simd->lanes, LANE_ANY, simd->d, simd->size, 1, REG_NONE);
		return true;
	}
	if (mode < 8)
		pattern = (byte << mode / 2 * 8) * 0x100000001;
	else if (mode < 12)
		pattern = (byte << (mode & 2) * 4) * 0x1000100010001;
	else if (mode < 14)
		pattern = (((byte + 1) << (mode - 11) * 8) - 1) * 0x100000001;
	else if (!inverts)
		pattern = byte * 0x101010101010101;
	for (int i = 0; mode == 14 && inverts && i < 8; i++)
		pattern |= (byte >> i & 1) * 0xff << 8 * i;
	lane_emit_constant(simd->lanes, combines ? TEMP0 : simd->d, simd->size,
			   inverts && mode < 14 ? ~pattern : pattern);
	if (combines)
		lane_emit(simd->lanes, inverts ? LANE_AND : LANE_EACH, simd->d, simd->size, 1,
			  simd->d, TEMP0);
	return true;
}

static void shift_by(const struct simd *simd, enum lane_kind kind, u8 dst, u8 source, u8 size,
		     u8 element, u8 count)
{
	lane_emit(simd->lanes, kind, dst, size, element, source)->number = count;
}

static bool shift(const struct simd *simd)
{
	u32 amount = field(simd->word, 22, 16), opcode = field(simd->word, 15, 11);
	u8 element = 1 << (28 - __builtin_clz(amount));
	u8 left = amount - 8 * element, right = 16 * element - amount;

	if (!opcode) {
		shift_by(simd, simd->is_unsigned ? LANE_SHIFT_RIGHT : LANE_SHIFT_SIGNED, simd->d,
			 simd->n, simd->size, element, right);
	} else if (opcode == 0x0a && !simd->is_unsigned) {
		shift_by(simd, LANE_SHIFT_LEFT, simd->d, simd->n, simd->size, element, left);
	} else if (opcode == 0x14 && element < 8) { /* sshll, and so sxtl */
		widen(simd, TEMP0, simd->n, element);
		shift_by(simd, LANE_SHIFT_LEFT, simd->d, TEMP0, VECTOR_BYTES, 2 * element, left);
	} else if (opcode == 0x10 && !simd->is_unsigned && element < 8) { /* shrn */
		shift_by(simd, LANE_SHIFT_RIGHT, TEMP0, simd->n, VECTOR_BYTES, 2 * element, right);
		narrow(simd, TEMP0, element);
	} else {
		lane_emit(simd->lanes, LANE_ANY, simd->d, simd->size, 1, simd->n, simd->d);
	}
	return true;
}

/* fmul, fmla, fmls and mul by one element, of a vector or of a scalar. */
static bool by_element(const struct simd *simd)
{
	u32 word = simd->word, opcode = field(word, 15, 12);
	u8 size = bit(word, 28) ? simd->element : simd->size;

	if (simd->element < 4 || simd->is_unsigned ||
	    (opcode != 1 && opcode != 5 && opcode != 8 && opcode != 9))
		return false;
	arm64_lanes_repeat(simd->lanes, TEMP0, size, simd->element, simd->m,
			   8 * bit(word, 11) + (simd->element == 4 ? 4 * bit(word, 21) : 0));
	lane_emit(simd->lanes, opcode == 8 ? LANE_MULTIPLY : LANE_EACH, simd->d, size,
		  simd->element, simd->n, TEMP0, opcode < 8 ? simd->d : REG_NONE);
	return true;
}

/* Between a general and a floating-point register. */
static bool conversion(const struct simd *simd, u8 width)
{
	u32 word = simd->word, operation = field(word, 18, 16);
	bool is_upper = bit(word, 19), moves = operation >= 6 && !bit(word, 20);

	if (moves && operation == 7)
		lane_pick(lane_emit(simd->lanes, LANE_MOVE, simd->d, is_upper ? 16 : width, width,
				    simd->d, reg_or_zero(word, RN)),
			  is_upper, 1, 0);
	else if (moves)
		arm64_lanes_repeat(simd->lanes, reg_or_zero(word, RD), width, width, simd->n,
				   8 * is_upper);
	else if (operation == 2 || operation == 3) /* scvtf, ucvtf */
		lane_emit(simd->lanes, LANE_ANY, simd->d, width, 1, REG_NONE);
	else
		lane_emit(simd->lanes, LANE_EACH, REG_NONE, width, width, simd->n);
	return true;
}

static bool scalar_float(const struct simd *simd)
{
	static const u8 widths[] = { 4, 8, 8, 2 };
	u32 word = simd->word;
	u8 width = widths[field(word, 23, 22)];
	u8 sources[] = { simd->n, simd->m, vector_reg(word, RA) }, count = 2, dst = simd->d;

	if (bit(word, 24))
		count = 3;
	else if (!bit(word, 21) || !field(word, 15, 10))
		return conversion(simd, width);
	else if (field(word, 14, 10) == 0x10)
		count = 1;
	else if (field(word, 12, 10) == 4) /* fmov of an immediate */
		count = 0;
	else if (field(word, 13, 10) == 8 || field(word, 11, 10) == 1) /* fcmp, fccmp */
		dst = REG_NONE;
	if (field(word, 13, 10) == 8 && !bit(word, 24) && bit(word, 3)) /* against zero */
		count = 1;

	bool is_move = count == 1 && field(word, 20, 10) == 0x10;

	lane_emit_from(simd->lanes, is_move ? LANE_MOVE : LANE_EACH, dst, width, width, sources,
		       count);
	/* The result of fcvt may be wider than its source. */
	if (count == 1 && !is_move && dst != REG_NONE)
		lane_emit(simd->lanes, LANE_ANY, dst, 8, 1, dst);
	return true;
}

static const struct {
	u32 mask, value;
	bool (*describe)(const struct simd *simd);
} classes[] = {
	{ 0x5e000000, 0x1e000000, scalar_float },
	{ 0x9f200400, 0x0e200400, three_same },
	{ 0x9f200c00, 0x0e200000, three_different },
	{ 0x9f3e0c00, 0x0e200800, two_registers },
	{ 0x8f3e0c00, 0x0e300800, across_lanes },
	{ 0xdf3e0c00, 0x5e200800, across_lanes },
	{ 0x8fe08400, 0x0e000400, copy },
	{ 0xbf208c00, 0x0e000800, interleave },
	{ 0xbfe08400, 0x2e000000, extract },
	{ 0xbfe08c00, 0x0e000000, look_up },
	{ 0x9ff80400, 0x0f000400, immediate },
	{ 0x9f800400, 0x0f000400, shift },
	{ 0x8f000400, 0x0f000000, by_element },
};

void arm64_lanes_simd(u32 word, struct lane_insn *lanes)
{
	struct simd simd = {
		word,
		lanes,
		vector_reg(word, RD),
		vector_reg(word, RN),
		vector_reg(word, RM),
		.size = bit(word, 30) ? 16 : 8,
		.element = 1 << field(word, 23, 22),
		.is_high = bit(word, 30),
		.is_unsigned = bit(word, 29),
	};
	size_t i = 0;

	while (i < G_N_ELEMENTS(classes) && (word & classes[i].mask) != classes[i].value)
		i++;
	if (i < G_N_ELEMENTS(classes) && classes[i].describe(&simd))
		return;
	/* With an element of 2 bytes, Rm has four bits. Only the hashes have an Ra. */
	lane_emit(lanes, LANE_ANY, simd.d, VECTOR_BYTES, 1, simd.d, simd.n, simd.m,
		  bit(word, 24) ? REG_VECTOR + field(word, 19, 16) : REG_NONE,
		  bit(word, 31) ? vector_reg(word, RA) : REG_NONE);
}
