// SPDX-License-Identifier: GPL-2.0-or-later
/* The code that the kernel rewrites or traps in, and the tables that list it. */
#include "arch/arm64/arm64.h"

#define JUMP_OPCODE 0x05

static bool read_jump(struct cursor code, u64 address, u64 *target)
{
	u32 word = cursor_u32(&code);

	*target = address + ((s32)(word << 6) >> 4);
	return word >> 26 == JUMP_OPCODE;
}

static u8 jump_label_size(struct cursor code)
{
	return 4;
}

static bool is_trap(struct cursor code)
{
	return (cursor_u32(&code) & 0xffe0001f) == 0xd4200000; /* brk */
}

const struct patching arm64_patching = {
	.formats = {
		[TABLE_JUMP_LABELS] = { { 16 } },
		[TABLE_FIXUPS] = { { 8 }, { 12 } },
		[TABLE_BUGS] = { { 8, 4 }, { 12, 10 }, { 16, 14 } },
		[TABLE_ALTERNATIVES] = { { 12, 10 } },
	},
	.read_jump = read_jump,
	.jump_label_size = jump_label_size,
	.is_trap = is_trap,
};
