// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/image/frames.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "util/base/sorted.h"
#include "util/image/internal.h"
#include "util/image/leb128.h"

#define MAX_REMEMBERED_RULES 64

/* A section of call frame information, and the CIE that was read last. */
struct frame_reader {
	const unsigned char *ident;
	Elf_Data data;
	bool is_eh_frame;
	u64 bias;

	Dwarf_Off cie_offset;
	struct fde common;
	bool has_augmentation;
	u8 address_encoding, table_encoding;
};

u64 cursor_encoded(struct cursor *cursor, u8 encoding, u64 bias)
{
	u64 place = (uintptr_t)cursor->at + bias, value;

	switch (encoding & 0x0f) {
	case DW_EH_PE_uleb128:
	case DW_EH_PE_sleb128:
		value = cursor_leb128(cursor, encoding & DW_EH_PE_signed);
		break;
	case DW_EH_PE_udata2:
		value = cursor_u16(cursor);
		break;
	case DW_EH_PE_udata4:
		value = cursor_u32(cursor);
		break;
	case DW_EH_PE_sdata2:
		value = cursor_sint(cursor, 2);
		break;
	case DW_EH_PE_sdata4:
		value = cursor_sint(cursor, 4);
		break;
	default:
		value = cursor_u64(cursor);
	}
	return value && (encoding & 0x70) == DW_EH_PE_pcrel ? place + value : value;
}

static void read_augmentation(struct frame_reader *reader, const Dwarf_CIE *cie)
{
	struct cursor data = cursor_over(cie->augmentation_data, cie->augmentation_data_size);

	for (const char *letter = cie->augmentation + 1; *letter && !data.overrun; letter++) {
		if (*letter == 'R') {
			reader->address_encoding = cursor_u8(&data);
		} else if (*letter == 'L') {
			reader->table_encoding = cursor_u8(&data);
		} else if (*letter == 'P') {
			u8 personality_encoding = cursor_u8(&data);

			cursor_encoded(&data, personality_encoding, 0);
		}
	}
}

static bool read_cie(struct frame_reader *reader, Dwarf_Off offset)
{
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;

	if (offset == reader->cie_offset)
		return true;
	if (offset >= reader->data.d_size ||
	    dwarf_next_cfi(reader->ident, &reader->data, reader->is_eh_frame, offset, &next,
			   &entry) ||
	    !dwarf_cfi_cie_p(&entry) ||
	    entry.cie.initial_instructions > entry.cie.initial_instructions_end)
		return false;
	reader->cie_offset = offset;
	reader->common = (struct fde){
		.initial_program = entry.cie.initial_instructions,
		.initial_program_size =
			entry.cie.initial_instructions_end - entry.cie.initial_instructions,
		.code_alignment = entry.cie.code_alignment_factor,
		.data_alignment = entry.cie.data_alignment_factor,
	};
	reader->address_encoding = DW_EH_PE_absptr;
	reader->table_encoding = DW_EH_PE_omit;
	reader->has_augmentation = entry.cie.augmentation[0] == 'z';
	if (reader->has_augmentation)
		read_augmentation(reader, &entry.cie);
	return true;
}

static bool read_fde(struct frame_reader *reader, const Dwarf_FDE *fde, struct fde *frame)
{
	if (fde->start > fde->end || !read_cie(reader, fde->CIE_pointer))
		return false;
	struct cursor cursor = cursor_over(fde->start, fde->end - fde->start);

	*frame = reader->common;
	frame->start = cursor_encoded(&cursor, reader->address_encoding, reader->bias);
	frame->end = frame->start + cursor_encoded(&cursor, reader->address_encoding & 0x0f, 0);
	if (reader->has_augmentation) {
		u64 size = cursor_uleb(&cursor);
		struct cursor data = cursor;

		cursor_take(&cursor, size);
		if (size && reader->table_encoding != DW_EH_PE_omit)
			frame->exception_table =
				cursor_encoded(&data, reader->table_encoding, reader->bias);
	}
	frame->program = cursor.at;
	frame->program_size = cursor_left(&cursor);
	return !cursor.overrun && frame->start < frame->end;
}

static void add_frames(struct image *image, const struct elf_file *file, bool is_eh_frame)
{
	const struct elf_section *section =
		elf_file_contents(file, is_eh_frame ? ".eh_frame" : ".debug_frame");

	if (!section || !elf_file_is_native(file))
		return;
	struct frame_reader reader = {
		.ident = file->header.e_ident,
		.data = { .d_buf = section->bytes, .d_size = section->header.sh_size },
		.is_eh_frame = is_eh_frame,
		.bias = section->header.sh_addr - (uintptr_t)section->bytes,
		.cie_offset = -1,
	};

	for (Dwarf_Off offset = 0, next = 0; offset < reader.data.d_size; offset = next) {
		Dwarf_CFI_Entry entry;
		struct fde frame;
		int status = dwarf_next_cfi(reader.ident, &reader.data, is_eh_frame, offset, &next,
					    &entry);

		if (status > 0 || next <= offset)
			break;
		/* The linker leaves the entries of functions that it has dropped at address 0. */
		if (!status && !dwarf_cfi_cie_p(&entry) && read_fde(&reader, &entry.fde, &frame) &&
		    image_is_code(image, frame.start))
			g_array_append_val(image->frames, frame);
	}
}

static void load_frames(struct image *image)
{
	image->frames = array_of(struct fde);
	/* Of two entries for one function the later is found, and .eh_frame's says more. */
	if (image_state(image) == IMAGE_HAS_DWARF)
		add_frames(image, image->debug, false);
	if (image->binary)
		add_frames(image, image->binary, true);
	sort_by(image->frames, struct fde, start);
}

const GArray *image_frames(struct image *image)
{
	image_once(image, &image->frames_once, load_frames);
	return image->frames;
}

struct cfa_machine {
	const struct fde *frame;
	GArray *rules;
	struct cfa_rule rule;
	struct cfa_rule remembered[MAX_REMEMBERED_RULES];
	size_t depth;
};

static void advance(struct cfa_machine *machine, u64 steps)
{
	g_array_append_val(machine->rules, machine->rule);
	machine->rule.address += steps * machine->frame->code_alignment;
}

/* Step over an instruction that says where a register is saved. False for any other. */
static bool skip_register_rule(struct cursor *program, u8 opcode)
{
	switch (opcode) {
	case DW_CFA_nop:
	case DW_CFA_AARCH64_negate_ra_state:
		return true;
	case DW_CFA_restore_extended:
	case DW_CFA_undefined:
	case DW_CFA_same_value:
	case DW_CFA_GNU_args_size:
		cursor_uleb(program);
		return true;
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
	case DW_CFA_register:
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
	case DW_CFA_GNU_negative_offset_extended:
		cursor_uleb(program);
		cursor_uleb(program);
		return true;
	case DW_CFA_expression:
	case DW_CFA_val_expression:
		cursor_uleb(program);
		cursor_take(program, cursor_uleb(program));
		return true;
	default:
		return false;
	}
}

static bool run_extended(struct cfa_machine *machine, struct cursor *program, u8 opcode)
{
	struct cfa_rule *rule = &machine->rule;

	switch (opcode) {
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		advance(machine, cursor_uint(program, 1 << (opcode - DW_CFA_advance_loc1)));
		return true;
	case DW_CFA_def_cfa:
	case DW_CFA_def_cfa_sf:
		rule->reg = cursor_uleb(program);
		rule->is_known = true;
		/* fall through */
	case DW_CFA_def_cfa_offset:
	case DW_CFA_def_cfa_offset_sf:
		if (opcode == DW_CFA_def_cfa_sf || opcode == DW_CFA_def_cfa_offset_sf)
			rule->offset = cursor_sleb(program) * machine->frame->data_alignment;
		else
			rule->offset = cursor_uleb(program);
		return true;
	case DW_CFA_def_cfa_register:
		rule->reg = cursor_uleb(program);
		return true;
	case DW_CFA_def_cfa_expression:
		cursor_take(program, cursor_uleb(program));
		rule->is_known = false;
		return true;
	case DW_CFA_remember_state:
		if (machine->depth == MAX_REMEMBERED_RULES)
			return false;
		machine->remembered[machine->depth++] = *rule;
		return true;
	case DW_CFA_restore_state:
		if (!machine->depth)
			return false;
		machine->remembered[--machine->depth].address = rule->address;
		*rule = machine->remembered[machine->depth];
		return true;
	default:
		return skip_register_rule(program, opcode);
	}
}

static bool run_program(struct cfa_machine *machine, struct cursor program)
{
	while (cursor_left(&program)) {
		u8 opcode = cursor_u8(&program), group = opcode & 0xc0;

		if (group == DW_CFA_advance_loc)
			advance(machine, opcode & 0x3f);
		else if (group == DW_CFA_offset)
			cursor_uleb(&program);
		else if (group != DW_CFA_restore && !run_extended(machine, &program, opcode))
			return false;
	}
	return !program.overrun;
}

void frame_cfa_rules(const struct fde *frame, GArray *rules)
{
	struct cfa_machine machine = { frame, rules, { .address = frame->start } };

	if (!run_program(&machine,
			 cursor_over(frame->initial_program, frame->initial_program_size)) ||
	    !run_program(&machine, cursor_over(frame->program, frame->program_size)))
		machine.rule.is_known = false;
	g_array_append_val(rules, machine.rule);
}
