// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/image/search.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <sys/utsname.h>

#include "util/base/error.h"
#include "util/base/log.h"
#include "util/image/build_id_cache.h"
#include "util/image/bundled.h"
#include "util/image/digest.h"
#include "util/image/leb128.h"
#include "util/image/vdso.h"

#define DEBUG_FOLDER "/usr/lib/debug"

struct roots search_roots(const struct image *image)
{
	const char *symfs = image->set->symfs;

	/* With no id to check, a file of this machine is no stand-in for one of another. */
	if (!symfs)
		return (struct roots){ { "" } };
	return (struct roots){ { symfs, image->build_id.size ? "" : NULL } };
}

static bool has_dwarf(const struct image *image)
{
	return image->debug && elf_file_has_dwarf(image->debug);
}

bool search_is_done(const struct image *image)
{
	return image->binary && has_dwarf(image);
}

static bool has_symbols(const struct elf_file *file)
{
	return file && elf_file_contents(file, ".symtab");
}

static void replace_files(struct image *image, struct elf_file *binary, struct elf_file *debug)
{
	if (image->debug != image->binary && image->debug != binary && image->debug != debug)
		elf_file_close(image->debug);
	if (image->binary != binary && image->binary != debug)
		elf_file_close(image->binary);
	image->binary = binary;
	image->debug = debug;
}

/* Keep @file, which is of the right build, if it has anything that is missing; else close it. */
static void adopt(struct image *image, struct elf_file *file)
{
	bool is_debug = elf_file_has_dwarf(file)
				? !has_dwarf(image)
				: !image->debug && has_symbols(file) && !has_symbols(image->binary);
	/* A kernel without symbols is of less use than the running one. */
	bool is_binary = elf_file_has_code(file) && !image->binary &&
			 (image->kind == IMAGE_USER || has_symbols(file));

	if (!is_binary && !is_debug) {
		elf_file_close(file);
		return;
	}
	log_debug("%s: using %s", image->name, file->path);
	if (image->set->export && !file->build_id.size)
		file->first_digest = elf_file_identity(file);
	if (!image->build_id.size)
		image->build_id = file->build_id;
	replace_files(image, is_binary ? file : image->binary, is_debug ? file : image->debug);
}

/* The first file of a kernel or a module for which the recording has no build id. */
static void consider_without_id(struct image *image, struct elf_file *file)
{
	bool is_shown;
	char *mismatch = image->set->kernel_ops->mismatch(image, file, &is_shown);

	if (!mismatch) {
		image->proof = is_shown ? PROOF_RELEASE_AND_SIZE : PROOF_NONE;
		adopt(image, file);
		return;
	}
	if (!image->wrong_file) {
		image->wrong_file = g_strdup(file->path);
		image->mismatch = g_steal_pointer(&mismatch);
	}
	g_free(mismatch);
	elf_file_close(file);
}

static void consider(struct image *image, struct elf_file *file)
{
	bool is_right = image->build_id.size ? elf_file_is_build(file, &image->build_id)
					     : !image->binary && !image->debug;

	if (is_right && !image->build_id.size && image->kind != IMAGE_USER &&
	    !image->trusts_release) {
		consider_without_id(image, file);
		return;
	}
	if (is_right) {
		adopt(image, file);
		return;
	}
	if (!image->wrong_file && image->build_id.size)
		image->wrong_file = g_strdup(file->path);
	elf_file_close(file);
}

void search_try_path(struct image *image, const char *path)
{
	g_autoptr(GError) error = NULL;

	if (!path || search_is_done(image) || !g_file_test(path, G_FILE_TEST_EXISTS))
		return;
	struct elf_file *file = elf_file_open(path, &error);

	if (file)
		consider(image, file);
	else if (!image->unusable_reason)
		image->unusable_reason = g_strdup(error->message);
}

void search_try(struct image *image, const char *format, ...)
{
	struct roots roots = search_roots(image);
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *path = g_strdup_vprintf(format, arguments);

	va_end(arguments);
	for (const char **root = roots.folders; *root; root++) {
		g_autofree char *full = g_build_filename(*root, path, NULL);

		search_try_path(image, full);
	}
}

/* ".build-id/ab/cdef..." */
static char *build_id_link(const struct build_id *id)
{
	char text[BUILD_ID_TEXT_SIZE];

	build_id_format(id, text);
	return g_strdup_printf(".build-id/%.2s/%s", text, text + MIN(strlen(text), 2));
}

static void try_build_id(struct image *image, const struct build_id *id)
{
	static const char *const cached_names[] = { "elf", "debug", "vdso" };
	g_autofree char *link = build_id_link(id);

	search_try(image, DEBUG_FOLDER "/%s.debug", link);
	search_try(image, DEBUG_FOLDER "/%s", link);
	for (size_t i = 0; i < G_N_ELEMENTS(cached_names); i++) {
		g_autofree char *cached = build_id_cache_path(id, cached_names[i]);

		search_try_path(image, cached);
		if (image->set->symfs)
			search_try(image, "/.debug/%s/%s", link, cached_names[i]);
	}
}

static void try_build_ids(struct image *image)
{
	const size_t short_sizes[] = { 16, 8 }; /* MD5 and lld's default */

	if (!image->build_id.size)
		return;
	try_build_id(image, &image->build_id);
	/* Older versions of perf pad a short id with zeroes. */
	for (size_t i = 0; i < G_N_ELEMENTS(short_sizes); i++) {
		struct build_id id = image->build_id;

		id.size = short_sizes[i];
		if (id.size < image->build_id.size && build_id_equal(&id, &image->build_id))
			try_build_id(image, &id);
	}
}

/* Without a build id, the link's checksum tells the right file. */
static bool needs_checksum(const struct image *image)
{
	return !image->build_id.size || build_id_is_digest(&image->build_id);
}

static bool has_checksum(const struct elf_file *file, u32 checksum)
{
	return libdeflate_crc32(0, file->bytes, file->size) == checksum;
}

static void try_checksum(struct image *image, const char *path, u32 checksum)
{
	struct elf_file *file = has_dwarf(image) ? NULL : elf_file_open(path, NULL);

	if (file && has_checksum(file, checksum))
		adopt(image, file);
	else
		elf_file_close(file);
}

static void try_link_in(struct image *image, const char *root, const char *folder, const char *name,
			u32 checksum)
{
	g_auto(GStrv) paths = g_new0(char *, 4);

	paths[0] = g_build_filename(root, folder, name, NULL);
	paths[1] = g_build_filename(root, folder, ".debug", name, NULL);
	paths[2] = g_build_filename(root, DEBUG_FOLDER, folder, name, NULL);
	for (char **path = paths; *path; path++) {
		if (needs_checksum(image))
			try_checksum(image, *path, checksum);
		else
			search_try_path(image, *path);
	}
}

/* Returns the debug file's name, or NULL. */
static const char *read_debug_link(const struct elf_file *binary, u32 *checksum)
{
	const struct elf_section *section = elf_file_contents(binary, ".gnu_debuglink");

	if (!section)
		return NULL;
	struct cursor link = cursor_over(section->bytes, section->header.sh_size);
	const char *name = cursor_string(&link);

	cursor_take(&link, -(strlen(name) + 1) % sizeof(*checksum));
	*checksum = cursor_u32(&link);
	return name;
}

static void try_debug_link(struct image *image)
{
	struct roots roots = search_roots(image);
	u32 checksum;
	const char *name = read_debug_link(image->binary, &checksum);

	if (!name)
		return;
	g_autofree char *recorded = g_path_get_dirname(image->path);
	g_autofree char *real_path = realpath(image->binary->path, NULL);
	g_autofree char *real = g_path_get_dirname(real_path ?: image->binary->path);

	for (const char **root = roots.folders; *root; root++)
		try_link_in(image, *root, recorded, name, checksum);
	try_link_in(image, "", real, name, checksum);
}

static void try_own_vdso(struct image *image)
{
	struct utsname machine;
	bool is_same_release = image->set->release && !uname(&machine) &&
			       !strcmp(machine.release, image->set->release);
	struct elf_file *file = image->build_id.size || is_same_release ? vdso_open() : NULL;

	if (file && image->build_id.size && !build_id_equal(&image->build_id, &file->build_id))
		elf_file_close(file);
	else if (file)
		adopt(image, file);
}

/* Only with an id to check: the pid may be another process's by now. */
static void try_running_process(struct image *image, const char *path)
{
	if (!image->set->is_running || !image->build_id.size)
		return;
	g_autofree char *link = build_id_link(&image->build_id);
	u32 pid = image->running_at.pid;
	g_auto(GStrv) paths = g_new0(char *, 5);

	paths[0] = g_strdup_printf("/proc/%u/root%s", pid, path);
	/* These two lead to a deleted file as well, but the first needs privilege. */
	paths[1] = g_strdup_printf("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, pid,
				   image->running_at.start, image->running_at.end);
	paths[2] = g_strdup_printf("/proc/%u/exe", pid);
	paths[3] = g_strdup_printf("/proc/%u/root" DEBUG_FOLDER "/%s.debug", pid, link);
	for (char **each = paths; *each; each++) {
		g_autoptr(elf_file_t) file =
			image->binary && each[1] ? NULL : elf_file_open(*each, NULL);

		if (file && elf_file_is_build(file, &image->build_id))
			adopt(image, g_steal_pointer(&file));
	}
}

static void search_for_program(struct image *image)
{
	static const char deleted[] = " (deleted)";
	g_autofree char *path = g_strdup(image->path);

	if (!strcmp(path, VDSO_IMAGE_NAME)) {
		try_own_vdso(image);
		return;
	}
	if (image->build_id.size && g_str_has_suffix(path, deleted))
		path[strlen(path) - strlen(deleted)] = '\0';
	if (image->doubt) {
		image->wrong_file = g_strdup(path);
		return;
	}
	search_try(image, "%s", path);
	try_running_process(image, path);
	if (image->set->symfs && !search_is_done(image)) {
		g_autofree char *flat = g_build_filename(image->set->symfs, image->name, NULL);

		search_try_path(image, flat);
	}
}

/* The table of sections is at the end, and a file that lacks it still shows its build id. */
static bool is_cut_short(const struct elf_file *file)
{
	return file->header.e_shoff && !file->section_count;
}

static void try_debuginfod(struct image *image, enum download what)
{
	if (build_id_is_digest(&image->build_id))
		return;
	g_autofree char *path = debuginfod_fetch(image, what, &image->build_id);
	struct elf_file *file = path ? elf_file_open(path, NULL) : NULL;

	if (file && elf_file_is_build(file, &image->build_id) && !is_cut_short(file)) {
		adopt(image, file);
	} else if (path) {
		elf_file_close(file);
		debuginfod_reject(image, path);
	}
}

/* A bundle's file is held against the recording like any other. */
static void try_bundled(struct image *image, const struct bundle_file *bundled)
{
	g_autoptr(GError) error = NULL;
	u32 checksum;

	if (!bundled || search_is_done(image))
		return;
	struct elf_file *file = bundled_elf_open(bundled, &error);

	if (!file && !image->unusable_reason)
		image->unusable_reason = g_strdup(error->message);
	if (!file)
		return;
	if (image->binary && needs_checksum(image) && read_debug_link(image->binary, &checksum) &&
	    has_checksum(file, checksum))
		adopt(image, file);
	else
		consider(image, file);
}

static void search_bundles(struct image *image)
{
	g_autoptr(GPtrArray) entries = bundled_entries(image);

	for (guint i = 0; i < entries->len; i++) {
		const struct bundle_image *entry = entries->pdata[i];

		try_bundled(image, bundle_image_file(entry, BUNDLE_BINARY));
		try_bundled(image, bundle_image_file(entry, BUNDLE_DEBUG));
		if (!image->wrong_file) {
			image->wrong_file = g_strdup(entry->wrong_file);
			image->mismatch = g_strdup(entry->mismatch);
		}
		if (!image->unusable_reason)
			image->unusable_reason = g_strdup(entry->unusable_reason);
	}
}

/* Nothing could show a file of this machine to be the one that ran on another. */
static bool is_beyond_reach(const struct image *image)
{
	return image->is_sealed && !image->binary && !image->doubt && !image->set->symfs &&
	       !(image->kind == IMAGE_MODULE && image->set->vmlinux);
}

void search_for_files(struct image *image)
{
	struct elf_file *named = g_steal_pointer(&image->named_file);

	if (named) {
		image->binary = named;
		image->debug = elf_file_has_dwarf(named) ? named : NULL;
	} else if (image->kind == IMAGE_KERNEL && image->set->vmlinux) {
		/* The user's choice is never quietly replaced by another. */
		search_try_path(image, image->set->vmlinux);
		return;
	} else {
		search_bundles(image);
		if (search_is_done(image) || is_beyond_reach(image))
			return;
		if (image->kind == IMAGE_USER)
			search_for_program(image);
	}
	if (image->kind != IMAGE_USER)
		image->set->kernel_ops->search(image);
	try_build_ids(image);
	if (image->binary && !has_dwarf(image))
		try_debug_link(image);
	if (!has_dwarf(image))
		try_debuginfod(image, DOWNLOAD_DEBUG_INFO);
	if (!image->binary)
		try_debuginfod(image, DOWNLOAD_EXECUTABLE);
}

/* A reference to a dwz file, or that file's own mark: GNU's form, or DWARF 5's. */
struct supplement_link {
	const char *path;
	struct build_id id;
};

static bool read_supplement_link(const struct elf_file *file, struct supplement_link *link)
{
	const struct elf_section *gnu = elf_file_contents(file, ".gnu_debugaltlink");
	const struct elf_section *section = gnu ?: elf_file_contents(file, ".debug_sup");

	if (!section)
		return false;
	struct cursor cursor = cursor_over(section->bytes, section->header.sh_size);

	if (!gnu)
		cursor_take(&cursor, 3); /* the version, and which of the two files this is */
	*link = (struct supplement_link){ cursor_string(&cursor) };
	if (!gnu)
		cursor_uleb(&cursor);
	link->id.size = MIN(cursor_left(&cursor), BUILD_ID_MAX);
	memcpy(link->id.bytes, cursor.at, link->id.size);
	return true;
}

/* Takes @found over, which may be NULL. */
static struct elf_file *check_supplement(struct elf_file *found, const struct build_id *id)
{
	g_autoptr(elf_file_t) file = found;
	struct supplement_link mark;

	if (!file)
		return NULL;
	if (!read_supplement_link(file, &mark))
		mark.id = file->build_id;
	return build_id_equal(id, &mark.id) ? g_steal_pointer(&file) : NULL;
}

static struct elf_file *open_supplement(const char *path, const struct build_id *id)
{
	return path ? check_supplement(elf_file_open(path, NULL), id) : NULL;
}

static GPtrArray *supplement_paths(const struct image *image, const struct supplement_link *link)
{
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *by_id = build_id_link(&link->id);
	g_autofree char *real = realpath(image->debug->path, NULL);
	const char *linking_files[] = { real ?: image->debug->path, image->path };
	const char *roots[] = { image->set->symfs ?: "", "" };

	for (size_t i = 0; i < G_N_ELEMENTS(roots); i++) {
		g_autofree char *folder = g_path_get_dirname(linking_files[i]);

		g_ptr_array_add(paths,
				g_build_filename(g_path_is_absolute(link->path) ? roots[i] : folder,
						 link->path, NULL));
		g_ptr_array_add(paths,
				g_strdup_printf("%s" DEBUG_FOLDER "/%s.debug", roots[i], by_id));
	}
	return paths;
}

bool search_for_supplement(struct image *image, struct elf_file **supplement, GError **error)
{
	struct supplement_link link;

	if (!read_supplement_link(image->debug, &link))
		return true;
	g_autoptr(GPtrArray) paths = supplement_paths(image, &link);
	const struct bundle_file *bundled = bundled_file(image, BUNDLE_DWZ);

	if (bundled)
		*supplement = check_supplement(bundled_elf_open(bundled, NULL), &link.id);
	for (size_t i = 0; i < paths->len && !*supplement; i++)
		*supplement = open_supplement(paths->pdata[i], &link.id);
	if (!*supplement) {
		g_autofree char *path = debuginfod_fetch(image, DOWNLOAD_DEBUG_INFO, &link.id);

		*supplement = open_supplement(path, &link.id);
		if (path && !*supplement)
			debuginfod_reject(image, path);
	}
	if (!*supplement)
		return error_set(
			error,
			"the dwz file %s is missing or from another build; install the debug package that has it",
			link.path);
	return true;
}
