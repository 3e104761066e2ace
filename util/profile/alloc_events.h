/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Allocations and frees, the same whether they come from the preloaded library or the kernel. */
#pragma once

#include "util/profile/alloc_miss.h"
#include "util/profile/profile.h"

struct alloc_event {
	bool is_free, in_kernel;
	bool is_single; /* it is one object of a slab cache, and so no array */
	u32 pid, tid, cpu;
	u64 space;  /* in user space, it changes when the process execs */
	u64 cgroup; /* as in a sample; only the kernel's have one */
	u64 time, address;
	/* Only of an allocation. */
	u64 size;
	void *stack; /* what the visitor made of it */
};

struct alloc_visitor {
	/* Return something other than NULL to stand for these return addresses, innermost first. */
	void *(*stack)(void *context, const struct alloc_event *event, const u64 *frames,
		       u32 depth);
	void (*event)(void *context, const struct alloc_event *event);
	/* At least @count events are missing from before @time. */
	void (*lost)(void *context, bool in_kernel, u64 time, u64 count);
	/* A process is not followed, or no longer. This one may be NULL. */
	void (*missed)(void *context, u32 pid, enum alloc_miss miss, const char *name);
};

/* alloc_merge.c: the batches of all threads, as one stream in time order. */

struct alloc_merge;

bool event_has_alloc_batches(const struct profile_event *event);

struct alloc_merge *alloc_merge_create(const struct alloc_visitor *visitor, void *context);
void alloc_merge_destroy(struct alloc_merge *merge);

/* Take the batch in @sample. One that is damaged counts as lost, and never as an error. */
void alloc_merge_add(struct alloc_merge *merge, const struct profile_sample *sample);
/* Deliver the events up to and at @time. */
void alloc_merge_advance(struct alloc_merge *merge, u64 time);

/* kmem.c: the kernel's tracepoints. */

enum kmem_kind {
	KMEM_NONE,
	KMEM_KMALLOC,
	KMEM_CACHE_ALLOC,
	KMEM_KFREE,
	KMEM_CACHE_FREE,
};

struct tep_format_field;

/* Where one tracepoint has its fields. They belong to the profile, and are NULL if it lacks them.
 */
struct kmem_format {
	enum kmem_kind kind;
	struct tep_format_field *call_site, *address, *size;
};

enum kmem_kind event_kmem_kind(const struct profile_event *event);
struct kmem_format kmem_format_of(const struct profile *profile, u32 event);
void kmem_deliver(const struct kmem_format *format, const struct profile_sample *sample,
		  const struct alloc_visitor *visitor, void *context);
/* Whether the recording has every free that the kernel traces, and not just those of some tasks. */
bool kmem_has_all_frees(const struct profile_info *info);

static inline bool event_tells_of_allocations(const struct profile_event *event)
{
	return event_has_alloc_batches(event) || event_kmem_kind(event);
}
