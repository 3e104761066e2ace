// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/heap/heap.h"

#include "util/base/hash.h"
#include "util/heap/processes.h"
#include "util/profile/alloc_events.h"
#include "util/profile/alloc_stream.h"

/* KMALLOC_MAX_CACHE_SIZE with 4 KiB pages. */
#define LARGEST_SLAB_OBJECT 8192
#define QUEUE_SIZE 128

struct heap {
	struct alloc_catalog *catalog;
	heap_filter *admits;
	void *context;
	const struct profile_info *info;
	struct machine *machine;
	struct kmem_format *formats; /* for each event */
	bool *is_hidden;	     /* for each event: its samples are not to be charged */

	struct alloc_merge *merge; /* NULL unless it replays */
	struct alloc_event queue[QUEUE_SIZE];
	u32 queued;
	struct processes *processes;
	struct live_objects kernel;
	GHashTable *kernel_stacks; /* by a hash of their run-time addresses */
	/* Objects from up to these times may have been freed unseen. 0 if none can have been. */
	u64 user_doubt, kernel_doubt;
	u64 located_losses;
};

static void *resolve_stack(struct heap *heap, const struct alloc_event *event, const u64 *frames,
			   u32 depth)
{
	struct code_address resolved[ALLOC_MAX_FRAMES];
	struct image_place place;

	for (u32 i = 0; i < depth; i++) {
		/* A call that never returns may end its mapping. */
		if (machine_find_code(heap->machine, event->pid, event->in_kernel, frames[i] - 1,
				      &place))
			resolved[i] = (struct code_address){ place.image, place.address + 1 };
		else
			resolved[i] = (struct code_address){ NULL, frames[i] };
	}
	return alloc_catalog_stack(heap->catalog, event->in_kernel, resolved, depth);
}

/* The library sends each stack once, but the kernel every time. */
static void *on_stack(void *context, const struct alloc_event *event, const u64 *frames, u32 depth)
{
	struct heap *heap = context;
	u64 hash = 0;

	if (!event->in_kernel)
		return resolve_stack(heap, event, frames, depth);
	for (u32 i = 0; i < depth; i++)
		hash = hash_mix(hash, frames[i]);
	void *stack = g_hash_table_lookup(heap->kernel_stacks, GSIZE_TO_POINTER(hash));

	if (!stack) {
		stack = resolve_stack(heap, event, frames, depth);
		g_hash_table_insert(heap->kernel_stacks, GSIZE_TO_POINTER(hash), stack);
	}
	return stack;
}

static bool is_after_loss(const struct heap *heap, const struct live_object *object)
{
	u64 doubt = object->trail->stack->in_kernel ? heap->kernel_doubt : heap->user_doubt;

	return !doubt || object->time > doubt;
}

static void release(struct heap *heap, const struct live_object *object)
{
	if (!object->is_counted)
		return;
	object->trail->site->held_bytes -= object->size;
	heap->catalog->totals.held_bytes -= object->size;
}

static void sweep_away(const struct live_object *object, void *heap)
{
	release(heap, object);
}

static void count_unsure(const struct live_object *object, void *heap)
{
	release(heap, object);
	object->trail->counts.unsure_objects += object->is_counted;
	object->trail->counts.unsure_bytes += object->is_counted ? object->size : 0;
}

static void count_leftover(const struct live_object *object, void *heap)
{
	if (!object->is_counted || !is_after_loss(heap, object)) {
		count_unsure(object, heap);
		return;
	}
	release(heap, object);
	object->trail->counts.live_objects++;
	object->trail->counts.live_bytes += object->size;
}

static void settle(void *context, const struct live_objects *objects, enum process_end end)
{
	struct heap *heap = context;

	heap->catalog->totals.unfinished += end == PROCESS_OUTLASTS && objects->count;
	if (end == PROCESS_ESCAPES)
		live_objects_foreach(objects, count_unsure, heap);
	else
		live_objects_foreach(objects, end == PROCESS_EXECS ? sweep_away : count_leftover,
				     heap);
}

static void count(struct heap *heap, const struct live_object *object)
{
	struct alloc_totals *totals = &heap->catalog->totals;
	struct alloc_site *site = object->trail->site;

	object->trail->counts.allocations++;
	object->trail->counts.bytes += object->size;
	site->held_bytes += object->size;
	site->peak_bytes = MAX(site->peak_bytes, site->held_bytes);
	totals->held_bytes += object->size;
	totals->peak_bytes = MAX(totals->peak_bytes, totals->held_bytes);
}

/* @new has the address of @old, though no free came between. */
static void displace(struct heap *heap, const struct live_object *old,
		     const struct live_object *new)
{
	/* A kmalloc too large for a slab is traced twice: for itself, and then for its caller. */
	bool is_repeat = old->trail->stack->in_kernel && old->size == new->size &&
			 old->size > LARGEST_SLAB_OBJECT && old->trail != new->trail;

	release(heap, old);
	if (is_repeat && old->is_counted) {
		old->trail->counts.allocations--;
		old->trail->counts.bytes -= old->size;
	} else if (!is_repeat && is_after_loss(heap, old)) {
		old->trail->site->has_unseen_frees = true;
	}
}

static void add_object(struct heap *heap, struct live_objects *objects,
		       const struct alloc_event *event)
{
	struct live_object *old = live_objects_at(objects, event->address);
	struct live_object object = {
		.address = event->address,
		.size = event->size,
		.is_single = event->is_single,
		.is_counted = heap->admits(heap->context, event),
		.time = event->time,
		.trail = alloc_stack_trail(event->stack, event->size),
	};
	struct alloc_site *site = object.trail->site;

	if (old) {
		displace(heap, old, &object);
		live_objects_remove(objects, old);
	}
	site->has_odd_sizes |= site->type && event->size % site->type->size;
	if (object.is_counted)
		count(heap, &object);
	live_objects_add(objects, &object);
}

static void remove_object(struct heap *heap, struct live_objects *objects,
			  const struct alloc_event *event)
{
	struct live_object *object = live_objects_at(objects, event->address);

	if (object) {
		release(heap, object);
		live_objects_remove(objects, object);
	} else if (!event->in_kernel) {
		processes_drop_inherited(heap->processes, event->pid, event->address);
	}
}

static void prefetch_frees(struct heap *heap, bool is_second)
{
	for (u32 i = 0; i < heap->queued; i++) {
		const struct alloc_event *event = &heap->queue[i];
		struct live_objects *objects = event->is_free && !event->in_kernel
						       ? processes_peek(heap->processes, event->pid)
						       : NULL;

		if (objects)
			live_objects_prefetch(objects, event->address, is_second);
	}
}

/* Programs free in any order. Taking many events at once lets their cache misses overlap. */
static void apply_queue(struct heap *heap)
{
	prefetch_frees(heap, false);
	prefetch_frees(heap, true);
	for (u32 i = 0; i < heap->queued; i++) {
		const struct alloc_event *event = &heap->queue[i];
		struct live_objects *objects =
			event->in_kernel
				? &heap->kernel
				: processes_objects(heap->processes, event->pid, event->space);

		(event->is_free ? remove_object : add_object)(heap, objects, event);
	}
	heap->queued = 0;
}

static void on_event(void *context, const struct alloc_event *event)
{
	struct heap *heap = context;

	heap->queue[heap->queued++] = *event;
	if (heap->queued == QUEUE_SIZE)
		apply_queue(heap);
}

static void on_lost(void *context, bool in_kernel, u64 time, u64 lost)
{
	struct heap *heap = context;
	struct alloc_totals *totals = &heap->catalog->totals;
	u64 *doubt = in_kernel ? &heap->kernel_doubt : &heap->user_doubt;

	apply_queue(heap);
	*doubt = MAX(*doubt, time ?: UINT64_MAX);
	*(in_kernel ? &totals->lost_in_kernel : &totals->lost_in_user) += lost;
}

static void on_missed(void *context, u32 pid, enum alloc_miss miss, const char *name)
{
	struct heap *heap = context;

	apply_queue(heap);
	if (ALLOC_MISS_IS_MIDWAY(miss))
		processes_escape(heap->processes, pid);
	missed_programs_add(&heap->catalog->missed, miss, name);
}

static const struct alloc_visitor visitor = { on_stack, on_event, on_lost, on_missed };

/* In a recording of nothing else, the tracepoints stay samples like those of any other. */
static void choose_hidden_events(struct heap *heap)
{
	const struct profile_event *events = heap->info->events;
	bool has_others = false;

	for (u32 i = 0; i < heap->info->event_count; i++)
		has_others |=
			events[i].kind != EVENT_TRACEPOINT && events[i].kind != EVENT_SIDE_BAND;
	for (u32 i = 0; i < heap->info->event_count; i++)
		heap->is_hidden[i] = has_others ? event_tells_of_allocations(&events[i])
						: event_has_alloc_batches(&events[i]);
}

static void begin_replay(struct heap *heap, const struct profile *profile)
{
	struct alloc_totals *totals = &heap->catalog->totals;
	bool has_kernel = false;

	heap->merge = alloc_merge_create(&visitor, heap);
	/* A lost fork would make a process seem to end with one of its threads. */
	heap->processes = processes_create(settle, heap, !heap->info->counts.lost);
	heap->kernel_stacks = g_hash_table_new(NULL, NULL);
	heap->formats = g_new(struct kmem_format, heap->info->event_count);
	for (u32 i = 0; i < heap->info->event_count; i++) {
		heap->formats[i] = kmem_format_of(profile, i);
		has_kernel |= heap->formats[i].kind != KMEM_NONE;
	}
	totals->has_kernel |= has_kernel;
	totals->is_damaged |= heap->info->counts.is_damaged;
	if (has_kernel && !kmem_has_all_frees(heap->info)) {
		totals->lacks_kernel_frees = true;
		heap->kernel_doubt = UINT64_MAX;
	}
}

struct heap *heap_create(struct alloc_catalog *catalog, const struct profile *profile,
			 struct machine *machine, heap_filter *admits, void *context)
{
	struct heap *heap = g_new0(struct heap, 1);

	heap->catalog = catalog;
	heap->admits = admits;
	heap->context = context;
	heap->info = profile_info(profile);
	heap->machine = machine;
	heap->is_hidden = g_new(bool, heap->info->event_count);
	choose_hidden_events(heap);
	if (machine && (heap->info->gives & GIVES_ALLOCATIONS))
		begin_replay(heap, profile);
	return heap;
}

/* Whether it replays; if so, it is brought up to @time. */
static bool catch_up(struct heap *heap, u64 time)
{
	if (!heap->merge)
		return false;
	alloc_merge_advance(heap->merge, time);
	apply_queue(heap);
	return true;
}

void heap_finish(struct heap *heap)
{
	if (catch_up(heap, UINT64_MAX)) {
		/* perf counts some losses only at the end, with no time. */
		if (heap->info->counts.lost > heap->located_losses)
			on_lost(heap, true, 0, heap->info->counts.lost - heap->located_losses);
		settle(heap, &heap->kernel, PROCESS_EXITS);
		live_objects_clear(&heap->kernel);
		processes_destroy(heap->processes);
		alloc_merge_destroy(heap->merge);
		g_hash_table_unref(heap->kernel_stacks);
		g_free(heap->formats);
	}
	g_free(heap->is_hidden);
	g_free(heap);
}

bool heap_replays(const struct heap *heap)
{
	return heap->merge;
}

bool heap_hides(const struct heap *heap, u32 event)
{
	return heap->is_hidden[event];
}

void heap_take_sample(struct heap *heap, const struct profile_sample *sample)
{
	if (!catch_up(heap, sample->time))
		return;
	if (heap->formats[sample->event].kind)
		kmem_deliver(&heap->formats[sample->event], sample, &visitor, heap);
	else if (heap->is_hidden[sample->event])
		alloc_merge_add(heap->merge, sample);
}

void heap_mmap(struct heap *heap, const struct profile_mmap *map)
{
	if (catch_up(heap, map->time) && map->mode == CPU_MODE_KERNEL)
		g_hash_table_remove_all(heap->kernel_stacks);
}

void heap_comm(struct heap *heap, const struct profile_comm *comm)
{
	if (catch_up(heap, comm->time) && comm->is_exec)
		processes_exec(heap->processes, comm->pid);
}

void heap_fork(struct heap *heap, const struct profile_task *task)
{
	if (catch_up(heap, task->time) && !task->is_synthesized)
		processes_fork(heap->processes, task);
}

void heap_exit(struct heap *heap, const struct profile_task *task)
{
	if (catch_up(heap, task->time))
		processes_exit(heap->processes, task->pid);
}

/* These are losses from the kernel's rings, which the library's events do not go through. */
void heap_lost(struct heap *heap, const struct profile_lost *lost)
{
	if (!catch_up(heap, lost->time))
		return;
	heap->located_losses += lost->count;
	on_lost(heap, true, lost->time, lost->count);
}

bool heap_find(struct heap *heap, u32 pid, u64 address, struct heap_place *place)
{
	if (!heap->merge)
		return false;
	const struct live_object *object = address >> 63
						   ? live_objects_holding(&heap->kernel, address)
						   : processes_find(heap->processes, pid, address);

	if (!object)
		return false;
	*place = (struct heap_place){
		.site = object->trail->site,
		.offset = address - object->address,
		.size = object->size,
		.time = object->time,
		.is_single = object->is_single,
		.is_doubtful =
			!is_after_loss(heap, object) || object->trail->site->has_unseen_frees,
	};
	return true;
}
