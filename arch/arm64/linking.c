// SPDX-License-Identifier: GPL-2.0-or-later
/* Relocations, and the stubs of the PLT. */
#include <elf.h>

#include "arch/arm64/arm64.h"
#include "arch/common.h"

#define PAGE_BITS 12

static enum relocation_effect dynamic_effect(u32 type)
{
	switch (type) {
	case R_AARCH64_RELATIVE:
		return EFFECT_RELATIVE;
	case R_AARCH64_ABS64:
	case R_AARCH64_GLOB_DAT:
	case R_AARCH64_JUMP_SLOT:
		return EFFECT_SYMBOL;
	case R_AARCH64_IRELATIVE:
		return EFFECT_RESOLVER;
	case R_AARCH64_TLS_TPREL:
		return EFFECT_TLS_OFFSET;
	case R_AARCH64_TLS_DTPMOD:
		return EFFECT_TLS_MODULE;
	case R_AARCH64_TLSDESC:
		return EFFECT_TLS_DESCRIPTOR;
	default:
		return EFFECT_OTHER;
	}
}

static struct relocated_bits field(u8 lowest_bit, u8 width, u64 value)
{
	return (struct relocated_bits){ 4, low_bits(width) << lowest_bit, value << lowest_bit };
}

/* adr and adrp keep the two lowest bits apart from the rest. */
static struct relocated_bits adr_fields(u64 value)
{
	return (struct relocated_bits){ 4, 0x60ffffe0,
					(value & 3) << 29 | (value >> 2 & 0x7ffff) << 5 };
}

static struct relocated_bits relocate(u32 type, u64 value, u64 place)
{
	u64 in_page = value & low_bits(PAGE_BITS);

	switch (type) {
	case R_AARCH64_ABS64:
		return whole_word(8, value);
	case R_AARCH64_ABS32:
		return whole_word(4, value);
	case R_AARCH64_PREL64:
		return whole_word(8, value - place);
	case R_AARCH64_PREL32:
		return whole_word(4, value - place);
	case R_AARCH64_CALL26:
	case R_AARCH64_JUMP26:
		return field(0, 26, (value - place) >> 2);
	case R_AARCH64_CONDBR19:
	case R_AARCH64_LD_PREL_LO19:
		return field(5, 19, (value - place) >> 2);
	case R_AARCH64_TSTBR14:
		return field(5, 14, (value - place) >> 2);
	case R_AARCH64_ADR_PREL_LO21:
		return adr_fields(value - place);
	case R_AARCH64_ADR_PREL_PG_HI21:
	case R_AARCH64_ADR_PREL_PG_HI21_NC:
		return adr_fields((value >> PAGE_BITS) - (place >> PAGE_BITS));
	case R_AARCH64_ADD_ABS_LO12_NC:
	case R_AARCH64_LDST8_ABS_LO12_NC:
		return field(10, 12, in_page);
	case R_AARCH64_LDST16_ABS_LO12_NC:
		return field(10, 12, in_page >> 1);
	case R_AARCH64_LDST32_ABS_LO12_NC:
		return field(10, 12, in_page >> 2);
	case R_AARCH64_LDST64_ABS_LO12_NC:
		return field(10, 12, in_page >> 3);
	case R_AARCH64_LDST128_ABS_LO12_NC:
		return field(10, 12, in_page >> 4);
	case R_AARCH64_MOVW_UABS_G0 ... R_AARCH64_MOVW_UABS_G3:
		return field(5, 16, value >> 16 * ((type - R_AARCH64_MOVW_UABS_G0) / 2));
	default:
		return (struct relocated_bits){};
	}
}

static u64 stub_slot(struct cursor *code, u64 address)
{
	if (skip_bytes(code, "\x5f\x24\x03\xd5")) /* bti c */
		address += 4;
	u32 adrp = cursor_u32(code), load = cursor_u32(code);

	/* adrp x16, page; ldr x17, [x16, #offset] */
	if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
		return 0;
	u64 pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);

	return (address & ~0xfffULL) + ((s64)(pages << 43) >> 31) + (load >> 10 & 0xfff) * 8;
}

const struct linking arm64_linking = {
	.dynamic_effect = dynamic_effect,
	.relocate = relocate,
	.stub_alignment = 4,
	.stub_slot = stub_slot,
};
