// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/owner/call_sites.h"

#include "arch/arch.h"
#include "util/types/authorship.h"

/* The scan reads the whole image, so its cost would not follow the samples. */
#define MAX_CODE_BYTES (16 << 20)

struct call_sites {
	GHashTable *images; /* struct image -> its index, or NULL if it has none */
};

/* An index maps each function's entry to a GArray of its sites, or to NULL if its address is taken.
 */
struct scan {
	GHashTable *index;
	u64 low, high; /* the range of the entries */
};

static void unref_sites(void *sites)
{
	if (sites)
		g_array_unref(sites);
}

static void unref_index(void *index)
{
	if (index)
		g_hash_table_unref(index);
}

struct call_sites *call_sites_create(void)
{
	struct call_sites *sites = g_new(struct call_sites, 1);

	sites->images = g_hash_table_new_full(NULL, NULL, NULL, unref_index);
	return sites;
}

void call_sites_destroy(struct call_sites *sites)
{
	g_hash_table_unref(sites->images);
	g_free(sites);
}

static void note_reference(u64 from, u64 to, bool is_branch, void *context)
{
	struct scan *scan = context;
	GArray *sites = to >= scan->low && to <= scan->high
				? g_hash_table_lookup(scan->index, GSIZE_TO_POINTER(to))
				: NULL;

	if (sites && is_branch)
		g_array_append_val(sites, from);
	else if (sites)
		g_hash_table_insert(scan->index, GSIZE_TO_POINTER(to), NULL);
}

static void scan_data(struct scan *scan, struct image *image, const struct section *section)
{
	struct image_word word;
	size_t size;

	if (!image_bytes(image, section->address, &size))
		return;
	for (u64 at = -section->address % sizeof(u64); at + sizeof(u64) <= size;
	     at += sizeof(u64)) {
		if (image_read_word(image, section->address + at, &word) &&
		    word.kind == WORD_ADDRESS)
			note_reference(0, word.value, false, scan);
	}
}

static void scan_sections(struct scan *scan, struct image *image)
{
	const struct arch *arch = arch_for_machine(image_machine(image));
	bool is_fixed = image_has_fixed_addresses(image);
	const struct section *section;
	size_t size;

	for (size_t i = 0; (section = image_section(image, i)); i++) {
		const u8 *code =
			section->is_code ? image_bytes(image, section->address, &size) : NULL;

		if (code)
			arch->scan_references(code, size, section->address, is_fixed,
					      note_reference, scan);
		/* Without PIE, a table of functions is constant, and needs no relocation. */
		else if (section->is_writable ||
			 (is_fixed && g_str_has_prefix(section->name, ".rodata")))
			scan_data(scan, image, section);
	}
}

static GHashTable *make_index(struct image *image)
{
	size_t count;
	const struct symbol *symbols = image_symbols(image, &count);
	struct scan scan = { .low = UINT64_MAX };
	u64 bytes = 0;

	for (size_t i = 0; i < count; i++)
		bytes += symbols[i].kind == SYMBOL_FUNCTION ? symbols[i].size : 0;
	if (bytes > MAX_CODE_BYTES)
		return NULL;
	scan.index = g_hash_table_new_full(NULL, NULL, NULL, unref_sites);
	for (size_t i = 0; i < count; i++) {
		if (symbols[i].kind != SYMBOL_FUNCTION)
			continue;
		scan.low = MIN(scan.low, symbols[i].address);
		scan.high = MAX(scan.high, symbols[i].address);
		g_hash_table_insert(scan.index, GSIZE_TO_POINTER(symbols[i].address),
				    g_array_new(FALSE, FALSE, sizeof(u64)));
	}
	scan_sections(&scan, image);
	return scan.index;
}

const GArray *call_sites_of(struct call_sites *sites, struct image *image, u64 entry)
{
	const struct symbol *symbol = image_symbol_at(image, entry);
	GHashTable *index;

	/* A kernel has modules, and tables of calls that it patches in. */
	if (!symbol || image_kind(image) != IMAGE_USER || image_state(image) != IMAGE_HAS_DWARF ||
	    image_is_runtime(image) || image_exports(image, entry))
		return NULL;
	if (!g_hash_table_lookup_extended(sites->images, image, NULL, (void **)&index)) {
		index = make_index(image);
		g_hash_table_insert(sites->images, image, index);
	}
	return index ? g_hash_table_lookup(index, GSIZE_TO_POINTER(entry)) : NULL;
}
