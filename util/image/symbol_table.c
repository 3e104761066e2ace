// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/image/symbol_table.h"

#include <string.h>

#include "util/base/cursor.h"
#include "util/base/sorted.h"

/* How many symbols that lie inside a larger one may hide it from a look-up. */
#define MAX_NESTED_SYMBOLS 8
#define HASH_BITS 30

struct entry {
	struct symbol symbol;
	u32 hash : HASH_BITS;
	enum symbol_extent extent : 2;
	u32 next_in_bucket; /* an index plus 1, or 0 */
};

struct indirect_stub {
	u64 address, resolver;
};

struct symbol_table {
	GArray *entries;       /* struct entry, aliases and labels included */
	GArray *by_address;    /* struct symbol, one for each address */
	GArray *thread_locals; /* struct symbol, by offset */
	GArray *indirect_stubs;
	GStringChunk *names;
	/* Entries by the hash of their names. A GHashTable takes ten times as long to fill. */
	u32 *buckets;
	u32 bucket_mask;
};

struct symbol_table *symbol_table_create(void)
{
	struct symbol_table *table = g_new0(struct symbol_table, 1);

	table->entries = array_of(struct entry);
	table->by_address = array_of(struct symbol);
	table->thread_locals = array_of(struct symbol);
	table->indirect_stubs = array_of(struct indirect_stub);
	table->names = g_string_chunk_new(4096);
	return table;
}

void symbol_table_destroy(struct symbol_table *table)
{
	if (!table)
		return;
	g_array_unref(table->entries);
	g_array_unref(table->by_address);
	g_array_unref(table->thread_locals);
	g_array_unref(table->indirect_stubs);
	g_string_chunk_free(table->names);
	g_free(table->buckets);
	g_free(table);
}

static u32 hash_name(const char *name, size_t length)
{
	const u64 golden_ratio = 0x9e3779b97f4a7c15;
	u64 hash = length;

	for (struct cursor rest = cursor_over(name, length); cursor_left(&rest);) {
		hash ^= cursor_left(&rest) >= 8 ? cursor_u64(&rest) : cursor_u8(&rest);
		hash = (hash ^ hash >> 32) * golden_ratio;
	}
	return hash >> (64 - HASH_BITS);
}

static struct entry make_entry(struct symbol_table *table, const struct symbol *symbol,
			       enum symbol_extent extent)
{
	const char *name = symbol->name, *end = strchrnul(name, '@');
	struct entry entry = { *symbol, hash_name(name, end - name), extent };

	if (*end) /* a version follows */
		entry.symbol.name = g_string_chunk_insert_len(table->names, name, end - name);
	return entry;
}

/* The kernel has symbols for the padding before each function and after each kind of text. */
static bool names_padding(const char *name)
{
	return name[0] == '_' && (!strncmp(name, "__pfx_", 6) || !strncmp(name, "__cfi_", 6) ||
				  g_str_has_suffix(name, "_text_end"));
}

void symbol_table_add(struct symbol_table *table, const struct symbol *symbol,
		      enum symbol_extent extent)
{
	bool is_padding = names_padding(symbol->name);

	/* Nobody asks for these by name, and they are half of a kernel's symbols. */
	if (is_padding ? extent == SYMBOL_SIZED : extent == SYMBOL_NAME_ONLY && symbol->is_local)
		return;
	struct entry entry = make_entry(table, symbol, is_padding ? SYMBOL_NAME_ONLY : extent);

	g_array_append_val(table->entries, entry);
}

void symbol_table_add_verbatim(struct symbol_table *table, const struct symbol *symbol)
{
	struct entry entry = { *symbol, hash_name(symbol->name, strlen(symbol->name)),
			       SYMBOL_SIZED };

	entry.symbol.name = g_string_chunk_insert(table->names, symbol->name);
	g_array_append_val(table->entries, entry);
}

void symbol_table_add_thread_local(struct symbol_table *table, const struct symbol *symbol)
{
	if (symbol->size)
		g_array_append_val(table->thread_locals, *symbol);
}

void symbol_table_add_indirect_stub(struct symbol_table *table, u64 address, u64 resolver)
{
	struct indirect_stub stub = { address, resolver };

	g_array_append_val(table->indirect_stubs, stub);
}

bool symbol_has_better_name(const struct symbol *a, const struct symbol *b)
{
	if (a->is_local != b->is_local)
		return b->is_local;
	if (strspn(a->name, "_") != strspn(b->name, "_"))
		return strspn(a->name, "_") < strspn(b->name, "_");
	if (strlen(a->name) != strlen(b->name))
		return strlen(a->name) < strlen(b->name);
	return strcmp(a->name, b->name) < 0;
}

static bool is_better_alias(const struct entry *a, const struct entry *b)
{
	return a->extent != b->extent ? a->extent < b->extent
				      : symbol_has_better_name(&a->symbol, &b->symbol);
}

/* The best of the entries at one address, which start at *@index. Moves *@index past them. */
static struct entry *best_alias(GArray *entries, size_t *index)
{
	struct entry *best = &g_array_index(entries, struct entry, *index);

	while (++*index < entries->len) {
		struct entry *other = &g_array_index(entries, struct entry, *index);

		if (other->symbol.address != best->symbol.address)
			break;
		if (is_better_alias(other, best))
			best = other;
	}
	return best;
}

static void name_indirect_stubs(struct symbol_table *table)
{
	g_autoptr(GArray) named = array_of(struct entry);

	for (size_t i = 0; i < table->indirect_stubs->len; i++) {
		const struct indirect_stub *stub =
			&g_array_index(table->indirect_stubs, struct indirect_stub, i);
		size_t first = sorted_rank(table->entries, offsetof(struct entry, symbol.address),
					   stub->resolver - 1);
		struct symbol symbol = { "*ABS*", stub->address, 0, SYMBOL_PLT, true, true };

		if (first < table->entries->len) {
			const struct entry *target = best_alias(table->entries, &first);

			if (target->symbol.address == stub->resolver)
				symbol.name = target->symbol.name;
		}

		struct entry entry = make_entry(table, &symbol, SYMBOL_OPEN_ENDED);

		g_array_append_val(named, entry);
	}
	if (named->len) {
		g_array_append_vals(table->entries, named->data, named->len);
		sort_by(table->entries, struct entry, symbol.address);
	}
}

static u64 open_ended_size(struct image *image, const struct symbol *symbol, u64 next_address)
{
	const struct section *section = image_section_at(image, symbol->address);
	u64 room =
		section ? MIN(section->address + section->size, next_address) - symbol->address : 0;

	return symbol->size ? MIN(symbol->size, room) : room;
}

static void index_names(struct symbol_table *table)
{
	table->bucket_mask = low_bits(g_bit_storage(table->entries->len));
	table->buckets = g_new0(u32, table->bucket_mask + 1UL);
	for (u32 link = table->entries->len; link; link--) {
		struct entry *entry = &g_array_index(table->entries, struct entry, link - 1);
		u32 *bucket = &table->buckets[entry->hash & table->bucket_mask];

		entry->next_in_bucket = *bucket;
		*bucket = link;
	}
}

void symbol_table_finish(struct symbol_table *table, struct image *image)
{
	GArray *entries = table->entries;
	u64 covered_up_to = 0;

	sort_by(entries, struct entry, symbol.address);
	sort_by(table->thread_locals, struct symbol, address);
	name_indirect_stubs(table);
	index_names(table);
	for (size_t next = 0; next < entries->len;) {
		size_t first = next;
		const struct entry *best = best_alias(entries, &next);
		struct symbol symbol = best->symbol;
		u64 next_address =
			next < entries->len
				? g_array_index(entries, struct entry, next).symbol.address
				: UINT64_MAX;

		if (best->extent == SYMBOL_OPEN_ENDED)
			symbol.size = symbol.address < covered_up_to
					      ? 0
					      : open_ended_size(image, &symbol, next_address);
		if (best->extent == SYMBOL_NAME_ONLY || !symbol.size)
			continue;
		for (size_t i = first; i < next; i++) {
			struct symbol *alias = &g_array_index(entries, struct entry, i).symbol;

			alias->size = alias->size ?: symbol.size;
		}
		covered_up_to = MAX(covered_up_to, symbol.address + symbol.size);
		g_array_append_val(table->by_address, symbol);
	}
}

const struct symbol *symbol_table_at(const struct symbol_table *table, u64 address)
{
	size_t rank = sorted_rank(table->by_address, offsetof(struct symbol, address), address);

	for (size_t back = 1; back <= MIN(rank, MAX_NESTED_SYMBOLS); back++) {
		const struct symbol *symbol =
			&g_array_index(table->by_address, struct symbol, rank - back);

		if (address - symbol->address < symbol->size)
			return symbol;
	}
	return NULL;
}

const struct symbol *symbol_table_thread_local_at(const struct symbol_table *table, u64 offset,
						  size_t alias)
{
	size_t rank = sorted_rank(table->thread_locals, offsetof(struct symbol, address), offset);
	const struct symbol *symbol =
		alias < rank ? &g_array_index(table->thread_locals, struct symbol, rank - 1 - alias)
			     : NULL;

	return symbol && offset - symbol->address < symbol->size ? symbol : NULL;
}

/* glibc has two versions of memcpy, and programs of today call the indirect one. */
static int name_precedence(const struct symbol *symbol)
{
	if (!symbol || symbol->kind == SYMBOL_PLT)
		return !!symbol;
	return symbol->is_local ? 2 : 3 + symbol->is_indirect;
}

const struct symbol *symbol_table_named(const struct symbol_table *table, const char *name)
{
	const struct entry *entries = (const struct entry *)table->entries->data;
	const struct symbol *best = NULL;
	u32 hash = hash_name(name, strlen(name));

	for (u32 link = table->buckets[hash & table->bucket_mask]; link;
	     link = entries[link - 1].next_in_bucket) {
		const struct entry *entry = &entries[link - 1];

		if (entry->hash == hash &&
		    name_precedence(&entry->symbol) > name_precedence(best) &&
		    !strcmp(entry->symbol.name, name))
			best = &entry->symbol;
	}
	return best;
}

const char **symbol_table_names_at(const struct symbol_table *table, u64 address, size_t *count)
{
	GPtrArray *names = g_ptr_array_new();

	for (size_t rank =
		     sorted_rank(table->entries, offsetof(struct entry, symbol.address), address);
	     rank--;) {
		const struct entry *entry = &g_array_index(table->entries, struct entry, rank);

		if (entry->symbol.address != address)
			break;
		/* An exported symbol is in both of a file's tables. */
		if (entry->extent == SYMBOL_SIZED &&
		    (entry->symbol.is_local ||
		     !g_ptr_array_find_with_equal_func(names, entry->symbol.name, g_str_equal,
						       NULL)))
			g_ptr_array_add(names, (char *)entry->symbol.name);
	}
	*count = names->len;
	return (const char **)g_ptr_array_free(names, FALSE);
}

bool symbol_table_exports(const struct symbol_table *table, u64 address)
{
	const struct entry *entries = (const struct entry *)table->entries->data;
	size_t rank = sorted_rank(table->entries, offsetof(struct entry, symbol.address), address);

	while (rank-- && entries[rank].symbol.address == address) {
		if (entries[rank].symbol.is_dynamic)
			return true;
	}
	return false;
}

bool symbol_table_is_shared(const struct symbol_table *table, const struct symbol *symbol)
{
	const struct entry *entries = (const struct entry *)table->entries->data;
	u32 hash = hash_name(symbol->name, strlen(symbol->name));

	for (u32 link = table->buckets[hash & table->bucket_mask]; link;
	     link = entries[link - 1].next_in_bucket) {
		const struct symbol *other = &entries[link - 1].symbol;

		if (other->address != symbol->address && !strcmp(other->name, symbol->name))
			return true;
	}
	return false;
}

const struct symbol *symbol_table_all(const struct symbol_table *table, size_t *count)
{
	*count = table->by_address->len;
	return (const struct symbol *)table->by_address->data;
}
