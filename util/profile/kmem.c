// SPDX-License-Identifier: GPL-2.0-or-later
#include <event-parse.h>

#include "util/profile/alloc_events.h"
#include "util/profile/alloc_stream.h"

/* What kmalloc(0) returns. Up to here, a pointer is to nothing. */
#define ZERO_SIZE_POINTER 16

enum kmem_kind event_kmem_kind(const struct profile_event *event)
{
	static const struct {
		const char *name;
		enum kmem_kind kind;
	} tracepoints[] = {
		{ "kmem:kmalloc", KMEM_KMALLOC },
		{ "kmem:kmalloc_node", KMEM_KMALLOC },
		{ "kmem:kmem_cache_alloc", KMEM_CACHE_ALLOC },
		{ "kmem:kmem_cache_alloc_node", KMEM_CACHE_ALLOC },
		{ "kmem:kfree", KMEM_KFREE },
		{ "kmem:kmem_cache_free", KMEM_CACHE_FREE },
	};

	if (event->kind != EVENT_TRACEPOINT || !(event->fields & PERF_SAMPLE_RAW))
		return KMEM_NONE;
	for (size_t i = 0; i < G_N_ELEMENTS(tracepoints); i++) {
		const char *name = tracepoints[i].name;

		/* Modifiers or terms may follow. strchr() finds the end of the string too. */
		if (g_str_has_prefix(event->name, name) && strchr(":/", event->name[strlen(name)]))
			return tracepoints[i].kind;
	}
	return KMEM_NONE;
}

struct kmem_format kmem_format_of(const struct profile *profile, u32 event)
{
	struct kmem_format format = { event_kmem_kind(&profile_info(profile)->events[event]) };
	struct tep_event *fields = format.kind ? profile_tracepoint_format(profile, event) : NULL;

	if (fields) {
		format.call_site = tep_find_field(fields, "call_site");
		format.address = tep_find_field(fields, "ptr");
		format.size = tep_find_field(fields, "bytes_req");
	}
	return format;
}

static bool read_field(struct tep_format_field *field, const struct profile_sample *sample,
		       u64 *value)
{
	unsigned long long number;

	if (!field || field->offset < 0 || field->size < 0 ||
	    (u64)field->offset + field->size > sample->raw_size ||
	    tep_read_number_field(field, sample->raw, &number))
		return false;
	*value = number;
	return true;
}

/* The part of the kernel's call chain from @call_site outward; without one, just the site. */
static u32 find_frames(const struct profile_sample *sample, const u64 *call_site,
		       const u64 **frames)
{
	const u64 *chain = sample->callchain;
	u32 first = 0, depth = 0;

	while (first < sample->callchain_length && chain[first] != *call_site)
		first++;
	while (first + depth < sample->callchain_length && depth < ALLOC_MAX_FRAMES &&
	       chain[first + depth] < PERF_CONTEXT_MAX)
		depth++;
	*frames = depth ? chain + first : call_site;
	return depth ?: 1;
}

void kmem_deliver(const struct kmem_format *format, const struct profile_sample *sample,
		  const struct alloc_visitor *visitor, void *context)
{
	struct alloc_event event = {
		.is_free = format->kind >= KMEM_KFREE,
		.in_kernel = true,
		.is_single = format->kind == KMEM_CACHE_ALLOC,
		.pid = sample->pid,
		.tid = sample->tid,
		.cpu = sample->cpu,
		.cgroup = sample->cgroup,
		.time = sample->time,
	};
	const u64 *frames;
	u64 call_site;

	if (!read_field(format->address, sample, &event.address) ||
	    !read_field(format->call_site, sample, &call_site) ||
	    (!event.is_free && !read_field(format->size, sample, &event.size))) {
		visitor->lost(context, true, sample->time, 1);
		return;
	}
	if (event.address <= ZERO_SIZE_POINTER)
		return;
	if (!event.is_free) {
		u32 depth = find_frames(sample, &call_site, &frames);

		event.stack = visitor->stack(context, &event, frames, depth);
	}
	visitor->event(context, &event);
}

bool kmem_has_all_frees(const struct profile_info *info)
{
	const u64 both = BIT(KMEM_KFREE) | BIT(KMEM_CACHE_FREE);
	u64 whole = 0;

	for (u32 i = 0; i < info->event_count; i++) {
		const struct perf_event_attr *attr = &info->events[i].attr;

		/* An event that waits for an exec follows one command. */
		if (!attr->freq && attr->sample_period == 1 && !attr->enable_on_exec)
			whole |= BIT(event_kmem_kind(&info->events[i]));
	}
	return (whole & both) == both;
}
