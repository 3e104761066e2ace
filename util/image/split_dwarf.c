// SPDX-License-Identifier: GPL-2.0-or-later
/* The .dwo and .dwp files of split DWARF. libdw finds them; we look first, and explain failures. */
#include <dwarf.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "util/base/error.h"
#include "util/image/dwarf_units.h"

static const char *string_attribute(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

static const char *dwo_name(Dwarf_Die *skeleton)
{
	return string_attribute(skeleton, DW_AT_dwo_name)     ?:
	       string_attribute(skeleton, DW_AT_GNU_dwo_name) ?:
								"";
}

GStrv split_unit_paths(const struct elf_file *file, Dwarf_Die *skeleton)
{
	g_autofree char *real = realpath(file->path, NULL);
	g_autofree char *folder = g_path_get_dirname(real ?: file->path);
	const char *name = dwo_name(skeleton);
	const char *build = string_attribute(skeleton, DW_AT_comp_dir) ?: "";
	GStrv paths = g_new0(char *, SPLIT_PATH_COUNT + 1);

	if (g_path_is_absolute(name))
		build = "/";
	paths[SPLIT_PATH_BESIDE_BINARY] =
		g_build_filename(g_path_is_absolute(name) ? "" : folder, name, NULL);
	paths[SPLIT_PATH_IN_BUILD_FOLDER] =
		g_build_filename(g_path_is_absolute(build) ? "" : folder, build, name, NULL);
	paths[SPLIT_PATH_OF_PACKAGE] = g_strconcat(real ?: file->path, ".dwp", NULL);
	return paths;
}

bool split_unit_check(const struct elf_file *file, Dwarf_Die *skeleton, bool *is_missing,
		      GError **error)
{
	g_auto(GStrv) paths = split_unit_paths(file, skeleton);

	*is_missing = true;
	for (int i = 0; i < SPLIT_PATH_COUNT; i++) {
		struct stat status;

		if (stat(paths[i], &status) || S_ISDIR(status.st_mode))
			continue;
		/* The files of /proc, some of which block, have no size either. */
		if (!S_ISREG(status.st_mode) || !status.st_size)
			return error_set(error, "%s is empty, or not a regular file", paths[i]);
		g_autoptr(elf_file_t) split = elf_file_open(paths[i], NULL);

		if (split && elf_file_mentions_dwz(split))
			return error_set(error, "%s refers to yet another file", paths[i]);
		*is_missing = false;
	}
	return true;
}

char *split_unit_problem(const struct elf_file *file, Dwarf_Die *skeleton)
{
	g_auto(GStrv) paths = split_unit_paths(file, skeleton);

	for (int i = 0; i < SPLIT_PATH_OF_PACKAGE; i++) {
		g_autoptr(elf_file_t) split = elf_file_open(paths[i], NULL);

		if (split && elf_file_uses_zstd(split))
			return g_strdup_printf(
				"%s is compressed with zstd, which this libdw cannot read; rebuild with -gz=zlib",
				paths[i]);
		if (split)
			return g_strdup_printf("%s is damaged or from another build; rebuild",
					       paths[i]);
	}
	if (g_file_test(paths[SPLIT_PATH_OF_PACKAGE], G_FILE_TEST_IS_REGULAR))
		return g_strdup_printf(
			"%s cannot be read (.dwp files need elfutils 0.191); keep the .dwo files, or rebuild without -gsplit-dwarf",
			paths[SPLIT_PATH_OF_PACKAGE]);
	return g_strdup_printf("%s is missing; put it back, or rebuild without -gsplit-dwarf",
			       paths[SPLIT_PATH_IN_BUILD_FOLDER]);
}
