// SPDX-License-Identifier: GPL-2.0-or-later
/* Batches of allocations, each after a byte of size and one of delay, into a table of objects. */
#include "util/base/cursor.h"
#include "util/heap/live_objects.h"
#include "util/profile/alloc_events.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void *on_stack(void *context, const struct alloc_event *event, const u64 *frames, u32 depth)
{
	g_free(g_memdup2(frames, depth * sizeof(*frames)));
	return context;
}

static void on_event(void *context, const struct alloc_event *event)
{
	struct live_objects *objects = context;
	struct live_object *old = live_objects_at(objects, event->address);
	struct live_object object = { event->address, event->size };

	if (old)
		live_objects_remove(objects, old);
	g_assert(!live_objects_at(objects, event->address));
	if (event->is_free)
		return;
	g_assert(event->stack == context);
	live_objects_add(objects, &object);
	g_assert(!object.size ||
		 live_objects_holding(objects, object.address)->size == object.size);
	live_objects_holding(objects, object.address + object.size);
}

static void on_lost(void *context, bool in_kernel, u64 time, u64 count)
{
	g_assert(!in_kernel);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static const struct alloc_visitor visitor = { on_stack, on_event, on_lost };
	struct live_objects objects = {};
	struct alloc_merge *merge = alloc_merge_create(&visitor, &objects);
	struct cursor input = cursor_over(data, size);
	struct profile_sample sample = {};

	while (cursor_left(&input)) {
		u8 wanted = cursor_u8(&input);

		sample.time += cursor_u8(&input);
		sample.raw_size = MIN(wanted, cursor_left(&input));
		sample.raw = cursor_take(&input, sample.raw_size);
		alloc_merge_advance(merge, sample.time);
		alloc_merge_add(merge, &sample);
	}
	alloc_merge_advance(merge, UINT64_MAX);
	alloc_merge_destroy(merge);
	live_objects_clear(&objects);
	return 0;
}
