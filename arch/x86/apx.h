/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Intel's APX, which capstone does not know. Nearly all of it is an older instruction with more
 * registers or a destination of its own. So it is rewritten as that older instruction, in which
 * unused registers stand in for r16 to r31, and the result is corrected afterwards.
 */
#pragma once

#include "arch/x86/encoding.h"

/* How the instruction differs from the older one, apart from its registers. */
enum apx_kind {
	APX_SAME,
	APX_PAIRED,	   /* pushp and popp, which only add a hint */
	APX_ZEROES_UPPER,  /* setzu and imulzu */
	APX_COMPARE_IF,	   /* ccmp and ctest */
	APX_MOVE_IF,	   /* cfcmov to the reg field, rewritten as cmov */
	APX_MOVE_TO_RM_IF, /* cfcmov to the r/m field, rewritten as mov */
	APX_SWAP_BYTES,	   /* movbe between registers, rewritten as mov */
	APX_PUSH_TWO,	   /* rewritten as a push of the second register */
	APX_POP_TWO,	   /* likewise */
	APX_JUMP_ABSOLUTE, /* rewritten as a move of the target to rax */
};

struct apx {
	u8 code[X86_MAX_LENGTH + 8]; /* the older instruction, and what follows it */
	u8 size;
	s8 extra_length;  /* how much longer the real instruction is */
	u8 kind;	  /* enum apx_kind */
	u8 real[8];	  /* what each of r8 to r15 stands in for, or 0 if it is itself */
	u8 added_reg;	  /* the new destination, or the first of two on the stack; or REG_NONE */
	u8 width;	  /* of @added_reg */
	u8 condition;	  /* as the low bits of a jcc's opcode */
	u8 default_flags; /* what ccmp and ctest leave if the condition fails */
	bool keeps_flags, is_wide;
};

/* False if the instruction at @code makes no use of APX. */
bool apx_rewrite(struct apx *apx, const u8 *code, size_t size);

struct general;

/* Lower what differs in a rewritten instruction. False if nothing does. */
bool apx_lower(const struct apx *apx, struct general *general);
/* Turn the lowering of the older instruction into that of the real one. */
void apx_restore(const struct apx *apx, struct insn *insn);

/* The real instruction's text, from that of the older one. The caller frees it. */
char *apx_text(const struct apx *apx, const char *older);
