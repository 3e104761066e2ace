// SPDX-License-Identifier: GPL-2.0-or-later
/* The layouts of the kernel's records other than samples, as <linux/perf_event.h> describes them.
 */
#include <sys/mman.h>

#include "util/profile/perf_file.h"

#define TRAILER_FIELDS                                                                             \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |             \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

bool perf_is_ordered_type(u32 type)
{
	const u64 types = BIT(PERF_RECORD_SAMPLE) | BIT(PERF_RECORD_MMAP) | BIT(PERF_RECORD_MMAP2) |
			  BIT(PERF_RECORD_COMM) | BIT(PERF_RECORD_FORK) | BIT(PERF_RECORD_EXIT) |
			  BIT(PERF_RECORD_LOST) | BIT(PERF_RECORD_KSYMBOL) |
			  BIT(PERF_RECORD_ITRACE_START) | BIT(PERF_RECORD_SWITCH) |
			  BIT(PERF_RECORD_SWITCH_CPU_WIDE);

	return type < 64 && (types & BIT(type));
}

static struct sample_id parse_trailer(const struct perf_file *file, struct cursor body)
{
	struct sample_id id = { PROFILE_NO_ID, PROFILE_NO_ID, PROFILE_NO_ID };
	size_t words = cursor_left(&body) / sizeof(u64);
	int event = 0;

	if (file->trailer_id_word && file->trailer_id_word <= words)
		event = perf_event_by_id(file, word_at(body.at, words - file->trailer_id_word));
	const struct perf_event_attr *attr = &file->profile->info.events[MAX(event, 0)].attr;
	u64 type = attr->sample_type;
	size_t length = __builtin_popcountll(type & TRAILER_FIELDS);

	if (!attr->sample_id_all || length > words)
		return id;
	cursor_take(&body, (words - length) * sizeof(u64));
	if (type & PERF_SAMPLE_TID) {
		id.pid = cursor_u32(&body);
		id.tid = cursor_u32(&body);
	}
	id.has_time = type & PERF_SAMPLE_TIME;
	if (id.has_time)
		id.time = cursor_u64(&body);
	if (type & PERF_SAMPLE_ID)
		cursor_u64(&body);
	if (type & PERF_SAMPLE_STREAM_ID)
		cursor_u64(&body);
	if (type & PERF_SAMPLE_CPU)
		id.cpu = cursor_u32(&body);
	return id;
}

void perf_side_band_time(const struct perf_file *file, struct cursor body, u64 *time)
{
	struct sample_id id = parse_trailer(file, body);

	if (file->is_timed && id.has_time && id.time != PERF_NO_TIME)
		*time = id.time;
}

static void parse_mmap(const struct perf_event_header *header, struct cursor *body,
		       struct profile_mmap *map)
{
	map->mode = perf_mode_of(header->misc);
	map->is_executable = !(header->misc & PERF_RECORD_MISC_MMAP_DATA);
	map->pid = cursor_u32(body);
	map->tid = cursor_u32(body);
	map->start = cursor_u64(body);
	map->size = cursor_u64(body);
	map->file_offset = cursor_u64(body);
	if (header->type == PERF_RECORD_MMAP2) {
		/*
		 * Either the device and inode, or a size, three spare bytes and a build id. Our
		 * recorder puts the size of a digest in the first spare byte.
		 */
		const u8 *identity = cursor_take(body, 4 + BUILD_ID_MAX);
		u32 protection = cursor_u32(body);

		map->is_shared = cursor_u32(body) & MAP_SHARED;
		if (identity && (header->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)) {
			map->build_id.size = MIN(identity[0] ?: identity[1], BUILD_ID_MAX);
			memcpy(map->build_id.bytes, identity + 4, map->build_id.size);
		} else if (identity) {
			memcpy(&map->device, identity, sizeof(u64));
			memcpy(&map->inode, identity + sizeof(u64), sizeof(u64));
			memcpy(&map->generation, identity + 2 * sizeof(u64), sizeof(u64));
		}
		/* perf leaves the protection of the kernel's mappings at zero. */
		if (protection && !(protection & PROT_EXEC))
			map->is_executable = false;
	}
	map->path = cursor_string(body);
}

static void parse_kernel_symbol(struct cursor *body, struct profile_mmap *map)
{
	map->mode = CPU_MODE_KERNEL;
	map->is_executable = map->is_generated = true;
	map->pid = map->tid = PROFILE_NO_ID;
	map->start = cursor_u64(body);
	map->size = cursor_u32(body);
	cursor_take(body, sizeof(u16)); /* type */
	/* Code that is gone gets no more samples, and what takes its place replaces it. */
	if (cursor_u16(body) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)
		map->size = 0;
	map->path = cursor_string(body);
}

static void parse_task(u16 misc, struct cursor *body, struct profile_task *task)
{
	task->pid = cursor_u32(body);
	task->parent_pid = cursor_u32(body);
	task->tid = cursor_u32(body);
	task->parent_tid = cursor_u32(body);
	task->time = cursor_u64(body);
	task->is_synthesized = misc & PERF_RECORD_MISC_FORK_EXEC;
}

static void parse_switch(const struct perf_event_header *header, struct cursor *body,
			 struct side_band *record)
{
	bool is_out = header->misc & PERF_RECORD_MISC_SWITCH_OUT;

	if (header->type == PERF_RECORD_ITRACE_START ||
	    (header->type == PERF_RECORD_SWITCH_CPU_WIDE && is_out)) {
		record->task.pid = cursor_u32(body);
		record->task.tid = cursor_u32(body);
	} else {
		/* When only one task is traced, what comes after it leaves is still its own. */
		record->task.pid = record->id.pid;
		record->task.tid = record->id.tid;
	}
}

bool perf_parse_side_band(const struct perf_file *file, const struct perf_event_header *header,
			  struct cursor body, struct side_band *record)
{
	memset(record, 0, sizeof(*record));
	record->id = parse_trailer(file, body);
	switch (header->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		parse_mmap(header, &body, &record->map);
		record->map.time = record->id.time;
		break;
	case PERF_RECORD_KSYMBOL:
		parse_kernel_symbol(&body, &record->map);
		record->map.time = record->id.time;
		break;
	case PERF_RECORD_COMM:
		record->comm.pid = cursor_u32(&body);
		record->comm.tid = cursor_u32(&body);
		record->comm.name = cursor_string(&body);
		record->comm.is_exec = header->misc & PERF_RECORD_MISC_COMM_EXEC;
		record->comm.time = record->id.time;
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		parse_task(header->misc, &body, &record->task);
		if (record->id.has_time)
			record->task.time = record->id.time;
		break;
	case PERF_RECORD_LOST:
		cursor_u64(&body); /* id */
		record->lost =
			(struct profile_lost){ record->id.cpu, record->id.time, cursor_u64(&body) };
		break;
	case PERF_RECORD_LOST_SAMPLES:
		record->lost =
			(struct profile_lost){ record->id.cpu, record->id.time, cursor_u64(&body) };
		break;
	default:
		parse_switch(header, &body, record);
	}
	return !body.overrun;
}

bool perf_add_cgroup(struct perf_file *file, struct cursor body)
{
	struct profile_info *info = &file->profile->info;
	u64 id = cursor_u64(&body);
	const char *path = cursor_string(&body);

	if (body.overrun)
		return false;
	if (!info->cgroups)
		info->cgroups = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_hash_table_insert(info->cgroups, GSIZE_TO_POINTER(id), g_strdup(path));
	return true;
}

const char *profile_record_name(u32 type)
{
	static const char *const names[] = {
		[PERF_RECORD_MMAP] = "MMAP",
		"LOST",
		"COMM",
		"EXIT",
		"THROTTLE",
		"UNTHROTTLE",
		"FORK",
		"READ",
		"SAMPLE",
		"MMAP2",
		"AUX",
		"ITRACE_START",
		"LOST_SAMPLES",
		"SWITCH",
		"SWITCH_CPU_WIDE",
		"NAMESPACES",
		"KSYMBOL",
		"BPF_EVENT",
		"CGROUP",
		"TEXT_POKE",
		"AUX_OUTPUT_HW_ID",
		"CALLCHAIN_DEFERRED",
		[PERF_RECORD_HEADER_ATTR] = "ATTR",
		"EVENT_TYPE",
		"TRACING_DATA",
		"BUILD_ID",
		"FINISHED_ROUND",
		"ID_INDEX",
		"AUXTRACE_INFO",
		"AUXTRACE",
		"AUXTRACE_ERROR",
		"THREAD_MAP",
		"CPU_MAP",
		"STAT_CONFIG",
		"STAT",
		"STAT_ROUND",
		"EVENT_UPDATE",
		"TIME_CONV",
		"FEATURE",
		"COMPRESSED",
		"FINISHED_INIT",
		"COMPRESSED2",
	};

	return type < G_N_ELEMENTS(names) ? names[type] : NULL;
}
