// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Where the bytes go in the instructions that only move them. Most work on each block of 16 bytes
 * by itself.
 */
#include <glib.h>

#include "arch/x86/vector.h"

#define BLOCK 16

/* A move from the first and second operands, as sources 0 and 1. */
static struct lane_op *move_two(const struct lane_operands *operands, u8 size, u8 element)
{
	return lane_emit(operands->lanes, LANE_MOVE, operands->dst, size, element, operands->first,
			 operands->second);
}

static struct lane_op *move_one(const struct lane_operands *operands, u8 size, u8 element)
{
	return lane_emit(operands->lanes, LANE_MOVE, operands->dst, size, element,
			 operands->second);
}

static void clear_element(struct lane_op *op, unsigned int index)
{
	for (unsigned int i = 0; i < op->element; i++)
		op->map[index * op->element + i] = LANE_ZERO;
}

void shuffle_copy(const struct lane_operands *operands)
{
	move_one(operands, operands->size, operands->element);
}

/* movd, movq */
void shuffle_copy_low(const struct lane_operands *operands)
{
	move_one(operands, operands->width, operands->width);
}

/* movss and movsd keep the rest of a register, unless they load. */
void shuffle_move_scalar(const struct lane_operands *operands)
{
	if (operands->encoding->has_memory)
		shuffle_copy_low(operands);
	else
		lane_pick(move_two(operands, BLOCK, operands->width), 0, 1, 0);
}

/* movlps, movhps, movhlps, movlhps */
void shuffle_move_half(const struct lane_operands *operands)
{
	const struct encoding *encoding = operands->encoding;
	bool is_high = encoding->opcode & 4;

	if (encoding->opcode & 1)
		lane_pick(move_one(operands, 8, 8), 0, 0, is_high);
	else
		lane_pick(move_two(operands, BLOCK, 8), is_high, 1,
			  !is_high && !encoding->has_memory);
}

/* movddup, movsldup, movshdup */
void shuffle_duplicate(const struct lane_operands *operands)
{
	struct lane_op *op = move_one(operands, operands->size, operands->element);

	for (int i = 0; i < op->size / op->element; i++)
		lane_pick(op, i, 0, (i & ~1) + (operands->encoding->opcode == 0x16));
}

void shuffle_broadcast(const struct lane_operands *operands)
{
	struct lane_op *op = move_one(operands, operands->size, operands->element);

	for (int i = 0; i < op->size; i++)
		op->map[i] = i % (operands->width ?: operands->element);
}

/* The narrow and wide sizes of the six forms that change the size of elements. */
static const u8 narrow_sizes[] = { 1, 1, 1, 2, 2, 4 }, wide_sizes[] = { 2, 4, 8, 4, 8, 8 };

/* pmovsx, pmovzx */
void shuffle_extend(const struct lane_operands *operands)
{
	u8 opcode = operands->encoding->opcode, narrow = narrow_sizes[opcode & 7];

	lane_resize(move_one(operands, operands->size, wide_sizes[opcode & 7]), 0, narrow, narrow,
		    opcode < 0x30);
}

/* vpmovqd and its kin. Those that saturate look at the whole element. */
void shuffle_truncate(const struct lane_operands *operands)
{
	u8 opcode = operands->encoding->opcode, narrow = narrow_sizes[opcode & 7];
	u8 wide = wide_sizes[opcode & 7];
	struct lane_op *op = move_one(operands, operands->width, narrow);

	lane_resize(op, 0, wide, narrow, false);
	if (opcode >= 0x30)
		return;
	op->kind = LANE_CONVERT;
	op->number = wide;
	for (int i = 0; i < op->size; i++)
		op->map[i] = i / narrow * wide;
}

static void unpack(const struct lane_operands *operands, bool is_high)
{
	struct lane_op *op = move_two(operands, operands->size, operands->element);
	int count = BLOCK / op->element;

	for (int i = 0; i < op->size / op->element; i++)
		lane_pick(op, i, i & 1, i - i % count + (is_high * count + i % count) / 2);
}

void shuffle_unpack_low(const struct lane_operands *operands)
{
	unpack(operands, false);
}

void shuffle_unpack_high(const struct lane_operands *operands)
{
	unpack(operands, true);
}

/* packuswb, haddps and their kin make each element from twice as many bytes. */
void shuffle_pack(const struct lane_operands *operands)
{
	struct lane_op *op = move_two(operands, operands->size, operands->element);

	op->kind = LANE_CONVERT;
	op->number = 2 * op->element;
	for (int i = 0; i < op->size; i++)
		op->map[i] =
			lane_byte(i % BLOCK / 8, i - i % BLOCK + (i % 8 - i % op->element) * 2);
}

/* The element of its own block that the immediate picks for element @index. */
static int pick_in_block(const struct lane_operands *operands, int index)
{
	u8 imm = operands->encoding->imm;

	if (operands->element == 8)
		return (index & ~1) + (imm >> index & 1);
	return (index & ~3) + (imm >> index % 4 * 2 & 3);
}

/* pshufd, pshuflw, pshufhw, and vpermilps with an immediate */
void shuffle_in_blocks(const struct lane_operands *operands)
{
	struct lane_op *op = move_one(operands, operands->size, operands->element);
	bool is_high = operands->encoding->selector == SELECT_F3;

	for (int i = 0; i < op->size / op->element; i++) {
		if (op->element > 2 || (i / 4 & 1) == is_high)
			lane_pick(op, i, 0, pick_in_block(operands, i));
	}
}

/* shufps, shufpd */
void shuffle_two_in_blocks(const struct lane_operands *operands)
{
	struct lane_op *op = move_two(operands, operands->size, operands->element);

	for (int i = 0; i < op->size / op->element; i++)
		lane_pick(op, i, i * op->element % BLOCK / 8, pick_in_block(operands, i));
}

/* vpermq with an immediate */
void shuffle_across_blocks(const struct lane_operands *operands)
{
	struct lane_op *op = move_one(operands, operands->size, 8);

	for (int i = 0; i < op->size / 8; i++)
		lane_pick(op, i, 0, (i & ~3) + (operands->encoding->imm >> i % 4 * 2 & 3));
}

/* vshufi32x4 */
void shuffle_blocks(const struct lane_operands *operands)
{
	struct lane_op *op = move_two(operands, operands->size, BLOCK);
	int count = op->size / BLOCK;

	for (int i = 0; i < count; i++)
		lane_pick(op, i, i >= count / 2,
			  operands->encoding->imm >> i * count / 2 & (count - 1));
}

/* vperm2i128 */
void shuffle_halves(const struct lane_operands *operands)
{
	struct lane_op *op = move_two(operands, 2 * BLOCK, BLOCK);

	for (int i = 0; i < 2; i++) {
		u8 control = operands->encoding->imm >> 4 * i;

		lane_pick(op, i, control >> 1 & 1, control & 1);
		if (control & 8)
			clear_element(op, i);
	}
}

/* Each @block bytes are those of the second operand and then the first, less the lowest @shift. */
static void align(const struct lane_operands *operands, int block, int shift)
{
	struct lane_op *op = move_two(operands, operands->size, operands->element);

	for (int i = 0; i < op->size; i++) {
		int from = i % block + shift;

		op->map[i] = from < 2 * block
				     ? lane_byte(from < block, i - i % block + from % block)
				     : LANE_ZERO;
	}
}

void shuffle_align_bytes(const struct lane_operands *operands)
{
	align(operands, BLOCK, operands->encoding->imm);
}

void shuffle_align_elements(const struct lane_operands *operands)
{
	align(operands, operands->size,
	      operands->encoding->imm * operands->element % operands->size);
}

/* The shifts and rotations by an immediate, which the reg field tells apart. */
void shuffle_shift(const struct lane_operands *operands)
{
	static const u8 kinds[8] = {
		LANE_EACH,	   LANE_EACH, LANE_SHIFT_RIGHT, LANE_MOVE,
		LANE_SHIFT_SIGNED, LANE_EACH, LANE_SHIFT_LEFT,	LANE_MOVE,
	};
	u8 group = encoding_group(operands->encoding), count = operands->encoding->imm;
	struct lane_op *op = move_one(operands, operands->size, operands->element);

	op->kind = kinds[group];
	op->number = count;
	for (int i = 0; op->kind == LANE_MOVE && i < op->size; i++) {
		int from = i % BLOCK + (group == 3 ? count : -count);

		op->map[i] = from >= 0 && from < BLOCK ? i - i % BLOCK + from : LANE_ZERO;
	}
}

void shuffle_blend(const struct lane_operands *operands)
{
	struct lane_op *op = move_two(operands, operands->size, operands->element);

	for (int i = 0; i < op->size / op->element; i++)
		lane_pick(op, i, operands->encoding->imm >> i % 8 & 1, i);
}

/* blendvps has its mask in xmm0, or with VEX in a register that the immediate names. */
void shuffle_blend_by_sign(const struct lane_operands *operands)
{
	lane_emit(operands->lanes, LANE_BLEND_BY_SIGN, operands->dst, operands->size,
		  operands->element, operands->first, operands->second,
		  REG_VECTOR + (operands->encoding->imm >> 4));
}

/* vmaskmovps */
void shuffle_masked_move(const struct lane_operands *operands)
{
	lane_emit(operands->lanes, LANE_BLEND_BY_SIGN, operands->dst, operands->size,
		  operands->element, REG_NONE, operands->second,
		  REG_VECTOR + operands->encoding->vvvv);
}

/* pinsrq, vinserti128 */
void shuffle_insert(const struct lane_operands *operands)
{
	struct lane_op *op = move_two(operands, operands->size, operands->width);

	lane_pick(op, operands->encoding->imm % MAX(op->size / op->element, 1), 1, 0);
}

/* insertps */
void shuffle_insert_float(const struct lane_operands *operands)
{
	struct lane_op *op = move_two(operands, BLOCK, 4);
	u8 imm = operands->encoding->imm;

	lane_pick(op, imm >> 4 & 3, 1, operands->encoding->has_memory ? 0 : imm >> 6);
	for (int i = 0; i < 4; i++) {
		if (imm >> i & 1)
			clear_element(op, i);
	}
}

/* pextrq, vextracti128 */
void shuffle_extract(const struct lane_operands *operands)
{
	u8 width = operands->width ?: operands->element;

	lane_pick(move_one(operands, width, width), 0, 0,
		  operands->encoding->imm % MAX(operands->size / width, 1));
}

/* vpermd */
void shuffle_permute(const struct lane_operands *operands)
{
	lane_emit(operands->lanes, LANE_PERMUTE, operands->dst, operands->size, operands->element,
		  operands->first, operands->second)
		->number = operands->size;
}

/* pshufb, and vpermilps with a vector of indexes. vpermilpd has its index in bit 1. */
void shuffle_permute_in_blocks(const struct lane_operands *operands)
{
	u8 indexes = operands->second;

	if (operands->element == 8) {
		lane_emit(operands->lanes, LANE_SHIFT_RIGHT, TEMP1, operands->size, 8, indexes)
			->number = 1;
		indexes = TEMP1;
	}

	struct lane_op *op = lane_emit(operands->lanes, LANE_PERMUTE, operands->dst, operands->size,
				       operands->element, indexes, operands->first);

	op->number = BLOCK;
	op->overflow = op->element == 1 ? LANE_ZERO_IF_NEGATIVE : LANE_WRAPS;
}

/* vpermt2d overwrites its first table, and vpermi2d its indexes. */
void shuffle_permute_two(const struct lane_operands *operands)
{
	bool overwrites_table = operands->encoding->opcode & 8;

	lane_emit(operands->lanes, LANE_PERMUTE, operands->dst, operands->size, operands->element,
		  overwrites_table ? operands->first : operands->old,
		  overwrites_table ? operands->old : operands->first, operands->second)
		->number = operands->size;
}
