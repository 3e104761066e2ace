// SPDX-License-Identifier: GPL-2.0-or-later
/* The formats are in the LSB's "Exception Frames" and in section 6.4 of DWARF 5. */
#include "util/preload/cfi.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <stdbool.h>
#include <string.h>

#include "util/preload/system.h"

#define MAX_REMEMBERED 8
#define PRIMARY_OPCODE 0xc0
/* In place of an offset from the CFA. */
#define NOT_SAVED 0
#define NOT_FOLLOWED INT64_MAX

/* glibc has it from 2.35 on. Every other way to find an object's tables takes a lock. */
extern OPTIONAL int find_object(void *address,
				struct dl_find_object *object) __asm__("_dl_find_object");

struct row {
	uint64_t cfa_register;
	int64_t cfa_offset, fp_offset, return_offset;
};

struct program {
	const uint8_t *at;
	uint64_t code_factor, return_register;
	int64_t data_factor;
	uint8_t address_encoding;
	bool has_augmentation;

	uintptr_t location;
	struct row row, initial, remembered[MAX_REMEMBERED];
	unsigned int depth;
};

static uint64_t take_fixed(struct program *program, size_t size)
{
	uint64_t value = 0;

	for (size_t i = 0; i < size; i++)
		value |= (uint64_t)program->at[i] << 8 * i;
	program->at += size;
	return value;
}

static uint64_t take_leb128(struct program *program, bool is_signed)
{
	uint64_t value = 0;
	unsigned int shift = 0;
	uint8_t byte;

	do {
		byte = *program->at++;
		value |= (uint64_t)(byte & 0x7f) << shift % 64;
		shift += 7;
	} while (byte & 0x80);
	return is_signed && (byte & 0x40) && shift < 64 ? value | UINT64_MAX << shift : value;
}

static uint64_t take_unsigned(struct program *program)
{
	return take_leb128(program, false);
}

static int64_t take_factored(struct program *program, bool is_signed)
{
	return (int64_t)take_leb128(program, is_signed) * program->data_factor;
}

static void skip_block(struct program *program)
{
	uint64_t size = take_unsigned(program);

	program->at += size;
}

/* The number as it is stored, without the base that @encoding may name. */
static uint64_t take_encoded(struct program *program, uint8_t encoding)
{
	switch (encoding & 7) {
	case DW_EH_PE_uleb128:
		return take_unsigned(program);
	case DW_EH_PE_udata2:
		return take_fixed(program, 2);
	case DW_EH_PE_udata4:
		return take_fixed(program, 4);
	default:
		return take_fixed(program, 8);
	}
}

/* The FDE of the last function that starts by @pc, from the sorted table that linkers write. */
static const uint8_t *find_fde(uintptr_t pc, uintptr_t *start)
{
	struct dl_find_object object;

	if (find_object((void *)pc, &object) || !object.dlfo_eh_frame)
		return NULL;
	const uint8_t *header = object.dlfo_eh_frame;
	struct program reader = { header + 4 };

	if (header[0] != 1 || header[3] != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
		return NULL;
	take_encoded(&reader, header[1]);
	uint64_t low = 0, high = take_encoded(&reader, header[2]);
	const struct {
		int32_t start, fde;
	} *table = (const void *)reader.at;

	while (low < high) {
		uint64_t middle = low + (high - low) / 2;

		if ((uintptr_t)header + table[middle].start <= pc)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return NULL;
	*start = (uintptr_t)header + table[low - 1].start;
	return header + table[low - 1].fde;
}

/* Step into a CIE or an FDE, and return its end. */
static const uint8_t *enter_entry(struct program *program, const uint8_t *entry)
{
	program->at = entry;
	return entry + 4 + take_fixed(program, 4);
}

/* Read from a CIE's id up to its instructions. */
static bool read_cie(struct program *program)
{
	program->at += 4;
	uint8_t version = *program->at++;
	const char *letters = (const char *)program->at;

	program->at += strlen(letters) + 1;
	program->code_factor = take_unsigned(program);
	program->data_factor = (int64_t)take_leb128(program, true);
	program->return_register = version == 1 ? *program->at++ : take_unsigned(program);
	program->has_augmentation = *letters == 'z';
	if (!program->has_augmentation)
		return !*letters;
	uint64_t size = take_unsigned(program);
	const uint8_t *end = program->at + size;

	for (; *letters; letters++) {
		if (*letters == 'R')
			program->address_encoding = *program->at++;
		else if (*letters == 'P')
			take_encoded(program, *program->at++);
		else if (*letters == 'L')
			program->at++;
		else if (*letters == 'S')
			return false;
	}
	program->at = end;
	return true;
}

static void set_saved(struct program *program, uint64_t reg, int64_t offset)
{
	if (reg == DWARF_FP)
		program->row.fp_offset = offset;
	else if (reg == program->return_register)
		program->row.return_offset = offset;
}

static void restore(struct program *program, uint64_t reg)
{
	set_saved(program, reg,
		  reg == DWARF_FP ? program->initial.fp_offset : program->initial.return_offset);
}

/* The instructions whose first operand is a register. False for any other. */
static bool execute_on_register(struct program *program, uint8_t opcode)
{
	uint64_t reg = take_unsigned(program);

	switch (opcode) {
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
		set_saved(program, reg, take_factored(program, opcode != DW_CFA_offset_extended));
		return true;
	case DW_CFA_restore_extended:
		restore(program, reg);
		return true;
	case DW_CFA_same_value:
		set_saved(program, reg, NOT_SAVED);
		return true;
	case DW_CFA_def_cfa:
		program->row.cfa_offset = (int64_t)take_unsigned(program);
		program->row.cfa_register = reg;
		return true;
	case DW_CFA_def_cfa_sf:
		program->row.cfa_offset = take_factored(program, true);
		program->row.cfa_register = reg;
		return true;
	case DW_CFA_def_cfa_register:
		program->row.cfa_register = reg;
		return true;
	case DW_CFA_register:
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		take_unsigned(program);
		break;
	case DW_CFA_expression:
	case DW_CFA_val_expression:
		skip_block(program);
		break;
	case DW_CFA_undefined:
		break;
	default:
		return false;
	}
	set_saved(program, reg, NOT_FOLLOWED);
	return true;
}

static bool execute_extended(struct program *program, uint8_t opcode)
{
	switch (opcode) {
	case DW_CFA_nop:
	case DW_CFA_GNU_window_save: /* on arm64, it says that the return address is signed */
		return true;
	case DW_CFA_GNU_args_size:
		take_unsigned(program);
		return true;
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		program->location += program->code_factor *
				     take_fixed(program, 1 << (opcode - DW_CFA_advance_loc1));
		return true;
	case DW_CFA_def_cfa_offset:
		program->row.cfa_offset = (int64_t)take_unsigned(program);
		return true;
	case DW_CFA_def_cfa_offset_sf:
		program->row.cfa_offset = take_factored(program, true);
		return true;
	case DW_CFA_def_cfa_expression:
		skip_block(program);
		program->row.cfa_register = NOT_FOLLOWED;
		return true;
	case DW_CFA_remember_state:
		if (program->depth == MAX_REMEMBERED)
			return false;
		program->remembered[program->depth++] = program->row;
		return true;
	case DW_CFA_restore_state:
		if (!program->depth)
			return false;
		program->row = program->remembered[--program->depth];
		return true;
	default:
		return execute_on_register(program, opcode);
	}
}

/* Build the row for @pc. */
static bool execute(struct program *program, const uint8_t *end, uintptr_t pc)
{
	while (program->at < end && program->location <= pc) {
		uint8_t opcode = *program->at++, operand = opcode & ~PRIMARY_OPCODE;

		if ((opcode & PRIMARY_OPCODE) == DW_CFA_advance_loc)
			program->location += operand * program->code_factor;
		else if ((opcode & PRIMARY_OPCODE) == DW_CFA_offset)
			set_saved(program, operand, take_factored(program, false));
		else if ((opcode & PRIMARY_OPCODE) == DW_CFA_restore)
			restore(program, operand);
		else if (!execute_extended(program, opcode))
			return false;
	}
	return true;
}

static bool is_slot(int64_t offset)
{
	return offset <= 0 && offset % 8 == 0 && -offset / 8 <= UINT16_MAX;
}

static union frame_rule rule_of_row(const struct row *row)
{
	if ((row->cfa_register != DWARF_SP && row->cfa_register != DWARF_FP) ||
	    row->cfa_offset < 0 || row->cfa_offset > INT32_MAX || !is_slot(row->fp_offset) ||
	    !is_slot(row->return_offset) || row->return_offset == NOT_SAVED)
		return (union frame_rule){};
	return (union frame_rule){
		.cfa_offset = row->cfa_offset,
		.is_from_fp = row->cfa_register == DWARF_FP,
		.return_slot = -row->return_offset / 8,
		.fp_slot = -row->fp_offset / 8,
	};
}

bool cfi_is_available(void)
{
	return find_object;
}

union frame_rule cfi_rule_at(uintptr_t pc)
{
	const union frame_rule end_of_stack = {};
	struct program program = {};
	const uint8_t *fde = find_fde(pc, &program.location);

	if (!fde)
		return end_of_stack;
	const uint8_t *fde_end = enter_entry(&program, fde);
	const uint8_t *cie = fde + 4 - take_fixed(&program, 4), *fde_body = program.at;
	const uint8_t *cie_end = enter_entry(&program, cie);

	if (!read_cie(&program) || !execute(&program, cie_end, pc))
		return end_of_stack;
	program.initial = program.row;
	program.at = fde_body;
	take_encoded(&program, program.address_encoding); /* the start, which the table gave */
	if (pc - program.location >= take_encoded(&program, program.address_encoding))
		return end_of_stack;
	if (program.has_augmentation)
		skip_block(&program);
	return execute(&program, fde_end, pc) ? rule_of_row(&program.row) : end_of_stack;
}
