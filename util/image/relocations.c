// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What the dynamic loader writes into an image. Packed relative relocations (RELR) need no work:
 * their words already hold the image's own addresses.
 */
#include <string.h>

#include "arch/arch.h"
#include "util/base/sorted.h"
#include "util/image/internal.h"

struct relocation {
	u64 address, addend;
	u32 symbol, symbol_table;
	enum relocation_effect effect;
};

/* Most are relative, and those are needed only once a word is read. */
static GArray *read_relocations(struct image *image, bool with_relative)
{
	GArray *relocations = array_of(struct relocation);
	u16 machine = image_machine(image);
	const struct arch *arch = arch_for_machine(machine);
	const struct elf_file *file = image->binary;
	u64 room = file ? file->size : 0; /* sections that overlap must not multiply the work */

	for (size_t i = 1; file && machine && i < file->section_count; i++) {
		const struct elf_section *section = &file->sections[i];
		Elf64_Rela from;

		if (section->header.sh_type != SHT_RELA ||
		    !(section->header.sh_flags & SHF_ALLOC) || section->header.sh_size > room)
			continue;
		room -= section->header.sh_size;
		for (u64 index = 0; elf_section_entry(section, index, &from, sizeof(from));
		     index++) {
			u32 type = ELF64_R_TYPE(from.r_info);
			struct relocation relocation = {
				.address = from.r_offset,
				.addend = from.r_addend,
				.symbol = ELF64_R_SYM(from.r_info),
				.symbol_table = section->header.sh_link,
				.effect = arch ? arch->linking->dynamic_effect(type) : EFFECT_OTHER,
			};

			if (type && (with_relative || relocation.effect != EFFECT_RELATIVE))
				g_array_append_val(relocations, relocation);
		}
	}
	sort_by(relocations, struct relocation, address);
	return relocations;
}

static void load_relocations(struct image *image)
{
	image->relocations = read_relocations(image, true);
}

static const struct relocation *relocation_at(const GArray *relocations, u64 address)
{
	const struct relocation *relocation =
		last_up_to(relocations, struct relocation, address, address);

	return relocation && relocation->address == address ? relocation : NULL;
}

static void apply_symbol(const struct elf_file *file, const struct relocation *relocation,
			 struct image_word *word)
{
	const struct elf_section *table = elf_file_section_at_index(file, relocation->symbol_table);
	Elf64_Sym symbol;

	word->value = relocation->addend;
	if (!relocation->symbol ||
	    !elf_section_entry(table, relocation->symbol, &symbol, sizeof(symbol)))
		return;
	const char *name = elf_file_string(file, table->header.sh_link, symbol.st_name);

	word->symbol = name[0] ? name : NULL;
	/* An indirect function's value is that of its resolver, which is not what gets called. */
	word->is_import =
		symbol.st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC;
	word->value = word->is_import ? 0 : word->value + symbol.st_value;
}

static bool read_plain_word(struct image *image, u64 address, u64 *value)
{
	size_t size;
	const u8 *bytes = image_bytes(image, address, &size);

	if (size < sizeof(*value))
		return false;
	memcpy(value, bytes, sizeof(*value));
	return true;
}

bool image_read_word(struct image *image, u64 address, struct image_word *word)
{
	image_once(image, &image->relocations_once, load_relocations);
	const struct relocation *relocation = relocation_at(image->relocations, address);

	*word = (struct image_word){ .kind = WORD_ADDRESS };
	if (!relocation)
		return read_plain_word(image, address, &word->value);
	apply_symbol(image->binary, relocation, word);
	switch (relocation->effect) {
	case EFFECT_RELATIVE:
	case EFFECT_SYMBOL:
		return true;
	case EFFECT_TLS_OFFSET:
		word->kind = WORD_TLS_OFFSET;
		return true;
	case EFFECT_TLS_DESCRIPTOR:
		word->kind = WORD_TLS_DESCRIPTOR;
		return true;
	case EFFECT_TLS_MODULE:
		word->kind = WORD_TLS_MODULE;
		/* The linker knows the offset of a local variable, and puts it in the next word. */
		return relocation->symbol || read_plain_word(image, address + 8, &word->value);
	default:
		return false;
	}
}

GArray *image_slot_relocations(struct image *image)
{
	return read_relocations(image, false);
}

bool image_slot_target(struct image *image, const GArray *relocations, u64 slot, const char **name,
		       u64 *resolver)
{
	const struct relocation *relocation = relocation_at(relocations, slot);
	struct image_word word = {};

	if (!relocation)
		return false;
	apply_symbol(image->binary, relocation, &word);
	*name = word.symbol;
	*resolver = relocation->addend;
	return word.symbol || relocation->effect == EFFECT_RESOLVER;
}
