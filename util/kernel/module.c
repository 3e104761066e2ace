// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/kernel/module.h"

#include <stdlib.h>

#include "arch/arch.h"
#include "util/base/cursor.h"
#include "util/base/sorted.h"
#include "util/image/image.h"

/* Keeps an address just past one section from being taken for the start of the next. */
#define SECTION_GAP 64
/* Imports must be within reach of an arm64 branch, and far apart since their sizes are unknown. */
#define IMPORT_AREA_SIZE (64 << 20)
#define MAX_IMPORT_SPACING (1 << 20)

static u64 align_up(u64 value, u64 alignment)
{
	return alignment > 1 ? (value + alignment - 1) & -alignment : value;
}

static const char *module_info(const struct elf_file *file, const char *key)
{
	const struct elf_section *section = elf_file_contents(file, ".modinfo");

	if (!section)
		return NULL;
	for (struct cursor all = cursor_over(section->bytes, section->header.sh_size);
	     cursor_left(&all);) {
		const char *entry = cursor_string(&all);

		if (g_str_has_prefix(entry, key) && entry[strlen(key)] == '=')
			return entry + strlen(key) + 1;
	}
	return NULL;
}

char *module_release(const struct elf_file *file)
{
	const char *vermagic = module_info(file, "vermagic");

	return vermagic ? g_strndup(vermagic, strcspn(vermagic, " ")) : NULL;
}

/* As in the kernel's layout_sections(). One that cannot unload modules frees their exit code. */
static bool is_core_text(const struct elf_section *section, bool keeps_exit)
{
	return section->header.sh_flags & SHF_EXECINSTR &&
	       !g_str_has_prefix(section->name, ".init") &&
	       (keeps_exit || !g_str_has_prefix(section->name, ".exit"));
}

/* arm64 grows these while it loads, by an amount that depends on the CPU and the configuration. */
static bool is_resized_by_kernel(const struct elf_section *section)
{
	return !strcmp(section->name, ".plt") || !strcmp(section->name, ".text.ftrace_trampoline");
}

static u64 place_section(struct elf_section *section, u64 address)
{
	section->header.sh_addr = align_up(address, section->header.sh_addralign);
	return section->header.sh_addr + section->header.sh_size;
}

static u64 place_sections(struct elf_file *file)
{
	const char *vermagic = module_info(file, "vermagic");
	bool keeps_exit = !vermagic || strstr(vermagic, "mod_unload"), is_certain = true;
	u64 next = MODULE_TEXT_ADDRESS;

	for (size_t i = 1; i < file->section_count; i++) {
		struct elf_section *section = &file->sections[i];

		section->header.sh_addr = 0;
		is_certain &= !is_resized_by_kernel(section);
		if (section->header.sh_flags & SHF_ALLOC && is_core_text(section, keeps_exit)) {
			next = place_section(section, next);
			if (is_certain)
				file->placed_text_size = next - MODULE_TEXT_ADDRESS;
		}
	}
	for (size_t i = 1; i < file->section_count; i++) {
		struct elf_section *section = &file->sections[i];

		if (section->header.sh_flags & SHF_ALLOC && !section->header.sh_addr)
			next = place_section(section, next + SECTION_GAP);
	}
	return next;
}

static const struct elf_section *symbol_table_of(const struct elf_file *file)
{
	return elf_file_contents(file, ".symtab");
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct symbol *)a)->name, ((const struct symbol *)b)->name);
}

static void place_imports(struct elf_file *file, u64 address)
{
	const struct elf_section *table = symbol_table_of(file);
	u64 spacing = MAX_IMPORT_SPACING;
	Elf64_Sym from;

	file->imports = array_of(struct symbol);
	for (u64 i = 1;
	     elf_file_is_native(file) && elf_section_entry(table, i, &from, sizeof(from)); i++) {
		struct symbol import = {
			.name = elf_file_string(file, table->header.sh_link, from.st_name),
			.kind = SYMBOL_IMPORT,
		};

		if (from.st_shndx == SHN_UNDEF && import.name[0])
			g_array_append_val(file->imports, import);
	}
	g_array_sort(file->imports, compare_names);
	while (spacing * file->imports->len > IMPORT_AREA_SIZE)
		spacing /= 2;
	for (size_t i = 0; i < file->imports->len; i++) {
		struct symbol *import = &g_array_index(file->imports, struct symbol, i);

		import->address = align_up(address, MAX_IMPORT_SPACING) + (i + 1) * spacing;
		/* The rest belongs to nobody: code may refer to an address before an array. */
		import->size = spacing - spacing / 4;
	}
}

void module_lay_out(struct elf_file *file)
{
	place_imports(file, place_sections(file));
}

static u64 symbol_address(const struct elf_file *file, u64 strings, const Elf64_Sym *symbol)
{
	if (symbol->st_shndx == SHN_UNDEF) {
		struct symbol key = { .name = elf_file_string(file, strings, symbol->st_name) };
		guint index;

		return g_array_binary_search(file->imports, &key, compare_names, &index)
			       ? g_array_index(file->imports, struct symbol, index).address
			       : 0;
	}
	const struct elf_section *section = elf_file_section_at_index(file, symbol->st_shndx);

	return symbol->st_value + (section ? section->header.sh_addr : 0);
}

static GArray *symbol_addresses(const struct elf_file *file)
{
	const struct elf_section *table = symbol_table_of(file);
	GArray *addresses = array_of(u64);
	Elf64_Sym symbol;

	for (u64 i = 0; elf_section_entry(table, i, &symbol, sizeof(symbol)); i++) {
		u64 address = symbol_address(file, table->header.sh_link, &symbol);

		g_array_append_val(addresses, address);
	}
	return addresses;
}

static void relocate_section(const struct elf_file *file, const struct elf_section *relocations,
			     struct elf_section *target, const GArray *addresses)
{
	const struct linking *linking = arch_for_machine(file->header.e_machine)->linking;
	Elf64_Rela entry;

	for (u64 i = 0; elf_section_entry(relocations, i, &entry, sizeof(entry)); i++) {
		u64 symbol = ELF64_R_SYM(entry.r_info), word = 0;

		if (symbol >= addresses->len || entry.r_offset >= target->header.sh_size)
			continue;
		struct relocated_bits patch =
			linking->relocate(ELF64_R_TYPE(entry.r_info),
					  g_array_index(addresses, u64, symbol) + entry.r_addend,
					  target->header.sh_addr + entry.r_offset);

		if (patch.size > target->header.sh_size - entry.r_offset)
			continue;
		memcpy(&word, target->bytes + entry.r_offset, patch.size);
		word = (word & ~patch.mask) | (patch.bits & patch.mask);
		memcpy(target->bytes + entry.r_offset, &word, patch.size);
	}
}

/* In a damaged file, a section may lie on top of names or headers that were checked already. */
static bool is_safe_to_write(const struct elf_file *file, const struct elf_section *target)
{
	u64 start = (uintptr_t)target->bytes - (uintptr_t)file->bytes,
	    size = target->header.sh_size;

	if (target->is_inflated)
		return true;
	if (start < sizeof(Elf64_Ehdr) || file->header.e_shoff - start < size ||
	    start - file->header.e_shoff < file->section_count * sizeof(Elf64_Shdr))
		return false;
	for (size_t i = 1; i < file->section_count; i++) {
		const GElf_Shdr *other = &file->sections[i].header;

		if (other->sh_type == SHT_STRTAB &&
		    (other->sh_offset - start < size || start - other->sh_offset < other->sh_size))
			return false;
	}
	return true;
}

bool module_relocate(struct elf_file *file, enum module_part part)
{
	if (!elf_file_is_native(file) || file->section_count >= SHN_LORESERVE ||
	    !arch_for_machine(file->header.e_machine))
		return false;
	g_autoptr(GArray) addresses = symbol_addresses(file);
	u64 room = file->size; /* sections that overlap must not multiply the work */

	for (size_t i = 1; i < file->section_count; i++) {
		const struct elf_section *section = &file->sections[i];
		struct elf_section *target =
			elf_file_section_at_index(file, section->header.sh_info);

		if (section->header.sh_type != SHT_RELA || !target || !target->bytes ||
		    section->header.sh_size > room ||
		    !(target->header.sh_flags & SHF_ALLOC) != (part == MODULE_DEBUG_SECTIONS) ||
		    !is_safe_to_write(file, target))
			continue;
		room -= section->header.sh_size;
		relocate_section(file, section, target, addresses);
		elf_file_release(file, section->bytes, section->header.sh_size);
	}
	return true;
}
