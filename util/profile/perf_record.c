// SPDX-License-Identifier: GPL-2.0-or-later
/* The layouts of the kernel's records, as <linux/perf_event.h> describes them. */
#include <sys/mman.h>

#include "util/profile/perf_file.h"

#define BRANCH_COUNTERS BIT(19) /* PERF_SAMPLE_BRANCH_COUNTERS, from Linux 6.8 */

#define TRAILER_FIELDS                                                                             \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |             \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

bool perf_is_ordered_type(u32 type)
{
	const u64 types = BIT(PERF_RECORD_SAMPLE) | BIT(PERF_RECORD_MMAP) | BIT(PERF_RECORD_MMAP2) |
			  BIT(PERF_RECORD_COMM) | BIT(PERF_RECORD_FORK) | BIT(PERF_RECORD_EXIT) |
			  BIT(PERF_RECORD_LOST) | BIT(PERF_RECORD_ITRACE_START) |
			  BIT(PERF_RECORD_SWITCH) | BIT(PERF_RECORD_SWITCH_CPU_WIDE);

	return type < 64 && (types & BIT(type));
}

static enum cpu_mode mode_of(u16 misc)
{
	u16 mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;

	G_STATIC_ASSERT(CPU_MODE_GUEST_USER == PERF_RECORD_MISC_GUEST_USER);
	return mode <= CPU_MODE_GUEST_USER ? mode : CPU_MODE_UNKNOWN;
}

/* Word 1 is the first after the header. */
static u64 word_at(struct cursor body, size_t word)
{
	cursor_take(&body, (word - 1) * sizeof(u64));
	return cursor_u64(&body);
}

/* The index of a sample's event, or -1. What the recorder makes up has the id 0. */
static int sample_event(const struct perf_file *file, struct cursor body)
{
	u64 id = file->sample_id_word ? word_at(body, file->sample_id_word) : 0;
	int event = file->sample_id_word ? perf_event_by_id(file, id) : 0;

	return event < 0 && !id ? 0 : event;
}

static struct sample_id parse_trailer(const struct perf_file *file, struct cursor body)
{
	struct sample_id id = { PROFILE_NO_ID, PROFILE_NO_ID, PROFILE_NO_ID };
	size_t words = cursor_left(&body) / sizeof(u64);
	int event = 0;

	if (file->trailer_id_word && file->trailer_id_word <= words)
		event = perf_event_by_id(file, word_at(body, words + 1 - file->trailer_id_word));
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

void perf_record_time(const struct perf_file *file, u32 type, struct cursor body, u64 *time)
{
	u64 own = UINT64_MAX; /* which perf also writes for "none" */

	if (!file->is_timed)
		return;
	if (type == PERF_RECORD_SAMPLE) {
		int event = sample_event(file, body);

		if (event >= 0 && file->sources[event].time_word)
			own = word_at(body, file->sources[event].time_word);
	} else {
		struct sample_id id = parse_trailer(file, body);

		if (id.has_time)
			own = id.time;
	}
	if (own != UINT64_MAX)
		*time = own;
}

/* A record is under 64 KiB, so a larger count overruns it without overflowing. */
static const void *take_words(struct cursor *body, u64 count, size_t words_each)
{
	return cursor_take(body, MIN(count, UINT16_MAX) * words_each * sizeof(u64));
}

static size_t time_words(u64 read_format)
{
	return !!(read_format & PERF_FORMAT_TOTAL_TIME_ENABLED) +
	       !!(read_format & PERF_FORMAT_TOTAL_TIME_RUNNING);
}

static struct cursor take_counters(struct cursor *body, u64 format)
{
	size_t words_each = 1 + !!(format & PERF_FORMAT_ID) + !!(format & PERF_FORMAT_LOST);
	u64 count = 1;

	/* A group has the times once, before its values; a lone event has them after its value. */
	if (format & PERF_FORMAT_GROUP) {
		count = cursor_u64(body);
		take_words(body, time_words(format), 1);
	} else {
		words_each += time_words(format);
	}
	const u8 *start = body->at;

	take_words(body, count, words_each);
	return cursor_over(start, body->at - start);
}

bool perf_next_counter(struct cursor *counters, u64 read_format, u64 *id, u64 *value)
{
	*value = cursor_u64(counters);
	if (!(read_format & PERF_FORMAT_GROUP))
		take_words(counters, time_words(read_format), 1);
	*id = read_format & PERF_FORMAT_ID ? cursor_u64(counters) : 0;
	if (read_format & PERF_FORMAT_LOST)
		cursor_u64(counters);
	return !counters->overrun;
}

static void skip_branches(struct cursor *body, u64 branch_type)
{
	u64 count = cursor_u64(body);

	if (branch_type & PERF_SAMPLE_BRANCH_HW_INDEX)
		cursor_u64(body);
	take_words(body, count, branch_type & BRANCH_COUNTERS ? 4 : 3);
}

static void skip_stack(struct cursor *body)
{
	u64 size = cursor_u64(body);

	if (size) {
		cursor_take(body, size);
		cursor_u64(body); /* how much of it is used */
	}
}

static void take_regs(struct cursor *body, const u8 *start, u64 mask, bool are_current,
		      struct sample_regs *regs)
{
	if (cursor_u64(body) == PERF_SAMPLE_REGS_ABI_NONE)
		return;
	bool is_aligned = (body->at - start) % sizeof(u64) == 0;
	const void *values = take_words(body, __builtin_popcountll(mask), 1);

	if (is_aligned && mask)
		*regs = (struct sample_regs){ mask, values, are_current };
}

/* The fields up to the period, which have fixed sizes. */
static void parse_sample_head(struct cursor *body, const struct perf_event_attr *attr,
			      struct profile_sample *sample)
{
	u64 type = attr->sample_type;

	if (type & PERF_SAMPLE_IDENTIFIER)
		cursor_u64(body);
	sample->ip = type & PERF_SAMPLE_IP ? cursor_u64(body) : 0;
	u64 thread = type & PERF_SAMPLE_TID ? cursor_u64(body) : UINT64_MAX;

	sample->pid = thread;
	sample->tid = thread >> 32;
	sample->time = type & PERF_SAMPLE_TIME ? cursor_u64(body) : 0;
	sample->data_address = type & PERF_SAMPLE_ADDR ? cursor_u64(body) : 0;
	if (type & PERF_SAMPLE_ID)
		cursor_u64(body);
	if (type & PERF_SAMPLE_STREAM_ID)
		cursor_u64(body);
	sample->cpu = type & PERF_SAMPLE_CPU ? (u32)cursor_u64(body) : PROFILE_NO_ID;
	if (type & PERF_SAMPLE_PERIOD)
		sample->period = cursor_u64(body) ?: 1;
	else
		sample->period = attr->freq ? 1 : attr->sample_period ?: 1;
}

/* Nothing after the interrupt's registers is used, so fields added later do no harm. */
static void parse_sample_tail(struct cursor *body, const struct perf_event_attr *attr,
			      const struct perf_source *source, struct profile_sample *sample)
{
	const u8 *start = body->at;
	u64 type = attr->sample_type;

	if (type & PERF_SAMPLE_CALLCHAIN) {
		u64 length = cursor_u64(body);

		sample->callchain = take_words(body, length, 1);
		sample->callchain_length = length;
	}
	if (type & PERF_SAMPLE_RAW) {
		sample->raw_size = cursor_u32(body);
		sample->raw = cursor_take(body, sample->raw_size);
	}
	if (type & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(body, attr->branch_sample_type);
	if (type & PERF_SAMPLE_REGS_USER)
		take_regs(body, start, attr->sample_regs_user,
			  sample->mode == CPU_MODE_USER && !source->has_late_user_regs,
			  &sample->regs);
	if (type & PERF_SAMPLE_STACK_USER)
		skip_stack(body);
	if (type & PERF_SAMPLE_WEIGHT_STRUCT) {
		u64 weights = cursor_u64(body);

		sample->latency = (u32)weights;
		sample->instruction_latency = weights >> 32;
	} else if (type & PERF_SAMPLE_WEIGHT) {
		sample->latency = cursor_u64(body);
	}
	if (type & PERF_SAMPLE_DATA_SRC)
		sample->data_source = cursor_u64(body);
	if (type & PERF_SAMPLE_TRANSACTION)
		cursor_u64(body);
	if (type & PERF_SAMPLE_REGS_INTR)
		take_regs(body, start, attr->sample_regs_intr,
			  sample->mode <= CPU_MODE_USER && !source->has_late_interrupt_regs,
			  &sample->regs);
}

bool perf_parse_sample(const struct perf_file *file, u16 misc, struct cursor body,
		       struct perf_sample *sample)
{
	/* Copying this is several times faster than the `rep stos` that clearing compiles to. */
	static const struct perf_sample blank = { .public.period = 1 };
	int index = sample_event(file, body);

	if (index < 0)
		return false;
	const struct profile_event *event = &file->profile->info.events[index];

	*sample = blank;
	sample->public.event = index;
	sample->public.mode = mode_of(misc);
	sample->public.is_exact =
		(misc & PERF_RECORD_MISC_EXACT_IP) || event->kind == EVENT_PAGE_FAULT;
	parse_sample_head(&body, &event->attr, &sample->public);
	if (event->attr.sample_type & PERF_SAMPLE_READ)
		sample->counters = take_counters(&body, event->attr.read_format);
	parse_sample_tail(&body, &event->attr, &file->sources[index], &sample->public);
	return !body.overrun;
}

static void parse_mmap(const struct perf_event_header *header, struct cursor *body,
		       struct profile_mmap *map)
{
	map->mode = mode_of(header->misc);
	map->is_executable = !(header->misc & PERF_RECORD_MISC_MMAP_DATA);
	map->pid = cursor_u32(body);
	map->tid = cursor_u32(body);
	map->start = cursor_u64(body);
	map->size = cursor_u64(body);
	map->file_offset = cursor_u64(body);
	if (header->type == PERF_RECORD_MMAP2) {
		/* Either the device and inode, or a size, three spare bytes and a build id. */
		const u8 *identity = cursor_take(body, 4 + BUILD_ID_MAX);
		u32 protection = cursor_u32(body);

		cursor_take(body, sizeof(u32)); /* flags */
		if (identity && (header->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)) {
			map->build_id.size = MIN(identity[0], BUILD_ID_MAX);
			memcpy(map->build_id.bytes, identity + 4, map->build_id.size);
		}
		/* perf leaves the protection of the kernel's mappings at zero. */
		if (protection && !(protection & PROT_EXEC))
			map->is_executable = false;
	}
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
