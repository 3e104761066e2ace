/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The capstone handles behind struct decoder. */
#pragma once

#include <capstone.h>

#include "arch/arch.h"

struct decoder {
	csh text;	   /* for people to read */
	csh operands;	   /* with details; 0 where lowering reads the bits itself */
	cs_insn *decoded;  /* the buffer for @operands */
	struct memo *memo; /* what @operands need not be asked again, or NULL */
};

struct decoder *decoder_create(cs_arch arch, cs_mode mode, bool with_operands);
void decoder_destroy(struct decoder *decoder);

/* The text of the instruction that is exactly these bytes, or NULL if capstone has none. */
char *decoder_text(struct decoder *decoder, const u8 *code, size_t length, u64 address);
/* That text, or else the bytes. */
char *decoder_format(struct decoder *decoder, const u8 *code, size_t length, u64 address);
