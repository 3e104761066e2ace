// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/host/cgroups.h"

#include <dirent.h>
#include <limits.h>
#include <sys/stat.h>

#include "util/base/error.h"

/* "35 24 0:30 / /sys/fs/cgroup rw,nosuid shared:9 - cgroup2 cgroup2 rw,nsdelegate" */
static void consider_mount(struct cgroup_tree *tree, const struct host *host, const char *line,
			   bool wants_v1)
{
	const char *tail = strstr(line, wants_v1 ? " - cgroup " : " - cgroup2 ");

	if (!tail || (tree->top && g_str_equal(tree->top, "/")))
		return;
	g_auto(GStrv) words = g_strsplit(line, " ", 6);
	g_auto(GStrv) options = g_strsplit(strrchr(tail, ' ') + 1, ",", -1);

	if (g_strv_length(words) < 6 ||
	    (wants_v1 && !g_strv_contains((const char *const *)options, "perf_event")))
		return;
	g_autofree char *mount = g_strcompress(words[4]);

	cgroup_tree_deinit(tree);
	tree->top = g_strcompress(words[3]);
	tree->mount = g_strconcat(host->root, mount, NULL);
}

void cgroup_tree_init(struct cgroup_tree *tree, const struct host *host)
{
	g_autofree char *table = host_read(host, "/proc/self/mountinfo");
	g_auto(GStrv) lines = g_strsplit(table ?: "", "\n", -1);

	*tree = (struct cgroup_tree){};
	for (int version = 1; version <= 2 && !tree->mount; version++) {
		for (char **line = lines; *line; line++)
			consider_mount(tree, host, *line, version == 1);
	}
}

void cgroup_tree_deinit(struct cgroup_tree *tree)
{
	g_clear_pointer(&tree->mount, g_free);
	g_clear_pointer(&tree->top, g_free);
}

/* What follows @folder in @path, or NULL if that is not in it. */
static const char *path_below(const char *folder, const char *path)
{
	const char *rest = g_str_has_prefix(path, folder) ? path + strlen(folder) : NULL;

	return rest && (!*rest || *rest == '/') ? rest : NULL;
}

char *cgroup_tree_find(const struct cgroup_tree *tree, const char *name, GError **error)
{
	if (!tree->mount) {
		error_set(error,
			  "-G needs the cgroup file system; mount cgroup2 on /sys/fs/cgroup");
		return NULL;
	}
	const char *inner = path_below(tree->mount, name) ?: path_below(tree->top, name) ?: name;
	g_autofree char *path = g_build_filename(tree->mount, inner, NULL);
	g_autofree char *folder = g_canonicalize_filename(path, "/");

	if (path_below(tree->mount, folder) && g_file_test(folder, G_FILE_TEST_IS_DIR))
		return g_strconcat(folder, "/", NULL);
	error_set(error, "there is no cgroup '%s' in %s; /proc/PID/cgroup names that of a process",
		  name, tree->mount);
	return NULL;
}

static void visit_below(const struct cgroup_tree *tree, const char *path, cgroup_visitor *visit,
			void *context)
{
	g_autofree char *folder = g_build_filename(tree->mount, path, NULL);
	g_autofree char *name = g_build_filename(tree->top, path, NULL);
	DIR *entries = strlen(name) < PATH_MAX ? opendir(folder) : NULL;
	struct stat status;

	if (!entries)
		return;
	/* On a 64-bit kernel, a cgroup's id is the number of its folder's inode. */
	if (!fstat(dirfd(entries), &status))
		visit(status.st_ino, name, context);
	g_autoptr(GPtrArray) children = g_ptr_array_new_with_free_func(g_free);

	for (const struct dirent *entry; (entry = readdir(entries));) {
		if (entry->d_type == DT_DIR && !g_str_equal(entry->d_name, ".") &&
		    !g_str_equal(entry->d_name, ".."))
			g_ptr_array_add(children, g_build_filename(path, entry->d_name, NULL));
	}
	/* First, so that a deep tree takes no more descriptors than a flat one. */
	closedir(entries);
	for (guint i = 0; i < children->len; i++)
		visit_below(tree, children->pdata[i], visit, context);
}

void cgroup_tree_visit(const struct cgroup_tree *tree, cgroup_visitor *visit, void *context)
{
	if (tree->mount)
		visit_below(tree, "", visit, context);
}
