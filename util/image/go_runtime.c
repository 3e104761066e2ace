// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/image/go_runtime.h"

#include "util/base/sorted.h"

/* Since Go 1.17 the linker marks most assembly code with its calling convention. */
static bool is_assembly(const char *name)
{
	static const char *const unmarked[] = { "runtime.asmcgocall",
						"runtime.goexit",
						"runtime.mcall",
						"runtime.morestack",
						"runtime.nanotime1",
						"runtime.systemstack",
						"runtime.walltime",
						"gogo",
						NULL };

	return g_strv_contains(unmarked, name) ||
	       (g_str_has_prefix(name, "runtime.") && g_str_has_suffix(name, ".abi0"));
}

static void add_assembly(Elf *elf, Elf_Scn *section, const GElf_Shdr *header, GArray *found)
{
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Sym entry;

	for (int i = 1; gelf_getsym(data, i, &entry); i++) {
		struct symbol symbol = { .address = entry.st_value, .size = entry.st_size };

		if (is_assembly(elf_strptr(elf, header->sh_link, entry.st_name) ?: ""))
			g_array_append_val(found, symbol);
	}
}

GArray *go_runtime_assembly(Elf *elf)
{
	GArray *found = array_of(struct symbol);
	GElf_Shdr header;

	for (Elf_Scn *section = NULL;
	     (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
		if (header.sh_type == SHT_SYMTAB)
			add_assembly(elf, section, &header, found);
	}
	sort_by(found, struct symbol, address);
	return found;
}
