// SPDX-License-Identifier: GPL-2.0-or-later
/* Finding an image's files in the bundles that are being read. */
#include "util/image/bundled.h"

#include "util/base/error.h"
#include "util/image/build_id_cache.h"
#include "util/image/digest.h"
#include "util/image/internal.h"

void image_set_add_bundle(struct image_set *set, const struct bundle *bundle)
{
	for (guint i = 0; i < bundle->images->len; i++)
		g_ptr_array_add(set->bundled_images, bundle->images->pdata[i]);
}

GPtrArray *bundled_entries(const struct image *image)
{
	const GPtrArray *all = image->set->bundled_images;
	GPtrArray *entries = g_ptr_array_new();

	if (image->bundled)
		g_ptr_array_add(entries, (void *)image->bundled);
	for (guint i = 0; i < all->len; i++) {
		struct bundle_image *entry = all->pdata[i];

		if (entry != image->bundled && entry->in_kernel == (image->kind != IMAGE_USER) &&
		    build_id_equal(&entry->id, &image->build_id))
			g_ptr_array_add(entries, entry);
	}
	return entries;
}

const struct bundle_file *bundled_file(const struct image *image, enum bundle_role role)
{
	g_autoptr(GPtrArray) entries = bundled_entries(image);
	const struct bundle_file *file = NULL;

	for (guint i = 0; !file && i < entries->len; i++)
		file = bundle_image_file(entries->pdata[i], role);
	return file;
}

const struct bundle_file *bundled_source(const struct image *image, const char *path)
{
	g_autoptr(GPtrArray) entries = bundled_entries(image);
	const struct bundle_file *source = NULL;

	for (guint i = 0; !source && i < entries->len; i++) {
		const struct bundle_file *binary =
			bundle_image_file(entries->pdata[i], BUNDLE_BINARY);

		source = binary ? bundle_file_at(binary->bundle, BUNDLE_SOURCE, path) : NULL;
	}
	return source;
}

struct elf_file *bundled_elf_open(const struct bundle_file *file, GError **error)
{
	GBytes *mapping = bundle_file_map(file);
	g_autoptr(elf_file_t) elf =
		mapping ? elf_file_from_mapping(file->path, mapping, NULL) : NULL;
	struct build_id id = elf ? elf_file_identity(elf) : (struct build_id){};

	if (!elf || !build_id_equal(&id, &file->id)) {
		error_set(error, "%s in %s is not the build that its manifest names", file->name,
			  file->bundle->name);
		return NULL;
	}
	elf->bundled = file;
	return g_steal_pointer(&elf);
}
