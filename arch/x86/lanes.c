// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Describe a vector instruction byte by byte. One that is in no table here is taken to use all of
 * every register that it names, so a gap makes an answer wider and never wrong.
 */
#include <glib.h>

#include "arch/x86/apx.h"
#include "arch/x86/vector.h"
#include "arch/x86/x86.h"

/* The size of an element, where it is not a plain number of bytes. */
enum {
	BY_W = 128,   /* 4 or 8 */
	BY_EVEX_W,    /* the same, but 4 without EVEX, where W means nothing */
	SMALL_BY_W,   /* 1 or 2 */
	BY_PREFIX,    /* a float or a double */
	BYTES_OR_ANY, /* of vmovdqu: with f2 it is SMALL_BY_W, and otherwise BY_W */
};

enum {
	UNARY = 1 << 0,	     /* the first operand is not an input */
	READS_OLD = 1 << 1,  /* the destination is one */
	SCALAR = 1 << 2,     /* only the lowest element is worked on */
	SELF_ZEROS = 1 << 3, /* with two equal sources the result is 0 */
	SELF_ONES = 1 << 4,  /* or has every bit set */
};

struct lane_form {
	u8 first, last; /* opcodes */
	u8 variants;
	u8 element;
	shuffle_fn *describe; /* or NULL, for @kind with @traits */
	u8 kind;
	u8 traits;
};

static shuffle_fn gather, multiply_halves, convert, convert_scalar, compare_scalars, blend_by_mask;

/* In each table the first match counts. */
/* clang-format off */
static const struct lane_form forms_0f[] = {
	{ 0x10, 0x11, PF3 | PF2, BY_PREFIX, shuffle_move_scalar },
	{ 0x10, 0x11, ANY, BY_PREFIX, shuffle_copy },			/* movups */
	{ 0x12, 0x12, PF3 | PF2, BY_PREFIX, shuffle_duplicate },
	{ 0x16, 0x16, PF3, 4, shuffle_duplicate },
	{ 0x14, 0x14, ANY, BY_PREFIX, shuffle_unpack_low },
	{ 0x15, 0x15, ANY, BY_PREFIX, shuffle_unpack_high },
	{ 0x12, 0x17, ANY, 8, shuffle_move_half },
	{ 0x28, 0x29, ANY, BY_PREFIX, shuffle_copy },			/* movaps */
	{ 0x2a, 0x2a, PF3 | PF2, BY_PREFIX, convert_scalar },		/* cvtsi2sd */
	{ 0x2b, 0x2b, NP | P66, BY_PREFIX, shuffle_copy },		/* movntps */
	{ 0x2c, 0x2d, PF3 | PF2, BY_PREFIX, convert_scalar },		/* cvtsd2si */
	{ 0x2e, 0x2f, NP | P66, BY_PREFIX, compare_scalars },		/* ucomiss */
	{ 0x50, 0x50, ANY, BY_PREFIX, NULL, LANE_ANY, UNARY },		/* movmskps */
	{ 0x51, 0x53, ANY, BY_PREFIX, NULL, LANE_EACH, UNARY },		/* sqrtps */
	{ 0x54, 0x54, ANY, BY_PREFIX, NULL, LANE_AND },
	{ 0x57, 0x57, ANY, BY_PREFIX, NULL, LANE_EACH, SELF_ZEROS },	/* xorps */
	{ 0x5a, 0x5a, NP, 8, convert },					/* cvtps2pd */
	{ 0x5a, 0x5a, P66, 4, convert },
	{ 0x5a, 0x5a, PF3, 8, convert_scalar },
	{ 0x5a, 0x5a, PF2, 4, convert_scalar },
	{ 0x5b, 0x5b, ANY, 4, convert },				/* cvtdq2ps */
	{ 0x55, 0x5f, ANY, BY_PREFIX, NULL, LANE_EACH },		/* arithmetic */
	{ 0x60, 0x60, P66, 1, shuffle_unpack_low },
	{ 0x61, 0x61, P66, 2, shuffle_unpack_low },
	{ 0x62, 0x62, P66, 4, shuffle_unpack_low },
	{ 0x63, 0x63, P66, 1, shuffle_pack },
	{ 0x64, 0x64, P66, 1, NULL, LANE_EACH },			/* pcmpgt */
	{ 0x65, 0x65, P66, 2, NULL, LANE_EACH },
	{ 0x66, 0x66, P66, 4, NULL, LANE_EACH },
	{ 0x67, 0x67, P66, 1, shuffle_pack },
	{ 0x68, 0x68, P66, 1, shuffle_unpack_high },
	{ 0x69, 0x69, P66, 2, shuffle_unpack_high },
	{ 0x6a, 0x6a, P66, 4, shuffle_unpack_high },
	{ 0x6b, 0x6b, P66, 2, shuffle_pack },
	{ 0x6c, 0x6c, P66, 8, shuffle_unpack_low },
	{ 0x6d, 0x6d, P66, 8, shuffle_unpack_high },
	{ 0x6e, 0x6e, P66, BY_W, shuffle_copy_low },			/* movd */
	{ 0x6f, 0x6f, ANY, BYTES_OR_ANY, shuffle_copy },		/* movdqa */
	{ 0x70, 0x70, P66, 4, shuffle_in_blocks },			/* pshufd */
	{ 0x70, 0x70, PF3 | PF2, 2, shuffle_in_blocks },
	{ 0x71, 0x71, P66, 2, shuffle_shift },
	{ 0x72, 0x72, P66, BY_EVEX_W, shuffle_shift },
	{ 0x73, 0x73, P66, 8, shuffle_shift },
	{ 0x74, 0x74, P66, 1, NULL, LANE_EACH, SELF_ONES },		/* pcmpeq */
	{ 0x75, 0x75, P66, 2, NULL, LANE_EACH, SELF_ONES },
	{ 0x76, 0x76, P66, 4, NULL, LANE_EACH, SELF_ONES },
	{ 0x7c, 0x7d, P66, 8, shuffle_pack },				/* haddpd */
	{ 0x7c, 0x7d, PF2, 4, shuffle_pack },
	{ 0x7e, 0x7e, P66 | PF3, BY_W, shuffle_copy_low },		/* movq */
	{ 0x7f, 0x7f, ANY, BYTES_OR_ANY, shuffle_copy },
	{ 0xc2, 0xc2, ANY, BY_PREFIX, NULL, LANE_EACH },		/* cmpps */
	{ 0xc4, 0xc4, P66, 2, shuffle_insert },
	{ 0xc5, 0xc5, P66, 2, shuffle_extract },
	{ 0xc6, 0xc6, ANY, BY_PREFIX, shuffle_two_in_blocks },
	{ 0xd0, 0xd0, P66, 8, NULL, LANE_EACH },			/* addsubpd */
	{ 0xd0, 0xd0, PF2, 4, NULL, LANE_EACH },
	{ 0xd4, 0xd4, P66, 8, NULL, LANE_ADD },
	{ 0xd5, 0xd5, P66, 2, NULL, LANE_MULTIPLY },
	{ 0xd6, 0xd6, P66, 8, shuffle_copy_low },
	{ 0xd7, 0xd7, P66, 1, NULL, LANE_ANY, UNARY },			/* pmovmskb */
	{ 0xd8, 0xd8, P66, 1, NULL, LANE_EACH },			/* saturation, minimum */
	{ 0xd9, 0xd9, P66, 2, NULL, LANE_EACH },
	{ 0xdb, 0xdb, P66, BY_EVEX_W, NULL, LANE_AND },
	{ 0xdd, 0xdd, P66, 2, NULL, LANE_EACH },
	{ 0xda, 0xde, P66, 1, NULL, LANE_EACH },
	{ 0xdf, 0xdf, P66, BY_EVEX_W, NULL, LANE_EACH },		/* pandn */
	{ 0xe0, 0xe0, P66, 1, NULL, LANE_EACH },			/* pavg, pmulh */
	{ 0xe3, 0xe5, P66, 2, NULL, LANE_EACH },
	{ 0xe6, 0xe6, PF3, 8, convert },				/* cvtdq2pd */
	{ 0xe6, 0xe6, P66 | PF2, 4, convert },
	{ 0xe7, 0xe7, P66, 4, shuffle_copy },				/* movntdq */
	{ 0xe8, 0xe8, P66, 1, NULL, LANE_EACH },
	{ 0xeb, 0xeb, P66, BY_EVEX_W, NULL, LANE_EACH },		/* por */
	{ 0xec, 0xec, P66, 1, NULL, LANE_EACH },
	{ 0xe9, 0xee, P66, 2, NULL, LANE_EACH },
	{ 0xef, 0xef, P66, BY_EVEX_W, NULL, LANE_EACH, SELF_ZEROS },	/* pxor */
	{ 0xf0, 0xf0, PF2, 4, shuffle_copy },				/* lddqu */
	{ 0xf4, 0xf4, P66, 8, multiply_halves },			/* pmuludq */
	{ 0xf5, 0xf5, P66, 4, NULL, LANE_EACH },			/* pmaddwd */
	{ 0xf6, 0xf6, P66, 8, NULL, LANE_EACH },			/* psadbw */
	{ 0xf8, 0xf8, P66, 1, NULL, LANE_SUBTRACT },
	{ 0xf9, 0xf9, P66, 2, NULL, LANE_SUBTRACT },
	{ 0xfa, 0xfa, P66, 4, NULL, LANE_SUBTRACT },
	{ 0xfb, 0xfb, P66, 8, NULL, LANE_SUBTRACT },
	{ 0xfc, 0xfc, P66, 1, NULL, LANE_ADD },
	{ 0xfd, 0xfd, P66, 2, NULL, LANE_ADD },
	{ 0xfe, 0xfe, P66, 4, NULL, LANE_ADD },
};

#define FUSED(opcode) { opcode, (opcode) + 9, P66, BY_W, NULL, LANE_EACH, READS_OLD }

static const struct lane_form forms_0f38[] = {
	{ 0x00, 0x00, P66, 1, shuffle_permute_in_blocks },		/* pshufb */
	{ 0x02, 0x02, P66, 4, shuffle_pack },				/* phaddd */
	{ 0x04, 0x04, P66, 2, NULL, LANE_EACH },			/* pmaddubsw */
	{ 0x0c, 0x0c, P66, 4, shuffle_permute_in_blocks },
	{ 0x0d, 0x0d, P66, 8, shuffle_permute_in_blocks },
	{ 0x10, 0x10, LEGACY | P66, 1, shuffle_blend_by_sign },
	{ 0x14, 0x14, LEGACY | P66, 4, shuffle_blend_by_sign },
	{ 0x15, 0x15, LEGACY | P66, 8, shuffle_blend_by_sign },
	{ 0x10, 0x15, PF3, 0, shuffle_truncate },
	{ 0x16, 0x16, P66, BY_W, shuffle_permute },			/* vpermps */
	{ 0x19, 0x19, VEX | P66, 8, shuffle_broadcast },
	{ 0x18, 0x1b, P66, BY_W, shuffle_broadcast },
	{ 0x1c, 0x1c, P66, 1, NULL, LANE_EACH, UNARY },			/* pabs */
	{ 0x1d, 0x1d, P66, 2, NULL, LANE_EACH, UNARY },
	{ 0x1e, 0x1f, P66, BY_EVEX_W, NULL, LANE_EACH, UNARY },
	{ 0x20, 0x25, PF3, 0, shuffle_truncate },
	{ 0x20, 0x25, P66, 0, shuffle_extend },
	{ 0x26, 0x26, ANY, SMALL_BY_W, NULL, LANE_EACH },		/* vptestm */
	{ 0x27, 0x27, ANY, BY_W, NULL, LANE_EACH },
	{ 0x28, 0x28, P66, 8, multiply_halves },			/* pmuldq */
	{ 0x29, 0x29, P66, 8, NULL, LANE_EACH, SELF_ONES },
	{ 0x2a, 0x2a, P66, 4, shuffle_copy },				/* movntdqa */
	{ 0x2b, 0x2b, P66, 2, shuffle_pack },
	{ 0x2c, 0x2c, VEX, 4, shuffle_masked_move },
	{ 0x2e, 0x2e, VEX, 4, shuffle_masked_move },
	{ 0x2d, 0x2f, VEX, 8, shuffle_masked_move },
	{ 0x30, 0x35, PF3, 0, shuffle_truncate },
	{ 0x30, 0x35, P66, 0, shuffle_extend },
	{ 0x36, 0x36, P66, BY_W, shuffle_permute },			/* vpermd */
	{ 0x37, 0x37, P66, 8, NULL, LANE_EACH },
	{ 0x38, 0x38, P66, 1, NULL, LANE_EACH },			/* minimum, maximum */
	{ 0x3c, 0x3c, P66, 1, NULL, LANE_EACH },
	{ 0x3a, 0x3a, P66, 2, NULL, LANE_EACH },
	{ 0x3e, 0x3e, P66, 2, NULL, LANE_EACH },
	{ 0x39, 0x3f, P66, BY_EVEX_W, NULL, LANE_EACH },
	{ 0x40, 0x40, P66, BY_EVEX_W, NULL, LANE_MULTIPLY },
	{ 0x45, 0x47, P66, BY_W, NULL, LANE_EACH },			/* vpsllv */
	{ 0x50, 0x53, P66, 4, NULL, LANE_EACH, READS_OLD },		/* vpdpbusd */
	{ 0x58, 0x5b, P66, BY_W, shuffle_broadcast },
	{ 0x64, 0x65, EVEX | P66, BY_W, blend_by_mask },		/* vpblendmd */
	{ 0x66, 0x66, EVEX | P66, SMALL_BY_W, blend_by_mask },
	{ 0x75, 0x75, P66, SMALL_BY_W, shuffle_permute_two },		/* vpermi2 */
	{ 0x76, 0x77, P66, BY_W, shuffle_permute_two },
	{ 0x78, 0x78, P66, 1, shuffle_broadcast },
	{ 0x7a, 0x7a, P66, 1, shuffle_broadcast },
	{ 0x79, 0x7b, P66, 2, shuffle_broadcast },
	{ 0x7c, 0x7c, P66, BY_W, shuffle_broadcast },
	{ 0x7d, 0x7d, P66, SMALL_BY_W, shuffle_permute_two },		/* vpermt2 */
	{ 0x7e, 0x7f, P66, BY_W, shuffle_permute_two },
	{ 0x8c, 0x8c, VEX, BY_W, shuffle_masked_move },
	{ 0x8d, 0x8d, P66, SMALL_BY_W, shuffle_permute },		/* vpermb */
	{ 0x8e, 0x8e, VEX, BY_W, shuffle_masked_move },
	{ 0x90, 0x93, P66, BY_W, gather },
	FUSED(0x96),
	{ 0xa0, 0xa3, P66, BY_W, gather },				/* scatters */
	FUSED(0xa6),
	FUSED(0xb6),
};

static const struct lane_form forms_0f3a[] = {
	{ 0x00, 0x01, P66, 8, shuffle_across_blocks },			/* vpermq */
	{ 0x02, 0x02, P66, 4, shuffle_blend },
	{ 0x03, 0x03, P66, BY_W, shuffle_align_elements },
	{ 0x04, 0x04, P66, 4, shuffle_in_blocks },			/* vpermilps */
	{ 0x05, 0x05, P66, 8, shuffle_in_blocks },
	{ 0x06, 0x06, P66, 8, shuffle_halves },
	{ 0x08, 0x08, P66, 4, NULL, LANE_EACH, UNARY },			/* roundps */
	{ 0x09, 0x09, P66, 8, NULL, LANE_EACH, UNARY },
	{ 0x0a, 0x0a, P66, 4, NULL, LANE_EACH, UNARY | SCALAR },
	{ 0x0b, 0x0b, P66, 8, NULL, LANE_EACH, UNARY | SCALAR },
	{ 0x0c, 0x0c, P66, 4, shuffle_blend },
	{ 0x0d, 0x0d, P66, 8, shuffle_blend },
	{ 0x0e, 0x0e, P66, 2, shuffle_blend },
	{ 0x0f, 0x0f, P66, 1, shuffle_align_bytes },
	{ 0x14, 0x17, P66, BY_W, shuffle_extract },
	{ 0x18, 0x18, P66, BY_W, shuffle_insert },
	{ 0x1a, 0x1a, P66, BY_W, shuffle_insert },
	{ 0x19, 0x1b, P66, BY_W, shuffle_extract },
	{ 0x1e, 0x1f, P66, BY_W, NULL, LANE_EACH },			/* vpcmpd */
	{ 0x21, 0x21, P66, 4, shuffle_insert_float },
	{ 0x20, 0x22, P66, BY_W, shuffle_insert },
	{ 0x23, 0x23, P66, BY_W, shuffle_blocks },
	{ 0x25, 0x25, P66, BY_W, NULL, LANE_EACH, READS_OLD },		/* vpternlog */
	{ 0x38, 0x38, P66, BY_W, shuffle_insert },
	{ 0x3a, 0x3a, P66, BY_W, shuffle_insert },
	{ 0x39, 0x3b, P66, BY_W, shuffle_extract },
	{ 0x3e, 0x3f, P66, SMALL_BY_W, NULL, LANE_EACH },		/* vpcmpb */
	{ 0x43, 0x43, P66, BY_W, shuffle_blocks },
	{ 0x46, 0x46, P66, 8, shuffle_halves },
	{ 0x4a, 0x4a, VEX, 4, shuffle_blend_by_sign },
	{ 0x4b, 0x4b, VEX, 8, shuffle_blend_by_sign },
	{ 0x4c, 0x4c, VEX, 1, shuffle_blend_by_sign },
};
/* clang-format on */

static const struct lane_form *find_form(const struct encoding *encoding)
{
	static const struct {
		const struct lane_form *forms;
		size_t count;
	} maps[] = {
		[MAP_0F] = { forms_0f, G_N_ELEMENTS(forms_0f) },
		[MAP_0F38] = { forms_0f38, G_N_ELEMENTS(forms_0f38) },
		[MAP_0F3A] = { forms_0f3a, G_N_ELEMENTS(forms_0f3a) },
	};

	for (size_t i = 0; encoding->map < G_N_ELEMENTS(maps) && i < maps[encoding->map].count;
	     i++) {
		const struct lane_form *form = &maps[encoding->map].forms[i];

		if (form_covers(form->first, form->last, form->variants, encoding))
			return form;
	}
	return NULL;
}

static u8 element_size(const struct encoding *encoding, u8 element)
{
	switch (element) {
	case BY_W:
		return 4 << encoding->is_wide;
	case BY_EVEX_W:
		return 4 << (encoding->is_wide && encoding->scheme == SCHEME_EVEX);
	case SMALL_BY_W:
		return 1 << encoding->is_wide;
	case BY_PREFIX:
		return encoding->selector == SELECT_66 || encoding->selector == SELECT_F2 ? 8 : 4;
	case BYTES_OR_ANY:
		return (encoding->selector == SELECT_F2 ? 1 : 4) << encoding->is_wide;
	default:
		return element;
	}
}

static void gather(const struct lane_operands *operands)
{
	const struct encoding *encoding = operands->encoding;
	bool is_evex = encoding->scheme == SCHEME_EVEX, scatters = encoding->opcode >= 0xa0;
	u8 indexes = REG_VECTOR + encoding->sib_index + (is_evex ? encoding->vvvv & 16 : 0);
	u8 index_bytes = encoding->opcode & 1 ? 8 : 4, element = operands->element;
	u8 size = operands->size / MAX(index_bytes, element) * element;
	u8 dst = is_evex ? operands->dst : TEMP0;
	struct lane_op *op =
		lane_emit(operands->lanes, LANE_GATHER, scatters ? REG_NONE : dst, size, element,
			  indexes, scatters ? operands->second : REG_NONE);

	op->index_bytes = index_bytes;
	op->number = encoding->sib_scale;
	if (is_evex)
		return;
	lane_emit(operands->lanes, LANE_BLEND_BY_SIGN, operands->dst, size, element, operands->old,
		  TEMP0, operands->first);
	lane_emit_constant(operands->lanes, operands->first, size, 0);
}

static void multiply_halves(const struct lane_operands *operands)
{
	const u8 factors[] = { operands->first, operands->second };

	for (int i = 0; i < 2; i++)
		lane_resize(lane_emit(operands->lanes, LANE_MOVE, TEMP1 + i, operands->size, 8,
				      factors[i]),
			    0, 8, 4, operands->encoding->map == MAP_0F38);
	lane_emit(operands->lanes, LANE_MULTIPLY, operands->dst, operands->size, 8, TEMP1, TEMP2);
}

/* Between floats, doubles and integers. The table has the size of the result's elements. */
static void convert(const struct lane_operands *operands)
{
	const struct encoding *encoding = operands->encoding;
	bool is_wide = (encoding->scheme == SCHEME_EVEX && encoding->is_wide) ||
		       (operands->element == 4 && encoding->opcode != 0x5b);
	u8 from = is_wide ? 8 : 4, to = operands->element;
	struct lane_op *op = lane_emit(operands->lanes, LANE_CONVERT, operands->dst,
				       operands->size / MAX(from, to) * to, to, operands->second);

	op->number = from;
	for (int i = 0; i < op->size; i++)
		op->map[i] = i / to * from;
}

/* The result is @element bytes from TEMP0, and the rest of the first operand. */
static void merge_scalar(const struct lane_operands *operands)
{
	lane_pick(lane_emit(operands->lanes, LANE_MOVE, operands->dst, 16, operands->element,
			    operands->first, TEMP0),
		  0, 1, 0);
}

static void convert_scalar(const struct lane_operands *operands)
{
	bool to_general = operands->dst < REG_VECTOR;
	struct lane_op *op = lane_emit(operands->lanes, LANE_CONVERT, to_general ? REG_NONE : TEMP0,
				       8, 8, operands->second);

	op->number = operands->width;
	memset(op->map, 0, sizeof(op->map));
	if (!to_general)
		merge_scalar(operands);
}

static void compare_scalars(const struct lane_operands *operands)
{
	lane_emit(operands->lanes, LANE_EACH, REG_NONE, operands->element, operands->element,
		  operands->old, operands->second);
}

/* The mask is applied afterwards, with the first operand in place of the old value. */
static void blend_by_mask(const struct lane_operands *operands)
{
	shuffle_copy(operands);
}

static bool is_scalar(const struct vector *vector, const struct lane_form *form)
{
	return form->traits & SCALAR || vector->form->size == SIZE_BY_W ||
	       (vector->form->size == SIZE_BY_PREFIX && vector->encoding->selector >= SELECT_F3);
}

static void describe_arithmetic(const struct vector *vector, const struct lane_form *form,
				const struct lane_operands *operands)
{
	const struct encoding *encoding = vector->encoding;
	bool scalar = is_scalar(vector, form), is_self = operands->first == operands->second;
	bool to_nothing = operands->dst == REG_NONE;
	/* vpternlog has the truth table of its result as its immediate. */
	bool is_all_ones =
		encoding->map == MAP_0F3A && encoding->opcode == 0x25 && encoding->imm == 0xff;
	const u8 sources[] = { operands->first, operands->second, operands->old };

	if (is_all_ones || (is_self && form->traits & (SELF_ZEROS | SELF_ONES))) {
		lane_emit_constant(operands->lanes, operands->dst, operands->size,
				   form->traits & SELF_ZEROS ? 0 : UINT64_MAX);
		return;
	}
	lane_emit_from(operands->lanes, form->kind, scalar && !to_nothing ? TEMP0 : operands->dst,
		       scalar ? operands->element : operands->size, operands->element,
		       sources + (form->traits & UNARY ? 1 : 0),
		       form->traits & UNARY	  ? 1
		       : form->traits & READS_OLD ? 3
						  : 2);
	if (!scalar || to_nothing)
		return;

	struct lane_operands merged = *operands;

	merged.first = form->traits & READS_OLD ? operands->old : operands->first;
	merge_scalar(&merged);
}

/* Send the result of the last operation through the instruction's mask register. */
static void apply_mask(const struct lane_form *form, const struct lane_operands *operands)
{
	struct lane_insn *lanes = operands->lanes;
	struct lane_op *last = &lanes->ops[lanes->count - 1];
	u8 dst = last->dst, element = operands->element ?: last->element;
	u8 kept = form->describe == blend_by_mask ? operands->first : operands->old;

	if (last->kind == LANE_GATHER && dst == REG_NONE)
		return;
	/* A scalar's mask leaves the other elements alone, so it is taken as not known. */
	bool is_partial = form->describe == shuffle_move_scalar || last->sources[1] == TEMP0;

	if (operands->encoding->zeroes || dst == REG_NONE || dst == LANE_MEMORY)
		kept = REG_NONE;
	last->dst = TEMP3;
	if (is_partial)
		lane_emit(lanes, LANE_EACH, dst, last->size, element, kept, TEMP3);
	else
		lane_emit(lanes, LANE_BLEND, dst, last->size, element, kept, TEMP3,
			  LANE_MASK + operands->encoding->mask);
}

/* Only the ways in which a mask register gets a constant are followed. */
static bool describe_mask_register(const struct vector *vector, struct lane_insn *lanes)
{
	const struct encoding *encoding = vector->encoding;
	u8 dst = LANE_MASK + encoding->reg % 8, source = LANE_MASK + encoding->rm % 8;
	u8 size = (encoding->selector ? 1 : 2) << (encoding->is_wide ? 2 : 0);

	if (encoding->scheme != SCHEME_VEX || encoding->map != MAP_0F)
		return false;
	if (encoding->opcode == 0x46 && encoding->rm == encoding->vvvv) /* kxnor */
		lane_emit_constant(lanes, dst, size, UINT64_MAX);
	else if (encoding->opcode == 0x90) /* kmov */
		lane_emit(lanes, LANE_MOVE, dst, size, 1,
			  encoding->has_memory ? LANE_MEMORY : source);
	else if (encoding->opcode == 0x92)
		lane_emit(lanes, LANE_MOVE, dst,
			  encoding->selector == SELECT_F2 ? 4 << encoding->is_wide : size, 1,
			  encoding_general_reg(encoding->rm));
	else if (encoding->opcode >= 0x41 && encoding->opcode <= 0x4b)
		lane_emit(lanes, LANE_ANY, dst, 8, 1, REG_NONE);
	else
		return encoding->opcode == 0x77 ||
		       (encoding->opcode >= 0x91 && encoding->opcode <= 0x99);
	return true;
}

static struct lane_operands operands_of(const struct vector *vector, struct lane_insn *lanes)
{
	const struct encoding *encoding = vector->encoding;
	u8 rm = encoding->has_memory ? LANE_MEMORY : vector->rm;
	bool to_rm = vector->form->destination == TO_RM;
	struct lane_operands operands = {
		.encoding = encoding,
		.lanes = lanes,
		.dst = to_rm ? rm : vector_destination(vector),
		.old = to_rm ? vector->rm : vector->reg,
		.second = to_rm ? vector->reg : rm,
		/* Between registers, the length's bits may give a way of rounding. */
		.size = encoding->is_broadcast && !encoding->has_memory ? LANE_MAX_BYTES
									: encoding->vector_bytes,
		.width = vector->width,
	};

	if (vector->form->destination == TO_VVVV)
		operands.old = operands.dst;
	operands.first = encoding->scheme == SCHEME_LEGACY ? operands.old : vector->vvvv;
	if (encoding->is_broadcast && encoding->has_memory && !to_rm) {
		struct lane_operands broadcast = operands;

		broadcast.dst = operands.second = TEMP2;
		broadcast.element = 4;
		shuffle_broadcast(&broadcast);
	}
	return operands;
}

static bool may_write_mask(const struct vector *vector)
{
	return vector->encoding->scheme != SCHEME_LEGACY && !(vector->traits & SETS_FLAGS) &&
	       vector->form->destination != TO_RM && vector_destination(vector) == REG_NONE;
}

static void describe(const u8 *code, size_t size, struct lane_insn *lanes)
{
	struct encoding encoding;
	struct vector vector;

	if (!encoding_parse(&encoding, code, size) || !vector_init(&vector, &encoding) ||
	    (vector.traits & GENERAL_REG && vector.traits & GENERAL_RM) ||
	    describe_mask_register(&vector, lanes))
		return;

	const struct lane_form *form = find_form(&encoding);
	struct lane_operands operands = operands_of(&vector, lanes);

	if (vector.traits & MMX && !encoding.selector) {
		lanes->count = 0;
		return;
	}
	if (!form) {
		/* sha256rnds2 reads xmm0 without naming it. */
		bool reads_xmm0 = encoding.map == MAP_0F38 && encoding.opcode == 0xcb;

		lane_emit(lanes, LANE_ANY, operands.dst, LANE_MAX_BYTES, 1, operands.first,
			  operands.second, operands.old, reads_xmm0 ? REG_VECTOR : REG_NONE);
	} else {
		operands.element = element_size(&encoding, form->element);
		if (form->describe)
			form->describe(&operands);
		else
			describe_arithmetic(&vector, form, &operands);
		if (encoding.mask)
			apply_mask(form, &operands);
	}
	if (may_write_mask(&vector))
		lane_emit(lanes, LANE_ANY, LANE_MASK + encoding.reg % 8, 8, 1, REG_NONE);
	/* A gather clears its mask, and vp2intersect writes a pair. */
	if (vector.traits & GATHERS && encoding.mask)
		lane_emit_constant(lanes, LANE_MASK + encoding.mask, 8, 0);
	else if (encoding.map == MAP_0F38 && encoding.opcode == 0x68)
		lane_emit(lanes, LANE_ANY, LANE_MASK + (encoding.reg % 8 ^ 1), 8, 1, REG_NONE);
}

static void restore_register(const struct apx *apx, u8 *reg)
{
	if (*reg >= R8 && *reg <= R15 && apx->real[*reg - R8])
		*reg = apx->real[*reg - R8];
}

void x86_lower_lanes(const u8 *code, const struct insn *insn, struct lane_insn *lanes)
{
	struct apx apx;

	lanes->count = lanes->memory_bytes = 0;
	if (!apx_rewrite(&apx, code, insn->length)) {
		describe(code, insn->length, lanes);
		return;
	}
	describe(apx.code, apx.size, lanes);
	for (struct lane_op *op = lanes->ops; op < lanes->ops + lanes->count; op++) {
		restore_register(&apx, &op->dst);
		for (u8 i = 0; i < op->source_count; i++)
			restore_register(&apx, &op->sources[i]);
	}
}
