// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * perf keeps a file in CACHE/its/path/ID/elf, and finds it through the link
 * CACHE/.build-id/AB/REST, which leads to that folder.
 */
#include "util/image/build_id_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "util/base/cursor.h"
#include "util/base/draft.h"
#include "util/base/error.h"
#include "util/base/file.h"
#include "util/image/cache_ledger.h"
#include "util/image/digest.h"
#include "util/image/image_set.h"
#include "util/image/vdso.h"

char *build_id_format(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE])
{
	text[0] = '\0';
	for (size_t i = 0; i < MIN(id->size, BUILD_ID_MAX); i++)
		snprintf(text + 2 * i, 3, "%02x", id->bytes[i]);
	return text;
}

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	for (size_t i = 0; i < BUILD_ID_MAX; i++) {
		if ((i < a->size ? a->bytes[i] : 0) != (i < b->size ? b->bytes[i] : 0))
			return false;
	}
	return a->size && b->size;
}

/* Takes @file over. */
static bool take_build_id(struct elf_file *file, struct build_id *id)
{
	*id = file ? elf_file_identity(file) : (struct build_id){};
	elf_file_close(file);
	return id->size;
}

bool build_id_of_file(const char *path, struct build_id *id)
{
	return take_build_id(elf_file_open(path, NULL), id);
}

bool build_id_of_vdso(struct build_id *id)
{
	return take_build_id(vdso_open(), id) && !build_id_is_digest(id);
}

static bool build_id_in_notes(const char *path, struct build_id *id)
{
	g_autofree char *bytes = NULL;
	size_t size = 0;

	*id = (struct build_id){};
	g_file_get_contents(path, &bytes, &size, NULL);
	for (struct cursor notes = cursor_over(bytes, size); cursor_left(&notes);) {
		u64 name_size = cursor_u32(&notes), value_size = cursor_u32(&notes);
		u32 type = cursor_u32(&notes);
		const char *name = cursor_take(&notes, (name_size + 3) & ~3ULL);
		const u8 *value = cursor_take(&notes, (value_size + 3) & ~3ULL);

		if (!notes.overrun && type == NT_GNU_BUILD_ID &&
		    name_size == sizeof(ELF_NOTE_GNU) && !memcmp(name, ELF_NOTE_GNU, name_size)) {
			id->size = MIN(value_size, BUILD_ID_MAX);
			memcpy(id->bytes, value, id->size);
			break;
		}
	}
	return id->size;
}

bool build_id_in_sysfs(const char *root, const char *module, struct build_id *id)
{
	g_autofree char *path =
		module ? g_strdup_printf("%s/sys/module/%s/notes/.note.gnu.build-id", root, module)
		       : g_strconcat(root, "/sys/kernel/notes", NULL);

	return build_id_in_notes(path, id);
}

char *build_id_cache_folder(void)
{
	const char *chosen = getenv("PERF_BUILDID_DIR");

	return chosen && chosen[0]
		       ? g_strdup(chosen)
		       : g_build_filename(getenv("HOME") ?: g_get_home_dir(), ".debug", NULL);
}

char *build_id_cache_path(const struct build_id *id, const char *name)
{
	g_autofree char *cache = build_id_cache_folder();
	char text[BUILD_ID_TEXT_SIZE];

	build_id_format(id, text);
	g_autofree char *link =
		g_strdup_printf(".build-id/%.2s/%s", text, text + MIN(strlen(text), 2));

	return g_build_filename(cache, link, name, NULL);
}

static bool write_contents(int fd, const struct elf_file *file, const char *source)
{
	int from = source ? file_open_regular(source, NULL) : -1;
	bool is_cloned = from >= 0 && !ioctl(fd, FICLONE, from);

	if (from >= 0)
		close(from);
	for (size_t done = 0; !is_cloned && done < file->size;) {
		ssize_t count = write(fd, file->bytes + done, file->size - done);

		if (count < 0 && errno != EINTR)
			return false;
		done += MAX(count, 0);
	}
	return true;
}

/* A hard link would change along with a file that is rebuilt in place, so this is a copy. */
static bool copy_file(const struct elf_file *file, const struct build_id *id, const char *source,
		      const char *folder, const char *name)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	struct draft draft;
	bool is_written = draft_open(&draft, folder) && write_contents(draft.fd, file, source) &&
			  cache_ledger_add(id, name, draft.fd) && draft_publish(&draft, path);

	return draft_close(&draft) && is_written;
}

static bool link_entry(const struct build_id *id, const char *entry)
{
	g_autofree char *link = build_id_cache_path(id, NULL);
	g_autofree char *folder = g_path_get_dirname(link);
	g_autofree char *target = g_build_filename("../..", entry, NULL);

	unlink(link);
	return !g_mkdir_with_parents(folder, 0755) && (!symlink(target, link) || errno == EEXIST);
}

static bool add_file(const struct elf_file *file, const struct build_id *id, const char *source,
		     const char *path, const char *name, GError **error)
{
	char text[BUILD_ID_TEXT_SIZE];
	g_autofree char *cache = build_id_cache_folder();
	/* Without any "..", which would lead out of the cache. */
	g_autofree char *plain_path = g_canonicalize_filename(path, "/");
	g_autofree char *entry = g_build_filename(plain_path, build_id_format(id, text), NULL);
	g_autofree char *folder = g_build_filename(cache, entry, NULL);

	if (g_mkdir_with_parents(folder, 0755) || !link_entry(id, entry) ||
	    !copy_file(file, id, source, folder, name))
		return error_set(error, "cannot keep a copy of %s in %s: %s", path, cache,
				 g_strerror(errno));
	return true;
}

/* perf's own entries are hard links, so one may have become another build since. */
static bool is_cached(const struct build_id *id, const char *name)
{
	g_autofree char *path = build_id_cache_path(id, name);
	struct build_id found;

	cache_ledger_hold(id);
	return build_id_of_file(path, &found) && build_id_equal(id, &found);
}

bool build_id_cache_add(const char *path, const char *source, const struct build_id *id,
			GError **error)
{
	if (is_cached(id, "elf"))
		return true;
	g_autoptr(elf_file_t) file = elf_file_open(source, error);

	if (!file)
		return false;
	struct build_id found = elf_file_identity(file);

	if (found.size < 2 || !build_id_equal(id, &found))
		return error_set(error, "%s has been replaced since it was recorded", path);
	return add_file(file, &found, source, path, "elf", error);
}

bool build_id_cache_add_debug(const char *source, const struct build_id *id, GError **error)
{
	g_autofree char *folder = build_id_cache_path(id, NULL);
	g_autoptr(elf_file_t) file = is_cached(id, "debug") ? NULL : elf_file_open(source, NULL);

	return !file || !build_id_equal(id, &file->build_id) ||
	       copy_file(file, id, source, folder, "debug") ||
	       error_set(error, "cannot keep its debug file in %s: %s", folder, g_strerror(errno));
}

bool build_id_cache_add_vdso(GError **error)
{
	g_autoptr(elf_file_t) file = vdso_open();

	return !file || !file->build_id.size || is_cached(&file->build_id, "vdso") ||
	       add_file(file, &file->build_id, NULL, VDSO_IMAGE_NAME, "vdso", error);
}
