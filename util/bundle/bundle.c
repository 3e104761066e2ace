// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/bundle/bundle.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/base/error.h"
#include "util/base/file.h"
#include "util/base/hash.h"
#include "util/base/sorted.h"

static void free_file(void *pointer)
{
	struct bundle_file *file = pointer;

	g_bytes_unref(file->content);
	g_free(file);
}

static void free_image(void *pointer)
{
	struct bundle_image *image = pointer;

	if (image->snapshot) {
		g_array_unref(image->snapshot->sections);
		g_array_unref(image->snapshot->pieces);
		g_free(image->snapshot);
	}
	g_ptr_array_unref(image->files);
	g_free(image);
}

static guint hash_doubt(const void *key)
{
	const struct bundle_doubt *doubt = key;

	return hash_mix(hash_mix(g_str_hash(doubt->path), doubt->inode), doubt->generation);
}

static gboolean is_same_doubt(const void *left, const void *right)
{
	const struct bundle_doubt *a = left, *b = right;

	return a->inode == b->inode && a->generation == b->generation &&
	       g_str_equal(a->path, b->path);
}

struct bundle *bundle_create(const char *name)
{
	struct bundle *bundle = g_new(struct bundle, 1);

	*bundle = (struct bundle){
		.files = g_ptr_array_new_with_free_func(free_file),
		.images = g_ptr_array_new_with_free_func(free_image),
		.spool = -1,
		.doubts = g_hash_table_new_full(hash_doubt, is_same_doubt, g_free, NULL),
		.files_by_path = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.images_by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
		.strings = g_string_chunk_new(4096),
	};
	bundle->name = bundle_string(bundle, name);
	return bundle;
}

void bundle_destroy(struct bundle *bundle)
{
	if (!bundle)
		return;
	if (bundle->spool >= 0)
		close(bundle->spool);
	g_hash_table_unref(bundle->doubts);
	g_hash_table_unref(bundle->files_by_path);
	g_hash_table_unref(bundle->images_by_name);
	g_ptr_array_unref(bundle->images);
	g_ptr_array_unref(bundle->files);
	g_string_chunk_free(bundle->strings);
	g_free(bundle);
}

const char *bundle_string(struct bundle *bundle, const char *text)
{
	return text ? g_string_chunk_insert(bundle->strings, text) : NULL;
}

const char *bundle_role_name(enum bundle_role role)
{
	static const char *const names[BUNDLE_ROLES] = {
		[BUNDLE_RECORDING] = "recording",
		[BUNDLE_BINARY] = "binary",
		[BUNDLE_DEBUG] = "debug",
		[BUNDLE_DWZ] = "dwz",
		[BUNDLE_DWO] = "dwo",
		[BUNDLE_DWP] = "dwp",
		[BUNDLE_JIT_MAP] = "jit-map",
		[BUNDLE_BTF] = "btf",
		[BUNDLE_KALLSYMS] = "kallsyms",
		[BUNDLE_CODE] = "code",
		[BUNDLE_SOURCE] = "source",
	};

	return names[role];
}

static char *key_of(int kind, const char *name)
{
	return g_strdup_printf("%d %s", kind, name);
}

/* "binary/3-libc.so.6". It is short and plain, so that any tar can unpack it anywhere. */
static char *member_name(const struct bundle_file *file)
{
	g_autofree char *base = g_path_get_basename(file->path);

	g_strcanon(base, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._+-", '_');
	return g_strdup_printf("%s/%u-%.64s", bundle_role_name(file->role), file->index, base);
}

struct bundle_file *bundle_add_file(struct bundle *bundle, enum bundle_role role, const char *path,
				    GBytes *content)
{
	struct bundle_file *file = g_new(struct bundle_file, 1);

	*file = (struct bundle_file){
		.bundle = bundle,
		.index = bundle->files->len,
		.role = role,
		.path = bundle_string(bundle, path),
		.size = content ? g_bytes_get_size(content) : 0,
		.content = content,
	};
	g_autofree char *name = member_name(file);

	file->name = bundle_string(bundle, name);
	g_ptr_array_add(bundle->files, file);
	g_hash_table_insert(bundle->files_by_path, key_of(role, path), file);
	return file;
}

bool bundle_attach_file(struct bundle *bundle, struct bundle_image *entry, enum bundle_role role,
			const char *path, const struct build_id *id, GBytes *content,
			GError **error)
{
	struct bundle_file *file = bundle_file_at(bundle, role, path);

	if (!content)
		return error_set(error, "cannot read %s again: %s; run the command once more", path,
				 g_strerror(errno));
	if (file && (!id || !memcmp(id, &file->id, sizeof(*id)))) {
		g_bytes_unref(content);
	} else {
		file = bundle_add_file(bundle, role, path, content);
		file->id = id ? *id : file->id;
	}
	if (entry)
		g_ptr_array_add(entry->files, file);
	return true;
}

struct bundle_image *bundle_add_image(struct bundle *bundle, const char *name, bool in_kernel,
				      bool is_by_name)
{
	struct bundle_image *image = g_new(struct bundle_image, 1);

	*image = (struct bundle_image){ bundle_string(bundle, name), in_kernel, is_by_name,
					.files = g_ptr_array_new() };
	g_ptr_array_add(bundle->images, image);
	if (is_by_name)
		g_hash_table_insert(bundle->images_by_name, key_of(in_kernel, name), image);
	return image;
}

struct bundle_snapshot *bundle_add_snapshot(struct bundle_image *image)
{
	image->snapshot = g_new0(struct bundle_snapshot, 1);
	image->snapshot->sections = array_of(struct bundle_section);
	image->snapshot->pieces = array_of(struct bundle_piece);
	return image->snapshot;
}

void bundle_add_doubt(struct bundle *bundle, const struct bundle_doubt *doubt)
{
	struct bundle_doubt *kept = g_hash_table_lookup(bundle->doubts, doubt);

	if (!kept) {
		kept = g_memdup2(doubt, sizeof(*doubt));
		kept->path = bundle_string(bundle, doubt->path);
		kept->reason = bundle_string(bundle, doubt->reason);
		g_hash_table_add(bundle->doubts, kept);
	}
	kept->until = MAX(kept->until, doubt->until);
}

struct bundle_file *bundle_file_at(const struct bundle *bundle, enum bundle_role role,
				   const char *path)
{
	g_autofree char *key = key_of(role, path);

	return g_hash_table_lookup(bundle->files_by_path, key);
}

const struct bundle_file *bundle_image_file(const struct bundle_image *image, enum bundle_role role)
{
	for (guint i = 0; i < image->files->len; i++) {
		const struct bundle_file *file = image->files->pdata[i];

		if (file->role == role)
			return file;
	}
	return NULL;
}

const struct bundle_image *bundle_image_named(const struct bundle *bundle, const char *name,
					      bool in_kernel)
{
	g_autofree char *key = key_of(in_kernel, name);

	return g_hash_table_lookup(bundle->images_by_name, key);
}

const struct bundle_doubt *bundle_doubt_of(const struct bundle *bundle, const char *path, u64 inode,
					   u64 generation)
{
	return g_hash_table_lookup(
		bundle->doubts,
		&(struct bundle_doubt){ .path = path, .inode = inode, .generation = generation });
}

GBytes *bundle_file_map(const struct bundle_file *file)
{
	return file_map(file->bundle->spool, file->offset, file->size);
}

int bundle_file_copy(const struct bundle_file *file)
{
	g_autoptr(GBytes) content = bundle_file_map(file);
	int fd = content ? memfd_create("bundled", MFD_CLOEXEC) : -1;

	if (fd < 0 || file_write_at(fd, 0, g_bytes_get_data(content, NULL), file->size))
		return fd;
	close(fd);
	return -1;
}
