// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/preload/symbols.h"

#define VERSION_HIDDEN 0x8000

/* Where glibc and musl list the objects for a debugger. */
extern OPTIONAL struct r_debug glibc_debug __asm__("_r_debug");
extern OPTIONAL struct r_debug *musl_debug __asm__("_dl_debug_addr");
extern __attribute__((visibility("hidden"))) Elf64_Dyn own_dynamic[] __asm__("_DYNAMIC");

struct gnu_hash {
	uint32_t bucket_count, first_symbol, bloom_words, bloom_shift;
	uint64_t bloom[];
};

struct search {
	const char *name, *strings;
	Elf64_Sym *symbols, *found;
	const Elf64_Half *versions; /* or NULL */
};

const struct link_map *first_object(void)
{
	if (&glibc_debug)
		return glibc_debug.r_map;
	return &musl_debug ? musl_debug->r_map : NULL;
}

const struct link_map *own_object(void)
{
	const struct link_map *object = first_object();

	while (object && object->l_ld != own_dynamic)
		object = object->l_next;
	return object;
}

uintptr_t object_number(const struct link_map *object, int64_t tag)
{
	for (const Elf64_Dyn *entry = object->l_ld; entry && entry->d_tag; entry++) {
		if (entry->d_tag == tag)
			return entry->d_un.d_val;
	}
	return 0;
}

/* glibc has added the base already if the section is writable. musl never does. */
void *object_table(const struct link_map *object, int64_t tag)
{
	uintptr_t value = object_number(object, tag);

	return (void *)(value && value < object->l_addr ? object->l_addr + value : value);
}

static void consider(struct search *search, uint32_t index)
{
	Elf64_Sym *symbol = &search->symbols[index];

	if (symbol->st_shndx != SHN_UNDEF &&
	    text_equal(search->strings + symbol->st_name, search->name) &&
	    (!search->found || (search->versions && !(search->versions[index] & VERSION_HIDDEN))))
		search->found = symbol;
}

static void search_gnu_hash(struct search *search, const struct gnu_hash *table)
{
	const uint32_t *buckets = (const uint32_t *)(table->bloom + table->bloom_words);
	const uint32_t *chain = buckets + table->bucket_count;
	uint32_t hash = 5381;

	for (const char *at = search->name; *at; at++)
		hash = hash * 33 + (uint8_t)*at;
	for (uint32_t i = table->bucket_count ? buckets[hash % table->bucket_count] : 0; i; i++) {
		consider(search, i);
		if (chain[i - table->first_symbol] & 1)
			break;
	}
}

Elf64_Sym *object_definition(const struct link_map *object, const char *name)
{
	const struct gnu_hash *gnu_hash = object_table(object, DT_GNU_HASH);
	const uint32_t *old_hash = object_table(object, DT_HASH);
	struct search search = {
		.name = name,
		.strings = object_table(object, DT_STRTAB),
		.symbols = object_table(object, DT_SYMTAB),
		.versions = object_table(object, DT_VERSYM),
	};

	if (!search.symbols || !search.strings)
		return NULL;
	if (gnu_hash)
		search_gnu_hash(&search, gnu_hash);
	/* The older table is rare. Its second word is the number of symbols. */
	for (uint32_t i = 1; !gnu_hash && old_hash && i < old_hash[1]; i++)
		consider(&search, i);
	return search.found;
}

bool object_imports(const struct link_map *object, const char *name)
{
	const struct gnu_hash *gnu_hash = object_table(object, DT_GNU_HASH);
	const uint32_t *old_hash = object_table(object, DT_HASH);
	const Elf64_Sym *symbols = object_table(object, DT_SYMTAB);
	const char *strings = object_table(object, DT_STRTAB);
	/* A library's undefined symbols come before those in GNU's table. */
	uint32_t count = gnu_hash ? gnu_hash->first_symbol : old_hash ? old_hash[1] : 0;

	for (uint32_t i = 1; i < count; i++) {
		if (symbols[i].st_shndx == SHN_UNDEF &&
		    text_equal(strings + symbols[i].st_name, name))
			return true;
	}
	return false;
}

const struct link_map *find_definer(const struct link_map *start, const char *name)
{
	while (start && !object_definition(start, name))
		start = start->l_next;
	return start;
}

static void *find_function(const struct link_map *start, const char *name)
{
	const struct link_map *object = find_definer(start, name);

	if (!object)
		return NULL;
	const Elf64_Sym *symbol = object_definition(object, name);
	void *address = (void *)(object->l_addr + symbol->st_value);

	if (ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC)
		return ((void *(*)(uint64_t hardware_capabilities))address)(0);
	return address;
}

void *any_function(const char *name)
{
	return find_function(first_object(), name);
}

void *next_function(const char *name)
{
	const struct link_map *own = own_object();

	return own ? find_function(own->l_next, name) : NULL;
}
