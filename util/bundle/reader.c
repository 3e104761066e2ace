// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/bundle/reader.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <zstd.h>

#include "util/base/error.h"
#include "util/base/file.h"
#include "util/base/progress.h"
#include "util/bundle/manifest.h"

#define BUFFER_SIZE (64 << 10)
/* The most that tar adds to one member, and to the whole. */
#define MEMBER_OVERHEAD 4096
#define ARCHIVE_OVERHEAD (1 << 20)

/*
 * The bytes of the tar archive. libarchive could unpack them itself, but it would stop before the
 * checksum at the end, and would not count what it skips.
 */
struct tar_stream {
	int fd;
	u64 offset;
	ZSTD_DStream *zstd; /* NULL for a plain archive */
	ZSTD_inBuffer in;
	bool is_in_frame;
	u64 given, limit;
	const char *problem; /* the first */
	u8 packed[BUFFER_SIZE], plain[BUFFER_SIZE];
};

struct unpacker {
	struct bundle *bundle;
	struct tar_stream *stream;
	struct archive *tar;
	u64 packed_size;
	struct progress *progress;
	GError **error;
};

static bool is_packed(struct cursor head)
{
	return cursor_u32(&head) == ZSTD_MAGICNUMBER;
}

/* A tar archive starts with the name of its first member. */
bool bundle_recognises(struct cursor head)
{
	char name[sizeof(MANIFEST_NAME)] = "";
	ZSTD_inBuffer in = { head.at, cursor_left(&head) };
	ZSTD_outBuffer out = { name, sizeof(name) };

	if (is_packed(head)) {
		ZSTD_DStream *zstd = ZSTD_createDStream();

		ZSTD_decompressStream(zstd, &out, &in);
		ZSTD_freeDStream(zstd);
	} else if (in.size >= sizeof(name)) {
		memcpy(name, head.at, sizeof(name));
	}
	return !memcmp(name, MANIFEST_NAME, sizeof(name));
}

static ssize_t stream_fail(struct tar_stream *stream, const char *problem)
{
	stream->problem = stream->problem ?: problem;
	return -1;
}

static ssize_t read_file(struct tar_stream *stream, u8 *buffer)
{
	ssize_t count = TEMP_FAILURE_RETRY(pread(stream->fd, buffer, BUFFER_SIZE, stream->offset));

	if (count < 0)
		return stream_fail(stream, g_strerror(errno));
	stream->offset += count;
	return count;
}

static ssize_t read_packed(struct tar_stream *stream)
{
	ZSTD_outBuffer out = { stream->plain, BUFFER_SIZE };

	while (!out.pos) {
		if (stream->in.pos == stream->in.size) {
			ssize_t count = read_file(stream, stream->packed);

			if (count < 0 || (!count && !stream->is_in_frame))
				return count;
			stream->in = (ZSTD_inBuffer){ stream->packed, count };
		}
		size_t status = ZSTD_decompressStream(stream->zstd, &out, &stream->in);

		if (ZSTD_isError(status))
			return stream_fail(stream, ZSTD_getErrorName(status));
		stream->is_in_frame = status;
		if (status && !out.pos && !stream->in.size)
			return stream_fail(stream, "it is cut short");
	}
	return out.pos;
}

static la_ssize_t stream_read(struct archive *tar, void *context, const void **bytes)
{
	struct tar_stream *stream = context;
	ssize_t count = stream->zstd ? read_packed(stream) : read_file(stream, stream->plain);

	*bytes = stream->plain;
	stream->given += MAX(count, 0);
	if (stream->given > stream->limit)
		return stream_fail(stream, "it unpacks to more than its manifest says");
	return count;
}

static bool damaged(const struct unpacker *unpacker, const char *problem)
{
	return error_set(unpacker->error, "%s is damaged (%s); copy it again",
			 unpacker->bundle->name,
			 unpacker->stream->problem ?: problem ?: "it is not a tar archive");
}

static bool tar_failed(const struct unpacker *unpacker)
{
	return damaged(unpacker, archive_error_string(unpacker->tar));
}

/* Go to the next member, which must be the plain file @name. */
static bool next_member(struct unpacker *unpacker, const char *name, u64 *size)
{
	struct archive_entry *entry;
	int status = archive_read_next_header(unpacker->tar, &entry);

	if (status == ARCHIVE_EOF)
		return damaged(unpacker, "it ends before its last file");
	if (status != ARCHIVE_OK)
		return tar_failed(unpacker);
	if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry) ||
	    archive_entry_sparse_count(entry))
		return damaged(unpacker, "it holds something that is not a plain file");
	if (g_strcmp0(archive_entry_pathname(entry), name))
		return damaged(unpacker, "its files are not those of its manifest");
	*size = archive_entry_size(entry);
	return true;
}

static bool read_manifest(struct unpacker *unpacker)
{
	u64 size;

	if (!next_member(unpacker, MANIFEST_NAME, &size))
		return false;
	if (size > MANIFEST_MAX_SIZE)
		return damaged(unpacker, "its manifest is past the limit of 16 MiB");
	g_autofree char *text = g_malloc(size + 1);

	if (archive_read_data(unpacker->tar, text, size) != (la_ssize_t)size)
		return tar_failed(unpacker);
	return manifest_parse(unpacker->bundle, text, size, unpacker->error);
}

static bool no_room(const struct unpacker *unpacker, const char *cause)
{
	return error_set(unpacker->error,
			 "cannot unpack %s in %s: %s; set TMPDIR to a folder with room",
			 unpacker->bundle->name, g_get_tmp_dir(), cause);
}

/* The manifest has every size, so a bomb is refused before any of it is unpacked. */
static bool place_files(struct unpacker *unpacker)
{
	struct bundle *bundle = unpacker->bundle;
	u64 page = getpagesize(), end = 0, total = 0;
	struct statvfs disk;

	for (guint i = 0; i < bundle->files->len; i++) {
		struct bundle_file *file = bundle->files->pdata[i];

		/* So that each can be mapped, and a parser may take its words to be aligned. */
		file->offset = (end + page - 1) & -page;
		end = file->offset + file->size;
		total += file->size;
	}
	if (total > BUNDLE_UNPACK_ALLOWANCE + BUNDLE_UNPACK_RATIO * unpacker->packed_size)
		return error_set(
			unpacker->error,
			"%s would unpack to %" PRIu64
			" bytes, past the limit of 64 MiB and %d times its size; if it was cut short, copy it again",
			bundle->name, total, BUNDLE_UNPACK_RATIO);
	if (!fstatvfs(bundle->spool, &disk) && disk.f_blocks && disk.f_frsize &&
	    end / disk.f_frsize > disk.f_bavail)
		return no_room(unpacker, g_strerror(ENOSPC));
	unpacker->stream->limit = unpacker->stream->given + total +
				  (u64)bundle->files->len * MEMBER_OVERHEAD + ARCHIVE_OVERHEAD;
	unpacker->progress = progress_create("Unpacking", total);
	return true;
}

static bool unpack_file(struct unpacker *unpacker, const struct bundle_file *file)
{
	u64 size;

	if (!next_member(unpacker, file->name, &size))
		return false;
	if (size != file->size)
		return damaged(unpacker, "a file has another size than its manifest says");
	for (u64 done = 0; done < size;) {
		const void *bytes;
		la_int64_t offset;
		size_t count;

		if (archive_read_data_block(unpacker->tar, &bytes, &count, &offset) != ARCHIVE_OK ||
		    (u64)offset != done || count > size - done)
			return tar_failed(unpacker);
		if (!file_write_at(unpacker->bundle->spool, file->offset + done, bytes, count))
			return no_room(unpacker, g_strerror(errno));
		progress_advance(unpacker->progress, count);
		done += count;
	}
	return true;
}

static bool read_ending(struct unpacker *unpacker)
{
	struct archive_entry *entry;
	const void *bytes;

	if (archive_read_next_header(unpacker->tar, &entry) != ARCHIVE_EOF)
		return damaged(unpacker, "it holds more than its manifest lists");
	while (stream_read(unpacker->tar, unpacker->stream, &bytes) > 0)
		;
	return !unpacker->stream->problem || damaged(unpacker, NULL);
}

static bool unpack_all(struct unpacker *unpacker)
{
	const GPtrArray *files = unpacker->bundle->files;

	archive_read_support_format_tar(unpacker->tar);
	if (archive_read_open(unpacker->tar, unpacker->stream, NULL, stream_read, NULL) !=
	    ARCHIVE_OK)
		return tar_failed(unpacker);
	if (!read_manifest(unpacker) || !place_files(unpacker))
		return false;
	for (guint i = 0; i < files->len; i++) {
		if (!unpack_file(unpacker, files->pdata[i]))
			return false;
	}
	return read_ending(unpacker);
}

struct bundle *bundle_read(const char *name, int fd, int spool, GError **error)
{
	g_autoptr(bundle_t) bundle = bundle_create(name);
	g_autofree struct tar_stream *stream = g_new(struct tar_stream, 1);
	struct unpacker unpacker = { bundle, stream, archive_read_new(), .error = error };
	struct stat status;
	u8 magic[4];

	bundle->spool = spool;
	memset(stream, 0, offsetof(struct tar_stream, packed));
	stream->fd = fd;
	stream->limit = MANIFEST_MAX_SIZE + ARCHIVE_OVERHEAD;
	if (pread(fd, magic, sizeof(magic), 0) == sizeof(magic) &&
	    is_packed(cursor_over(magic, sizeof(magic))))
		stream->zstd = ZSTD_createDStream();
	if (!fstat(fd, &status))
		unpacker.packed_size = status.st_size;
	bool is_whole = unpack_all(&unpacker);

	progress_destroy(unpacker.progress);
	archive_read_free(unpacker.tar);
	ZSTD_freeDStream(stream->zstd);
	return is_whole ? g_steal_pointer(&bundle) : NULL;
}
