// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/x86/memo.h"

#include <glib.h>

#define FORM_BITS 13
#define OPERANDS G_N_ELEMENTS(((struct general *)NULL)->operands)

struct known_form {
	u64 key;
	u16 id, base, index; /* capstone's numbers */
	u8 scale, count;
	bool is_relative; /* its immediate is the distance to a target */
	struct {
		u8 kind : 2, is_high_byte : 1, is_one : 1, width : 4;
		u8 reg;
	} operands[OPERANDS];
};

struct memo {
	struct known_form forms[BIT(FORM_BITS)];
	x86_op_mem address; /* of the last one found */
};

struct memo *memo_create(void)
{
	return g_new0(struct memo, 1);
}

/* The bytes before the displacement and the immediate, and their number; 0 if they are too many. */
static u64 key_of(const struct encoding *encoding, const u8 *code)
{
	u64 key = encoding->form_length;

	if (encoding->form_length >= sizeof(key))
		return 0;
	for (u8 i = 0; i < encoding->form_length; i++)
		key = key << 8 | code[i];
	return key;
}

static struct known_form *form_for(struct memo *memo, u64 key)
{
	return &memo->forms[key * 0x9e3779b97f4a7c15 >> (64 - FORM_BITS)];
}

bool memo_find(struct memo *memo, const u8 *code, struct general *general)
{
	const struct encoding *encoding = general->encoding;
	u64 key = key_of(encoding, code);
	const struct known_form *form = form_for(memo, key);

	if (!key || form->key != key)
		return false;
	u64 imm = encoding->whole_imm +
		  (form->is_relative ? general->insn->address + encoding->length : 0);

	memo->address = (x86_op_mem){ .base = form->base,
				      .index = form->index,
				      .scale = form->scale,
				      .disp = encoding->disp };
	general->id = form->id;
	general->count = form->count;
	for (size_t i = 0; i < OPERANDS; i++) {
		struct operand *operand = &general->operands[i];

		*operand =
			(struct operand){ form->operands[i].kind, form->operands[i].reg,
					  form->operands[i].width, form->operands[i].is_high_byte };
		if (operand->kind == OPERAND_MEMORY)
			operand->address = &memo->address;
		else if (operand->kind == OPERAND_IMMEDIATE && i < form->count)
			operand->imm = form->operands[i].is_one ? 1 : (s64)imm;
	}
	return true;
}

/* Whether the operands are those of the ModRM byte and of one immediate, as most are. */
static bool is_regular(const cs_insn *decoded, const struct general *general)
{
	const struct encoding *encoding = general->encoding;
	u8 counts[OPERAND_MEMORY + 1] = { 0 };

	for (u8 i = 0; i < general->count; i++) {
		counts[general->operands[i].kind]++;
		/* A shift by one has an immediate without bytes. */
		if (general->operands[i].kind == OPERAND_IMMEDIATE && !encoding->imm_length &&
		    general->operands[i].imm != 1)
			return false;
	}
	return decoded->size == encoding->length && !encoding->has_address_size &&
	       counts[OPERAND_MEMORY] == encoding->has_memory &&
	       (!encoding->imm_length || counts[OPERAND_IMMEDIATE] == 1);
}

void memo_add(struct memo *memo, const u8 *code, const cs_insn *decoded,
	      const struct general *general)
{
	const struct encoding *encoding = general->encoding;
	struct known_form form = { key_of(encoding, code), general->id, .count = general->count };

	form.is_relative = memchr(decoded->detail->groups, X86_GRP_BRANCH_RELATIVE,
				  decoded->detail->groups_count);
	/* With an operand size, capstone cuts a target to 16 bits. */
	if (!form.key || !is_regular(decoded, general) ||
	    (form.is_relative && encoding->has_operand_size))
		return;
	for (size_t i = 0; i < OPERANDS; i++) {
		const struct operand *operand = &general->operands[i];

		form.operands[i].kind = operand->kind;
		form.operands[i].is_high_byte = operand->is_high_byte;
		form.operands[i].is_one = !encoding->imm_length;
		form.operands[i].width = operand->width;
		form.operands[i].reg = operand->reg;
		if (operand->kind != OPERAND_MEMORY)
			continue;
		form.base = operand->address->base;
		form.index = operand->address->index;
		form.scale = operand->address->scale;
	}
	*form_for(memo, form.key) = form;
}
