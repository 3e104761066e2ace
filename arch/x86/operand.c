// SPDX-License-Identifier: GPL-2.0-or-later
/* Capstone's operands in our terms. Its access flags are wrong too often to be of any use. */
#include "arch/x86/lower.h"

/* An entry is one more than the register, so that 0 stands for all the others. */
#define PART(reg, name) [X86_REG_##name] = ((reg) + 1)
#define PARTS(reg, dword, word, byte)                                                              \
	PART(reg, reg), PART(reg, dword), PART(reg, word), PART(reg, byte)
#define NUMBERED(reg) PARTS(reg, reg##D, reg##W, reg##B)

static const u8 general_regs[X86_REG_ENDING] = {
	PARTS(RAX, EAX, AX, AL),
	PARTS(RBX, EBX, BX, BL),
	PARTS(RCX, ECX, CX, CL),
	PARTS(RDX, EDX, DX, DL),
	PARTS(RSI, ESI, SI, SIL),
	PARTS(RDI, EDI, DI, DIL),
	PARTS(RBP, EBP, BP, BPL),
	PARTS(RSP, ESP, SP, SPL),
	PART(RAX, AH),
	PART(RBX, BH),
	PART(RCX, CH),
	PART(RDX, DH),
	NUMBERED(R8),
	NUMBERED(R9),
	NUMBERED(R10),
	NUMBERED(R11),
	NUMBERED(R12),
	NUMBERED(R13),
	NUMBERED(R14),
	NUMBERED(R15),
};

static u8 general_reg(x86_reg reg)
{
	return reg < X86_REG_ENDING && general_regs[reg] ? general_regs[reg] - 1 : REG_NONE;
}

static struct operand convert_operand(const cs_x86_op *source)
{
	struct operand operand = { .reg = REG_NONE, .width = CLAMP(source->size, 1, 8) };

	if (source->type == X86_OP_REG) {
		operand.kind = OPERAND_REGISTER;
		operand.reg = general_reg(source->reg);
		operand.is_high_byte = source->reg == X86_REG_AH || source->reg == X86_REG_BH ||
				       source->reg == X86_REG_CH || source->reg == X86_REG_DH;
	} else if (source->type == X86_OP_MEM) {
		operand.kind = OPERAND_MEMORY;
		operand.address = &source->mem;
	} else {
		operand.imm = source->imm;
	}
	return operand;
}

void general_read(struct general *general, const cs_insn *decoded)
{
	const cs_x86 *detail = &decoded->detail->x86;

	general->id = decoded->id;
	general->count = MIN(detail->op_count, G_N_ELEMENTS(general->operands));
	for (size_t i = 0; i < G_N_ELEMENTS(general->operands); i++) {
		general->operands[i] = i < general->count
					       ? convert_operand(&detail->operands[i])
					       : (struct operand){ .reg = REG_NONE, .width = 8 };
	}
}

struct mem_operand operand_address(const struct general *general, const struct operand *operand)
{
	const x86_op_mem *address = operand->address;
	struct mem_operand mem = {
		.disp = address->disp,
		.base = general_reg(address->base),
		.index = general_reg(address->index),
	};

	mem.scale = mem.index == REG_NONE ? 1 : address->scale;
	if (address->base == X86_REG_RIP || address->base == X86_REG_EIP) {
		mem.is_address = true;
		mem.disp = general->insn->address + general->insn->length + mem.disp;
	}
	return mem;
}

struct mem_operand *operand_access(const struct general *general, const struct operand *operand,
				   u8 direction, u8 stored)
{
	struct insn *insn = general->insn;
	struct mem_operand *mem = &insn->mem[insn->mem_count++];

	*mem = operand_address(general, operand);
	mem->width = operand->width;
	mem->direction = direction;
	encoding_apply_prefixes(general->encoding, mem);
	if (direction == (MEM_LOAD | MEM_STORE) && general->encoding->has_lock)
		mem->direction |= MEM_ATOMIC;
	if (direction & MEM_STORE)
		emit_store(insn, stored, 0, operand->width);
	return mem;
}

u8 operand_read(const struct general *general, const struct operand *operand, u8 temp)
{
	if (operand->kind == OPERAND_MEMORY) {
		operand_access(general, operand, MEM_LOAD, REG_NONE);
		emit_load(general->insn, temp, 0, operand->width, false);
		return temp;
	}
	if (operand->is_high_byte) {
		emit_shift_right(general->insn, temp, operand->reg, 8, 2, false);
		return temp;
	}
	return operand->reg;
}

void operand_overwrite(const struct general *general, const struct operand *operand, u8 a, u8 b)
{
	if (operand->kind == OPERAND_MEMORY)
		operand_access(general, operand, MEM_STORE, REG_NONE);
	else
		emit_derived(general->insn, operand->reg, a, b,
			     operand->width + operand->is_high_byte);
}
