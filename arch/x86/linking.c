// SPDX-License-Identifier: GPL-2.0-or-later
/* Relocations, and the stubs of the PLT. */
#include <elf.h>

#include "arch/common.h"
#include "arch/x86/x86.h"

static enum relocation_effect dynamic_effect(u32 type)
{
	switch (type) {
	case R_X86_64_RELATIVE:
		return EFFECT_RELATIVE;
	case R_X86_64_64:
	case R_X86_64_GLOB_DAT:
	case R_X86_64_JUMP_SLOT:
		return EFFECT_SYMBOL;
	case R_X86_64_IRELATIVE:
		return EFFECT_RESOLVER;
	case R_X86_64_TPOFF64:
		return EFFECT_TLS_OFFSET;
	case R_X86_64_DTPMOD64:
		return EFFECT_TLS_MODULE;
	case R_X86_64_TLSDESC:
		return EFFECT_TLS_DESCRIPTOR;
	default:
		return EFFECT_OTHER;
	}
}

static struct relocated_bits relocate(u32 type, u64 value, u64 place)
{
	switch (type) {
	case R_X86_64_64:
		return whole_word(8, value);
	case R_X86_64_32:
	case R_X86_64_32S:
		return whole_word(4, value);
	case R_X86_64_PC32:
	case R_X86_64_PLT32:
		return whole_word(4, value - place);
	case R_X86_64_PC64:
		return whole_word(8, value - place);
	default:
		return (struct relocated_bits){};
	}
}

static u64 stub_slot(struct cursor *code, u64 address)
{
	const u8 *start = code->at;

	skip_bytes(code, "\xf3\x0f\x1e\xfa"); /* endbr64 */
	if (skip_bytes(code, "\x41\xbb"))     /* mov $index, %r11d */
		cursor_take(code, 4);
	skip_bytes(code, "\xf2");	   /* bnd */
	if (!skip_bytes(code, "\xff\x25")) /* jmp *slot(%rip) */
		return 0;
	s64 displacement = cursor_sint(code, 4);

	return address + (code->at - start) + displacement;
}

const struct linking x86_linking = {
	.dynamic_effect = dynamic_effect,
	.relocate = relocate,
	.stub_alignment = 8,
	.stub_slot = stub_slot,
};
