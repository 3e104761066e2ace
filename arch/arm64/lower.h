/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the files that lower arm64 instructions share. They read the bits themselves: the encoding
 * is regular, and capstone 4 lacks atomics, pointer authentication, SVE and more. An encoding that
 * is not allocated may be lowered like its neighbours, since it never runs.
 */
#pragma once

#include "arch/arm64/arm64.h"
#include "arch/emit.h"

/* Bits @high down to @low, as the architecture manual writes them. */
static inline u32 field(u32 word, unsigned int high, unsigned int low)
{
	return word >> low & low_bits(high - low + 1);
}

static inline s64 signed_field(u32 word, unsigned int high, unsigned int low)
{
	return sign_extend(word >> low, high - low + 1);
}

static inline bool bit(u32 word, unsigned int number)
{
	return word >> number & 1;
}

/* Where a register's number starts, by its usual name. */
enum reg_field {
	RD = 0,
	RT = 0,
	RN = 5,
	RA = 10,
	RT2 = 10,
	RM = 16,
	RS = 16,
};

static inline u8 reg_or_sp(u32 word, enum reg_field at)
{
	return word >> at & 31;
}

/* REG_NONE for the zero register. */
static inline u8 reg_or_zero(u32 word, enum reg_field at)
{
	return reg_or_sp(word, at) == SP ? REG_NONE : reg_or_sp(word, at);
}

static inline u8 vector_reg(u32 word, enum reg_field at)
{
	return REG_VECTOR + reg_or_sp(word, at);
}

/* A register that can be an input: for the zero register, @temp after it has been cleared. */
static inline u8 input_reg(struct insn *insn, u32 word, enum reg_field at, u8 temp)
{
	if (reg_or_zero(word, at) != REG_NONE)
		return reg_or_zero(word, at);
	emit_constant(insn, temp, 0, 8);
	return temp;
}

/* Of the registers of a data-processing instruction. */
static inline u8 data_width(u32 word)
{
	return bit(word, 31) ? 8 : 4;
}

/* Nearly every instruction that writes a register names it in its lowest bits. */
void arm64_lower_undecoded(u32 word, struct insn *insn);

/* One for each of the top-level groups of encodings. */
void arm64_lower_data_immediate(u32 word, struct insn *insn);
void arm64_lower_data_register(u32 word, struct insn *insn);
void arm64_lower_control(u32 word, struct insn *insn);
void arm64_lower_memory(u32 word, struct insn *insn);
void arm64_lower_simd(u32 word, struct insn *insn);
void arm64_lower_sme(u32 word, struct insn *insn);
void arm64_lower_sve(u32 word, struct insn *insn);

/* Whether a gather or scatter with a vector of addresses adds an immediate, or else a register. */
static inline bool arm64_sve_adds_immediate(u32 word)
{
	return field(word, 30, 29) == 3 ? field(word, 15, 13) == 5 : bit(word, 21);
}
