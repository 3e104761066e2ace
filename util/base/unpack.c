// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/base/unpack.h"

#include <elf.h>
#include <libdeflate.h>
#include <lzma.h>
#include <string.h>
#include <zstd.h>

#define MAX_UNPACKED_SIZE (1U << 30)
#define CHUNK_SIZE 65536

/* Everything that we unpack is an ELF file, so anything else stops at its first chunk. */
static bool append_chunk(GByteArray *out, const u8 *chunk, size_t size)
{
	g_byte_array_append(out, chunk, size);
	return out->len <= MAX_UNPACKED_SIZE &&
	       (out->len < SELFMAG || !memcmp(out->data, ELFMAG, SELFMAG));
}

static bool unpack_xz(const u8 *bytes, size_t size, u8 *chunk, GByteArray *out)
{
	lzma_stream stream = { .next_in = bytes, .avail_in = size };
	lzma_ret status = lzma_stream_decoder(&stream, MAX_UNPACKED_SIZE, 0);

	while (status == LZMA_OK) {
		stream.next_out = chunk;
		stream.avail_out = CHUNK_SIZE;
		status = lzma_code(&stream, LZMA_FINISH);
		if (!append_chunk(out, chunk, CHUNK_SIZE - stream.avail_out))
			status = LZMA_DATA_ERROR;
	}
	lzma_end(&stream);
	return status == LZMA_STREAM_END;
}

static bool unpack_gzip(const u8 *bytes, size_t size, u8 *chunk, GByteArray *out)
{
	u32 unpacked_size = 0; /* is the file's last field */

	if (size > sizeof(unpacked_size))
		memcpy(&unpacked_size, bytes + size - sizeof(unpacked_size), sizeof(unpacked_size));
	if (!unpacked_size || unpacked_size > MAX_UNPACKED_SIZE)
		return false;
	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();

	g_byte_array_set_size(out, unpacked_size);
	bool is_whole =
		inflater && libdeflate_gzip_decompress(inflater, bytes, size, out->data, out->len,
						       NULL) == LIBDEFLATE_SUCCESS;

	libdeflate_free_decompressor(inflater);
	return is_whole;
}

static bool unpack_zstd(const u8 *bytes, size_t size, u8 *chunk, GByteArray *out)
{
	ZSTD_DStream *stream = ZSTD_createDStream();
	ZSTD_inBuffer input = { .src = bytes, .size = size };
	size_t wanted = 1;

	while (stream && wanted) {
		ZSTD_outBuffer output = { .dst = chunk, .size = CHUNK_SIZE };
		size_t status = ZSTD_decompressStream(stream, &output, &input);

		if (ZSTD_isError(status) || !append_chunk(out, chunk, output.pos) ||
		    (status && !output.pos && input.pos == size))
			break;
		wanted = status;
	}
	ZSTD_freeDStream(stream);
	return !wanted;
}

GByteArray *unpack(const u8 *bytes, size_t size)
{
	static const struct {
		const char *magic;
		bool (*unpack)(const u8 *bytes, size_t size, u8 *chunk, GByteArray *out);
	} formats[] = {
		{ "\3757zXZ", unpack_xz },
		{ "\x1f\x8b", unpack_gzip },
		{ "\x28\xb5\x2f\xfd", unpack_zstd },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
		size_t length = strlen(formats[i].magic);

		if (size < length || memcmp(bytes, formats[i].magic, length) != 0)
			continue;
		g_autoptr(GByteArray) out = g_byte_array_new();
		g_autofree u8 *chunk = g_malloc(CHUNK_SIZE);

		if (formats[i].unpack(bytes, size, chunk, out))
			return g_steal_pointer(&out);
	}
	return NULL;
}
