// SPDX-License-Identifier: GPL-2.0-or-later
/* The symbols of an ELF file of any class and byte order. */
#include "arch/arch.h"
#include "util/image/internal.h"
#include "util/image/symbol_table.h"

static void add_symbol(struct symbol_table *table, const struct elf_file *file, const char *name,
		       const GElf_Sym *from, bool is_dynamic)
{
	const struct elf_section *section = elf_file_section_at_index(file, from->st_shndx);
	int type = GELF_ST_TYPE(from->st_info);

	if (!section || from->st_shndx >= SHN_LORESERVE ||
	    !(section->header.sh_flags & SHF_ALLOC) || type == STT_SECTION || type == STT_FILE)
		return;
	/* Arm's marks between code and data, and the assembler's own labels. */
	if (!name[0] || name[0] == '$' || (name[0] == '.' && name[1] == 'L'))
		return;
	bool is_code = section->header.sh_flags & SHF_EXECINSTR && type != STT_OBJECT;
	struct symbol symbol = {
		.name = name,
		.address = from->st_value,
		.size = from->st_size,
		.kind = is_code ? SYMBOL_FUNCTION : SYMBOL_OBJECT,
		.is_local = GELF_ST_BIND(from->st_info) == STB_LOCAL,
		.is_dynamic = is_dynamic,
		.is_indirect = type == STT_GNU_IFUNC,
	};

	if (type == STT_TLS) {
		symbol_table_add_thread_local(table, &symbol);
		return;
	}
	if (file->header.e_type == ET_REL)
		symbol.address += section->header.sh_addr;
	if (type == STT_FUNC)
		symbol.address = arch_function_address(file->header.e_machine, symbol.address);
	u64 offset = symbol.address - section->header.sh_addr;

	if (offset >= section->header.sh_size) {
		symbol_table_add(table, &symbol, SYMBOL_NAME_ONLY);
		return;
	}
	symbol.size = MIN(symbol.size, section->header.sh_size - offset);
	/* Assembly code without a type has entries inside, such as each of the kernel's thunks. */
	if (is_code && (!symbol.size || type == STT_NOTYPE))
		symbol_table_add(table, &symbol, SYMBOL_OPEN_ENDED);
	else
		symbol_table_add(table, &symbol, symbol.size ? SYMBOL_SIZED : SYMBOL_NAME_ONLY);
}

static void add_first_table(struct symbol_table *table, const struct elf_file *file, u32 type)
{
	for (size_t i = 1; i < file->section_count; i++) {
		const struct elf_section *section = &file->sections[i];
		GElf_Sym symbol;

		if (section->header.sh_type != type || !section->bytes)
			continue;
		Elf_Data *data = elf_getdata(elf_getscn(file->elf, i), NULL);
		bool is_native = elf_file_is_native(file);

		for (int index = 1;
		     is_native ? elf_section_entry(section, index, &symbol, sizeof(symbol))
			       : gelf_getsym(data, index, &symbol) != NULL;
		     index++)
			add_symbol(table, file,
				   elf_file_string(file, section->header.sh_link, symbol.st_name),
				   &symbol, type == SHT_DYNSYM);
		return;
	}
}

void elf_symbols_add(struct symbol_table *table, const struct elf_file *file)
{
	add_first_table(table, file, SHT_SYMTAB);
	add_first_table(table, file, SHT_DYNSYM);
}
