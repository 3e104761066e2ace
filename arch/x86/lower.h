/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files that lower x86 instructions share. */
#pragma once

#include <capstone.h>

#include "arch/x86/encoding.h"
#include "arch/x86/x86.h"

/* An explicit operand. It is an immediate if it is neither in memory nor a register. */
struct operand {
	enum {
		OPERAND_IMMEDIATE,
		OPERAND_REGISTER,
		OPERAND_MEMORY,
	} kind;
	u8 reg; /* REG_NONE unless it is a general register */
	u8 width;
	bool is_high_byte; /* ah, bh, ch or dh */
	s64 imm;
	const x86_op_mem *address;
};

/* A general-purpose instruction as capstone decoded it, with the destination first. */
struct general {
	struct insn *insn;
	const struct encoding *encoding;
	x86_insn id;
	u8 count;
	struct operand operands[3];
};

/* Fill in the rest of @general, which has its encoding and instruction. */
void general_read(struct general *general, const cs_insn *decoded);
/* The address that an operand in memory stands for. */
struct mem_operand operand_address(const struct general *general, const struct operand *operand);
/* Add an operand in memory to the instruction, and the OP_STORE of @stored if it is written. */
struct mem_operand *operand_access(const struct general *general, const struct operand *operand,
				   u8 direction, u8 stored);
/* The register with an operand's value: its own, @temp after loading it, or else REG_NONE. */
u8 operand_read(const struct general *general, const struct operand *operand, u8 temp);
/* Replace a register or memory with a value that is not modelled and comes from @a and @b. */
void operand_overwrite(const struct general *general, const struct operand *operand, u8 a, u8 b);

/* Each returns false, having done nothing, for an instruction that is not of its kind. */
bool x86_lower_vector(const struct encoding *encoding, struct insn *insn);
bool x86_lower_system(const struct encoding *encoding, struct insn *insn);
bool x86_lower_string(const struct encoding *encoding, struct insn *insn);
bool x86_lower_move(const struct general *general);
bool x86_lower_arithmetic(const struct general *general);
bool x86_lower_control(const struct general *general);
