// SPDX-License-Identifier: GPL-2.0-or-later
/* The first pass over perf.data's records. All damage is found and reported here. */
#include <zstd.h>

#include "util/base/error.h"
#include "util/base/log.h"
#include "util/base/progress.h"
#include "util/profile/deferred_chains.h"
#include "util/profile/perf_file.h"
#include "util/profile/spe_trace.h"

#define BUFFER_SIZE (256 << 10) /* more than any record */
#define MAX_UNPACK_RATIO 2048
#define UNPACK_ALLOWANCE (16 << 20) /* so that the ratio does not apply to small files */
#define MAX_TEXT_SIZE 65536
#define MISC_DROPPED_BY_FILTER BIT(15)

struct scan {
	struct perf_file *file;
	struct profile_counts *counts;
	GError *error; /* ends the scan, and the opening too */
	struct progress *progress;
	u64 time, latest_time; /* of the record before, and of any so far */
	GByteArray *spool_buffer;
	u64 ring_losses, counted_losses, aux_gaps, aux_collisions;
	bool saw_text;

	/* Of the input at hand. */
	struct window window;
	u64 offset, end; /* of the record at hand, or the one that it was packed in; of all */
	bool stopped;
	ZSTD_DStream *zstd;
	u8 *unpacked; /* starts with a part of a record */
	size_t unpacked_size;
	u64 unpacked_total;
};

static void skip_damaged(struct scan *scan, u32 type)
{
	profile_warn_damage(scan->file->profile, "%s: skipped a damaged %s record at byte %" PRIu64,
			    scan->window.input->name, profile_record_name(type), scan->offset);
}

static void stop(struct scan *scan, const char *reason)
{
	/* This one is shown however much lesser damage came before. */
	log_warning("%s: %s at byte %" PRIu64 "; only what comes before it is used",
		    scan->window.input->name, reason, scan->offset);
	scan->counts->is_damaged = true;
	scan->stopped = true;
}

static bool goes_on(const struct scan *scan)
{
	return !scan->stopped && !scan->error;
}

static void add_to_order(struct scan *scan, const struct input *input, u64 offset, u16 size,
			 u64 time)
{
	if (!time_order_add(scan->file->order, input, offset, size, time))
		error_set(&scan->error, "%s is past the limit of 256 GiB of records; record less",
			  scan->file->profile->info.name);
}

static void flush_spool(struct scan *scan)
{
	if (!scan->error)
		input_append(scan->file->spool, scan->spool_buffer->data, scan->spool_buffer->len,
			     &scan->error);
	g_byte_array_set_size(scan->spool_buffer, 0);
}

static void add_to_spool(void *context, const void *record, u16 size, u64 time)
{
	struct scan *scan = context;
	struct perf_file *file = scan->file;

	if (!file->spool && !scan->error)
		file->spool = input_create_temporary(file->profile->info.name, &scan->error);
	if (scan->error)
		return;
	add_to_order(scan, file->spool, file->spool->size + scan->spool_buffer->len, size, time);
	g_byte_array_append(scan->spool_buffer, record, size);
	if (scan->spool_buffer->len >= BUFFER_SIZE)
		flush_spool(scan);
}

static bool check_side_band(struct scan *scan, const struct perf_event_header *header,
			    struct cursor body)
{
	struct side_band record;

	if (!perf_parse_side_band(scan->file, header, body, &record))
		return false;
	if (header->type == PERF_RECORD_LOST)
		scan->ring_losses += record.lost.count;
	if (header->type != PERF_RECORD_LOST_SAMPLES || (header->misc & MISC_DROPPED_BY_FILTER))
		return true;
	/* perf ends with each event's count of losses, untimed, which LOST records gave already. */
	if (record.id.time)
		scan->counts->lost += record.lost.count;
	else
		scan->counted_losses += record.lost.count;
	return true;
}

static bool add_attr(struct scan *scan, struct cursor body)
{
	struct cursor head = body;

	cursor_take(&head, sizeof(u32)); /* type */
	u32 size = cursor_u32(&head) ?: PERF_ATTR_SIZE_VER0;
	const void *attr = cursor_take(&body, size);

	if (!attr || size < PERF_ATTR_SIZE_VER0)
		return false;
	perf_add_event(scan->file, cursor_over(attr, size), body, &scan->error);
	return true;
}

static bool update_event(struct perf_file *file, struct cursor body)
{
	if (cursor_u64(&body) != PERF_EVENT_UPDATE_NAME)
		return !body.overrun;
	int index = perf_event_by_id(file, cursor_u64(&body));
	const char *name = cursor_string(&body);

	if (index >= 0 && *name && !file->profile->info.events[index].name)
		file->profile->info.events[index].name = g_strdup(name);
	return !body.overrun;
}

/* perf's own READ records are each of one thread. See records_add_cpu_time() for ours. */
static void note_cpu_time(struct scan *scan, struct cursor body)
{
	u64 task = cursor_u64(&body), nanoseconds = cursor_u64(&body);
	int event = perf_event_by_id(scan->file, cursor_u64(&body));

	if (task != UINT64_MAX || event < 0 || body.overrun)
		return;
	scan->file->timer = event;
	scan->counts->cpu_time = nanoseconds;
}

static bool note_aux(struct scan *scan, struct cursor body)
{
	cursor_take(&body, 2 * sizeof(u64)); /* offset and size */
	u64 flags = cursor_u64(&body);

	scan->aux_gaps += !!(flags & PERF_AUX_FLAG_TRUNCATED);
	scan->aux_collisions += !!(flags & PERF_AUX_FLAG_COLLISION);
	return !body.overrun;
}

/* Learn what a record says of the recording as a whole. False if it is damaged. */
static bool note_record(struct scan *scan, const struct perf_event_header *header,
			struct cursor body)
{
	struct perf_file *file = scan->file;

	switch (header->type) {
	case PERF_RECORD_LOST_SAMPLES:
		return file->sources && check_side_band(scan, header, body);
	case PERF_RECORD_READ:
		note_cpu_time(scan, body);
		return true;
	case PERF_RECORD_CGROUP:
		return perf_add_cgroup(file, body);
	case PERF_RECORD_AUX:
		return note_aux(scan, body);
	case PERF_RECORD_DEFERRED_CHAIN:
		return deferred_chains_add(file->deferred, body, &scan->error);
	case PERF_RECORD_HEADER_ATTR:
		return add_attr(scan, body);
	case PERF_RECORD_HEADER_BUILD_ID:
		return perf_add_build_id(file, header->misc, body);
	case PERF_RECORD_HEADER_FEATURE: {
		u64 feature = cursor_u64(&body);

		return perf_add_feature(file, feature, body);
	}
	case PERF_RECORD_EVENT_UPDATE:
		return update_event(file, body);
	case PERF_RECORD_AUXTRACE_INFO:
		return spe_trace_set_info(file->spe, body);
	case PERF_RECORD_TIME_CONV:
		return spe_trace_set_clock(file->spe, body);
	default:
		return true;
	}
}

/* perf and simpleperf number their records in this range. Any other type is likelier damage. */
static bool is_assignable(u32 type)
{
	G_STATIC_ASSERT(SPE_SAMPLE_RECORD > UINT16_MAX);
	return type && type <= UINT16_MAX;
}

static void scan_unordered(struct scan *scan, const struct perf_event_header *header,
			   const void *record, bool was_packed)
{
	const struct input *input = scan->window.input;

	if (!is_assignable(header->type))
		profile_warn_damage(scan->file->profile,
				    "%s: skipped %u bytes of an unknown kind at byte %" PRIu64,
				    input->name, header->size, scan->offset);
	else if (!note_record(scan, header, record_body(record, header)))
		skip_damaged(scan, header->type);
	else if (!was_packed)
		time_order_pass_over(scan->file->order, input, scan->offset, header->size);
}

static bool check_ordered(struct scan *scan, const struct perf_event_header *header,
			  const void *record)
{
	if (header->type == PERF_RECORD_SAMPLE)
		return perf_check_sample(scan->file, record, &scan->time);
	if (!check_side_band(scan, header, record_body(record, header)))
		return false;
	perf_side_band_time(scan->file, record_body(record, header), &scan->time);
	return true;
}

static void scan_record(struct scan *scan, const struct perf_event_header *header,
			const void *record, bool was_packed)
{
	if (!perf_is_ordered_type(header->type)) {
		scan_unordered(scan, header, record, was_packed);
		return;
	}
	if (!scan->file->sources || !check_ordered(scan, header, record)) {
		skip_damaged(scan, header->type);
		return;
	}
	scan->latest_time = MAX(scan->latest_time, scan->time);
	if (was_packed)
		add_to_spool(scan, record, header->size, scan->time);
	else
		add_to_order(scan, scan->window.input, scan->offset, header->size, scan->time);
}

/* A type that nobody has defined is skipped, unless its size too says that this is no record. */
static bool is_plausible(const struct perf_event_header *header)
{
	return header->size >= sizeof(*header) &&
	       (is_assignable(header->type) || header->size % 8 == 0);
}

static void count_record(struct scan *scan, u32 type)
{
	scan->counts->total_records++;
	if (type < PROFILE_RECORD_TYPES)
		scan->counts->records[type]++;
}

/* Take the whole records from the front of what has been unpacked. */
static void scan_unpacked(struct scan *scan)
{
	struct cursor rest = cursor_over(scan->unpacked, scan->unpacked_size);
	struct perf_event_header header;

	while (goes_on(scan) && cursor_left(&rest) >= sizeof(header)) {
		memcpy(&header, rest.at, sizeof(header));
		if (!is_plausible(&header)) {
			stop(scan, "damaged compressed data");
			break;
		}
		if (header.size > cursor_left(&rest))
			break;
		count_record(scan, header.type);
		scan_record(scan, &header, cursor_take(&rest, header.size), true);
	}
	scan->unpacked_size = cursor_left(&rest);
	memmove(scan->unpacked, rest.at, scan->unpacked_size);
}

/* @body may be cut short: zstd gives the blocks that are whole. */
static void unpack(struct scan *scan, u32 type, struct cursor body)
{
	u64 size = type == PERF_RECORD_COMPRESSED2 ? cursor_u64(&body) : UINT64_MAX;
	ZSTD_inBuffer in = { body.at, MIN(size, cursor_left(&body)) };

	if (!scan->zstd) {
		scan->zstd = ZSTD_createDStream();
		scan->unpacked = g_malloc(BUFFER_SIZE);
	}
	for (bool filled = false; goes_on(scan) && (in.pos < in.size || filled);) {
		ZSTD_outBuffer out = { scan->unpacked, BUFFER_SIZE, scan->unpacked_size };
		bool failed = ZSTD_isError(ZSTD_decompressStream(scan->zstd, &out, &in));

		filled = out.pos == out.size;
		scan->unpacked_total += out.pos - scan->unpacked_size;
		scan->unpacked_size = out.pos;
		scan_unpacked(scan);
		if (failed && goes_on(scan))
			stop(scan, "damaged compressed data");
		if (goes_on(scan) &&
		    scan->unpacked_total > UNPACK_ALLOWANCE + MAX_UNPACK_RATIO * scan->offset)
			stop(scan, "data that unpacks to more than the limit of " G_STRINGIFY(
					   MAX_UNPACK_RATIO) " times its size");
	}
}

static bool is_packed(u32 type)
{
	return type == PERF_RECORD_COMPRESSED || type == PERF_RECORD_COMPRESSED2;
}

/* Two kinds of record are followed by bytes that their size does not count. Returns how many. */
static u64 scan_payload(struct scan *scan, const struct perf_event_header *header,
			const void *record)
{
	struct cursor body = record_body(record, header);
	bool is_trace = header->type == PERF_RECORD_AUXTRACE;
	u64 claimed = is_trace ? cursor_u64(&body) : cursor_u32(&body);
	struct perf_file_section payload = { scan->offset + header->size };
	struct perf_record_auxtrace piece = {};

	payload.size = MIN(claimed, scan->end - payload.offset);
	if (body.overrun || (is_trace && header->size < sizeof(piece))) {
		stop(scan, "a damaged record");
	} else if (is_trace) {
		memcpy(&piece, record, sizeof(piece));
		piece.size = payload.size;
		spe_trace_add(scan->file->spe, &piece, &scan->window, payload.offset,
			      &(struct spe_output){ add_to_spool, scan, scan->latest_time });
	} else {
		g_autoptr(GBytes) content = perf_read_section(scan->window.input, payload);

		if (!content || !perf_add_feature(scan->file, PERF_FEATURE_TRACING_DATA,
						  cursor_of_bytes(content)))
			skip_damaged(scan, header->type);
	}
	if (payload.size < claimed && goes_on(scan)) {
		scan->offset = scan->end;
		stop(scan, "a trace is cut short");
	}
	return payload.size;
}

static bool is_text(u8 byte)
{
	return byte >= ' ' || byte == '\033' || g_ascii_isspace(byte);
}

/*
 * `perf record -o - >FILE 2>&1` puts perf's messages among the records. Returns their size, or 0 if
 * something else is here. A record's type has a zero as its second byte.
 */
static u64 skip_text(struct scan *scan)
{
	struct cursor bytes = window_at(&scan->window, scan->offset, MAX_TEXT_SIZE);
	size_t limit = MIN(cursor_left(&bytes), MAX_TEXT_SIZE), size = 0;

	while (size < limit && is_text(bytes.at[size]))
		size++;
	if (size && size < limit && !bytes.at[size])
		size--;
	if (!size || (bytes.at[size - 1] != '\n' && scan->offset + size < scan->end))
		return 0;
	if (!scan->saw_text)
		log_note("%s: skipped lines of text among the records, first at byte %" PRIu64,
			 scan->window.input->name, scan->offset);
	scan->saw_text = true;
	return size;
}

/* Returns how far on the next record is. */
static u64 scan_next(struct scan *scan)
{
	struct perf_event_header header = { .size = sizeof(header) };
	struct cursor bytes = window_at(&scan->window, scan->offset, sizeof(header));

	if (cursor_left(&bytes) >= sizeof(header))
		memcpy(&header, bytes.at, sizeof(header));
	if (header.type > UINT16_MAX && scan->file->is_pipe) {
		u64 size = skip_text(scan);

		if (size)
			return size;
		bytes = window_at(&scan->window, scan->offset, sizeof(header));
	}
	if (!is_plausible(&header)) {
		stop(scan, "something that is not a record");
		return 0;
	}
	if (cursor_left(&bytes) < header.size)
		bytes = window_at(&scan->window, scan->offset, header.size);
	u64 present = MIN(cursor_left(&bytes), scan->end - scan->offset);

	if (present < header.size) {
		header.size = present;
		if (is_packed(header.type) && present > sizeof(header))
			unpack(scan, header.type, record_body(bytes.at, &header));
		if (goes_on(scan))
			stop(scan, "a record is cut short");
		return 0;
	}
	count_record(scan, header.type);
	if (header.type == PERF_RECORD_AUXTRACE || header.type == PERF_RECORD_HEADER_TRACING_DATA)
		return header.size + scan_payload(scan, &header, bytes.at);
	if (is_packed(header.type))
		unpack(scan, header.type, record_body(bytes.at, &header));
	else
		scan_record(scan, &header, bytes.at, false);
	return header.size;
}

static void scan_input(struct scan *scan, const struct input *input, struct perf_file_section data)
{
	u64 shown = data.offset;

	scan->window.input = input;
	scan->offset = data.offset;
	scan->end = data.offset + data.size;
	scan->stopped = false;
	scan->unpacked_size = scan->unpacked_total = 0;
	while (goes_on(scan) && scan->offset < scan->end) {
		u64 size = scan_next(scan);

		scan->offset += size;
		if (scan->offset - shown >= BUFFER_SIZE) {
			progress_advance(scan->progress, scan->offset - shown);
			shown = scan->offset;
		}
	}
	if (goes_on(scan) && scan->unpacked_size)
		stop(scan, "a compressed record is cut short");
	window_clear(&scan->window);
	g_clear_pointer(&scan->zstd, ZSTD_freeDStream);
	g_clear_pointer(&scan->unpacked, g_free);
}

bool perf_scan(struct perf_file *file, struct perf_file_section data, GError **error)
{
	struct profile *profile = file->profile;
	g_autoptr(GByteArray) spool_buffer = g_byte_array_new();
	struct scan scan = {
		.file = file,
		.counts = &profile->info.counts,
		.progress = progress_create("Checking the file", profile_input_size(profile)),
		.spool_buffer = spool_buffer,
	};

	for (guint i = 0; i < profile->inputs->len; i++) {
		const struct input *input = profile->inputs->pdata[i];

		scan_input(&scan, input, i ? (struct perf_file_section){ 0, input->size } : data);
	}
	spe_trace_finish(file->spe, &(struct spe_output){ add_to_spool, &scan, scan.latest_time });
	if (file->spool)
		flush_spool(&scan);
	if (!scan.error)
		deferred_chains_finish(file->deferred, &scan.error);
	progress_destroy(scan.progress);
	scan.counts->lost += MAX(scan.ring_losses, scan.counted_losses);
	if (scan.error) {
		g_propagate_error(error, scan.error);
		return false;
	}
	if (scan.aux_gaps)
		log_warning("%s: the hardware's trace buffer overflowed %" PRIu64
			    " times, and lost "
			    "samples; record with a longer period (-c) or a larger buffer (-m)",
			    profile->info.name, scan.aux_gaps);
	if (scan.aux_collisions)
		log_warning("%s: in %" PRIu64 " pieces of the trace, samples were dropped because "
			    "the one before was still under way, so what follows a slow access is "
			    "undercounted; record with a longer period (-c)",
			    profile->info.name, scan.aux_collisions);
	return true;
}
