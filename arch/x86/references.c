// SPDX-License-Identifier: GPL-2.0-or-later
/* Where code refers to other code, found without decoding it. */
#include <string.h>

#include "arch/x86/x86.h"

#define OPCODE_ESCAPE 0x0f
#define OPCODE_CALL 0xe8
#define OPCODE_JUMP 0xe9
#define OPCODE_SHORT_JUMP 0xeb
#define OPCODE_LEA 0x8d

static bool is_rip_relative(u8 modrm)
{
	return (modrm & 0xc7) == 0x05;
}

void x86_scan_references(const u8 *code, size_t size, u64 address, bool is_fixed,
			 reference_visitor *found, void *context)
{
	for (size_t at = 1; at < size; at++) {
		u8 before = code[at - 1], escape = at > 1 ? code[at - 2] : 0;
		u64 here = address + at;
		s32 word;

		if (before == OPCODE_SHORT_JUMP || (before & 0xf0) == 0x70)
			found(here - 1, here + 1 + (s8)code[at], true, context);
		if (size - at < sizeof(word))
			continue;
		memcpy(&word, code + at, sizeof(word));
		if (before == OPCODE_CALL || before == OPCODE_JUMP)
			found(here - 1, here + sizeof(word) + word, true, context);
		else if (escape == OPCODE_ESCAPE && (before & 0xf0) == 0x80)
			found(here - 2, here + sizeof(word) + word, true, context);
		else if (escape == OPCODE_LEA && is_rip_relative(before))
			found(here, here + sizeof(word) + word, false, context);
		if (is_fixed)
			found(here, (u32)word, false, context);
	}
}
