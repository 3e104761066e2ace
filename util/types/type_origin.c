// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/types/type_origin.h"

#include "util/types/dwarf_info.h"
#include "util/types/line_table.h"

static struct dwarf_info *info_of(struct type *type)
{
	if (!type->source || type->source->ops != &dwarf_type_ops)
		return NULL;
	return dwarf_info_of(type->source, source);
}

struct image *type_image(struct type *type)
{
	return info_of(type) ? info_of(type)->debug.image : NULL;
}

static char *path_in_unit(struct die_unit *unit, const char *name)
{
	g_autofree char *path = unit_file_path(unit, name);

	return g_canonicalize_filename(path, NULL);
}

char *type_source_path(struct type *type, int *line)
{
	const char *name;
	struct die die;

	if (!info_of(type) || !dwarf_type_die(type, &die) || !type_location(type, &name, line))
		return NULL;
	return path_in_unit(die.unit, name);
}

int type_member_line(struct type *record, const char *name)
{
	struct die die;

	if (!info_of(record) || !dwarf_type_die(record, &die))
		return 0;
	for_each_child(child, &die) {
		if (die_tag(&child) == DW_TAG_member && !g_strcmp0(die_name(&child), name))
			return (int)die_number(&child, DW_AT_decl_line, 0);
	}
	return 0;
}

static void add_unit(GHashTable *paths, struct die_unit *unit, const char *wanted)
{
	const char *wanted_name = strrchr(wanted, '/') + 1;
	u64 count = unit_file_count(unit);
	bool has_wanted = false;

	for (u64 i = 0; i < count && !has_wanted; i++)
		has_wanted = g_str_has_suffix(unit_file_name(unit, i) ?: "", wanted_name);
	for (u64 i = 0; i < count && has_wanted; i++) {
		const char *name = unit_file_name(unit, i);

		/* Not "???", which stands for DWARF 4's file 0, nor gcc's "<built-in>". */
		if (name && !strpbrk(name, "?<"))
			g_hash_table_add(paths, path_in_unit(unit, name));
	}
}

GHashTable *type_compiled_with(struct type *type)
{
	GHashTable *paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	int line;
	g_autofree char *wanted = type_source_path(type, &line);
	Dwarf_Die unit;

	if (!wanted)
		return paths;
	struct dwarf_file *file = info_of(type)->file;
	Dwarf *dwarf = dwarf_file_reach(file, UINT64_MAX);

	for (Dwarf_CU *at = NULL; !dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, NULL);) {
		/* A reader for each, so that its tables are not kept. */
		struct die_reader reader;
		struct die root;

		die_reader_init(&reader, file);
		if (die_from_libdw(&reader, &unit, &root))
			add_unit(paths, root.unit, wanted);
		die_reader_deinit(&reader);
	}
	return paths;
}
