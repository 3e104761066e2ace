// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/spe_trace.h"

#include "arch/arm64/spe.h"

#define MAX_RINGS 65536
#define BLOCK_SIZE 65536
/* perf pads a piece to 8 bytes, and only the next piece's offset tells by how much. */
#define MAX_PADDING 7

struct spe_sample {
	struct perf_event_header header;
	u64 time;
	u64 ip, data_address, data_source;
	u32 cpu, tid;
	u16 latency;
	u8 mode;
	bool is_tid_certain; /* from a context packet or a ring of one thread */
};

struct ring {
	struct spe_decoder decoder;
	GByteArray *pending; /* not decoded yet: the last bytes up to @end */
	u64 end;	     /* in all that the ring has produced */
	u64 file_end;	     /* the same place in the file */
	u32 cpu, tid;
};

struct spe_trace {
	struct perf_file *file;
	bool is_present;
	u32 event;
	struct perf_record_time_conv clock;
	GHashTable *cpus; /* by number: struct spe_cpu */
	GPtrArray *rings; /* with gaps */
	u64 other_count, damaged_count, first_damage;
};

struct spe_threads {
	GHashTable *tid_by_cpu, *pid_by_tid;
};

static void ring_destroy(void *data)
{
	struct ring *ring = data;

	if (ring)
		g_byte_array_unref(ring->pending);
	g_free(ring);
}

struct spe_trace *spe_trace_create(struct perf_file *file)
{
	struct spe_trace *trace = g_new0(struct spe_trace, 1);

	trace->file = file;
	trace->cpus = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	trace->rings = g_ptr_array_new_with_free_func(ring_destroy);
	return trace;
}

void spe_trace_destroy(struct spe_trace *trace)
{
	g_hash_table_unref(trace->cpus);
	g_ptr_array_unref(trace->rings);
	g_free(trace);
}

static void map_set(GHashTable *map, u32 key, u32 value)
{
	g_hash_table_insert(map, GUINT_TO_POINTER(key), GUINT_TO_POINTER(value));
}

static u32 map_get(GHashTable *map, u32 key, u32 otherwise)
{
	void *value;

	if (!g_hash_table_lookup_extended(map, GUINT_TO_POINTER(key), NULL, &value))
		return otherwise;
	return GPOINTER_TO_UINT(value);
}

/* The second version of the info. Returns the PMU's type. */
static u64 read_cpus(struct spe_trace *trace, struct cursor *body)
{
	cursor_u64(body); /* version */
	u64 head_words = cursor_u64(body), pmu_type = cursor_u64(body), count = cursor_u64(body);

	cursor_take(body, (head_words - 4) * sizeof(u64));
	for (; count && !body->overrun; count--) {
		cursor_u64(body); /* magic */
		u32 number = cursor_u64(body);
		u64 parameter_count = cursor_u64(body);
		u64 size = MIN(parameter_count, UINT16_MAX) * sizeof(u64);
		const void *words = cursor_take(body, size);

		if (!words)
			break;
		struct cursor parameters = cursor_over(words, size);
		struct spe_cpu cpu = { .midr = cursor_u64(&parameters) };

		cursor_take(&parameters, 2 * sizeof(u64)); /* PMU type and least interval */
		cpu.events = cursor_u64(&parameters);
		g_hash_table_insert(trace->cpus, GUINT_TO_POINTER(number),
				    g_memdup2(&cpu, sizeof(cpu)));
	}
	return pmu_type;
}

bool spe_trace_set_info(struct spe_trace *trace, struct cursor body)
{
	const struct profile_info *info = &trace->file->profile->info;

	if (cursor_u32(&body) != PERF_AUXTRACE_ARM_SPE)
		return !body.overrun;
	cursor_take(&body, sizeof(u32));
	u64 pmu_type =
		cursor_left(&body) > 2 * sizeof(u64) ? read_cpus(trace, &body) : cursor_u64(&body);

	trace->is_present = info->event_count;
	for (u32 i = info->event_count; i--;) {
		if (info->events[i].attr.type == pmu_type)
			trace->event = i;
	}
	return trace->is_present && !body.overrun;
}

bool spe_trace_set_clock(struct spe_trace *trace, struct cursor body)
{
	struct perf_record_time_conv clock = {};

	clock.time_shift = cursor_u64(&body);
	clock.time_mult = cursor_u64(&body);
	clock.time_zero = cursor_u64(&body);
	if (body.overrun || clock.time_shift >= 64)
		return false;
	clock.time_cycles = cursor_u64(&body);
	clock.time_mask = cursor_u64(&body);
	clock.cap_user_time_zero = cursor_u8(&body);
	clock.cap_user_time_short = cursor_u8(&body);
	trace->clock = clock;
	return true;
}

bool spe_trace_is_present(const struct spe_trace *trace)
{
	return trace->is_present;
}

u64 spe_trace_other_count(const struct spe_trace *trace)
{
	return trace->other_count;
}

static u64 time_of_ticks(const struct perf_record_time_conv *clock, u64 ticks)
{
	if (clock->cap_user_time_short)
		ticks = clock->time_cycles + ((ticks - clock->time_cycles) & clock->time_mask);
	return clock->time_zero +
	       (u64)((unsigned __int128)ticks * clock->time_mult >> clock->time_shift);
}

static void add_sample(const struct spe_trace *trace, const struct ring *ring,
		       const struct spe_cpu *cpu, const struct spe_record *record,
		       const struct spe_output *output)
{
	bool has_time = record->timestamp && trace->clock.time_mult;
	struct spe_sample sample;

	memset(&sample, 0, sizeof(sample)); /* its padding is written too */
	sample.header = (struct perf_event_header){ SPE_SAMPLE_RECORD, 0, sizeof(sample) };
	sample.time =
		has_time ? time_of_ticks(&trace->clock, record->timestamp) : output->latest_time;
	sample.ip = record->pc;
	sample.data_address = record->data_address;
	sample.data_source = spe_data_source(record, cpu);
	sample.cpu = ring->cpu;
	sample.tid = record->has_context ? record->context : ring->tid;
	sample.is_tid_certain = record->has_context || ring->cpu == PROFILE_NO_ID;
	sample.latency = record->total_latency;
	sample.mode = record->exception_level ? CPU_MODE_KERNEL : CPU_MODE_USER;
	output->add(output->context, &sample, sizeof(sample), sample.time);
}

static void note_damage(struct spe_trace *trace, u64 offset)
{
	if (!trace->damaged_count++)
		trace->first_damage = offset;
}

/* Decode the pending bytes but for the last @keep. */
static void decode(struct spe_trace *trace, struct ring *ring, size_t keep,
		   const struct spe_output *output)
{
	const char *cpu_id = trace->file->cpu_id;
	struct spe_cpu first_cpu = { .midr = cpu_id ? strtoull(cpu_id, NULL, 16) : 0 };
	const struct spe_cpu *cpu =
		g_hash_table_lookup(trace->cpus, GUINT_TO_POINTER(ring->cpu)) ?: &first_cpu;
	GByteArray *pending = ring->pending;
	size_t size = pending->len - MIN(keep, pending->len);
	struct cursor bytes = cursor_over(pending->data, size);
	struct spe_record record;

	ring->decoder.position = ring->end - pending->len;
	for (enum spe_result result; (result = spe_decode(&ring->decoder, &bytes, &record));) {
		if (result == SPE_DAMAGED)
			note_damage(trace, ring->file_end - (ring->end - ring->decoder.position));
		else if (record.is_memory)
			add_sample(trace, ring, cpu, &record, output);
		else
			trace->other_count++;
	}
	g_byte_array_remove_range(pending, 0, size - cursor_left(&bytes));
}

/* What follows does not go on from here. */
static void end_stretch(struct spe_trace *trace, struct ring *ring, const struct spe_output *output)
{
	decode(trace, ring, 0, output);
	if (ring->pending->len || ring->decoder.has_pc)
		note_damage(trace, ring->file_end);
	g_byte_array_set_size(ring->pending, 0);
	ring->decoder = (struct spe_decoder){};
}

static struct ring *get_ring(struct spe_trace *trace, u32 index)
{
	if (index >= trace->rings->len)
		g_ptr_array_set_size(trace->rings, index + 1);
	if (!trace->rings->pdata[index]) {
		struct ring *ring = g_new0(struct ring, 1);

		ring->pending = g_byte_array_new();
		trace->rings->pdata[index] = ring;
	}
	return trace->rings->pdata[index];
}

static size_t possible_padding(const GByteArray *bytes)
{
	size_t count = 0;

	while (count < MIN(bytes->len, MAX_PADDING) && !bytes->data[bytes->len - 1 - count])
		count++;
	return count;
}

void spe_trace_add(struct spe_trace *trace, const struct perf_record_auxtrace *piece,
		   struct window *window, u64 offset, const struct spe_output *output)
{
	if (!trace->is_present)
		return;
	if (piece->ring >= MAX_RINGS) {
		note_damage(trace, offset);
		return;
	}
	struct ring *ring = get_ring(trace, piece->ring);
	u64 padding = ring->end - piece->offset;

	if (piece->offset > ring->end || piece->cpu != ring->cpu)
		end_stretch(trace, ring, output);
	else if (padding <= possible_padding(ring->pending))
		g_byte_array_set_size(ring->pending, ring->pending->len - padding);
	ring->cpu = piece->cpu;
	ring->tid = piece->tid;
	ring->end = piece->offset;
	ring->file_end = offset;
	for (u64 left = piece->size, size; left; left -= size) {
		struct cursor block = window_at(window, ring->file_end, MIN(left, BLOCK_SIZE));

		size = MIN(MIN(left, BLOCK_SIZE), cursor_left(&block));
		if (!size)
			break;
		g_byte_array_append(ring->pending, block.at, size);
		ring->end += size;
		ring->file_end += size;
		decode(trace, ring, possible_padding(ring->pending), output);
	}
}

void spe_trace_finish(struct spe_trace *trace, const struct spe_output *output)
{
	for (guint i = 0; i < trace->rings->len; i++) {
		if (trace->rings->pdata[i])
			end_stretch(trace, trace->rings->pdata[i], output);
	}
	if (trace->damaged_count)
		profile_warn_damage(trace->file->profile,
				    "%s: skipped %" PRIu64 " damaged SPE records, the first near "
				    "byte %" PRIu64,
				    trace->file->profile->info.name, trace->damaged_count,
				    trace->first_damage);
}

void spe_trace_describe_event(const struct spe_trace *trace)
{
	if (!trace->is_present)
		return;
	struct profile_event *event = &trace->file->profile->info.events[trace->event];

	event->kind = EVENT_MEMORY;
	event->is_precise = true;
	event->fields = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
			PERF_SAMPLE_PERIOD | PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC |
			PERF_SAMPLE_WEIGHT;
}

struct spe_threads *spe_threads_create(void)
{
	struct spe_threads *threads = g_new(struct spe_threads, 1);

	threads->tid_by_cpu = g_hash_table_new(NULL, NULL);
	threads->pid_by_tid = g_hash_table_new(NULL, NULL);
	return threads;
}

void spe_threads_destroy(struct spe_threads *threads)
{
	g_hash_table_unref(threads->tid_by_cpu);
	g_hash_table_unref(threads->pid_by_tid);
	g_free(threads);
}

void spe_threads_update(struct spe_threads *threads, u32 type, const struct side_band *record)
{
	bool is_switch = type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE ||
			 type == PERF_RECORD_ITRACE_START;

	if (is_switch)
		map_set(threads->tid_by_cpu, record->id.cpu, record->task.tid);
	if (type == PERF_RECORD_COMM)
		map_set(threads->pid_by_tid, record->comm.tid, record->comm.pid);
	else if ((is_switch || type == PERF_RECORD_FORK) && record->task.pid != PROFILE_NO_ID)
		map_set(threads->pid_by_tid, record->task.tid, record->task.pid);
}

bool spe_sample_time(const struct perf_event_header *record, u64 *time)
{
	if (record->size != sizeof(struct spe_sample))
		return false;
	*time = ((const struct spe_sample *)record)->time;
	return true;
}

void spe_trace_get_sample(const struct spe_trace *trace, const struct spe_threads *threads,
			  const struct perf_event_header *record, struct profile_sample *sample)
{
	const struct perf_event_attr *attr = &trace->file->profile->info.events[trace->event].attr;
	const struct spe_sample *spe = (const void *)record;
	u32 tid = spe->is_tid_certain ? spe->tid : map_get(threads->tid_by_cpu, spe->cpu, spe->tid);

	*sample = (struct profile_sample){
		.event = trace->event,
		.mode = spe->mode,
		.is_exact = true,
		.pid = map_get(threads->pid_by_tid, tid, tid),
		.tid = tid,
		.cpu = spe->cpu,
		.ip = spe->ip,
		.time = spe->time,
		.period = attr->freq ? 1 : attr->sample_period ?: 1,
		.data_address = spe->data_address,
		.data_source = spe->data_source,
		.latency = spe->latency,
	};
}
