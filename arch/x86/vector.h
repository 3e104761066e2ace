/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files that lower vector instructions share. */
#pragma once

#include "arch/lanes.h"
#include "arch/x86/forms.h"

struct vector {
	const struct encoding *encoding;
	const struct form *form;
	struct insn *insn;
	u16 traits;	  /* the form's, as they hold for this instruction */
	u8 width;	  /* of the r/m operand */
	u8 reg, rm, vvvv; /* REG_NONE for memory and for registers that are not followed */
};

/* Fill in all but @vector->insn. False if the instruction has no form. */
bool vector_init(struct vector *vector, const struct encoding *encoding);
/* The register that gets the result, or REG_NONE. */
u8 vector_destination(const struct vector *vector);

/* The operands of an instruction, in the terms of arch/lanes.h. */
struct lane_operands {
	const struct encoding *encoding;
	struct lane_insn *lanes;
	u8 dst;
	u8 old;		  /* what is in the destination before */
	u8 first, second; /* of one source, it is the second */
	u8 size;	  /* of the vector */
	u8 width;	  /* of the r/m operand */
	u8 element;
};

/* shuffles.c: each of these describes one family of instructions that move bytes. */
typedef void shuffle_fn(const struct lane_operands *operands);

shuffle_fn shuffle_copy, shuffle_copy_low, shuffle_move_scalar, shuffle_move_half;
shuffle_fn shuffle_duplicate, shuffle_broadcast, shuffle_extend, shuffle_truncate;
shuffle_fn shuffle_unpack_low, shuffle_unpack_high, shuffle_pack;
shuffle_fn shuffle_in_blocks, shuffle_two_in_blocks, shuffle_across_blocks, shuffle_blocks;
shuffle_fn shuffle_halves, shuffle_align_bytes, shuffle_align_elements, shuffle_shift;
shuffle_fn shuffle_blend, shuffle_blend_by_sign, shuffle_masked_move;
shuffle_fn shuffle_insert, shuffle_insert_float, shuffle_extract;
shuffle_fn shuffle_permute, shuffle_permute_in_blocks, shuffle_permute_two;

/* lanes.c */
void x86_lower_lanes(const u8 *code, const struct insn *insn, struct lane_insn *lanes);
