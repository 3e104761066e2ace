// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/types/name_tables.h"

#include <dwarf.h>

#include "util/image/leb128.h"
#include "util/types/abbreviations.h"

/* A class from a header is in hundreds of units, and a few of them will do. */
#define MAX_UNITS 8
#define FIELD_UNIT 1 /* DW_IDX_compile_unit, which older versions of dwarf.h lack */

/* The number of @size bytes that is at @index in @table, or 0. */
static u64 number_at(struct cursor table, u64 index, size_t size)
{
	cursor_take(&table, index * size);
	return cursor_uint(&table, size);
}

static bool is_string_at(struct cursor strings, u64 offset, const char *name)
{
	cursor_take(&strings, offset);
	return !strcmp(cursor_string(&strings), name);
}

/* The next @size bytes of @from. */
static struct cursor take_part(struct cursor *from, u64 size)
{
	const u8 *start = cursor_take(from, size);

	return cursor_over(start, start ? size : 0);
}

static struct cursor part_from(struct cursor whole, u64 offset)
{
	cursor_take(&whole, offset);
	return whole;
}

static void search_gdb_index(struct cursor index, const char *name, GArray *units)
{
	u32 version = number_at(index, 0, 4), hash = 0;
	u32 slots_start = number_at(index, 4, 4), slots_end = number_at(index, 5, 4);
	u32 mask = (slots_end - slots_start) / 8 - 1;
	/* Version 9 has one more table before the pool. */
	struct cursor pool = part_from(index, number_at(index, version < 9 ? 5 : 6, 4));
	struct cursor slots = part_from(index, slots_start);
	struct cursor list = part_from(index, number_at(index, 1, 4));
	u32 list_count = (number_at(index, 2, 4) - number_at(index, 1, 4)) / 16;

	if (version < 7 || version > 9 || mask >= cursor_left(&slots))
		return;
	for (const char *at = name; *at; at++)
		hash = hash * 67 + (u8)g_ascii_tolower(*at) - 113;
	for (u32 tries = 0, slot = hash; tries <= mask; tries++, slot += (hash * 17 & mask) | 1) {
		u64 entry = number_at(slots, slot & mask, 8);
		struct cursor found = part_from(pool, entry >> 32);

		if (!entry)
			return;
		if (!is_string_at(pool, (u32)entry, name))
			continue;
		for (u32 count = cursor_u32(&found);
		     count && cursor_left(&found) && units->len < MAX_UNITS; count--) {
			u64 unit = cursor_u32(&found) & low_bits(24);

			if (unit < list_count)
				g_array_append_val(units, (u64){ number_at(list, 2 * unit, 8) });
		}
		return;
	}
}

/* One table of .debug_names. Compilers make one for each unit, and some linkers merge them. */
struct name_table {
	u32 bucket_count, name_count;
	struct cursor units, buckets, hashes, names, starts, abbreviations, entries;
};

static bool read_name_table(struct cursor bytes, struct name_table *table)
{
	u16 version = cursor_u32(&bytes); /* and padding */
	u64 unit_count = cursor_u32(&bytes), other_size = 4 * (u64)cursor_u32(&bytes);

	other_size += 8 * (u64)cursor_u32(&bytes); /* both are lists of type units */
	table->bucket_count = cursor_u32(&bytes);
	table->name_count = cursor_u32(&bytes);

	u32 abbreviations_size = cursor_u32(&bytes);

	cursor_take(&bytes, cursor_u32(&bytes)); /* the producer's mark */
	table->units = take_part(&bytes, 4 * unit_count);
	cursor_take(&bytes, other_size);
	table->buckets = take_part(&bytes, 4 * (u64)table->bucket_count);
	table->hashes = take_part(&bytes, 4 * (u64)table->name_count);
	table->names = take_part(&bytes, 4 * (u64)table->name_count);
	table->starts = take_part(&bytes, 4 * (u64)table->name_count);
	table->abbreviations = take_part(&bytes, abbreviations_size);
	table->entries = bytes;
	return version == 5 && table->bucket_count && !bytes.overrun;
}

/* The pairs of a meaning and a form that an entry with @code has; or nothing. */
static struct cursor fields_of(struct cursor abbreviations, u64 code)
{
	for (u64 own; (own = cursor_uleb(&abbreviations));) {
		cursor_uleb(&abbreviations); /* the tag */
		if (own == code)
			return abbreviations;
		for (u64 meaning = 1, form = 1; meaning || form;) {
			meaning = cursor_uleb(&abbreviations);
			form = cursor_uleb(&abbreviations);
		}
	}
	return (struct cursor){ 0 };
}

static void add_entries(const struct name_table *table, struct cursor entries, GArray *units)
{
	for (u64 code; units->len < MAX_UNITS && (code = cursor_uleb(&entries));) {
		struct cursor fields = fields_of(table->abbreviations, code);
		u64 unit = 0;

		for (u64 meaning; (meaning = cursor_uleb(&fields));) {
			u64 form = cursor_uleb(&fields);
			struct cursor value = entries;

			form_skip(&entries, form, (struct form_sizes){ 8, 4, 4 });
			if (meaning == FIELD_UNIT)
				unit = form == DW_FORM_udata
					       ? cursor_uleb(&value)
					       : cursor_uint(&value, MIN(entries.at - value.at, 4));
		}
		if (fields.overrun)
			return;
		g_array_append_val(units, (u64){ number_at(table->units, unit, 4) });
	}
}

static void search_debug_names(struct cursor tables, struct cursor strings, const char *name,
			       GArray *units)
{
	struct name_table table;
	u32 hash = 5381;

	for (const char *at = name; *at; at++)
		hash = hash * 33 + (u8)g_ascii_tolower(*at);
	while (cursor_left(&tables) && units->len < MAX_UNITS) {
		if (!read_name_table(take_part(&tables, cursor_u32(&tables)), &table))
			continue;
		u32 bucket = hash % table.bucket_count;

		/* Names count from 1, and 0 is an empty bucket. */
		for (u32 i = number_at(table.buckets, bucket, 4) - 1;
		     i < table.name_count &&
		     number_at(table.hashes, i, 4) % table.bucket_count == bucket;
		     i++) {
			if (number_at(table.hashes, i, 4) == hash &&
			    is_string_at(strings, number_at(table.names, i, 4), name))
				add_entries(&table,
					    part_from(table.entries, number_at(table.starts, i, 4)),
					    units);
		}
	}
}

GArray *units_by_name(struct dwarf_file *file, const char *own, const char *scoped)
{
	GArray *units = g_array_new(false, false, sizeof(u64));

	search_debug_names(dwarf_file_section(file, ".debug_names"),
			   dwarf_file_section(file, ".debug_str"), own, units);
	search_gdb_index(dwarf_file_section(file, ".gdb_index"), scoped, units);
	return units;
}

/* The unit whose addresses start last at or before @position in .debug_addr. */
static void add_owner_of(Dwarf *dwarf, u64 position, GArray *units)
{
	u64 best_base = 0, best_unit = 0, base;
	Dwarf_Attribute attribute;
	Dwarf_Die root;

	for (Dwarf_CU *at = NULL; !dwarf_get_units(dwarf, at, &at, NULL, NULL, &root, NULL);) {
		if (dwarf_formudata(dwarf_attr(&root, DW_AT_addr_base, &attribute), &base) ||
		    base > position || base < best_base)
			continue;
		best_base = base;
		best_unit = dwarf_dieoffset(&root) - dwarf_cuoffset(&root);
	}
	if (best_base)
		g_array_append_val(units, best_unit);
}

void units_by_address(struct dwarf_file *file, u64 address, GArray *units)
{
	struct cursor table = dwarf_file_section(file, ".debug_addr");
	const u8 *found =
		table.at ? memmem(table.at, cursor_left(&table), &address, sizeof(address)) : NULL;

	if (found)
		add_owner_of(dwarf_file_reach(file, UINT64_MAX), found - table.at, units);
}
