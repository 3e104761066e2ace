// SPDX-License-Identifier: GPL-2.0-or-later
/* The code that the kernel rewrites or traps in, and the tables that list it. */
#include "arch/x86/x86.h"

#define CALL 0xe8
#define NEAR_JUMP 0xe9
#define SHORT_JUMP 0xeb
#define SHORT_NOP 0x66 /* the first of its two bytes */

static bool read_jump(struct cursor code, u64 address, u64 *target)
{
	u8 opcode = cursor_u8(&code), width = opcode == SHORT_JUMP ? 1 : 4;

	*target = address + 1 + width + cursor_sint(&code, width);
	return opcode == SHORT_JUMP || opcode == NEAR_JUMP;
}

static u8 jump_label_size(struct cursor code)
{
	u8 opcode = cursor_u8(&code);

	return opcode == SHORT_JUMP || opcode == SHORT_NOP ? 2 : 5;
}

static bool is_trap(struct cursor code)
{
	u8 first = cursor_u8(&code);

	while (first == 0x67 || (first & 0xf0) == 0x40)
		first = cursor_u8(&code);
	u8 second = cursor_u8(&code);

	/* udb, ud2, ud1 */
	return first == 0xd6 || (first == 0x0f && (second == 0x0b || second == 0xb9));
}

/* A conditional jump, or a branch with a segment prefix, takes one byte more. */
static u8 thunk_branch_size(struct cursor code)
{
	u8 opcode = cursor_u8(&code);

	return opcode == CALL || opcode == NEAR_JUMP ? 5 : 6;
}

const struct patching x86_patching = {
	.formats = {
		[TABLE_JUMP_LABELS] = { { 16 } },
		[TABLE_FIXUPS] = { { 12 } },
		[TABLE_BUGS] = { { 8, 4 }, { 12, 10 }, { 16, 14 } },
		[TABLE_ALTERNATIVES] = { { 12, 10 }, { 13, 10 }, { 14, 12 } },
		[TABLE_PARAVIRT] = { { 16, 9, true } },
		[TABLE_RETPOLINES] = { { 4 } },
	},
	.read_jump = read_jump,
	.jump_label_size = jump_label_size,
	.is_trap = is_trap,
	.thunk_branch_size = thunk_branch_size,
};
