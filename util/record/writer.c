// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/writer.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>
#include <zstd.h>

#include "util/base/error.h"
#include "util/record/bytes.h"

#define MAX_RECORD_SIZE 0xfff8
/* Input for one COMPRESSED record: little enough to fit even if it grows. */
#define CHUNK_SIZE 60000
#define UNPACKED_SIZE (128 * 1024)

struct writer {
	const struct destination *destination;
	struct features *features;
	struct perf_file_header header;
	u64 written; /* the offset at which @queue goes */
	size_t preamble_size;
	GByteArray *queue;
	bool round_has_records;
	GArray *traces; /* a struct perf_file_section for each AUXTRACE record */
	ZSTD_CCtx *compressor;
	int compression_level;
	u64 plain_size, compressed_size;
};

/* Returns how much was written; if not all, errno says why. A stream has no use for @offset. */
static size_t write_at(const struct writer *writer, const void *bytes, size_t size, u64 offset)
{
	int fd = writer->destination->fd;
	size_t done = 0;

	while (done < size) {
		const u8 *rest = (const u8 *)bytes + done;
		ssize_t step = writer->destination->is_stream
				       ? write(fd, rest, size - done)
				       : pwrite(fd, rest, size - done, offset + done);

		if (step >= 0)
			done += step;
		else if (errno == EAGAIN)
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		else if (errno != EINTR)
			break;
	}
	return done;
}

static bool write_failed(const struct writer *writer, int code, GError **error)
{
	const char *advice = "";

	if (code == EPIPE)
		advice = "; its reader has closed it";
	else if (code == EFBIG)
		advice = "; raise ulimit -f, or record less with -z or a lower -F";
	else if (code == ENOSPC || code == EDQUOT)
		advice = "; make room, or record less with -z or a lower -F";
	return error_set(error, "cannot write to %s: %s%s", writer->destination->name,
			 g_strerror(code), advice);
}

static bool write_header(const struct writer *writer, GError **error)
{
	return writer->destination->is_stream ||
	       write_at(writer, &writer->header, sizeof(writer->header), 0) ==
		       sizeof(writer->header) ||
	       write_failed(writer, errno, error);
}

/* The size of the record at @bytes, with whatever follows it uncounted. */
static size_t record_extent(const u8 *bytes)
{
	struct perf_event_header header;
	u32 payload = 0;

	memcpy(&header, bytes, sizeof(header));
	if (header.type == PERF_RECORD_AUXTRACE || header.type == PERF_RECORD_HEADER_TRACING_DATA)
		memcpy(&payload, bytes + sizeof(header), sizeof(payload));
	return header.size + payload;
}

/* The size of those of the first @limit bytes of the queue that make whole records. */
static size_t whole_records(const struct writer *writer, size_t limit)
{
	size_t size = 0;

	while (size < limit && size + record_extent(writer->queue->data + size) <= limit)
		size += record_extent(writer->queue->data + size);
	return size;
}

/* Take off what a failed write has left behind. Were that to fail too, readers would ignore it. */
static void cut_after_data(const struct writer *writer)
{
	if (!writer->destination->is_stream)
		(void)!ftruncate(writer->destination->fd, writer->written);
}

bool writer_flush(struct writer *writer, GError **error)
{
	GByteArray *queue = writer->queue;
	size_t size = write_at(writer, queue->data, queue->len, writer->written);
	bool is_whole = size == queue->len || write_failed(writer, errno, error);

	if (!queue->len)
		return true;
	writer->written += is_whole ? size : whole_records(writer, size);
	writer->header.data.size = writer->written - writer->header.data.offset;
	g_byte_array_set_size(queue, 0);
	if (!is_whole)
		cut_after_data(writer);
	return write_header(writer, is_whole ? error : NULL) && is_whole;
}

static bool begin_file(struct writer *writer, const GPtrArray *events, GError **error)
{
	g_autoptr(GByteArray) head = g_byte_array_new();
	g_autoptr(GByteArray) attrs = g_byte_array_new();

	bytes_add_zeroes(head, sizeof(writer->header));
	for (guint i = 0; i < events->len; i++) {
		const struct event *event = events->pdata[i];
		struct perf_file_section ids = { head->len, event->ids->len * sizeof(u64) };

		bytes_add(head, event->ids->data, ids.size);
		event_add_recorded_attr(event, attrs);
		bytes_add(attrs, &ids, sizeof(ids));
	}
	writer->header = (struct perf_file_header){
		.size = sizeof(writer->header),
		.attr_size = PERF_ATTR_SIZE_VER7 + sizeof(struct perf_file_section),
		.attrs = { head->len, attrs->len },
		.data = { head->len + attrs->len },
	};
	memcpy(writer->header.magic, PERF_FILE_MAGIC, sizeof(writer->header.magic));
	bytes_add(head, attrs->data, attrs->len);
	writer->written = head->len;
	return write_at(writer, head->data, head->len, 0) == head->len ||
	       write_failed(writer, errno, error);
}

static bool begin_stream(struct writer *writer, const GPtrArray *events, GError **error)
{
	const size_t max_ids =
		(MAX_RECORD_SIZE - sizeof(struct perf_event_header) - PERF_ATTR_SIZE_VER7) /
		sizeof(u64);
	struct perf_pipe_header header = { .size = sizeof(header) };

	for (guint i = 0; i < events->len; i++) {
		const struct event *event = events->pdata[i];
		size_t start = bytes_begin_record(writer->queue, PERF_RECORD_HEADER_ATTR, 0);

		/* The samples of a lone event carry no id. */
		if (event->ids->len > max_ids && events->len > 1)
			return error_set(
				error,
				"a pipe has room for %zu threads times CPUs for each event; record to a file",
				max_ids);
		event_add_recorded_attr(event, writer->queue);
		bytes_add(writer->queue, event->ids->data,
			  MIN(event->ids->len, max_ids) * sizeof(u64));
		bytes_end_record(writer->queue, start);
	}
	memcpy(header.magic, PERF_FILE_MAGIC, sizeof(header.magic));
	writer->written = sizeof(header);
	return write_at(writer, &header, sizeof(header), 0) == sizeof(header) ||
	       write_failed(writer, errno, error);
}

static void queue_feature(struct writer *writer, enum perf_feature feature)
{
	const GByteArray *section = writer->features->sections[feature];
	GByteArray *queue = writer->queue;

	if (!section)
		return;
	size_t padded_size = round_up(section->len, sizeof(u64)), start;

	if (feature == PERF_FEATURE_TRACING_DATA) {
		start = bytes_begin_record(queue, PERF_RECORD_HEADER_TRACING_DATA, 0);
		bytes_add_u32(queue, padded_size);
		bytes_add_u32(queue, 0);
		bytes_end_record(queue, start);
	} else if (sizeof(struct perf_event_header) + sizeof(u64) + padded_size <=
		   MAX_RECORD_SIZE) {
		start = bytes_begin_record(queue, PERF_RECORD_HEADER_FEATURE, 0);
		bytes_add_u64(queue, feature);
	} else {
		return;
	}
	bytes_add(queue, section->data, section->len);
	bytes_add_zeroes(queue, padded_size - section->len);
	if (feature != PERF_FEATURE_TRACING_DATA)
		bytes_end_record(queue, start);
}

static void queue_preamble(struct writer *writer, const GPtrArray *events)
{
	const u64 essential = BIT(PERF_FEATURE_OSRELEASE) | BIT(PERF_FEATURE_ARCH) |
			      BIT(PERF_FEATURE_CPUID) | BIT(PERF_FEATURE_PMU_MAPPINGS) |
			      BIT(PERF_FEATURE_COMPRESSED);

	for (int feature = PERF_FEATURE_TRACING_DATA + 1; feature < FEATURE_COUNT; feature++) {
		if (writer->destination->is_stream || essential & BIT(feature))
			queue_feature(writer, feature);
	}
	for (guint i = 0; i < events->len; i++) {
		const struct event *event = events->pdata[i];

		if (!event->ids->len)
			continue;
		size_t start = bytes_begin_record(writer->queue, PERF_RECORD_EVENT_UPDATE, 0);

		bytes_add_u64(writer->queue, PERF_EVENT_UPDATE_NAME);
		bytes_add_u64(writer->queue, g_array_index(event->ids, u64, 0));
		bytes_add_text(writer->queue, event->name, sizeof(u64));
		bytes_end_record(writer->queue, start);
	}
	queue_feature(writer, PERF_FEATURE_TRACING_DATA);
}

static void describe_compression(struct writer *writer)
{
	struct perf_compression compression = {
		.type = PERF_COMPRESSION_ZSTD,
		.level = writer->compression_level,
		.ratio = writer->plain_size / (writer->compressed_size ?: 1),
		.ring_size = UNPACKED_SIZE,
	};

	if (writer->compressor)
		bytes_add(features_begin(writer->features, PERF_FEATURE_COMPRESSED), &compression,
			  sizeof(compression));
}

struct writer *writer_create(const struct destination *destination, const GPtrArray *events,
			     struct features *features, int compression_level, GError **error)
{
	struct writer *writer = g_new0(struct writer, 1);

	writer->destination = destination;
	writer->features = features;
	writer->queue = g_byte_array_new();
	writer->traces = g_array_new(FALSE, FALSE, sizeof(struct perf_file_section));
	writer->compression_level = compression_level;
	if (compression_level) {
		writer->compressor = ZSTD_createCCtx();
		ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel,
				       compression_level);
	}
	if (destination->sink)
		return writer;
	describe_compression(writer);
	if (!(destination->is_stream ? begin_stream : begin_file)(writer, events, error)) {
		writer_destroy(writer);
		return NULL;
	}
	queue_preamble(writer, events);
	writer->preamble_size = writer->queue->len;
	return writer;
}

void writer_destroy(struct writer *writer)
{
	if (!writer)
		return;
	ZSTD_freeCCtx(writer->compressor);
	g_array_unref(writer->traces);
	g_byte_array_unref(writer->queue);
	g_free(writer);
}

static void compress_chunk(struct writer *writer, const u8 *bytes, size_t size)
{
	GByteArray *queue = writer->queue;
	size_t start = bytes_begin_record(queue, PERF_RECORD_COMPRESSED, 0), body = queue->len;
	ZSTD_inBuffer in = { bytes, size };

	g_byte_array_set_size(queue, start + MAX_RECORD_SIZE);

	ZSTD_outBuffer out = { queue->data + body, queue->len - body };
	size_t left = ZSTD_compressStream2(writer->compressor, &out, &in, ZSTD_e_flush);

	/* There is room for the worst case, so only a lack of memory gets here. */
	if (left)
		g_error("zstd: %s", ZSTD_getErrorName(left));
	g_byte_array_set_size(queue, body + out.pos);
	bytes_end_record(queue, start);
	writer->plain_size += size;
	writer->compressed_size += out.pos;
}

void writer_add_records(struct writer *writer, const GByteArray *records)
{
	struct sink *sink = writer->destination->sink;

	if (sink)
		return sink->add_records(sink, records);
	writer->round_has_records |= records->len > 0;
	if (!writer->compressor) {
		bytes_add(writer->queue, records->data, records->len);
		return;
	}
	/* Chunks end with a record where they can, so that a file that is cut short loses less. */
	for (size_t start = 0, end = 0; start < records->len;) {
		while (end < records->len &&
		       (end == start ||
			end + record_extent(records->data + end) <= start + CHUNK_SIZE))
			end += record_extent(records->data + end);
		size_t size = MIN(end - start, CHUNK_SIZE);

		compress_chunk(writer, records->data + start, size);
		start += size;
	}
}

void writer_add_user_records(struct writer *writer, const GByteArray *records)
{
	bytes_add(writer->queue, records->data, records->len);
}

void writer_add_trace(struct writer *writer, struct perf_record_auxtrace record,
		      const GByteArray *trace)
{
	struct perf_file_section place = { writer->written + writer->queue->len, sizeof(record) };

	record.header = (struct perf_event_header){ PERF_RECORD_AUXTRACE, 0, sizeof(record) };
	record.size = round_up(trace->len, sizeof(u64));
	bytes_add(writer->queue, &record, sizeof(record));
	bytes_add(writer->queue, trace->data, trace->len);
	bytes_add_zeroes(writer->queue, record.size - trace->len);
	g_array_append_val(writer->traces, place);
	writer->round_has_records = true;
}

void writer_end_round(struct writer *writer)
{
	struct sink *sink = writer->destination->sink;

	if (sink)
		return sink->end_round(sink);
	if (writer->round_has_records)
		bytes_end_record(writer->queue,
				 bytes_begin_record(writer->queue, PERF_RECORD_FINISHED_ROUND, 0));
	writer->round_has_records = false;
}

size_t writer_queued_size(const struct writer *writer)
{
	return writer->queue->len;
}

u64 writer_written_size(const struct writer *writer)
{
	return writer->written;
}

static void describe_traces(struct writer *writer)
{
	const struct perf_file_section *places = (void *)writer->traces->data;
	guint count = writer->traces->len;

	while (count && places[count - 1].offset >= writer->written)
		count--;
	if (!count)
		return;
	GByteArray *index = features_begin(writer->features, PERF_FEATURE_AUXTRACE);

	bytes_add_u64(index, count);
	bytes_add(index, places, count * sizeof(*places));
}

bool writer_finish(struct writer *writer, GError **error)
{
	GByteArray *const *sections = writer->features->sections;
	g_autoptr(GByteArray) tail = g_byte_array_new();
	u64 present = 0;

	if (writer->destination->is_stream)
		return true;
	describe_compression(writer);
	describe_traces(writer);
	for (int feature = 0; feature < FEATURE_COUNT; feature++)
		present |= sections[feature] && sections[feature]->len ? BIT(feature) : 0;

	bytes_add_zeroes(tail, __builtin_popcountll(present) * sizeof(struct perf_file_section));
	for (int feature = 0, index = 0; feature < FEATURE_COUNT; feature++) {
		if (!(present & BIT(feature)))
			continue;
		struct perf_file_section place = { writer->written + tail->len,
						   sections[feature]->len };

		memcpy(tail->data + index++ * sizeof(place), &place, sizeof(place));
		bytes_add(tail, sections[feature]->data, place.size);
	}
	if (write_at(writer, tail->data, tail->len, writer->written) < tail->len) {
		write_failed(writer, errno, error);
		cut_after_data(writer);
		return false;
	}
	writer->written += tail->len;
	writer->header.features[0] = present;
	/* The features now say it all, and perf misreads tracing data among a file's records. */
	writer->header.data.offset += writer->preamble_size;
	writer->header.data.size -= writer->preamble_size;
	return write_header(writer, error);
}
