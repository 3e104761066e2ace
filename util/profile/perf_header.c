// SPDX-License-Identifier: GPL-2.0-or-later
/* The parts of perf.data around its records: header, event table and features. */
#include "util/base/error.h"
#include "util/profile/perf_file.h"
#include "util/profile/tracing_data.h"

#define MAX_SECTION_SIZE (256 << 20)
#define MAX_ATTR_ENTRY_SIZE 4096

GBytes *perf_read_section(const struct input *input, struct perf_file_section section)
{
	if (section.size > MAX_SECTION_SIZE || section.offset > input->size ||
	    section.size > input->size - section.offset)
		return NULL;
	void *bytes = g_malloc(section.size);

	return g_bytes_new_take(bytes, input_read(input, section.offset, bytes, section.size));
}

const char *perf_take_string(struct cursor *cursor)
{
	u32 size = cursor_u32(cursor);
	const char *text = cursor_take(cursor, size);

	return text && size && memchr(text, 0, size) ? text : "";
}

static bool set_string(char **field, struct cursor content)
{
	const char *text = perf_take_string(&content);

	if (*text && !*field)
		*field = g_strdup(text);
	return !content.overrun;
}

static bool set_command_line(struct profile_info *info, struct cursor content)
{
	g_autoptr(GString) line = g_string_new(NULL);

	for (u32 count = cursor_u32(&content); count && !content.overrun; count--) {
		if (line->len)
			g_string_append_c(line, ' ');
		g_string_append(line, perf_take_string(&content));
	}
	if (!content.overrun && line->len && !info->command_line)
		info->command_line = g_strdup(line->str);
	return !content.overrun;
}

/* Before 5.11, perf padded every id to 20 bytes. Linkers also make them of 16 and of 8. */
static u8 unpadded_size(const u8 *bytes)
{
	u8 size = BUILD_ID_MAX;

	while (size && !bytes[size - 1])
		size--;
	return !size ? 0 : size <= 8 ? 8 : size <= 16 ? 16 : BUILD_ID_MAX;
}

/* Where perf found a vmlinux, it lists the kernel under that file's path. */
static bool names_kernel(u16 mode, const char *path)
{
	const char *name = strrchr(path, '/') ?: path;

	return mode == PERF_RECORD_MISC_KERNEL && !strstr(name, ".ko") &&
	       (strstr(name, "vmlinu") || (*path == '/' && !g_str_has_prefix(path, "/proc/")));
}

bool perf_add_build_id(struct perf_file *file, u16 misc, struct cursor body)
{
	GHashTable *table = file->profile->info.build_ids;
	u16 mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct build_id id = {};

	cursor_take(&body, sizeof(u32)); /* pid */
	const u8 *bytes = cursor_take(&body, BUILD_ID_MAX + 4);
	const char *path = cursor_string(&body);

	if (body.overrun)
		return false;
	id.size =
		misc & PERF_RECORD_MISC_BUILD_ID_SIZE ? bytes[BUILD_ID_MAX] : unpadded_size(bytes);
	if (id.size > BUILD_ID_MAX)
		return false;
	if (!id.size || mode == PERF_RECORD_MISC_GUEST_KERNEL ||
	    mode == PERF_RECORD_MISC_GUEST_USER)
		return true;
	memcpy(id.bytes, bytes, id.size);
	if (names_kernel(mode, path))
		path = PERF_KERNEL_NAME;
	if (!g_hash_table_contains(table, path))
		g_hash_table_insert(table, g_strdup(path), g_memdup2(&id, sizeof(id)));
	return true;
}

static bool add_build_ids(struct perf_file *file, struct cursor content)
{
	while (cursor_left(&content)) {
		cursor_take(&content, sizeof(u32)); /* type */
		u16 misc = cursor_u16(&content);
		u64 size = cursor_u16(&content) - sizeof(struct perf_event_header);
		const void *body = cursor_take(&content, size);

		if (content.overrun || !perf_add_build_id(file, misc, cursor_over(body, size)))
			return false;
	}
	return true;
}

static bool keep(GBytes **field, struct cursor content)
{
	if (!*field)
		*field = g_bytes_new(content.at, cursor_left(&content));
	return true;
}

bool perf_add_feature(struct perf_file *file, u64 feature, struct cursor content)
{
	struct profile_info *info = &file->profile->info;

	if (!cursor_left(&content))
		return true;
	switch (feature) {
	case PERF_FEATURE_TRACING_DATA:
		return tracing_data_add(file->tracing, content);
	case PERF_FEATURE_BUILD_ID:
		return add_build_ids(file, content);
	case PERF_FEATURE_HOSTNAME:
		return set_string(&info->host, content);
	case PERF_FEATURE_OSRELEASE:
		return set_string(&info->kernel_release, content);
	case PERF_FEATURE_ARCH:
		return set_string(&info->arch, content);
	case PERF_FEATURE_CPUDESC:
		return set_string(&info->cpu_description, content);
	case PERF_FEATURE_CPUID:
		return set_string(&file->cpu_id, content);
	case PERF_FEATURE_CMDLINE:
		return set_command_line(info, content);
	case PERF_FEATURE_EVENT_DESC:
		return keep(&file->descriptions, content);
	case PERF_FEATURE_SAMPLE_TIME:
		info->first_time = cursor_u64(&content);
		info->last_time = cursor_u64(&content);
		return !content.overrun;
	case PERF_FEATURE_PMU_MAPPINGS:
		return keep(&file->pmu_mappings, content);
	default:
		return true;
	}
}

static bool has_feature(const struct perf_file_header *header, unsigned int feature)
{
	return header->features[feature / 64] & BIT(feature % 64);
}

/* The others can be large, and are not even loaded. */
static bool is_wanted(unsigned int feature)
{
	return feature <= PERF_FEATURE_EVENT_DESC || feature == PERF_FEATURE_PMU_MAPPINGS ||
	       feature == PERF_FEATURE_SAMPLE_TIME;
}

static void read_features(struct perf_file *file, const struct input *input,
			  const struct perf_file_header *header, u64 table)
{
	for (unsigned int feature = 0; feature < PERF_FEATURE_BITS; feature++) {
		struct perf_file_section section;

		if (!has_feature(header, feature))
			continue;
		if (input_read(input, table, &section, sizeof(section)) != sizeof(section) ||
		    section.offset > input->size || section.size > input->size - section.offset) {
			profile_warn_damage(file->profile,
					    "%s is cut short or damaged after its samples, which "
					    "are whole: the section listed at byte %" PRIu64
					    " is not within its %" PRIu64 " bytes",
					    input->name, table, input->size);
			return;
		}
		table += sizeof(section);
		if (!is_wanted(feature))
			continue;
		g_autoptr(GBytes) content = perf_read_section(input, section);

		if (!content || !perf_add_feature(file, feature, cursor_of_bytes(content)))
			profile_warn_damage(file->profile,
					    "%s: skipped a damaged header section at byte %" PRIu64,
					    input->name, section.offset);
	}
}

static bool header_error(const struct input *input, u64 offset, GError **error)
{
	return error_set(error,
			 "%s is truncated or damaged in its header, at byte %" PRIu64 " of %" PRIu64
			 "; copy or record it again",
			 input->name, MIN(offset, input->size), input->size);
}

static bool read_attrs(struct perf_file *file, const struct input *input,
		       const struct perf_file_header *header, GError **error)
{
	u8 entry[MAX_ATTR_ENTRY_SIZE];
	struct perf_file_section section;
	u64 size = header->attr_size, id_bytes = 0;

	if (size < PERF_ATTR_SIZE_VER0 + sizeof(section) || size > sizeof(entry) ||
	    header->attrs.size < size)
		return header_error(input, offsetof(struct perf_file_header, attr_size), error);
	for (u64 i = 0; i < header->attrs.size / size; i++) {
		u64 offset = header->attrs.offset + i * size;

		if (input_read(input, offset, entry, size) != size)
			return header_error(input, offset, error);
		memcpy(&section, entry + size - sizeof(section), sizeof(section));
		g_autoptr(GBytes) ids =
			section.size ? perf_read_section(input, section) : g_bytes_new(NULL, 0);

		/* The sum keeps events that all name one large section from taking for ever. */
		id_bytes += section.size;
		if (!ids || id_bytes > input->size)
			return header_error(input, offset + size - sizeof(section), error);
		if (!perf_add_event(file, cursor_over(entry, size - sizeof(section)),
				    cursor_of_bytes(ids), error))
			return false;
	}
	return true;
}

/*
 * A recorder fills in the size of the data last. If it was killed, records go on where the header
 * says that they end. A record has its size in the top bits of its first word, where the offset
 * that starts the table of features has zeroes.
 */
static bool is_unfinished(const struct input *input, const struct perf_file_header *header)
{
	struct perf_event_header next = {};

	if (input_read(input, header->data.offset + header->data.size, &next, sizeof(next)) <
	    sizeof(next))
		return !header->data.size;
	return next.size;
}

/*
 * Our recorder keeps the size of the data up to date. Until it has written the table of features,
 * the data start with records that stand in for them.
 */
static bool lacks_ending(const struct input *input, const struct perf_file_header *header)
{
	struct perf_event_header first = {};

	input_read(input, header->data.offset, &first, sizeof(first));
	return !header->features[0] && first.type == PERF_RECORD_HEADER_FEATURE;
}

/* The header of a directory was named, not the directory. */
static bool add_thread_files(struct perf_file *file, const struct input *input, GError **error)
{
	if (!input->path || file->profile->inputs->len > 1)
		return true;
	g_autofree char *folder = g_path_get_dirname(input->path);
	g_autoptr(GPtrArray) paths = input_list_folder(folder, "^data\\.[0-9]+$");

	return profile_add_inputs(file->profile, paths, error);
}

bool perf_read_header(struct perf_file *file, struct perf_file_section *data, GError **error)
{
	const struct input *input = file->profile->inputs->pdata[0];
	struct perf_file_header header = {};
	size_t size = input_read(input, 0, &header, sizeof(header));

	if (size < sizeof(struct perf_pipe_header))
		return header_error(input, size, error);
	if (memcmp(header.magic, "PERF", 4) != 0)
		return error_set(error,
				 "%s was recorded on a big-endian machine, which is not supported; "
				 "read it with perf",
				 input->name);
	if (header.size == sizeof(struct perf_pipe_header)) {
		file->is_pipe = true;
		*data = (struct perf_file_section){ header.size, input->size - header.size };
		return true;
	}
	if (header.size == offsetof(struct perf_file_header, features))
		memset(header.features, 0, sizeof(header.features));
	else if (size < sizeof(header))
		return header_error(input, size, error);
	if (!read_attrs(file, input, &header, error))
		return false;
	if (header.data.offset > input->size || header.data.offset < header.size)
		return header_error(input, header.data.offset, error);

	*data = header.data;
	if (data->size > input->size - data->offset) {
		data->size = input->size - data->offset;
		profile_warn_damage(file->profile,
				    "%s is truncated at byte %" PRIu64
				    ": its later samples and its "
				    "table of build ids are missing; copy it again if you can",
				    input->name, input->size);
	} else if (is_unfinished(input, &header)) {
		data->size = input->size - data->offset;
		profile_warn_damage(
			file->profile,
			"%s is unfinished: its recorder was killed, ran out of space or "
			"still runs; reading the %" PRIu64 " bytes that it wrote",
			input->name, input->size);
	} else if (lacks_ending(input, &header)) {
		profile_warn_damage(
			file->profile,
			"%s is unfinished: its recorder was killed, ran out of space or "
			"still runs; the last moments may be missing",
			input->name);
	} else {
		read_features(file, input, &header, data->offset + data->size);
	}
	return !has_feature(&header, PERF_FEATURE_DIR_FORMAT) ||
	       add_thread_files(file, input, error);
}
