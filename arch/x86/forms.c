// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/x86/forms.h"

#include <glib.h>

#define GENERAL (GENERAL_REG | GENERAL_RM | INTEGER)

/* In each table the first match counts. */
/* clang-format off */
static const struct form forms_0f[] = {
	{ 0x02, 0x03, LEGACY, 2, TO_REG, GENERAL | SETS_FLAGS },	/* lar, lsl */
	{ 0x0f, 0x0f, LEGACY, 8, TO_NOTHING },				/* 3DNow! */
	{ 0x10, 0x10, ANY, SIZE_BY_PREFIX, TO_REG, MOVES },		/* movups, movsd */
	{ 0x11, 0x11, ANY, SIZE_BY_PREFIX, TO_RM, MOVES },
	{ 0x12, 0x12, NP | P66, 8, TO_REG, MOVES },			/* movlps */
	{ 0x12, 0x12, PF2, SIZE_DUPLICATE, TO_REG, MOVES },		/* movddup */
	{ 0x13, 0x13, ANY, 8, TO_RM, MOVES },
	{ 0x14, 0x14, P66, SIZE_VECTOR, TO_REG, KEEPS_LOW },		/* unpcklpd */
	{ 0x16, 0x16, NP | P66, 8, TO_REG, KEEPS_LOW },			/* movhps */
	{ 0x17, 0x17, ANY, 8, TO_RM },
	{ 0x12, 0x16, ANY, SIZE_VECTOR },
	{ 0x28, 0x28, ANY, SIZE_VECTOR, TO_REG, MOVES },		/* movaps */
	{ 0x29, 0x29, ANY, SIZE_VECTOR, TO_RM, MOVES },
	{ 0x2a, 0x2a, PF3 | PF2, SIZE_BY_W, TO_REG, GENERAL_RM | INTEGER }, /* cvtsi2sd */
	{ 0x2a, 0x2a, ANY, 8 },
	{ 0x2b, 0x2b, ANY, SIZE_BY_PREFIX, TO_RM, MOVES },		/* movntps */
	{ 0x2c, 0x2d, PF3 | PF2, SIZE_BY_PREFIX, TO_REG, GENERAL_REG | FLOAT }, /* cvtsd2si */
	{ 0x2c, 0x2d, NP, 8, TO_NOTHING, FLOAT },
	{ 0x2c, 0x2d, P66, 16, TO_NOTHING, FLOAT },
	{ 0x2e, 0x2f, NP | PF3, 4, TO_NOTHING, FLOAT | SETS_FLAGS },		/* ucomiss */
	{ 0x2e, 0x2f, ANY, 8, TO_NOTHING, FLOAT | SETS_FLAGS },
	{ 0x41, 0x4b, VEX, 0, TO_NOTHING },				/* logic on masks */
	{ 0x50, 0x50, ANY, 0, TO_REG, GENERAL_REG },			/* movmskps */
	{ 0x54, 0x56, ANY, SIZE_VECTOR },				/* andps */
	{ 0x57, 0x57, ANY, SIZE_VECTOR, TO_REG, SELF_ZEROES },		/* xorps */
	{ 0x5a, 0x5a, NP, SIZE_HALF, TO_REG, FLOAT },			/* cvtps2pd */
	{ 0x5b, 0x5b, NP, SIZE_VECTOR },				/* cvtdq2ps */
	{ 0x5b, 0x5b, ANY, SIZE_VECTOR, TO_REG, FLOAT },
	{ 0x51, 0x5f, ANY, SIZE_BY_PREFIX, TO_REG, FLOAT },		/* arithmetic */
	{ 0x60, 0x62, NP, 4, TO_NOTHING },				/* punpckl of MMX */
	{ 0x64, 0x66, ANY, SIZE_VECTOR, TO_REG, MMX | TO_MASK },	/* pcmpgt */
	{ 0x6c, 0x6c, ANY, SIZE_VECTOR, TO_REG, KEEPS_LOW },		/* punpcklqdq */
	{ 0x6e, 0x6e, ANY, SIZE_BY_W, TO_REG, MMX | GENERAL_RM | MOVES }, /* movd */
	{ 0x6f, 0x6f, ANY, SIZE_VECTOR, TO_REG, MMX | MOVES },		/* movdqa */
	{ 0x60, 0x70, ANY, SIZE_VECTOR, TO_REG, MMX },
	{ 0x71, 0x73, ANY, SIZE_VECTOR, TO_VVVV, MMX },			/* shifts */
	{ 0x74, 0x76, ANY, SIZE_VECTOR, TO_REG, MMX | TO_MASK },	/* pcmpeq */
	{ 0x77, 0x77, ANY, 0, TO_NOTHING },				/* emms, vzeroupper */
	{ 0x78, 0x78, LEGACY | NP, 8, TO_RM, GENERAL | SETS_FLAGS },	/* vmread */
	{ 0x79, 0x79, LEGACY | NP, 8, TO_NOTHING, GENERAL | SETS_FLAGS },
	{ 0x78, 0x78, LEGACY | P66, 0, TO_VVVV },			/* extrq */
	{ 0x78, 0x79, EVEX | PF3 | PF2, SIZE_BY_PREFIX, TO_REG, GENERAL_REG | FLOAT },
	{ 0x78, 0x7b, P66, SIZE_WIDENED, TO_REG, FLOAT },		/* vcvtps2qq */
	{ 0x7a, 0x7a, PF3, SIZE_WIDENED },				/* vcvtudq2pd */
	{ 0x7a, 0x7a, PF2, SIZE_VECTOR },
	{ 0x7b, 0x7b, ANY, SIZE_BY_W, TO_REG, GENERAL_RM | INTEGER },	/* vcvtusi2sd */
	{ 0x78, 0x7d, ANY, SIZE_VECTOR, TO_REG, FLOAT },
	{ 0x7e, 0x7e, EVEX | PF3, SIZE_BY_W, TO_REG, MOVES },
	{ 0x7e, 0x7e, PF3, 8, TO_REG, MOVES },				/* movq */
	{ 0x7e, 0x7e, ANY, SIZE_BY_W, TO_RM, MMX | GENERAL_RM | MOVES },
	{ 0x7f, 0x7f, ANY, SIZE_VECTOR, TO_RM, MMX | MOVES },
	{ 0x90, 0x90, VEX, SIZE_MASK, TO_NOTHING, INTEGER },		/* kmov */
	{ 0x91, 0x91, VEX, SIZE_MASK, TO_RM, INTEGER },
	{ 0x92, 0x92, VEX, 0, TO_NOTHING },
	{ 0x93, 0x93, VEX, 0, TO_REG, GENERAL_REG },
	{ 0x98, 0x99, VEX, 0, TO_NOTHING, SETS_FLAGS },			/* kortest */
	{ 0xb8, 0xb8, LEGACY, SIZE_INTEGER, TO_REG, GENERAL | SETS_FLAGS }, /* popcnt */
	{ 0xbc, 0xbd, LEGACY, SIZE_INTEGER, TO_REG, GENERAL | SETS_FLAGS }, /* bsf, lzcnt */
	{ 0xc2, 0xc2, ANY, SIZE_BY_PREFIX, TO_REG, FLOAT | TO_MASK },	/* cmpps */
	{ 0xc4, 0xc4, ANY, 2, TO_REG, MMX | GENERAL_RM },		/* pinsrw */
	{ 0xc5, 0xc5, ANY, 0, TO_REG, MMX | GENERAL_REG },		/* pextrw */
	{ 0xc6, 0xc6, ANY, SIZE_VECTOR },				/* shufps */
	{ 0xd0, 0xd0, ANY, SIZE_VECTOR, TO_REG, FLOAT },		/* addsubps */
	{ 0xd1, 0xd3, P66, 16 },					/* shifts */
	{ 0xd6, 0xd6, EVEX, SIZE_BY_W, TO_RM, MOVES },
	{ 0xd6, 0xd6, P66, 8, TO_RM, MOVES },				/* movq */
	{ 0xd6, 0xd6, PF2, 0, TO_NOTHING },				/* movdq2q */
	{ 0xd7, 0xd7, ANY, 0, TO_REG, MMX | GENERAL_REG },		/* pmovmskb */
	{ 0xe1, 0xe2, P66, 16 },
	{ 0xe6, 0xe6, PF3, SIZE_WIDENED },				/* cvtdq2pd */
	{ 0xe6, 0xe6, ANY, SIZE_VECTOR, TO_REG, FLOAT },
	{ 0xe7, 0xe7, ANY, SIZE_VECTOR, TO_RM, MMX | MOVES },		/* movntdq */
	{ 0xef, 0xef, ANY, SIZE_VECTOR, TO_REG, MMX | SELF_ZEROES },	/* pxor */
	{ 0xf0, 0xf0, ANY, SIZE_VECTOR, TO_REG, MOVES },		/* lddqu */
	{ 0xf1, 0xf3, P66, 16 },
	{ 0xf7, 0xf7, ANY, SIZE_VECTOR, TO_NOTHING, MMX },		/* maskmovdqu */
	{ 0xd1, 0xfe, ANY, SIZE_VECTOR, TO_REG, MMX },
};

/* The six ratios of pmovsx and pmovzx, and of the stores that narrow. */
#define RESIZING(opcode, variants, destination)					\
	{ (opcode), (opcode), variants, SIZE_HALF, destination },		\
	{ (opcode) + 1, (opcode) + 1, variants, SIZE_QUARTER, destination },	\
	{ (opcode) + 2, (opcode) + 2, variants, SIZE_EIGHTH, destination },	\
	{ (opcode) + 4, (opcode) + 4, variants, SIZE_QUARTER, destination },	\
	{ (opcode) + 3, (opcode) + 5, variants, SIZE_HALF, destination }
#define SCALAR(opcode) { opcode, opcode, VEX | EVEX | P66, SIZE_BY_W, TO_REG, FLOAT }
/* Fused multiply-add, with the operands in one of three orders. */
#define FUSED(opcode)								\
	SCALAR((opcode) + 3), SCALAR((opcode) + 5), SCALAR((opcode) + 7), SCALAR((opcode) + 9), \
	{ (opcode), (opcode) + 8, ANY, SIZE_VECTOR, TO_REG, FLOAT }

static const struct form forms_0f38[] = {
	{ 0x0e, 0x0f, ANY, SIZE_VECTOR, TO_NOTHING, SETS_FLAGS },	/* vtestps */
	RESIZING(0x10, PF3, TO_RM),
	{ 0x13, 0x13, ANY, SIZE_HALF, TO_REG, FLOAT },			/* vcvtph2ps */
	{ 0x17, 0x17, ANY, SIZE_VECTOR, TO_NOTHING, SETS_FLAGS },	/* ptest */
	{ 0x18, 0x18, ANY, 4 },						/* vbroadcastss */
	{ 0x19, 0x19, ANY, 8, TO_REG, MOVES },
	{ 0x1a, 0x1a, ANY, 16 },
	{ 0x1b, 0x1b, ANY, 32 },
	{ 0x00, 0x1f, ANY, SIZE_VECTOR, TO_REG, MMX },
	RESIZING(0x20, PF3, TO_RM),
	RESIZING(0x20, P66, TO_REG),
	{ 0x26, 0x27, ANY, SIZE_VECTOR, TO_REG, TO_MASK },		/* vptestm */
	{ 0x29, 0x29, ANY, SIZE_VECTOR, TO_REG, TO_MASK },		/* pcmpeqq */
	{ 0x2a, 0x2a, P66, SIZE_VECTOR, TO_REG, MOVES },		/* movntdqa */
	{ 0x2d, 0x2d, EVEX, SIZE_BY_W, TO_REG, FLOAT },			/* vscalefsd */
	{ 0x2e, 0x2f, ANY, SIZE_VECTOR, TO_RM },			/* vmaskmovps */
	RESIZING(0x30, PF3, TO_RM),
	RESIZING(0x30, P66, TO_REG),
	{ 0x37, 0x37, ANY, SIZE_VECTOR, TO_REG, TO_MASK },		/* pcmpgtq */
	{ 0x39, 0x39, PF3, 0, TO_NOTHING },				/* vpmovd2m */
	{ 0x41, 0x41, EVEX | PF3, SIZE_QUARTER, TO_RM },		/* vpmovssdb */
	SCALAR(0x43), SCALAR(0x4d), SCALAR(0x4f),
	{ 0x4b, 0x4b, VEX | PF3, 0, TO_RM },				/* tilestored */
	{ 0x49, 0x4b, VEX, 0, TO_NOTHING },				/* tiles */
	{ 0x58, 0x58, ANY, 4 },						/* vpbroadcastd */
	{ 0x59, 0x59, ANY, 8, TO_REG, MOVES },
	{ 0x5a, 0x5a, ANY, 16 },
	{ 0x5b, 0x5b, ANY, 32 },
	{ 0x5c, 0x5e, VEX, 0, TO_NOTHING },
	{ 0x62, 0x62, ANY, SIZE_VECTOR, TO_REG, PACKS },		/* vpexpandb */
	{ 0x63, 0x63, ANY, SIZE_VECTOR, TO_RM, PACKS },
	{ 0x68, 0x68, ANY, SIZE_VECTOR, TO_NOTHING },			/* vp2intersect */
	{ 0x74, 0x74, EVEX, SIZE_VECTOR, TO_REG, FLOAT | HALVES },	/* vcvtph2bf8 */
	{ 0x78, 0x78, ANY, 1 },						/* vpbroadcastb */
	{ 0x79, 0x79, ANY, 2 },
	{ 0x7a, 0x7b, ANY, 0, TO_REG, GENERAL_RM },
	{ 0x7c, 0x7c, ANY, SIZE_BY_W, TO_REG, GENERAL_RM | MOVES },
	{ 0x80, 0x82, LEGACY, 16, TO_NOTHING, SETS_FLAGS },		/* invept, invpcid */
	{ 0x88, 0x89, ANY, SIZE_VECTOR, TO_REG, PACKS },		/* vexpandps */
	{ 0x8a, 0x8b, ANY, SIZE_VECTOR, TO_RM, PACKS },
	{ 0x8e, 0x8e, ANY, SIZE_VECTOR, TO_RM },			/* vpmaskmovd */
	{ 0x8f, 0x8f, ANY, SIZE_VECTOR, TO_NOTHING },			/* vpshufbitqmb */
	{ 0x90, 0x93, ANY, SIZE_BY_W, TO_REG, GATHERS | WRITES_VVVV },
	FUSED(0x96),
	{ 0xa0, 0xa3, ANY, SIZE_BY_W, TO_RM, GATHERS },			/* scatters */
	FUSED(0xa6),
	FUSED(0xb6),
	{ 0xc6, 0xc7, ANY, SIZE_BY_W, TO_NOTHING, GATHERS },		/* vgatherpf */
	SCALAR(0xcb), SCALAR(0xcd),
	{ 0xe0, 0xef, VEX, SIZE_BY_W, TO_REG, GENERAL | UPDATES | SETS_FLAGS }, /* cmpxadd */
	{ 0x20, 0xdf, ANY, SIZE_VECTOR },
	{ 0xf0, 0xf0, LEGACY | PF2, 1, TO_REG, GENERAL },		/* crc32 */
	{ 0xf1, 0xf1, LEGACY | NP | P66, SIZE_INTEGER, TO_RM, GENERAL }, /* movbe */
	{ 0xf0, 0xf1, LEGACY, SIZE_INTEGER, TO_REG, GENERAL },
	{ 0xf2, 0xf2, VEX, SIZE_BY_W, TO_REG, GENERAL | SETS_FLAGS },	/* andn */
	{ 0xf3, 0xf3, VEX, SIZE_BY_W, TO_VVVV, GENERAL | SETS_FLAGS },	/* blsr */
	{ 0xf5, 0xf5, LEGACY, SIZE_BY_W, TO_RM, GENERAL | MOVES },	/* wruss */
	{ 0xf6, 0xf6, LEGACY | NP, SIZE_BY_W, TO_RM, GENERAL | MOVES },	/* wrss */
	{ 0xf6, 0xf6, LEGACY, SIZE_BY_W, TO_REG, GENERAL | SETS_FLAGS }, /* adcx */
	{ 0xf6, 0xf6, VEX, SIZE_BY_W, TO_REG, GENERAL | WRITES_VVVV },	/* mulx */
	{ 0xf5, 0xf7, VEX | NP, SIZE_BY_W, TO_REG, GENERAL | SETS_FLAGS }, /* bzhi, bextr */
	{ 0xf5, 0xf7, VEX, SIZE_BY_W, TO_REG, GENERAL },		/* pdep, shlx */
	{ 0xf8, 0xf8, LEGACY, 64, TO_NOTHING, SETS_FLAGS },		/* movdir64b, enqcmd */
	{ 0xf9, 0xf9, LEGACY, SIZE_BY_W, TO_RM, GENERAL | MOVES },	/* movdiri */
	{ 0xfc, 0xfc, LEGACY, SIZE_BY_W, TO_NOTHING, GENERAL | UPDATES }, /* aadd */
};

/* Where 66 selects an instruction on floats, no prefix or f2 selects its twin on 16-bit ones. */
#define ON_HALVES(opcode, destination)							\
	{ (opcode), (opcode), EVEX | NP | PF2, SIZE_VECTOR, destination, FLOAT | HALVES },	\
	{ (opcode) + 1, (opcode) + 1, EVEX | NP, 2, destination, FLOAT }

static const struct form forms_0f3a[] = {
	ON_HALVES(0x08, TO_REG), ON_HALVES(0x26, TO_REG), ON_HALVES(0x52, TO_REG),
	ON_HALVES(0x56, TO_REG), ON_HALVES(0x66, TO_NOTHING), ON_HALVES(0xc2, TO_NOTHING),
	{ 0x08, 0x09, ANY, SIZE_VECTOR, TO_REG, FLOAT },		/* roundps */
	{ 0x0a, 0x0a, NP, 2, TO_REG, FLOAT },
	{ 0x0a, 0x0a, ANY, 4, TO_REG, FLOAT },
	{ 0x0b, 0x0b, ANY, 8, TO_REG, FLOAT },
	{ 0x0f, 0x0f, ANY, SIZE_VECTOR, TO_REG, MMX },			/* palignr */
	{ 0x14, 0x14, ANY, 1, TO_RM, GENERAL_RM },			/* pextrb */
	{ 0x15, 0x15, ANY, 2, TO_RM, GENERAL_RM },
	{ 0x16, 0x16, ANY, SIZE_BY_W, TO_RM, GENERAL_RM | PICKS_LANE },
	{ 0x17, 0x17, ANY, 4, TO_RM, GENERAL_RM },
	{ 0x18, 0x18, ANY, 16, TO_REG, PICKS_LANE },			/* vinsertf128 */
	{ 0x19, 0x19, ANY, 16, TO_RM },
	{ 0x1a, 0x1a, ANY, 32 },
	{ 0x1b, 0x1b, ANY, 32, TO_RM },
	{ 0x1d, 0x1d, ANY, SIZE_HALF, TO_RM, FLOAT },			/* vcvtps2ph */
	{ 0x1e, 0x1f, ANY, SIZE_VECTOR, TO_NOTHING },			/* vpcmpd */
	{ 0x20, 0x20, ANY, 1, TO_REG, GENERAL_RM },			/* pinsrb */
	{ 0x21, 0x21, ANY, 4 },
	{ 0x22, 0x22, ANY, SIZE_BY_W, TO_REG, GENERAL_RM | PICKS_LANE },
	SCALAR(0x27),
	{ 0x30, 0x33, ANY, 0, TO_NOTHING },				/* kshift */
	{ 0x38, 0x38, ANY, 16, TO_REG, PICKS_LANE },			/* vinserti128 */
	{ 0x39, 0x39, ANY, 16, TO_RM },
	{ 0x3a, 0x3a, ANY, 32 },
	{ 0x3b, 0x3b, ANY, 32, TO_RM },
	{ 0x3e, 0x3f, ANY, SIZE_VECTOR, TO_NOTHING },			/* vpcmpb */
	{ 0x40, 0x41, ANY, SIZE_VECTOR, TO_REG, FLOAT },		/* dpps */
	SCALAR(0x51), SCALAR(0x53), SCALAR(0x55), SCALAR(0x57),
	{ 0x60, 0x60, ANY, 16, TO_XMM0, SETS_FLAGS },			/* pcmpestrm */
	{ 0x62, 0x62, ANY, 16, TO_XMM0, SETS_FLAGS },
	{ 0x61, 0x63, ANY, 16, TO_RCX, SETS_FLAGS },
	{ 0x66, 0x66, ANY, SIZE_VECTOR, TO_NOTHING, FLOAT },		/* vfpclassps */
	{ 0x67, 0x67, ANY, SIZE_BY_W, TO_NOTHING, FLOAT },
	{ 0x6a, 0x6a, VEX, 4, TO_REG, FLOAT }, { 0x6b, 0x6b, VEX, 8, TO_REG, FLOAT }, /* FMA4 */
	{ 0x6e, 0x6e, VEX, 4, TO_REG, FLOAT }, { 0x6f, 0x6f, VEX, 8, TO_REG, FLOAT },
	{ 0x7a, 0x7a, VEX, 4, TO_REG, FLOAT }, { 0x7b, 0x7b, VEX, 8, TO_REG, FLOAT },
	{ 0x7e, 0x7e, VEX, 4, TO_REG, FLOAT }, { 0x7f, 0x7f, VEX, 8, TO_REG, FLOAT },
	{ 0xc2, 0xc2, PF3, 2, TO_NOTHING, FLOAT },			/* vcmpsh */
	{ 0xc2, 0xc2, ANY, SIZE_VECTOR, TO_NOTHING, FLOAT },
	{ 0x00, 0xdf, ANY, SIZE_VECTOR },
	{ 0xf0, 0xf0, VEX, SIZE_BY_W, TO_REG, GENERAL },		/* rorx */
};

/* No row is wider than what is known: a wrong size would scale a displacement wrongly. */
static const struct form forms_fp16[] = {
	{ 0x10, 0x10, EVEX, 2, TO_REG, FLOAT },				/* vmovsh */
	{ 0x11, 0x11, EVEX, 2, TO_RM },
	{ 0x18, 0x1b, EVEX, SIZE_VECTOR, TO_REG, FLOAT | HALVES },	/* vcvtph2hf8 */
	{ 0x1d, 0x1d, EVEX | NP, 4, TO_REG, FLOAT },			/* vcvtss2sh */
	{ 0x1d, 0x1d, EVEX, SIZE_VECTOR, TO_REG, FLOAT },
	{ 0x1e, 0x1e, EVEX, SIZE_HALF, TO_REG, FLOAT },			/* vcvthf82ph */
	{ 0x2a, 0x2a, EVEX, SIZE_BY_W, TO_REG, GENERAL_RM | INTEGER },	/* vcvtsi2sh */
	{ 0x2c, 0x2d, EVEX, 2, TO_REG, GENERAL_REG | FLOAT },
	{ 0x2e, 0x2f, EVEX, 2, TO_NOTHING, FLOAT | SETS_FLAGS },	/* vucomish */
	{ 0x5a, 0x5a, EVEX | NP, SIZE_QUARTER, TO_REG, FLOAT | HALVES }, /* vcvtph2pd */
	{ 0x5a, 0x5a, EVEX | P66, SIZE_VECTOR, TO_REG, FLOAT },
	{ 0x5a, 0x5a, EVEX | PF2, 8, TO_REG, FLOAT },
	{ 0x5b, 0x5b, EVEX | P66 | PF3, SIZE_HALF, TO_REG, FLOAT | HALVES },
	{ 0x5b, 0x5b, EVEX, SIZE_VECTOR },				/* vcvtdq2ph */
	{ 0x51, 0x5f, EVEX | PF3, 2, TO_REG, FLOAT },			/* arithmetic */
	{ 0x51, 0x5f, EVEX, SIZE_VECTOR, TO_REG, FLOAT | HALVES },
	{ 0x68, 0x6b, EVEX | P66, SIZE_VECTOR, TO_REG, FLOAT },		/* vcvtps2ibs */
	{ 0x68, 0x6b, EVEX, SIZE_VECTOR, TO_REG, FLOAT | HALVES },
	{ 0x6c, 0x6d, EVEX | PF3 | PF2, SIZE_BY_PREFIX, TO_REG, GENERAL_REG | FLOAT },
	{ 0x6c, 0x6d, EVEX | P66, SIZE_WIDENED, TO_REG, FLOAT },	/* vcvttps2qqs */
	{ 0x6c, 0x6d, EVEX, SIZE_VECTOR, TO_REG, FLOAT },
	{ 0x6e, 0x6e, EVEX | P66, 2, TO_REG, GENERAL_RM },		/* vmovw */
	{ 0x6e, 0x6e, EVEX, 2 },
	{ 0x6f, 0x6f, EVEX, SIZE_VECTOR, TO_REG, MOVES },		/* vmovrs */
	{ 0x74, 0x74, EVEX, SIZE_VECTOR, TO_REG, FLOAT | HALVES },	/* vcvtph2bf8s */
	{ 0x78, 0x79, EVEX | PF3, 2, TO_REG, GENERAL_REG | FLOAT },
	{ 0x78, 0x79, EVEX | NP, SIZE_HALF, TO_REG, FLOAT | HALVES },
	{ 0x78, 0x7b, EVEX | P66, SIZE_QUARTER, TO_REG, FLOAT | HALVES },
	{ 0x7a, 0x7a, EVEX, SIZE_VECTOR },				/* vcvtudq2ph */
	{ 0x7b, 0x7b, EVEX, SIZE_BY_W, TO_REG, GENERAL_RM | INTEGER },
	{ 0x7c, 0x7d, EVEX, SIZE_VECTOR, TO_REG, FLOAT | HALVES },
	{ 0x7e, 0x7e, EVEX | P66, 2, TO_RM, GENERAL_RM },		/* vmovw */
	{ 0x7e, 0x7e, EVEX, 2, TO_RM },
	{ 0x00, 0xff, EVEX, 0, TO_REG, FLOAT },
	{ 0xfd, 0xfd, VEX, 0, TO_NOTHING },				/* tdpbf8ps */
};

#define ONE_HALF(opcode) { opcode, opcode, EVEX, 2, TO_REG, FLOAT }
#define FUSED_HALVES(opcode)							\
	ONE_HALF((opcode) + 3), ONE_HALF((opcode) + 5), ONE_HALF((opcode) + 7),	\
	ONE_HALF((opcode) + 9),							\
	{ (opcode), (opcode) + 8, EVEX, SIZE_VECTOR, TO_REG, FLOAT | HALVES }

static const struct form forms_fp16_fma[] = {
	{ 0x13, 0x13, EVEX | P66, SIZE_HALF, TO_REG, FLOAT | HALVES },	/* vcvtph2psx */
	ONE_HALF(0x13), ONE_HALF(0x2d), ONE_HALF(0x43), ONE_HALF(0x4d), ONE_HALF(0x4f),
	{ 0x2c, 0x4e, EVEX, SIZE_VECTOR, TO_REG, FLOAT | HALVES },	/* vscalefph, vrcpph */
	{ 0x56, 0x56, EVEX, SIZE_VECTOR, TO_REG, FLOAT },		/* on complex numbers */
	{ 0x57, 0x57, EVEX, 4, TO_REG, FLOAT },
	{ 0xd6, 0xd6, EVEX, SIZE_VECTOR, TO_REG, FLOAT },
	{ 0xd7, 0xd7, EVEX, 4, TO_REG, FLOAT },
	FUSED_HALVES(0x96), FUSED_HALVES(0xa6), FUSED_HALVES(0xb6),
	{ 0x00, 0xff, EVEX, 0, TO_REG, FLOAT },
};
/* clang-format on */

const struct form *form_find(const struct encoding *encoding)
{
	static const struct {
		const struct form *forms;
		size_t count;
	} maps[] = {
		[MAP_0F] = { forms_0f, G_N_ELEMENTS(forms_0f) },
		[MAP_0F38] = { forms_0f38, G_N_ELEMENTS(forms_0f38) },
		[MAP_0F3A] = { forms_0f3a, G_N_ELEMENTS(forms_0f3a) },
		[MAP_FP16] = { forms_fp16, G_N_ELEMENTS(forms_fp16) },
		[MAP_FP16_FMA] = { forms_fp16_fma, G_N_ELEMENTS(forms_fp16_fma) },
	};

	if (encoding->map >= G_N_ELEMENTS(maps))
		return NULL;
	for (size_t i = 0; i < maps[encoding->map].count; i++) {
		const struct form *form = &maps[encoding->map].forms[i];

		if (form_covers(form->first, form->last, form->variants, encoding))
			return form;
	}
	return NULL;
}
