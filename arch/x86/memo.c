// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * An instruction's length is not known before it is decoded, so it is guessed from its first bytes.
 * A wrong guess finds nothing, since no instruction is the start of another.
 */
#include "arch/x86/memo.h"

#include <glib.h>

#include "util/base/cursor.h"

#define ENTRY_BITS 13
#define GUESS_BITS 16
#define GUESSED_FROM 3
#define MAX_OPS 4
#define HEAD_SIZE offsetof(struct insn, mem)

struct memo {
	u8 lengths[BIT(GUESS_BITS)];
	struct entry {
		u64 bytes;
		u8 head[HEAD_SIZE];
		struct mem_operand mem;
		struct op ops[MAX_OPS];
	} entries[BIT(ENTRY_BITS)];
};

struct memo *memo_create(void)
{
	return g_new0(struct memo, 1);
}

static u64 first_bytes(const u8 *code, u8 count)
{
	u64 bytes;

	memcpy(&bytes, code, sizeof(bytes));
	return bytes & low_bits(8 * count);
}

static u32 hash(u64 bytes, int bits)
{
	return bytes * 0x9e3779b97f4a7c15 >> (64 - bits);
}

/* A direct call, jump or branch is kept by its opcode. The sizes are 0 for anything else. */
struct branch_form {
	u8 opcode_size, distance_size;
};

static struct branch_form branch_form(const u8 *code)
{
	if (code[0] == 0xe8 || code[0] == 0xe9)
		return (struct branch_form){ 1, 4 };
	if (code[0] == 0xeb || (code[0] & 0xf0) == 0x70)
		return (struct branch_form){ 1, 1 };
	if (code[0] == 0x0f && (code[1] & 0xf0) == 0x80)
		return (struct branch_form){ 2, 4 };
	return (struct branch_form){ 0 };
}

bool memo_find(const struct memo *memo, const u8 *code, size_t size, u64 address, struct insn *insn)
{
	if (size < sizeof(u64))
		return false;

	struct branch_form branch = branch_form(code);
	u8 length = branch.opcode_size + branch.distance_size
			    ?: memo->lengths[hash(first_bytes(code, GUESSED_FROM), GUESS_BITS)];
	u64 bytes = first_bytes(code, branch.opcode_size ?: length);
	const struct entry *entry = &memo->entries[hash(bytes, ENTRY_BITS)];

	if (!length || entry->bytes != bytes ||
	    entry->head[offsetof(struct insn, length)] != length)
		return false;
	memcpy(insn, entry->head, HEAD_SIZE);
	insn->mem[0] = entry->mem;
	memcpy(insn->ops, entry->ops, sizeof(entry->ops));
	insn->address = address;
	if (branch.distance_size) {
		struct cursor distance =
			cursor_over(code + branch.opcode_size, branch.distance_size);

		insn->target = address + length + cursor_sint(&distance, branch.distance_size);
	}
	return true;
}

static bool depends_on_address(const struct insn *insn)
{
	for (u8 i = 0; i < insn->op_count; i++) {
		if (insn->ops[i].kind == OP_ADDRESS)
			return true;
	}
	return insn->mem_count && insn->mem->is_address;
}

void memo_add(struct memo *memo, const u8 *code, size_t size, const struct insn *insn)
{
	if (size < sizeof(u64) || insn->length > sizeof(u64) || insn->mem_count > 1 ||
	    insn->op_count > MAX_OPS || insn->flags & INSN_UNDECODED || depends_on_address(insn))
		return;

	struct branch_form branch = branch_form(code);
	u64 bytes = first_bytes(code, branch.opcode_size ?: insn->length);
	struct entry *entry = &memo->entries[hash(bytes, ENTRY_BITS)];

	if (!branch.opcode_size && insn->control != CONTROL_NEXT &&
	    insn->control != CONTROL_RETURN && insn->target_reg == REG_NONE)
		return;
	memo->lengths[hash(first_bytes(code, GUESSED_FROM), GUESS_BITS)] = insn->length;
	entry->bytes = bytes;
	memcpy(entry->head, insn, HEAD_SIZE);
	memcpy(&entry->mem, insn->mem, insn->mem_count * sizeof(entry->mem));
	memcpy(entry->ops, insn->ops, insn->op_count * sizeof(struct op));
}
