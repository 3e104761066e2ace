/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How an architecture's lowering fills in a struct insn. */
#pragma once

#include <string.h>

#include "arch/insn.h"

enum {
	TEMP0 = REG_TEMP,
	TEMP1,
	TEMP2,
	TEMP3,
};

/* The low @count bits of @value as a signed number; @count is 1 to 64. */
static inline s64 sign_extend(u64 value, unsigned int count)
{
	return (s64)(value << (64 - count)) >> (64 - count);
}

static inline void insn_start(struct insn *insn, u64 address)
{
	memset(insn, 0, offsetof(struct insn, mem));
	insn->address = address;
	insn->target_reg = REG_NONE;
}

/* Add a memory operand. The emit_load() and emit_store() that follow refer to it. */
static inline struct mem_operand *emit_mem(struct insn *insn, u8 base, s64 disp, u16 width,
					   u8 direction)
{
	struct mem_operand *mem = &insn->mem[insn->mem_count++];

	*mem = (struct mem_operand){
		.disp = disp,
		.width = width,
		.base = base,
		.index = REG_NONE,
		.scale = 1,
		.direction = direction,
	};
	return mem;
}

/* A result that goes to REG_NONE, as one for a zero register does, is left out. */
static inline void emit_op(struct insn *insn, struct op op)
{
	if (op.dst == REG_NONE && op.kind != OP_STORE && op.kind != OP_COMPARE)
		return;
	if (op.dst < REG_TEMP)
		insn->written |= BIT(op.dst);
	insn->ops[insn->op_count++] = op;
}

static inline void emit_binary(struct insn *insn, enum op_kind kind, u8 dst, u8 a, u8 b, u8 width)
{
	emit_op(insn, (struct op){ .kind = kind, .dst = dst, .a = a, .b = b, .width = width });
}

static inline void emit_with_imm(struct insn *insn, enum op_kind kind, u8 dst, u8 a, u64 imm,
				 u8 width)
{
	emit_op(insn, (struct op){ .kind = kind,
				   .dst = dst,
				   .a = a,
				   .b = REG_NONE,
				   .imm = sign_extend(imm, 8 * width),
				   .width = width });
}

/* @dst gets a value that is worked out from @a and @b in a way that is not modelled. */
static inline void emit_derived(struct insn *insn, u8 dst, u8 a, u8 b, u8 width)
{
	emit_binary(insn, OP_CLOBBER, dst, a == REG_NONE ? b : a, a == REG_NONE ? REG_NONE : b,
		    width);
}

static inline void emit_clobber(struct insn *insn, u8 dst, u8 width)
{
	emit_derived(insn, dst, REG_NONE, REG_NONE, width);
}

static inline void emit_clobbers(struct insn *insn, u64 regs)
{
	for (; regs; regs &= regs - 1)
		emit_clobber(insn, __builtin_ctzll(regs), 8);
}

/* The whole of @dst becomes @value, cut to @width bytes. */
static inline void emit_constant(struct insn *insn, u8 dst, u64 value, u8 width)
{
	emit_with_imm(insn, OP_ADD, dst, REG_NONE, value & low_bits(8 * width), 8);
}

/* dst = a + b * scale + imm, in its simplest form, so that a copy always looks the same. */
static inline void emit_add(struct insn *insn, u8 dst, u8 a, u8 b, s64 scale, u64 imm, u8 width)
{
	if (a == b) {
		a = REG_NONE;
		scale++;
	}
	if (a == REG_NONE && scale == 1) {
		a = b;
		b = REG_NONE;
	}
	if (b == REG_NONE || !scale) {
		b = REG_NONE;
		scale = 0;
	}
	if (a == REG_NONE && b == REG_NONE)
		emit_constant(insn, dst, imm, width);
	else if (scale != (s32)scale)
		emit_derived(insn, dst, a, b, width);
	else
		emit_op(insn, (struct op){ .kind = OP_ADD,
					   .dst = dst,
					   .a = a,
					   .b = b,
					   .scale = scale,
					   .imm = sign_extend(imm, 8 * width),
					   .width = width });
}

static inline void emit_add_imm(struct insn *insn, u8 dst, u8 a, u64 imm, u8 width)
{
	emit_add(insn, dst, a, REG_NONE, 0, imm, width);
}

static inline void emit_copy(struct insn *insn, u8 dst, u8 src, u8 width)
{
	emit_add_imm(insn, dst, src, 0, width);
}

/* Widen the low @width bytes of @src. */
static inline void emit_extend(struct insn *insn, u8 dst, u8 src, u8 width, bool is_signed)
{
	emit_op(insn, (struct op){ .kind = OP_ADD,
				   .dst = dst,
				   .a = src,
				   .b = REG_NONE,
				   .width = width,
				   .is_signed = is_signed });
}

/* The scale of a left shift. One that is too great for struct op ends in OP_CLOBBER. */
static inline s64 shift_scale(unsigned int count)
{
	return BIT(count < 32 ? count : 32);
}

static inline void emit_shift_right(struct insn *insn, u8 dst, u8 src, u8 count, u8 width,
				    bool is_signed)
{
	emit_op(insn, (struct op){ .kind = OP_SHIFT_RIGHT,
				   .dst = dst,
				   .a = src,
				   .b = REG_NONE,
				   .imm = count,
				   .width = width,
				   .is_signed = is_signed });
}

static inline void emit_load(struct insn *insn, u8 dst, u8 offset, u8 width, bool is_signed)
{
	emit_op(insn, (struct op){ .kind = OP_LOAD,
				   .dst = dst,
				   .a = REG_NONE,
				   .b = REG_NONE,
				   .imm = offset,
				   .width = width,
				   .operand = insn->mem_count - 1,
				   .is_signed = is_signed });
}

static inline void emit_store(struct insn *insn, u8 src, u8 offset, u16 width)
{
	emit_op(insn, (struct op){ .kind = OP_STORE,
				   .dst = REG_NONE,
				   .a = src,
				   .b = REG_NONE,
				   .imm = offset,
				   .width = width <= UINT8_MAX ? width : 0,
				   .operand = insn->mem_count - 1 });
}

/* Only the low 8 bytes of a vector register are followed, into it and out of it. */
static inline void emit_load_low(struct insn *insn, u8 dst, u8 offset, u8 width)
{
	emit_load(insn, dst, offset, width < 8 ? width : 8, false);
}

static inline void emit_store_low(struct insn *insn, u8 src, u8 offset, u8 width)
{
	emit_store(insn, src, offset, width < 8 ? width : 8);
	if (width > 8)
		emit_store(insn, REG_NONE, offset + 8, width - 8);
}
