/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One event to sample, from its name on the command line to the attr that the kernel accepts. */
#pragma once

#include "util/host/pmu.h"
#include "util/image/unwind.h"

struct event {
	char *name;
	struct perf_event_attr attr;
	const struct pmu *pmu; /* NULL if it is not tied to one by name */
	struct event *leader;  /* of its group; NULL if it leads one or is in none */
	char *tracepoint;      /* "system/name" in tracefs, or NULL */

	/* What its name asked for, which options and defaults leave alone. */
	bool names_modes;   /* u, k or h */
	bool names_latency; /* the sampler's latency term */
	bool most_precise;  /* P: as precise as the PMU can be */

	/* The rest is filled when it is made part of a plan. */
	const struct memory_sampler *sampler; /* NULL unless it samples memory operations */
	const char *purpose;		      /* why it is opened, for people */
	unsigned int list_index;	      /* which -e named it */
	struct cpu_mask cpus;
	GPtrArray *cgroups; /* the folders of those that it samples; none for all tasks */
	/* Samples that the hardware cannot be told to leave out, and that we drop. */
	bool drops_user, drops_kernel;
	bool follows_heap;  /* it is there for --allocs */
	u8 kept_operations; /* PERF_MEM_OP_*; 0 keeps all */

	/* Unless this is 0, we unwind each sample's stack, and record only the chain. */
	u32 max_callers;
	enum stack_timing stack_timing;
	bool keeps_interrupt_regs; /* with STACK_LATE: they were wanted for their own sake too */

	GArray *ids; /* u64: the kernel's id for each descriptor that is opened */
};

struct event *event_create(void);

/* The attr that describes its samples as they are in the file. */
struct perf_event_attr event_recorded_attr(const struct event *event);
void event_add_recorded_attr(const struct event *event, GByteArray *bytes);

/* An empty array that owns its events. */
GPtrArray *events_create(void);

static inline bool event_is_software(const struct event *event, enum perf_sw_ids config)
{
	return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == config;
}

static inline bool event_is_timer(const struct event *event)
{
	return event_is_software(event, PERF_COUNT_SW_CPU_CLOCK) ||
	       event_is_software(event, PERF_COUNT_SW_TASK_CLOCK);
}

/* Whether the kernel reports each occurrence, with no counter or timer between. */
static inline bool event_is_occurrence(const struct event *event)
{
	if (event->attr.type == PERF_TYPE_SOFTWARE)
		return !event_is_timer(event);
	return event->attr.type == PERF_TYPE_TRACEPOINT || event->attr.type == PERF_TYPE_BREAKPOINT;
}

static inline bool event_has_trace(const struct event *event)
{
	return event->sampler && event->sampler->trace_type;
}

/* How many of @events are in the group that @leader leads, itself included. */
unsigned int event_group_size(const struct event *leader, const GPtrArray *events);

/* Add a modifier's letter to the name: "cycles" becomes "cycles:u", "cpu/x/P" "cpu/x/Pu". */
void event_name_add_modifier(struct event *event, char modifier);

/*
 * Append the events that @text names, in perf's syntax, to @events. A group's members follow their
 * leader. With several kinds of core, a hardware event gives one for each. On failure nothing is
 * appended.
 */
bool events_parse(const struct host *host, const GPtrArray *pmus, const char *text,
		  GPtrArray *events, GError **error);
