// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/trace.h"

#include "util/record/bytes.h"

/* The first counter of @cpu that makes a trace, or NULL. */
static const struct counter *find_tracer(const struct cpu_counters *cpu)
{
	for (guint i = 0; i < cpu->counters->len; i++) {
		const struct counter *counter = &g_array_index(cpu->counters, struct counter, i);

		if (event_has_trace(counter->event))
			return counter;
	}
	return NULL;
}

bool trace_describe(const struct counters *counters, struct writer *writer)
{
	for (size_t i = 0; i < counters->cpu_count; i++) {
		const struct counter *tracer = find_tracer(&counters->cpus[i]);

		if (!tracer)
			continue;
		g_autoptr(GByteArray) records = g_byte_array_new();

		ring_describe_clock(&counters->cpus[i].ring, records);

		/* The first version, which every perf reads. */
		size_t start = bytes_begin_record(records, PERF_RECORD_AUXTRACE_INFO, 0);

		bytes_add_u32(records, tracer->event->sampler->trace_type);
		bytes_add_u32(records, 0);
		bytes_add_u64(records, tracer->event->attr.type);
		bytes_add_u64(records, true); /* there is a ring for each CPU */
		bytes_end_record(records, start);
		writer_add_user_records(writer, records);
		return true;
	}
	return false;
}

size_t trace_drain(struct counters *counters, size_t index, struct writer *writer)
{
	struct cpu_counters *cpu = &counters->cpus[index];

	if (!cpu->ring.trace)
		return 0;
	g_autoptr(GByteArray) trace = g_byte_array_new();
	/* Any thread may have run here: switch records say which. */
	struct perf_record_auxtrace record = { .ring = index, .tid = -1, .cpu = cpu->cpu };

	record.offset = ring_take_trace(&cpu->ring, trace);
	if (trace->len)
		writer_add_trace(writer, record, trace);
	return trace->len;
}
