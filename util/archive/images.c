// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/archive/images.h"

#include "util/base/error.h"
#include "util/base/file.h"
#include "util/image/build_id_cache.h"
#include "util/image/digest.h"
#include "util/image/dwarf_units.h"
#include "util/image/internal.h"
#include "util/image/vdso.h"
#include "util/kernel/snapshot.h"

void image_set_begin_export(struct image_set *set, struct bundle *bundle)
{
	set->export = bundle;
	bundle->is_on_trust |= !!set->symfs;
}

/* The file that is in use has been relocated and inflated in place. */
static struct elf_file *open_again(const struct elf_file *file, GError **error)
{
	if (file->bundled)
		return bundled_elf_open(file->bundled, error);
	return g_str_equal(file->path, VDSO_IMAGE_NAME) ? vdso_open()
							: elf_file_open(file->path, error);
}

/* A dwz file has no @first_identity: its mark is checked whenever it is read. */
static bool export_elf(struct image *image, struct bundle_image *entry, enum bundle_role role,
		       const struct elf_file *used, GError **error)
{
	struct elf_file *file = open_again(used, error);

	if (!file)
		return false;
	g_autoptr(GBytes) content = g_bytes_new_with_free_func(
		file->bytes, file->size, (GDestroyNotify)elf_file_close, file);
	struct build_id id = elf_file_identity(file);
	const struct build_id *wanted = used->build_id.size ? &used->build_id : &used->first_digest;

	if (wanted->size && !build_id_equal(&id, wanted))
		return error_set(error, "%s was replaced just now; run the command once more",
				 used->path);
	return bundle_attach_file(image->set->export, entry, role, used->path, &id,
				  g_steal_pointer(&content), error);
}

static bool export_files(struct image *image, struct bundle_image *entry, GError **error)
{
	if (image->binary && !export_elf(image, entry, BUNDLE_BINARY, image->binary, error))
		return false;
	if (image->debug && image->debug != image->binary &&
	    !export_elf(image, entry, BUNDLE_DEBUG, image->debug, error))
		return false;
	if (image_state(image) == IMAGE_HAS_DWARF) {
		const struct elf_file *supplement = image->units->supplement;

		if ((supplement && !export_elf(image, entry, BUNDLE_DWZ, supplement, error)) ||
		    !split_units_export(image, entry, error))
			return false;
	}
	return image->kind == IMAGE_USER || snapshot_export(image, entry, error);
}

static bool export_image(struct image *image, GError **error)
{
	struct bundle *bundle = image->set->export;
	bool in_kernel = image->kind != IMAGE_USER;
	struct bundle_image *entry = bundle_add_image(bundle, in_kernel ? image->name : image->path,
						      in_kernel, image->is_by_name);

	/* A kernel that the samples have shown to be of another build stays out. */
	if (image->is_refused) {
		entry->wrong_file = bundle_string(bundle, image->binary->path);
		entry->mismatch = "the samples do not bear it out";
		return true;
	}
	entry->id = image->build_id;
	entry->wrong_file = bundle_string(bundle, image->wrong_file);
	entry->mismatch = bundle_string(bundle, image->mismatch);
	entry->unusable_reason = bundle_string(bundle, image->unusable_reason);
	return export_files(image, entry, error);
}

/* The compiler may still be adding to it, so it is copied. */
static bool export_jit_map(struct image *image, GError **error)
{
	g_autofree char *name = g_path_get_basename(image->path);
	g_autofree char *path = g_build_filename("/tmp", name, NULL);
	g_autoptr(GBytes) content = image->bundled_map ? bundle_file_map(image->bundled_map)
						       : file_map_path(image->path);

	/* One that we may not read gives no names here either. */
	return !content || bundle_attach_file(image->set->export, NULL, BUNDLE_JIT_MAP, path, NULL,
					      g_bytes_new(g_bytes_get_data(content, NULL),
							  g_bytes_get_size(content)),
					      error);
}

static bool was_sought(const struct image *image)
{
	return image->files_once && !image->is_generated && !image->has_hidden_addresses &&
	       !image->doubt;
}

bool image_set_export(struct image_set *set, GError **error)
{
	/* A module's BTF rests on its kernel's, which may have no samples. */
	for (guint i = 0; i < set->images->len; i++) {
		if (was_sought(set->images->pdata[i]))
			image_state(set->images->pdata[i]);
	}
	for (guint i = 0; i < set->images->len; i++) {
		struct image *image = set->images->pdata[i];

		if (image->is_jit_map ? !export_jit_map(image, error)
				      : was_sought(image) && !export_image(image, error))
			return false;
	}
	return true;
}
