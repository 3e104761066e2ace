// SPDX-License-Identifier: GPL-2.0-or-later
/* The events of a perf.data file: their ids, their names and what kind each is. */
#include <linux/hw_breakpoint.h>

#include "util/base/error.h"
#include "util/profile/chain_marks.h"
#include "util/profile/perf_file.h"
#include "util/profile/spe_trace.h"
#include "util/profile/tracing_data.h"

#define MAX_EVENTS 16384
#define MAX_IDS (4 << 20)

static u8 count_fields(u64 sample_type, u64 fields)
{
	return __builtin_popcountll(sample_type & fields);
}

/* perf sees to it that all events have their id in the same place. */
static void locate_ids(struct perf_file *file, const struct perf_event_attr *attr)
{
	u64 type = attr->sample_type;

	if (type & PERF_SAMPLE_IDENTIFIER) {
		file->sample_id_word = file->trailer_id_word = 1;
	} else if (type & PERF_SAMPLE_ID) {
		file->sample_id_word =
			1 + count_fields(type, PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
						       PERF_SAMPLE_ADDR);
		file->trailer_id_word =
			1 + count_fields(type, PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
	}
	if (!attr->sample_id_all)
		file->trailer_id_word = 0;
}

bool perf_add_event(struct perf_file *file, struct cursor attr, struct cursor ids, GError **error)
{
	struct profile_info *info = &file->profile->info;
	u32 index = info->event_count;

	if (index == MAX_EVENTS ||
	    g_hash_table_size(file->event_by_id) + cursor_left(&ids) / 8 > MAX_IDS)
		return error_set(error,
				 "%s has more than %d events or %d event ids, which is the limit; "
				 "record fewer events",
				 info->name, MAX_EVENTS, MAX_IDS);
	struct profile_event *event = profile_add_event(file->profile);

	memcpy(&event->attr, attr.at, MIN(cursor_left(&attr), sizeof(event->attr)));
	event->fields = event->attr.sample_type;
	event->is_precise = event->attr.precise_ip;

	file->sources = g_renew(struct perf_source, file->sources, index + 1);
	file->sources[index] = (struct perf_source){ perf_sample_layout(event->fields) };
	file->is_timed |= (event->fields & PERF_SAMPLE_TIME) && event->attr.sample_id_all;
	/* With one event there is nothing to look up. */
	if (index == 1)
		locate_ids(file, &info->events[0].attr);
	while (cursor_left(&ids) >= sizeof(u64)) {
		u64 id = cursor_u64(&ids);

		g_hash_table_insert(file->event_by_id, GSIZE_TO_POINTER(id),
				    GUINT_TO_POINTER(index + 1));
		file->id_cache[id % ID_CACHE_SIZE] = (struct cached_id){ id, (int)index + 1 };
	}
	return true;
}

static void apply_descriptions(struct perf_file *file, struct cursor content)
{
	struct profile_info *info = &file->profile->info;
	u32 count = cursor_u32(&content), attr_size = cursor_u32(&content);

	for (u32 i = 0; i < count; i++) {
		cursor_take(&content, attr_size);
		u64 id_bytes = cursor_u32(&content) * sizeof(u64);
		const char *name = perf_take_string(&content);
		const void *ids = cursor_take(&content, id_bytes);

		if (content.overrun)
			return;
		struct cursor first_id = cursor_over(ids, id_bytes);
		int by_id = id_bytes ? perf_event_by_id(file, cursor_u64(&first_id)) : -1;
		u32 index = by_id < 0 ? i : (u32)by_id;

		if (index < info->event_count && *name && !info->events[index].name)
			info->events[index].name = g_strdup(name);
	}
}

/* From attr.type to the PMU's name, which is borrowed from the file. */
static GHashTable *list_pmus(const struct perf_file *file)
{
	GHashTable *pmus = g_hash_table_new(NULL, NULL);

	if (!file->pmu_mappings)
		return pmus;
	struct cursor content = cursor_of_bytes(file->pmu_mappings);

	for (u32 count = cursor_u32(&content); count && !content.overrun; count--) {
		u32 type = cursor_u32(&content);

		g_hash_table_insert(pmus, GUINT_TO_POINTER(type),
				    (char *)perf_take_string(&content));
	}
	return pmus;
}

static const char *generic_name(const struct perf_event_attr *attr)
{
	static const char *const hardware[] = {
		"cycles",
		"instructions",
		"cache-references",
		"cache-misses",
		"branches",
		"branch-misses",
		"bus-cycles",
		"stalled-cycles-frontend",
		"stalled-cycles-backend",
		"ref-cycles",
	};
	static const char *const software[] = {
		"cpu-clock",	    "task-clock",   "page-faults",  "context-switches",
		"cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
		"emulation-faults", "dummy",	    "bpf-output",   "cgroup-switches",
	};
	u32 config = attr->config; /* a hybrid CPU's PMU is in the upper half */

	if (attr->type == PERF_TYPE_HARDWARE && config < G_N_ELEMENTS(hardware))
		return hardware[config];
	if (attr->type == PERF_TYPE_SOFTWARE && config < G_N_ELEMENTS(software))
		return software[config];
	return NULL;
}

/* For files that do not name their events: old ones, unfinished ones and simpleperf's. */
static char *invent_name(const struct perf_file *file, const struct perf_event_attr *attr,
			 const char *pmu)
{
	const char *tracepoint = tracing_data_name(file->tracing, attr->config);
	u64 config = attr->config;
	GString *name = g_string_new(NULL);

	if (attr->type == PERF_TYPE_TRACEPOINT && tracepoint)
		g_string_append(name, tracepoint);
	else if (attr->type == PERF_TYPE_TRACEPOINT)
		g_string_printf(name, "tracepoint-%" PRIu64, config);
	else if (attr->type == PERF_TYPE_BREAKPOINT)
		g_string_printf(name, "mem:0x%" PRIx64, (u64)attr->bp_addr);
	else if (generic_name(attr))
		g_string_append(name, generic_name(attr));
	else if (attr->type == PERF_TYPE_RAW)
		g_string_printf(name, "r%" PRIx64, config);
	else if (*pmu)
		g_string_printf(name, "%s/config=0x%" PRIx64 "/", pmu, config);
	else
		g_string_printf(name, "pmu-%u/config=0x%" PRIx64 "/", attr->type, config);

	bool is_limited = attr->exclude_user != attr->exclude_kernel;

	if (is_limited || attr->precise_ip)
		g_string_append_printf(name, ":%s%.*s",
				       !is_limited	    ? ""
				       : attr->exclude_user ? "k"
							    : "u",
				       (int)attr->precise_ip, "ppp");
	return g_string_free(name, false);
}

static enum event_kind software_kind(u64 config)
{
	switch (config) {
	case PERF_COUNT_SW_CPU_CLOCK:
	case PERF_COUNT_SW_TASK_CLOCK:
		return EVENT_CLOCK;
	case PERF_COUNT_SW_PAGE_FAULTS:
	case PERF_COUNT_SW_PAGE_FAULTS_MIN:
	case PERF_COUNT_SW_PAGE_FAULTS_MAJ:
		return EVENT_PAGE_FAULT;
	case PERF_COUNT_SW_DUMMY:
		return EVENT_SIDE_BAND;
	default:
		return EVENT_COUNTER;
	}
}

static bool is_on_pmu(const struct profile_event *event, const char *pmu, const char *prefix)
{
	return g_str_has_prefix(pmu, prefix) || g_str_has_prefix(event->name, prefix);
}

static enum event_kind kind_of(const struct profile_event *event, const struct perf_source *source,
			       const char *pmu)
{
	const struct perf_event_attr *attr = &event->attr;

	if (attr->type == PERF_TYPE_SOFTWARE)
		return software_kind(attr->config);
	if (attr->type == PERF_TYPE_TRACEPOINT)
		return EVENT_TRACEPOINT;
	if (attr->type == PERF_TYPE_BREAKPOINT)
		return attr->bp_type & HW_BREAKPOINT_RW ? EVENT_WATCHPOINT : EVENT_COUNTER;
	if (strstr(event->name, "mem-loads-aux") || is_on_pmu(event, pmu, "intel_pt") ||
	    is_on_pmu(event, pmu, "intel_bts") || is_on_pmu(event, pmu, "cs_etm"))
		return EVENT_SIDE_BAND;
	/* `perf record -d` asks any event for a data source, so only the samples can tell. */
	return source->saw_memory_op ? EVENT_MEMORY : EVENT_COUNTER;
}

static void classify_chains(struct profile_event *event, struct perf_source *source)
{
	const u64 copies = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	const struct perf_event_attr *attr = &event->attr;

	if (!(attr->sample_type & PERF_SAMPLE_CALLCHAIN))
		return;
	if (attr_has_unwound_chains(attr))
		source->has_chain_marks = true;
	else if ((attr->sample_type & copies) == copies && attr->exclude_callchain_user)
		source->has_stack_copies = true;
	else if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK)
		source->has_call_stacks = attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
	event->has_exact_user_chains =
		source->has_chain_marks || source->has_stack_copies || source->has_call_stacks;
}

static void classify(const struct perf_file *file, struct profile_event *event,
		     struct perf_source *source, const char *pmu)
{
	bool is_hardware = event->attr.type != PERF_TYPE_SOFTWARE &&
			   event->attr.type != PERF_TYPE_TRACEPOINT &&
			   event->attr.type != PERF_TYPE_BREAKPOINT;
	bool is_amd = file->cpu_id && g_str_has_prefix(file->cpu_id, "AuthenticAMD");
	/* AMD's kernel driver hands precise core events to IBS. */
	bool is_ibs = is_on_pmu(event, pmu, "ibs_") || (is_amd && is_hardware && event->is_precise);

	event->kind = kind_of(event, source, pmu);
	event->is_precise |= is_ibs;
	/* IBS samples every kind of operation. Before Linux 6.1 it does not say which. */
	source->keeps_only_memory_ops = is_on_pmu(event, pmu, "ibs_op") && source->saw_memory_op;
	source->has_late_interrupt_regs = is_ibs;
	/* Older kernels take registers from the PEBS record only for REGS_INTR. */
	source->has_late_user_regs = is_hardware && event->is_precise;
	event->has_late_callchain = is_hardware && event->is_precise;
	source->is_always_exact = event->kind == EVENT_PAGE_FAULT;
	classify_chains(event, source);
}

/*
 * `perf inject --itrace` turns an SPE trace into samples of events that it makes up. They pose as
 * generic hardware events, but have none of the flags with which perf opens a real one.
 */
static bool is_made_from_trace(const struct profile_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	u64 fields = PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT;

	return attr->type == PERF_TYPE_HARDWARE && (attr->sample_type & fields) == fields &&
	       !attr->disabled && !attr->inherit && !attr->freq && !attr->mmap && !attr->precise_ip;
}

/* @trace is the SPE event, which stays in the file without its data. */
static void classify_injected(struct perf_file *file, const struct profile_event *trace)
{
	struct profile_info *info = &file->profile->info;
	const struct profile_event *all_accesses = NULL;

	for (u32 i = 0; i < info->event_count; i++) {
		if (g_str_equal(info->events[i].name, "memory"))
			all_accesses = &info->events[i];
	}
	for (u32 i = 0; i < info->event_count; i++) {
		struct profile_event *event = &info->events[i];
		struct perf_source *source = &file->sources[i];

		if (!is_made_from_trace(event))
			continue;
		event->is_precise = source->is_always_exact = true;
		source->period_unit = trace->attr.sample_period;
		/* One load is a sample of "memory", of "l1d-access", of "tlb-access" and so on. */
		if (all_accesses && event != all_accesses) {
			event->kind = EVENT_COUNTER;
			source->repeats_latency = true;
		}
	}
}

void perf_finish_events(struct perf_file *file)
{
	struct profile_info *info = &file->profile->info;
	g_autoptr(GHashTable) pmus = list_pmus(file);
	const struct profile_event *spe = NULL;

	if (file->descriptions)
		apply_descriptions(file, cursor_of_bytes(file->descriptions));
	for (u32 i = 0; i < info->event_count; i++) {
		struct profile_event *event = &info->events[i];
		const char *pmu =
			g_hash_table_lookup(pmus, GUINT_TO_POINTER(event->attr.type)) ?: "";

		if (!event->name)
			event->name = invent_name(file, &event->attr, pmu);
		classify(file, event, &file->sources[i], pmu);
		if (is_on_pmu(event, pmu, "arm_spe"))
			spe = event;
	}
	if (spe)
		classify_injected(file, spe);
	spe_trace_describe_event(file->spe);
}
