// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/preload/redirect.h"

#include <sys/mman.h>

#include "util/preload/hooks.h"

extern OPTIONAL int page_size(void) __asm__("getpagesize");

struct page {
	uintptr_t address, start, size;
	int protection; /* as the loader has left it; 0 until it is found */
};

static int find_protection(struct dl_phdr_info *object, size_t size, void *context)
{
	struct page *page = context;
	bool is_relro = false;

	for (size_t i = 0; i < object->dlpi_phnum; i++) {
		const Elf64_Phdr *segment = &object->dlpi_phdr[i];
		uintptr_t start = object->dlpi_addr + segment->p_vaddr;
		uintptr_t end = start + segment->p_memsz;

		/* The loader rounds both ends of this one down. */
		if (segment->p_type == PT_GNU_RELRO)
			is_relro = page->start >= (start & -page->size) &&
				   page->start < (end & -page->size);
		if (segment->p_type == PT_LOAD && page->address >= start && page->address < end)
			page->protection = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
					   (segment->p_flags & PF_X ? PROT_EXEC : 0);
	}
	if (is_relro)
		page->protection &= ~PROT_WRITE;
	return page->protection;
}

static bool overwrite(uintptr_t *word, uintptr_t value)
{
	struct page page = { .address = (uintptr_t)word, .size = page_size() };

	page.start = page.address & -page.size;
	if (!NEXT(dl_iterate_phdr)(find_protection, &page))
		return false;
	bool is_protected = !(page.protection & PROT_WRITE);

	if (is_protected &&
	    SYSTEM_CALL(mprotect, page.start, page.size, page.protection | PROT_WRITE))
		return false;
	*word = value;
	if (is_protected)
		SYSTEM_CALL(mprotect, page.start, page.size, page.protection);
	return true;
}

/* Several names may share one address, so the name decides which hook a reference gets. */
static bool rebind(const struct link_map *user, int64_t table_tag, int64_t size_tag,
		   const struct redirection *list, size_t count)
{
	const Elf64_Rela *relocations = object_table(user, table_tag);
	const Elf64_Sym *symbols = object_table(user, DT_SYMTAB);
	const char *strings = object_table(user, DT_STRTAB);
	size_t relocation_count = object_number(user, size_tag) / sizeof(*relocations);
	bool is_whole = true;

	for (size_t i = 0; i < relocation_count; i++) {
		uintptr_t *word = (uintptr_t *)(user->l_addr + relocations[i].r_offset);
		size_t symbol = ELF64_R_SYM(relocations[i].r_info);

		if (!symbol || (uintptr_t)word % sizeof(*word) || !*word)
			continue;
		for (size_t j = 0; j < count; j++) {
			if (*word == (uintptr_t)*list[j].target &&
			    text_equal(strings + symbols[symbol].st_name, list[j].name))
				is_whole &= overwrite(word, (uintptr_t)list[j].hook);
		}
	}
	return is_whole;
}

/* Lazy binding, dlopen() and dlsym() all add the symbol's value to the object's base. */
bool redirect_symbol(const struct link_map *object, const struct redirection *redirection)
{
	Elf64_Sym *symbol = object_definition(object, redirection->name);

	if (!symbol || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC)
		return true;
	*redirection->target = (void *)(object->l_addr + symbol->st_value);
	return overwrite(&symbol->st_value, (uintptr_t)redirection->hook - object->l_addr);
}

bool redirect(const struct link_map *object, const struct redirection *list, size_t count)
{
	bool is_whole = true;

	for (size_t i = 0; i < count; i++) {
		if (find_definer(first_object(), list[i].name) == object)
			is_whole &= redirect_symbol(object, &list[i]);
	}
	for (const struct link_map *user = first_object(); user; user = user->l_next) {
		is_whole &= rebind(user, DT_RELA, DT_RELASZ, list, count);
		is_whole &= rebind(user, DT_JMPREL, DT_PLTRELSZ, list, count);
	}
	return is_whole;
}
