// SPDX-License-Identifier: GPL-2.0-or-later
/* Symbols for PLT stubs. Linkers order stubs as they like, so read which slot each jumps through.
 */
#include "util/base/cursor.h"
#include "util/image/internal.h"
#include "util/image/symbol_table.h"

static bool skip_bytes(struct cursor *code, const char *bytes)
{
	size_t size = strlen(bytes);

	return cursor_left(code) >= size && !memcmp(code->at, bytes, size) &&
	       cursor_take(code, size);
}

/* Each gives the slot for the stub at @address, or 0, and leaves @code after what it has read. */
static u64 x86_stub_slot(struct cursor *code, u64 address)
{
	const u8 *start = code->at;

	skip_bytes(code, "\xf3\x0f\x1e\xfa"); /* endbr64 */
	if (skip_bytes(code, "\x41\xbb"))     /* mov $index, %r11d */
		cursor_take(code, 4);
	skip_bytes(code, "\xf2");	   /* bnd */
	if (!skip_bytes(code, "\xff\x25")) /* jmp *slot(%rip) */
		return 0;
	s64 displacement = cursor_sint(code, 4);

	return address + (code->at - start) + displacement;
}

static u64 arm64_stub_slot(struct cursor *code, u64 address)
{
	if (skip_bytes(code, "\x5f\x24\x03\xd5")) /* bti c */
		address += 4;
	u32 adrp = cursor_u32(code), load = cursor_u32(code);

	/* adrp x16, page; ldr x17, [x16, #offset] */
	if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
		return 0;
	u64 pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);

	return (address & ~0xfffULL) + ((s64)(pages << 43) >> 31) + (load >> 10 & 0xfff) * 8;
}

static void add_stubs(struct symbol_table *table, struct image *image,
		      const struct elf_section *section)
{
	bool is_x86 = image_machine(image) == EM_X86_64;
	u64 step = is_x86 ? 8 : 4, size = section->header.sh_size;

	for (u64 offset = 0; offset < size; offset += step) {
		struct cursor code = cursor_over(section->bytes + offset, size - offset);
		struct symbol stub = {
			.address = section->header.sh_addr + offset,
			.kind = SYMBOL_PLT,
			.is_local = true,
		};
		u64 slot = (is_x86 ? x86_stub_slot : arm64_stub_slot)(&code, stub.address);
		u64 resolver;

		if (!slot || !image_slot_target(image, slot, &stub.name, &resolver))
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

	if (image_machine(image) != EM_X86_64 && image_machine(image) != EM_AARCH64)
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		const struct elf_section *section = elf_file_contents(image->binary, names[i]);

		if (section)
			add_stubs(table, image, section);
	}
}
