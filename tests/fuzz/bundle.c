// SPDX-License-Identifier: GPL-2.0-or-later
/* Any bytes as a bundle, and as a manifest: tar's checksums would stop most changes to that. */
#include <sys/mman.h>
#include <unistd.h>

#include "util/base/file.h"
#include "util/bundle/manifest.h"
#include "util/bundle/reader.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* What the users of a snapshot rely on. */
static void check_snapshot(const struct bundle_image *image)
{
	const GArray *pieces = image->snapshot->pieces;
	u64 end = 0;

	g_assert_nonnull(bundle_image_file(image, BUNDLE_KALLSYMS));
	for (guint i = 0; i < pieces->len; i++) {
		const struct bundle_piece *piece = &g_array_index(pieces, struct bundle_piece, i);
		u64 room = bundle_image_file(image, BUNDLE_CODE)->size;

		g_assert_true(piece->offset <= room && piece->size <= room - piece->offset);
		g_assert_true(piece->address >= end);
		end = piece->address + piece->size;
		g_assert_true(end > piece->address);
	}
}

static void check_manifest(const struct bundle *bundle)
{
	for (guint i = 0; i < bundle->files->len; i++) {
		const struct bundle_file *file = bundle->files->pdata[i];

		g_assert_true(file->name[0] != '/' && !strstr(file->name, "/.."));
		g_assert_nonnull(bundle_file_at(bundle, file->role, file->path));
	}
	for (guint i = 0; i < bundle->images->len; i++) {
		const struct bundle_image *image = bundle->images->pdata[i];

		if (image->snapshot)
			check_snapshot(image);
	}
}

/* Whatever was read can be written, as archive does with a bundle, and read again. */
static void read_manifest(const u8 *data, size_t size)
{
	g_autoptr(bundle_t) bundle = bundle_create("fuzz");

	if (!manifest_parse(bundle, (const char *)data, size, NULL))
		return;
	g_autoptr(bundle_t) again = bundle_create("again");
	g_autofree char *text = manifest_format(bundle);

	check_manifest(bundle);
	g_assert_true(manifest_parse(again, text, strlen(text), NULL));
}

static void read_bundle(const u8 *data, size_t size)
{
	static int input, spool;
	g_autoptr(GError) error = NULL;

	if (!input) {
		input = memfd_create("input", 0);
		spool = memfd_create("spool", 0);
	}
	g_assert_true(!ftruncate(input, size) && !ftruncate(spool, 0) &&
		      file_write_at(input, 0, data, size));
	g_autoptr(bundle_t) bundle = bundle_read("fuzz", input, dup(spool), &error);

	g_assert_true(!bundle != !error);
	if (!bundle)
		return;
	check_manifest(bundle);
	/* A mapping past the spool's end would be a SIGBUS. */
	for (guint i = 0; i < bundle->files->len; i++) {
		const struct bundle_file *file = bundle->files->pdata[i];

		g_assert_true(!file->size ||
			      file->offset + file->size <= (u64)lseek(spool, 0, SEEK_END));
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	if (bundle_recognises(cursor_over(data, size)))
		read_bundle(data, size);
	else
		read_manifest(data, size);
	return 0;
}
