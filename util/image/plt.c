// SPDX-License-Identifier: GPL-2.0-or-later
/* Symbols for PLT stubs. Linkers order stubs as they like, so read which slot each jumps through.
 */
#include "arch/arch.h"
#include "util/base/cursor.h"
#include "util/image/internal.h"
#include "util/image/symbol_table.h"

static void add_stubs(struct symbol_table *table, struct image *image, const GArray *relocations,
		      const struct linking *linking, const struct elf_section *section)
{
	u64 step = linking->stub_alignment, size = section->header.sh_size;

	for (u64 offset = 0; offset < size; offset += step) {
		struct cursor code = cursor_over(section->bytes + offset, size - offset);
		struct symbol stub = {
			.address = section->header.sh_addr + offset,
			.kind = SYMBOL_PLT,
			.is_local = true,
		};
		u64 slot = linking->stub_slot(&code, stub.address);
		u64 resolver;

		if (!slot || !image_slot_target(image, relocations, slot, &stub.name, &resolver))
			continue;
		if (stub.name)
			symbol_table_add(table, &stub, SYMBOL_OPEN_ENDED);
		else
			symbol_table_add_indirect_stub(table, stub.address, resolver);
		offset = (code.at - section->bytes - 1) & -step;
	}
}

void plt_symbols_add(struct symbol_table *table, struct image *image)
{
	static const char *const names[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	const struct arch *arch = arch_for_machine(image_machine(image));

	if (!arch)
		return;
	g_autoptr(GArray) relocations = image_slot_relocations(image);

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		const struct elf_section *section = elf_file_contents(image->binary, names[i]);

		if (section)
			add_stubs(table, image, relocations, arch->linking, section);
	}
}
