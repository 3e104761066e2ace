// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/bundle/writer.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <time.h>
#include <unistd.h>
#include <zstd.h>

#include "util/base/error.h"
#include "util/base/progress.h"
#include "util/bundle/manifest.h"

#define BUFFER_SIZE (128 << 10)
#define STEP_SIZE (1 << 20)
/* Units of DWARF repeat each other over long distances. Readers take this window unasked. */
#define WINDOW_LOG 24
#define LEVEL 6

/* libarchive's own zstd filter writes no checksum. */
struct packer {
	int fd, cause; /* the errno of the first failure */
	u64 size;
	ZSTD_CStream *zstd;
	struct archive *tar;
	struct progress *progress;
	u8 buffer[BUFFER_SIZE];
};

static bool put(struct packer *packer, const void *bytes, size_t size)
{
	for (size_t done = 0; !packer->cause && done < size;) {
		ssize_t count = TEMP_FAILURE_RETRY(
			write(packer->fd, (const u8 *)bytes + done, size - done));

		if (count < 0)
			packer->cause = errno;
		else
			done += count;
	}
	packer->size += size;
	return !packer->cause;
}

static bool pack(struct packer *packer, const void *bytes, size_t size, ZSTD_EndDirective how)
{
	ZSTD_inBuffer in = { bytes, size };
	size_t left;

	do {
		ZSTD_outBuffer out = { packer->buffer, BUFFER_SIZE };

		left = ZSTD_compressStream2(packer->zstd, &out, &in, how);
		if (ZSTD_isError(left) || !put(packer, out.dst, out.pos))
			return false;
	} while (in.pos < in.size || (left && how != ZSTD_e_continue));
	return true;
}

/* The first block is kept small, so that the head of the file shows it to be a bundle. */
static la_ssize_t take_from_tar(struct archive *tar, void *context, const void *bytes, size_t size)
{
	struct packer *packer = context;

	return pack(packer, bytes, size, packer->size ? ZSTD_e_continue : ZSTD_e_flush)
		       ? (la_ssize_t)size
		       : -1;
}

static bool add_member(struct packer *packer, const char *name, const u8 *bytes, size_t size)
{
	struct archive_entry *entry = archive_entry_new();

	archive_entry_set_pathname(entry, name);
	archive_entry_set_mode(entry, AE_IFREG | 0600);
	archive_entry_set_size(entry, size);
	archive_entry_set_mtime(entry, time(NULL), 0);
	bool ok = archive_write_header(packer->tar, entry) == ARCHIVE_OK;

	archive_entry_free(entry);
	for (size_t done = 0, step; ok && done < size; done += step) {
		step = MIN(size - done, STEP_SIZE);
		ok = archive_write_data(packer->tar, bytes + done, step) == (la_ssize_t)step;
		progress_advance(packer->progress, step);
	}
	return ok;
}

/* What packs too well would be taken for a bomb, so fill it up with frames that zstd skips. */
static bool pad(struct packer *packer, u64 total)
{
	const u32 header[] = { ZSTD_MAGIC_SKIPPABLE_START, BUFFER_SIZE - 2 * sizeof(u32) };

	memset(packer->buffer, 0, BUFFER_SIZE);
	memcpy(packer->buffer, header, sizeof(header));
	while (total > BUNDLE_UNPACK_ALLOWANCE + BUNDLE_UNPACK_RATIO * packer->size) {
		if (!put(packer, packer->buffer, BUFFER_SIZE))
			return false;
	}
	return true;
}

static bool add_members(struct packer *packer, const struct bundle *bundle, const char *manifest)
{
	if (archive_write_set_format_pax_restricted(packer->tar) != ARCHIVE_OK ||
	    archive_write_open(packer->tar, packer, NULL, take_from_tar, NULL) != ARCHIVE_OK ||
	    !add_member(packer, MANIFEST_NAME, (const u8 *)manifest, strlen(manifest)))
		return false;
	for (guint i = 0; i < bundle->files->len; i++) {
		const struct bundle_file *file = bundle->files->pdata[i];

		if (!add_member(packer, file->name, g_bytes_get_data(file->content, NULL),
				file->size))
			return false;
	}
	return archive_write_close(packer->tar) == ARCHIVE_OK && pack(packer, NULL, 0, ZSTD_e_end);
}

bool bundle_write(const struct bundle *bundle, int fd, u64 *size, GError **error)
{
	g_autofree char *manifest = manifest_format(bundle);
	u64 total = 0;

	if (!manifest || bundle->files->len > BUNDLE_MAX_FILES ||
	    strlen(manifest) > MANIFEST_MAX_SIZE)
		return error_set(
			error,
			"%u files are past the limit of %d, or of 16 MiB for their list; record fewer programs",
			bundle->files->len, BUNDLE_MAX_FILES);
	for (guint i = 0; i < bundle->files->len; i++)
		total += ((const struct bundle_file *)bundle->files->pdata[i])->size;
	g_autofree struct packer *packer = g_new0(struct packer, 1);

	packer->fd = fd;
	packer->zstd = ZSTD_createCStream();
	packer->tar = archive_write_new();
	packer->progress = progress_create("Packing", total + strlen(manifest));
	ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_compressionLevel, LEVEL);
	ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_windowLog, WINDOW_LOG);
	ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_checksumFlag, 1);
	bool ok = add_members(packer, bundle, manifest) && pad(packer, total);

	if (!ok)
		error_set(error, "cannot write %s: %s; name another file with -o", bundle->name,
			  g_strerror(packer->cause ?: ENOMEM));
	*size = packer->size;
	progress_destroy(packer->progress);
	archive_write_free(packer->tar);
	ZSTD_freeCStream(packer->zstd);
	return ok;
}
