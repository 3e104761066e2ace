// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/trace.h"

#include <sys/ioctl.h>

#include "util/record/bytes.h"

/* The first channel of @cpu that makes a trace, or NULL. */
static const struct channel *find_tracer(const struct cpu_channels *cpu)
{
	for (guint i = 0; i < cpu->channels->len; i++) {
		const struct channel *channel = &g_array_index(cpu->channels, struct channel, i);

		if (event_has_trace(channel->event))
			return channel;
	}
	return NULL;
}

bool trace_describe(const struct channels *channels, struct writer *writer)
{
	for (size_t i = 0; i < channels->cpu_count; i++) {
		const struct channel *tracer = find_tracer(&channels->cpus[i]);

		if (!tracer)
			continue;
		g_autoptr(GByteArray) records = g_byte_array_new();

		ring_describe_clock(&channels->cpus[i].ring, records);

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

/*
 * The kernel disables an event whose AUX area is full, not always with a record to say so, and
 * leaves it to us to enable it again: see perf_aux_output_begin() and perf_aux_output_end().
 */
static void resume_tracers(const struct cpu_channels *cpu)
{
	for (guint i = 0; i < cpu->channels->len; i++) {
		const struct channel *channel = &g_array_index(cpu->channels, struct channel, i);

		if (event_has_trace(channel->event))
			ioctl(channel->fd, PERF_EVENT_IOC_ENABLE, 0);
	}
}

size_t trace_drain(struct channels *channels, size_t index, struct writer *writer)
{
	struct cpu_channels *cpu = &channels->cpus[index];

	if (!cpu->ring.trace)
		return 0;
	g_autoptr(GByteArray) trace = g_byte_array_new();
	/* Any thread may have run here: switch records say which. */
	struct perf_record_auxtrace record = { .ring = index, .tid = -1, .cpu = cpu->cpu };

	record.offset = ring_take_trace(&cpu->ring, trace);
	/* The disabling is put off to an interrupt, so it can come just after the area is drained.
	 */
	if ((trace->len || cpu->had_trace) && !channels->is_stopped)
		resume_tracers(cpu);
	cpu->had_trace = trace->len;
	if (trace->len)
		writer_add_trace(writer, record, trace);
	return trace->len;
}
