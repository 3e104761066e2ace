// SPDX-License-Identifier: GPL-2.0-or-later
/* perf.data as a stream of events: opening, and handing ordered records to the visitor. */
#include "util/base/error.h"
#include "util/base/log.h"
#include "util/profile/data_source.h"
#include "util/profile/deferred_chains.h"
#include "util/profile/perf_file.h"
#include "util/profile/spe_trace.h"
#include "util/profile/tracing_data.h"
#include "util/profile/unsampled.h"

struct pass {
	struct perf_file *file;
	struct profile_info *info;
	const struct profile_visitor *visitor;
	void *context;
	GHashTable *counters;	     /* of struct counter */
	struct spe_threads *threads; /* NULL without an SPE trace */
};

/* The last value that PERF_SAMPLE_READ gave. */
struct counter {
	u64 id;
	u32 tid; /* an inherited counter counts each thread by itself */
	u64 value;
};

static guint counter_hash(const void *key)
{
	const struct counter *counter = key;

	return counter->id * 65599 + counter->tid;
}

static gboolean counter_equal(const void *left, const void *right)
{
	const struct counter *a = left, *b = right;

	return a->id == b->id && a->tid == b->tid;
}

static u64 counter_advance(struct pass *pass, struct counter now)
{
	struct counter *last = g_hash_table_lookup(pass->counters, &now);

	if (!last) {
		g_hash_table_add(pass->counters, g_memdup2(&now, sizeof(now)));
		return now.value;
	}
	u64 increase = now.value > last->value ? now.value - last->value : 0;

	last->value = now.value;
	return increase;
}

static void count_sample(struct profile_info *info, const struct profile_sample *sample)
{
	struct profile_counts *counts = &info->counts;

	if (!counts->first_time || (sample->time && sample->time < counts->first_time))
		counts->first_time = sample->time;
	counts->last_time = MAX(counts->last_time, sample->time);
	counts->samples++;
	info->events[sample->event].sample_count++;
}

static void emit(struct pass *pass, const struct profile_sample *sample)
{
	count_sample(pass->info, sample);
	if (pass->visitor->sample)
		pass->visitor->sample(pass->context, sample);
}

/* A leader's sample is also one of each member that has counted since the last, by that much. */
static void emit_group(struct pass *pass, struct perf_sample *sample)
{
	const struct perf_event_attr *attr = &pass->info->events[sample->public.event].attr;
	struct counter counter = { .tid = attr->inherit ? sample->public.tid : 0 };
	struct profile_sample member = sample->public;

	member.data_source = member.latency = member.instruction_latency = member.raw_size = 0;
	member.raw = NULL;
	while (perf_next_counter(&sample->counters, attr->read_format, &counter.id,
				 &counter.value)) {
		int event = perf_event_by_id(pass->file, counter.id);

		member.period = event < 0 ? 0 : counter_advance(pass, counter);
		member.event = event;
		if (member.period && member.event == sample->public.event)
			sample->public.period = member.period;
		else if (member.period)
			emit(pass, &member);
	}
	emit(pass, &sample->public);
}

static void deliver_sample(struct pass *pass, const struct perf_event_header *record)
{
	struct perf_sample sample;

	if (!perf_parse_sample(pass->file, record, &sample))
		return;
	if (sample.public.callchain_length)
		deferred_chains_join(pass->file->deferred, &sample.public);
	if (pass->file->sources[sample.public.event].keeps_only_memory_ops &&
	    !data_source_op(sample.public.data_source))
		pass->info->counts.not_memory++;
	else if (sample.counters.at)
		emit_group(pass, &sample);
	else
		emit(pass, &sample.public);
}

static void find_build_id(const struct profile_info *info, struct profile_mmap *map)
{
	if (map->build_id.size || map->mode > CPU_MODE_USER)
		return;
	bool is_kernel = g_str_has_prefix(map->path, PERF_KERNEL_NAME);
	const struct build_id *id =
		g_hash_table_lookup(info->build_ids, is_kernel ? PERF_KERNEL_NAME : map->path);

	if (id)
		map->build_id = *id;
	map->has_late_id = id;
}

static void deliver_side_band(struct pass *pass, const struct perf_event_header *header)
{
	const struct profile_visitor *visitor = pass->visitor;
	struct side_band record;
	u32 type = header->type;

	if (!perf_parse_side_band(pass->file, header, record_body(header, header), &record))
		return;
	if (pass->threads)
		spe_threads_update(pass->threads, type, &record);
	if ((type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2 ||
	     type == PERF_RECORD_KSYMBOL) &&
	    visitor->mmap) {
		find_build_id(pass->info, &record.map);
		visitor->mmap(pass->context, &record.map);
	} else if (type == PERF_RECORD_COMM && visitor->comm) {
		visitor->comm(pass->context, &record.comm);
	} else if (type == PERF_RECORD_FORK && visitor->fork) {
		visitor->fork(pass->context, &record.task);
	} else if (type == PERF_RECORD_EXIT && visitor->exit) {
		visitor->exit(pass->context, &record.task);
	} else if (type == PERF_RECORD_LOST && visitor->lost) {
		visitor->lost(pass->context, &record.lost);
	}
}

static void deliver(void *context, const struct perf_event_header *record)
{
	struct pass *pass = context;

	if (record->type == PERF_RECORD_SAMPLE) {
		deliver_sample(pass, record);
	} else if (record->type == SPE_SAMPLE_RECORD) {
		struct profile_sample sample;

		spe_trace_get_sample(pass->file->spe, pass->threads, record, &sample);
		emit(pass, &sample);
	} else {
		deliver_side_band(pass, record);
	}
}

static bool get_time(void *context, const struct perf_event_header *record, u64 *time)
{
	const struct pass *pass = context;

	if (record->type == PERF_RECORD_SAMPLE) {
		perf_sample_time(pass->file, record, time);
		return true;
	}
	if (!perf_is_ordered_type(record->type))
		return record->type == SPE_SAMPLE_RECORD && pass->threads &&
		       spe_sample_time(record, time);
	perf_side_band_time(pass->file, record_body(record, record), time);
	return true;
}

static void reset_counts(struct profile_info *info, const struct perf_file *file)
{
	info->counts.samples = info->counts.first_time = info->counts.last_time = 0;
	info->counts.not_memory = spe_trace_other_count(file->spe);
	for (u32 i = 0; i < info->event_count; i++)
		info->events[i].sample_count = 0;
}

static void finish_counts(struct profile_info *info, const struct perf_file *file, u64 late)
{
	const struct profile_event *timer = &info->events[file->timer];
	struct profile_counts *counts = &info->counts;

	counts->out_of_order = late;
	counts->unsampled_time =
		unsampled_time(&timer->attr, counts->cpu_time, timer->sample_count);
}

static bool perf_read(struct profile *profile, const struct profile_visitor *visitor, void *context,
		      GError **error)
{
	static const struct time_order_client client = { get_time, deliver };
	struct perf_file *file = profile->state;
	g_autoptr(GHashTable) counters =
		g_hash_table_new_full(counter_hash, counter_equal, g_free, NULL);
	struct pass pass = { file, &profile->info, visitor, context, counters };
	u64 late;

	reset_counts(&profile->info, file);
	if (spe_trace_is_present(file->spe))
		pass.threads = spe_threads_create();
	bool ok = time_order_run(file->order, &client, &pass, &late, error);

	g_clear_pointer(&pass.threads, spe_threads_destroy);
	finish_counts(&profile->info, file, late);
	if (late && !profile->was_read)
		log_warning("%s: %" PRIu64 " records are too far out of time order to be sorted in "
			    "%d MiB; their samples may be matched to the wrong mapping",
			    profile->info.name, late, TIME_ORDER_MEMORY >> 20);
	return ok;
}

/* Also the first format's magic, the other byte order, and a file that ends within the magic. */
static bool perf_recognises(struct cursor head)
{
	size_t size = MIN(cursor_left(&head), strlen(PERF_FILE_MAGIC));

	return size && (!memcmp(head.at, PERF_FILE_MAGIC, size) ||
			!memcmp(head.at, "PERFFILE", size) || !memcmp(head.at, "2ELIFREP", size));
}

static bool perf_open(struct profile *profile, GError **error)
{
	struct perf_file *file = g_new0(struct perf_file, 1);

	profile->state = file;
	file->profile = profile;
	file->event_by_id = g_hash_table_new(NULL, NULL);
	file->tracing = tracing_data_create();
	file->order = time_order_create(TIME_ORDER_MEMORY);
	file->spe = spe_trace_create(file);
	file->deferred = deferred_chains_create(profile->info.name);
	if (!perf_read_header(file, &file->data, error) || !perf_scan(file, file->data, error))
		return false;
	if (!profile->info.event_count)
		return error_set(error,
				 "%s is truncated or damaged: its %" PRIu64
				 " bytes do not say what "
				 "was recorded; copy or record it again",
				 profile->info.name, profile_input_size(profile));
	perf_finish_events(file);
	return true;
}

static void perf_close(struct profile *profile)
{
	struct perf_file *file = profile->state;

	deferred_chains_destroy(file->deferred);
	spe_trace_destroy(file->spe);
	input_destroy(file->spool);
	time_order_destroy(file->order);
	tracing_data_destroy(file->tracing);
	g_bytes_unref(file->descriptions);
	g_bytes_unref(file->pmu_mappings);
	g_hash_table_unref(file->event_by_id);
	g_free(file->cpu_id);
	g_free(file->sources);
	g_free(file);
}

const struct format_reader perf_reader = { GIVES_TIME | GIVES_BUILD_IDS, perf_recognises, perf_open,
					   perf_read, perf_close };

struct tep_event *profile_tracepoint_format(const struct profile *profile, u32 event)
{
	if (profile->info.events[event].kind != EVENT_TRACEPOINT)
		return NULL;
	const struct perf_file *file = profile->state;

	return tracing_data_format(file->tracing, profile->info.events[event].attr.config);
}
