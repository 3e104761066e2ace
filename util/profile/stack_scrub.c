// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/stack_scrub.h"

#include <errno.h>
#include <zstd.h>

#include "arch/arch.h"
#include "util/base/error.h"
#include "util/base/file.h"
#include "util/profile/perf_file.h"

#define BUFFER_SIZE (256 << 10) /* more than any record */
#define STACK_REACH (8 << 20)

struct scrubber {
	const struct perf_file *file;
	const struct arch *arch; /* or NULL */
	GHashTable *return_addresses;
	u64 samples;
	GError *error;
	u64 record[(UINT16_MAX + 1) / sizeof(u64)];

	/* Of the input at hand. */
	struct window window;
	struct input *output;
	GByteArray *pending; /* for the output */
	ZSTD_DStream *zstd;
	u8 unpacked[BUFFER_SIZE]; /* starts with a part of a record */
	size_t unpacked_size;
};

bool profile_has_stack_copies(const struct profile *profile)
{
	for (u32 i = 0; i < profile->info.event_count; i++) {
		if (profile->info.events[i].attr.sample_type & PERF_SAMPLE_STACK_USER)
			return true;
	}
	return false;
}

static void flush(struct scrubber *scrubber)
{
	if (!scrubber->error)
		input_append(scrubber->output, scrubber->pending->data, scrubber->pending->len,
			     &scrubber->error);
	g_byte_array_set_size(scrubber->pending, 0);
}

static void emit(struct scrubber *scrubber, const void *bytes, size_t size)
{
	g_byte_array_append(scrubber->pending, bytes, size);
	if (scrubber->pending->len >= BUFFER_SIZE)
		flush(scrubber);
}

static void copy(struct scrubber *scrubber, u64 offset, u64 end)
{
	for (size_t size = 1; size && offset < end; offset += size) {
		struct cursor bytes = window_at(&scrubber->window, offset, 1);

		size = MIN(cursor_left(&bytes), end - offset);
		emit(scrubber, bytes.at, size);
	}
}

static bool is_needed(const struct scrubber *scrubber, u64 word, u64 stack_pointer)
{
	if (word - stack_pointer < STACK_REACH)
		return true;
	for (const u8 *bits = scrubber->arch->unwinding->address_bits; *bits; bits++) {
		if (g_hash_table_contains(scrubber->return_addresses,
					  GSIZE_TO_POINTER(word & low_bits(*bits))))
			return true;
	}
	return false;
}

/* What is beyond the part in use is left over from other records. */
static void scrub_stack(const struct scrubber *scrubber, const struct perf_sample *sample)
{
	const struct stack_sample *stack = &sample->user_stack.copy;
	const struct arch *arch = scrubber->arch;
	u8 *room = (u8 *)sample->stack_room.at;
	u64 stack_pointer, at = 0;

	if (arch && sample->public.user_stack &&
	    sample_regs_get(&(struct sample_regs){ stack->regs_mask, stack->regs },
			    arch->perf_reg(arch->stack_pointer), &stack_pointer)) {
		for (; at + sizeof(u64) <= stack->size; at += sizeof(u64)) {
			u64 word = word_at(room + at, 0);

			if (word && !is_needed(scrubber, word, stack_pointer))
				memset(room + at, 0, sizeof(word));
		}
	}
	if (room)
		memset(room + at, 0, cursor_left(&sample->stack_room) - at);
}

static void emit_record(struct scrubber *scrubber, const void *record, u16 size)
{
	struct perf_event_header *header = memcpy(scrubber->record, record, size);
	struct perf_sample sample = {};

	if (header->type == PERF_RECORD_SAMPLE) {
		scrubber->samples++;
		/* Readers skip a damaged one, and nothing says where its stack is. */
		if (perf_parse_sample(scrubber->file, header, &sample))
			scrub_stack(scrubber, &sample);
		else
			header->size = sizeof(*header);
	}
	emit(scrubber, header, header->size);
}

static bool take_header(struct cursor bytes, struct perf_event_header *header)
{
	if (cursor_left(&bytes) < sizeof(*header))
		return false;
	memcpy(header, bytes.at, sizeof(*header));
	return header->size >= sizeof(*header);
}

/* The records come out plain: the bundle packs them anew. */
static bool unpack(struct scrubber *scrubber, u32 type, struct cursor body)
{
	u64 size = type == PERF_RECORD_COMPRESSED2 ? cursor_u64(&body) : UINT64_MAX;
	ZSTD_inBuffer in = { body.at, MIN(size, cursor_left(&body)) };
	u64 known_samples = scrubber->file->profile->info.counts.records[PERF_RECORD_SAMPLE];

	for (bool filled = false; in.pos < in.size || filled;) {
		ZSTD_outBuffer out = { scrubber->unpacked, BUFFER_SIZE, scrubber->unpacked_size };
		bool failed = ZSTD_isError(ZSTD_decompressStream(scrubber->zstd, &out, &in));
		struct cursor rest = cursor_over(out.dst, out.pos);
		struct perf_event_header header;

		filled = out.pos == out.size;
		while (take_header(rest, &header) && header.size <= cursor_left(&rest))
			emit_record(scrubber, cursor_take(&rest, header.size), header.size);
		scrubber->unpacked_size = cursor_left(&rest);
		memmove(scrubber->unpacked, rest.at, scrubber->unpacked_size);
		if (failed || scrubber->error || scrubber->unpacked_size > UINT16_MAX ||
		    scrubber->samples > known_samples)
			return false;
	}
	return true;
}

/* Returns how far on the next record is, or 0 if this one is damaged or cut short. */
static u64 scrub_record(struct scrubber *scrubber, u64 offset, u64 end)
{
	struct perf_event_header header;

	if (!take_header(window_at(&scrubber->window, offset, sizeof(header)), &header))
		return 0;
	struct cursor bytes = window_at(&scrubber->window, offset, header.size);
	u16 present = MIN(header.size, MIN(cursor_left(&bytes), end - offset));

	if (present < sizeof(header))
		return 0;
	struct cursor body = cursor_over(bytes.at + sizeof(header), present - sizeof(header));

	if (header.type == PERF_RECORD_COMPRESSED || header.type == PERF_RECORD_COMPRESSED2)
		return unpack(scrubber, header.type, body) && present == header.size ? present : 0;
	if (present < header.size)
		return 0;
	u64 payload = header.type == PERF_RECORD_AUXTRACE	       ? cursor_u64(&body)
		      : header.type == PERF_RECORD_HEADER_TRACING_DATA ? cursor_u32(&body)
								       : 0;

	emit_record(scrubber, bytes.at, present);
	payload = MIN(payload, end - offset - present);
	copy(scrubber, offset + present, offset + present + payload);
	return present + payload;
}

static void patch(struct scrubber *scrubber, u64 offset, u64 word)
{
	if (!scrubber->error && !file_write_at(scrubber->output->fd, offset, &word, sizeof(word)))
		error_set(&scrubber->error, "cannot write a temporary file: %s", g_strerror(errno));
}

/* The records have grown by @growth, and the features that follow them at @table have moved. */
static void mend_header(struct scrubber *scrubber, u64 table, u64 growth)
{
	const struct input *input = scrubber->window.input;
	struct perf_file_header header = {};
	struct perf_file_section section;

	input_read(input, 0, &header, sizeof(header));
	if (header.data.size)
		patch(scrubber, offsetof(struct perf_file_header, data.size),
		      header.data.size + growth);
	for (int i = 0; header.size == sizeof(header) && i < PERF_FEATURE_BITS; i++) {
		if (!(header.features[i / 64] & BIT(i % 64)) ||
		    input_read(input, table, &section, sizeof(section)) < sizeof(section))
			continue;
		patch(scrubber, table + growth, section.offset + growth);
		table += sizeof(section);
	}
}

static void scrub_input(struct scrubber *scrubber, struct perf_file_section data, bool has_header)
{
	u64 offset = data.offset, end = data.offset + data.size;

	copy(scrubber, 0, offset);
	for (u64 size = 1; size && offset < end && !scrubber->error; offset += size)
		size = scrub_record(scrubber, offset, end);
	/* What could not be read is left out, and this keeps the reader's warning of it. */
	if (offset < end)
		emit(scrubber, &(struct perf_event_header){}, sizeof(struct perf_event_header));
	flush(scrubber);
	u64 growth = scrubber->output->size - end;

	copy(scrubber, end, scrubber->window.input->size);
	flush(scrubber);
	if (has_header)
		mend_header(scrubber, end, growth);
}

GPtrArray *profile_scrub_stacks(struct profile *profile, GHashTable *return_addresses,
				GError **error)
{
	g_autoptr(GPtrArray) outputs =
		g_ptr_array_new_with_free_func((GDestroyNotify)input_destroy);
	g_autofree struct scrubber *scrubber = g_new0(struct scrubber, 1);
	g_autoptr(GByteArray) pending = g_byte_array_new();
	const struct perf_file *file = profile->state;

	scrubber->file = file;
	scrubber->arch = profile->info.arch ? arch_for_name(profile->info.arch) : NULL;
	scrubber->return_addresses = return_addresses;
	scrubber->pending = pending;
	for (guint i = 0; !scrubber->error && i < profile->inputs->len; i++) {
		const struct input *input = profile->inputs->pdata[i];

		scrubber->output = input_create_temporary(input->name, &scrubber->error);
		if (!scrubber->output)
			break;
		g_ptr_array_add(outputs, scrubber->output);
		scrubber->window.input = input;
		scrubber->zstd = ZSTD_createDStream();
		scrubber->unpacked_size = 0;
		scrub_input(scrubber, i ? (struct perf_file_section){ 0, input->size } : file->data,
			    !i && !file->is_pipe);
		ZSTD_freeDStream(scrubber->zstd);
		window_clear(&scrubber->window);
	}
	if (!scrubber->error &&
	    scrubber->samples != profile->info.counts.records[PERF_RECORD_SAMPLE])
		error_set(
			&scrubber->error,
			"%s is too damaged to take the copies of stacks out of it; --with-stacks keeps them",
			profile->info.name);
	if (!scrubber->error)
		return g_steal_pointer(&outputs);
	g_propagate_error(error, scrubber->error);
	return NULL;
}
