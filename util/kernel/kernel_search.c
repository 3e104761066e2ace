// SPDX-License-Identifier: GPL-2.0-or-later
/* Where distributions and build trees keep vmlinux and modules. */
#include "util/kernel/kernel_search.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/utsname.h>

#include "util/image/search.h"

/* -k may name a file in a folder that has a whole disk below it. */
#define MAX_TREE_ENTRIES 500000

/* The release to look under, or NULL. This machine's is a guess, which takes an id to check. */
static char *release_for(const struct image *image)
{
	struct utsname machine;

	if (image->set->release)
		return g_strdup(image->set->release);
	return image->build_id.size && !uname(&machine) ? g_strdup(machine.release) : NULL;
}

static void try_release(struct image *image, const char *release)
{
	search_try(image, "/usr/lib/debug/boot/vmlinux-%s", release);	     /* Debian, Ubuntu */
	search_try(image, "/usr/lib/debug/lib/modules/%s/vmlinux", release); /* Fedora */
	search_try(image, "/usr/lib/debug/usr/lib/modules/%s/vmlinux", release);
	search_try(image, "/lib/modules/%s/build/vmlinux", release);
	search_try(image, "/boot/vmlinux-%s", release);
	if (image->set->symfs)
		search_try(image, "/vmlinux");
}

static void search_for_vmlinux(struct image *image)
{
	g_autofree char *release = release_for(image);
	bool has_id = image->build_id.size;

	/* A release may have had several builds, so without an id it takes the user's word. */
	if (release && (has_id || image->trusts_release || image->set->symfs))
		try_release(image, release);
	if (has_id) {
		if (image->path[0] == '/')
			search_try(image, "%s", image->path);
		search_try_path(image, "vmlinux");
	}
}

static void add_module(GHashTable *modules, char *path)
{
	char *name = module_name_for_path(path);
	GPtrArray *paths = g_hash_table_lookup(modules, name);

	paths = paths ? g_ptr_array_ref(paths) : g_ptr_array_new_with_free_func(g_free);
	g_ptr_array_add(paths, path);
	g_hash_table_insert(modules, name, paths);
}

/* The paths of the modules below @top by their names, the nearest first. Follows no links. */
static GHashTable *list_modules(const char *top)
{
	GHashTable *modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
						    (GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
	size_t seen = 0;

	g_ptr_array_add(folders, g_strdup(top));
	for (size_t i = 0; i < folders->len && seen < MAX_TREE_ENTRIES; i++) {
		const char *folder = folders->pdata[i];
		DIR *stream = opendir(folder);

		if (!stream)
			continue;
		for (struct dirent *entry; (entry = readdir(stream)); seen++) {
			if (entry->d_name[0] == '.')
				continue;
			if (module_path_stem(entry->d_name))
				add_module(modules, g_build_filename(folder, entry->d_name, NULL));
			else if (entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN)
				g_ptr_array_add(folders,
						g_build_filename(folder, entry->d_name, NULL));
		}
		closedir(stream);
	}
	return modules;
}

static void try_tree(struct image *image, const char *top)
{
	struct image_set *set = image->set;

	if (search_is_done(image))
		return;
	g_mutex_lock(&set->lock);
	GHashTable *modules = g_hash_table_lookup(set->module_trees, top);

	if (!modules) {
		modules = list_modules(top);
		g_hash_table_insert(set->module_trees, g_strdup(top), modules);
	}
	g_mutex_unlock(&set->lock);
	g_autofree char *name = module_name_for_path(image->path);
	GPtrArray *paths = g_hash_table_lookup(modules, name);

	for (size_t i = 0; paths && i < paths->len; i++)
		search_try_path(image, paths->pdata[i]);
}

static void try_near_vmlinux(struct image *image)
{
	g_autofree char *real = realpath(image->set->vmlinux, NULL);
	g_autofree char *folder = g_path_get_dirname(real ?: image->set->vmlinux);
	/* In a debug package that was unpacked somewhere, vmlinux is in boot/. */
	g_autofree char *packaged = g_build_filename(folder, "../lib/modules", NULL);

	try_tree(image, folder);
	if (image->build_id.size && g_str_has_suffix(folder, "/debug/boot"))
		try_tree(image, packaged);
}

/* Debug files come first: they often have the code too, which saves unpacking the module. */
static void try_recorded_path(struct image *image)
{
	static const char *const endings[] = { "", ".xz", ".zst", ".gz" };
	g_autofree char *stem = g_strndup(image->path, module_path_stem(image->path));
	const char *without_usr = stem + (g_str_has_prefix(stem, "/usr/") ? strlen("/usr") : 0);

	if (!stem[0])
		return;
	search_try(image, "/usr/lib/debug%s", without_usr);	  /* Debian, Ubuntu */
	search_try(image, "/usr/lib/debug%s.debug", without_usr); /* Fedora */
	search_try(image, "/usr/lib/debug/usr%s.debug", without_usr);
	for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
		search_try(image, "%s%s", stem, endings[i]);
}

static void try_installed(struct image *image)
{
	static const char *const trees[] = { "/usr/lib/debug/lib/modules", "/lib/modules" };
	g_autofree char *release = release_for(image);
	struct roots roots = search_roots(image);

	if (!release || strchr(release, '/') || release[0] == '.')
		return;
	for (const char **root = roots.folders; *root; root++) {
		for (size_t i = 0; i < G_N_ELEMENTS(trees); i++) {
			g_autofree char *top = g_build_filename(*root, trees[i], release, NULL);

			try_tree(image, top);
		}
	}
}

static void search_for_module(struct image *image)
{
	/* Where ids decide, the cheap guess goes first; where they cannot, the user's tree does. */
	if (image->build_id.size)
		try_recorded_path(image);
	if (image->set->vmlinux)
		try_near_vmlinux(image);
	try_recorded_path(image);
	try_installed(image);
}

void kernel_search(struct image *image)
{
	if (image->kind == IMAGE_MODULE)
		search_for_module(image);
	else
		search_for_vmlinux(image);
}
