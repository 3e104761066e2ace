/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The fields of an x86 instruction. Capstone fails on or mis-sizes many vector and system
 * instructions, differently in each version, so those are lowered from these fields.
 */
#pragma once

#include "arch/emit.h"

#define X86_MAX_LENGTH 15

enum scheme {
	SCHEME_LEGACY,
	SCHEME_VEX,
	SCHEME_EVEX,
};

enum opcode_map {
	MAP_PLAIN,
	MAP_0F,
	MAP_0F38,
	MAP_0F3A,
	MAP_FP16 = 5,
	MAP_FP16_FMA,
	MAP_MSR,
	MAP_XOP8, /* AMD's, after the prefix 8f */
	MAP_XOP9,
	MAP_XOPA,
};

/* The prefix that selects among instructions with one opcode, as VEX numbers them. */
enum selector {
	SELECT_NONE,
	SELECT_66,
	SELECT_F3,
	SELECT_F2,
};

struct encoding {
	u8 scheme;   /* enum scheme */
	u8 map;	     /* enum opcode_map */
	u8 selector; /* enum selector */
	u8 opcode;
	u8 segment; /* enum segment */
	bool has_rex, has_lock, has_operand_size, has_address_size;
	bool is_wide; /* the W bit */
	u8 vector_bytes;
	bool is_masked, is_broadcast;
	u8 mask;     /* the number of the mask register */
	bool zeroes; /* elements that the mask leaves out are cleared, not kept */

	u8 length;
	u8 form_length, imm_length; /* a displacement may lie between the two */
	s64 whole_imm;		    /* sign-extended */
	bool has_modrm;
	u8 modrm, imm;
	u8 reg, rm, vvvv; /* with their extension bits, in the encoding's order */
	bool has_memory, is_relative;
	bool has_short_disp; /* which EVEX scales by the size of the access */
	u8 base, index;	     /* DWARF numbers */
	u8 scale;
	u8 sib_index, sib_scale; /* as encoded, for an index that is a vector register */
	s32 disp;
};

/* False if the bytes end too soon. */
bool encoding_parse(struct encoding *encoding, const u8 *code, size_t size);

size_t encoding_count_legacy_prefixes(const u8 *code, size_t size);
/* For an instruction without a VEX or EVEX prefix. */
bool encoding_opcode_has_modrm(enum opcode_map map, u8 opcode);

/* The DWARF number of a general register, from its number in an encoding. */
u8 encoding_general_reg(u8 number);

/* Add the memory operand. EVEX counts a short displacement in units of @disp_unit bytes. */
struct mem_operand *encoding_emit_mem(const struct encoding *encoding, struct insn *insn, u16 width,
				      u16 disp_unit, u8 direction);

/* Apply the prefixes that change an address. */
void encoding_apply_prefixes(const struct encoding *encoding, struct mem_operand *mem);

static inline bool encoding_is_x87(const struct encoding *encoding)
{
	return encoding->map == MAP_PLAIN && (encoding->opcode & 0xf8) == 0xd8;
}

/* The three bits of ModRM that extend the opcode of a group. */
static inline u8 encoding_group(const struct encoding *encoding)
{
	return encoding->modrm >> 3 & 7;
}

/* The size of an integer operand that is not a byte. */
static inline u8 encoding_width(const struct encoding *encoding)
{
	if (encoding->is_wide)
		return 8;
	return encoding->has_operand_size ? 2 : 4;
}
