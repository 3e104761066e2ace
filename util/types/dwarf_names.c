// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The definitions of a whole image by name. That takes a pass over every unit, so it is made only
 * when a unit's own declarations do not answer, and only once for all threads.
 */
#include "util/types/dwarf_info.h"

/* A DIE in terms that hold in every thread's handle. */
struct name_entry {
	u32 hash, unit;
	u64 distance; /* from its unit's DIE */
};

struct name_index {
	GMutex lock;
	GArray *entries[NAME_KIND_COUNT]; /* by hash */
};

struct name_index *name_index_create(void)
{
	struct name_index *index = g_new0(struct name_index, 1);

	g_mutex_init(&index->lock);
	return index;
}

void name_index_destroy(struct name_index *index)
{
	for (int kind = 0; kind < NAME_KIND_COUNT; kind++)
		g_clear_pointer(&index->entries[kind], g_array_unref);
	g_mutex_clear(&index->lock);
	g_free(index);
}

static void list_units(Dwarf *dwarf, GArray *dies)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die, split;
	u8 type;

	while (dwarf && !dwarf_get_units(dwarf, unit, &unit, NULL, &type, &die, &split)) {
		if (type != DW_UT_skeleton || !split.addr)
			g_array_append_val(dies, die);
		else
			list_units(dwarf_cu_getdwarf(split.cu), dies);
	}
}

static const char *defined_name(Dwarf_Die *die, enum name_kind kind)
{
	int tag = dwarf_tag(die);

	if (kind == NAME_TYPE ? !is_record_tag(tag) && tag != DW_TAG_typedef
			      : tag != DW_TAG_variable || !dwarf_hasattr(die, DW_AT_location))
		return NULL;
	if (dwarf_hasattr(die, DW_AT_declaration))
		return NULL;
	if (kind == NAME_THREAD_LOCAL) {
		bool is_thread_local;
		u64 offset;

		return dwarf_static_address(die, &offset, &is_thread_local) && is_thread_local
			       ? ""
			       : NULL;
	}
	return kind == NAME_TYPE ? dwarf_diename(die) : die_linkage_name(die);
}

struct indexing {
	GArray *entries;
	enum name_kind kind;
	Dwarf_Die *unit_die;
	u32 unit;
	bool has_nested_types;
};

static void index_children(struct indexing *indexing, Dwarf_Die *parent, int depth)
{
	for_each_child(child, parent) {
		const char *name = defined_name(&child, indexing->kind);
		int tag = dwarf_tag(&child);

		if (name) {
			struct name_entry entry = { g_str_hash(name), indexing->unit,
						    (u8 *)child.addr -
							    (u8 *)indexing->unit_die->addr };

			g_array_append_val(indexing->entries, entry);
		}
		if (depth < DWARF_MAX_NESTING &&
		    (tag == DW_TAG_namespace || (indexing->has_nested_types && is_record_tag(tag))))
			index_children(indexing, &child, depth + 1);
	}
}

static int compare_entries(const void *left, const void *right)
{
	const struct name_entry *a = left, *b = right;

	return (a->hash > b->hash) - (a->hash < b->hash);
}

static GArray *make_entries(struct dwarf_info *info, enum name_kind kind)
{
	struct indexing indexing = { g_array_new(FALSE, FALSE, sizeof(struct name_entry)), kind };

	for (; indexing.unit < info->unit_dies->len; indexing.unit++) {
		indexing.unit_die = &g_array_index(info->unit_dies, Dwarf_Die, indexing.unit);
		indexing.has_nested_types =
			kind == NAME_TYPE && dwarf_language(info, indexing.unit_die) != LANGUAGE_C;
		index_children(&indexing, indexing.unit_die, 0);
	}
	g_array_sort(indexing.entries, compare_entries);
	return indexing.entries;
}

GArray *dwarf_find_name(struct dwarf_info *info, enum name_kind kind, const char *name)
{
	struct name_index *index = info->names;
	struct name_entry key = { .hash = g_str_hash(name) };
	GArray *dies = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
	guint at;

	if (!info->unit_dies->len) {
		list_units(dwarf_file_dwarf(info->file), info->unit_dies);
		list_units(dwarf_getalt(dwarf_file_dwarf(info->file)), info->unit_dies);
	}
	g_mutex_lock(&index->lock);
	if (!index->entries[kind])
		index->entries[kind] = make_entries(info, kind);
	g_mutex_unlock(&index->lock);

	const struct name_entry *entries = (struct name_entry *)index->entries[kind]->data;

	if (!g_array_binary_search(index->entries[kind], &key, compare_entries, &at))
		return dies;
	while (at && entries[at - 1].hash == key.hash)
		at--;
	for (; at < index->entries[kind]->len && entries[at].hash == key.hash; at++) {
		if (entries[at].unit >= info->unit_dies->len)
			continue;
		Dwarf_Die *unit = &g_array_index(info->unit_dies, Dwarf_Die, entries[at].unit);
		Dwarf_Die die = { .addr = (u8 *)unit->addr + entries[at].distance, .cu = unit->cu };

		if (!g_strcmp0(defined_name(&die, kind), name))
			g_array_append_val(dies, die);
	}
	return dies;
}
