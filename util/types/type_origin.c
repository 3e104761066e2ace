// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/types/type_origin.h"

#include "util/types/dwarf_info.h"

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

static char *path_in_unit(Dwarf_Die *unit, const char *name)
{
	Dwarf_Attribute attribute;
	const char *folder =
		dwarf_formstring(dwarf_attr_integrate(unit, DW_AT_comp_dir, &attribute)) ?: "";
	/* libdw has put the folder there already if the file is directly in it. */
	bool is_whole = g_path_is_absolute(name) ||
			(g_str_has_prefix(name, folder) && name[strlen(folder)] == '/');
	g_autofree char *path = g_build_filename(is_whole ? "" : folder, name, NULL);

	return g_canonicalize_filename(path, NULL);
}

char *type_source_path(struct type *type, int *line)
{
	const char *name;
	struct die die;

	if (!info_of(type) || !dwarf_type_die(type, &die) || !type_location(type, &name, line))
		return NULL;
	Dwarf_Die same = die_to_libdw(&die), unit;

	return dwarf_diecu(&same, &unit, NULL, NULL) ? path_in_unit(&unit, name) : NULL;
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

static void add_unit(GHashTable *paths, Dwarf_Die *unit, const char *wanted)
{
	const char *wanted_name = strrchr(wanted, '/') + 1;
	bool has_wanted = false;
	Dwarf_Files *files;
	size_t count;

	if (dwarf_getsrcfiles(unit, &files, &count))
		return;
	for (size_t i = 0; i < count && !has_wanted; i++)
		has_wanted =
			g_str_has_suffix(dwarf_filesrc(files, i, NULL, NULL) ?: "", wanted_name);
	for (size_t i = 0; i < count && has_wanted; i++) {
		const char *name = dwarf_filesrc(files, i, NULL, NULL);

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
	/* A handle of its own, since libdw keeps each line table until the handle is closed. */
	struct dwarf_file *file = wanted ? dwarf_file_open(type_image(type)) : NULL;
	Dwarf_Die unit;

	if (!file)
		return paths;
	for (Dwarf_CU *at = NULL;
	     !dwarf_get_units(dwarf_file_dwarf(file), at, &at, NULL, NULL, &unit, NULL);)
		add_unit(paths, &unit, wanted);
	dwarf_file_close(file);
	return paths;
}
