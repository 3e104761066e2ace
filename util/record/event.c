// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/event.h"

struct event *event_create(void)
{
	struct event *event = g_new0(struct event, 1);

	/* Not sizeof: perf refuses a file whose attrs are longer than those it knows. */
	event->attr.size = PERF_ATTR_SIZE_VER7;
	event->ids = g_array_new(FALSE, FALSE, sizeof(u64));
	event->cgroups = g_ptr_array_new_with_free_func(g_free);
	return event;
}

struct perf_event_attr event_recorded_attr(const struct event *event)
{
	struct perf_event_attr attr = event->attr;

	if (!event->max_callers)
		return attr;
	/* The size of the stack stays, for attr_has_unwound_chains(). */
	attr.sample_type &= ~(u64)(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
	attr.sample_regs_user = 0;
	attr.exclude_callchain_user = 0;
	if (event->stack_timing == STACK_LATE && !event->keeps_interrupt_regs) {
		attr.sample_type &= ~(u64)PERF_SAMPLE_REGS_INTR;
		attr.sample_regs_intr = 0;
	}
	return attr;
}

void event_add_recorded_attr(const struct event *event, GByteArray *bytes)
{
	struct perf_event_attr attr = event_recorded_attr(event);

	g_byte_array_append(bytes, (const u8 *)&attr, PERF_ATTR_SIZE_VER7);
}

static void event_destroy(struct event *event)
{
	g_free(event->name);
	g_free(event->tracepoint);
	g_array_unref(event->ids);
	g_ptr_array_unref(event->cgroups);
	g_free(event);
}

GPtrArray *events_create(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)event_destroy);
}

unsigned int event_group_size(const struct event *leader, const GPtrArray *events)
{
	unsigned int size = 1;

	for (guint i = 0; i < events->len; i++)
		size += ((const struct event *)events->pdata[i])->leader == leader;
	return size;
}

void event_name_add_modifier(struct event *event, char modifier)
{
	g_autofree char *name = event->name;
	const char *tail = name + strlen(name);

	while (tail > name && strchr("ukhpPGHIDe", tail[-1]))
		tail--;
	bool has_separator = tail > name && strchr(":/", tail[-1]);

	event->name = g_strdup_printf("%s%s%c", name, has_separator ? "" : ":", modifier);
}
