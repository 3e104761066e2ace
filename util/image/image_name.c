// SPDX-License-Identifier: GPL-2.0-or-later
/* What the paths in a recording mean. */
#include <string.h>

#include "util/image/internal.h"

size_t module_path_stem(const char *path)
{
	static const char *const endings[] = { "", ".xz", ".zst", ".gz", ".debug" };
	const char *extension = g_strrstr(path, ".ko");

	for (size_t i = 0; extension && i < G_N_ELEMENTS(endings); i++) {
		if (!strcmp(extension + strlen(".ko"), endings[i]))
			return extension + strlen(".ko") - path;
	}
	return 0;
}

char *module_name_for_path(const char *path)
{
	char *name = g_path_get_basename(path);
	size_t stem = module_path_stem(name), length = strlen(name);

	if (stem) {
		name[stem - strlen(".ko")] = '\0';
	} else if (name[0] == '[' && name[length - 1] == ']') {
		name[length - 1] = '\0';
		memmove(name, name + 1, length - 1);
	}
	return g_strdelimit(name, "-", '_');
}

bool path_is_generated(const char *path, enum image_kind kind)
{
	static const char *const prefixes[] = {
		"[", "//anon", "/anon_hugepage", "/dev/zero", "/memfd:", "/SYSV", "anon_inode:",
	};

	if (kind == IMAGE_KERNEL)
		return false;
	if (kind == IMAGE_MODULE)
		return path[0] != '[' && !module_path_stem(path);
	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
		if (g_str_has_prefix(path, prefixes[i]))
			return strcmp(path, VDSO_IMAGE_NAME) != 0;
	}
	return !path[0];
}

char *image_name_for_path(const char *path, enum image_kind kind)
{
	if (kind == IMAGE_KERNEL)
		return g_strdup(KERNEL_IMAGE_NAME);
	if (!path[0] || !strcmp(path, "//anon"))
		return g_strdup("[anon]");
	if (kind == IMAGE_USER || path_is_generated(path, kind))
		return path[0] == '[' ? g_strdup(path) : g_path_get_basename(path);
	g_autofree char *name = module_name_for_path(path);

	return g_strdup_printf("[%s]", name);
}
