// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/watch/allocations.h"

#include "util/heap/alloc_site.h"
#include "util/profile/alloc_events.h"
#include "util/profile/alloc_stream.h"
#include "util/record/bytes.h"
#include "util/record/records.h"

/* As records_add_raw_sample() makes it. */
struct batch_sample {
	struct perf_event_header header;
	u64 id, ip;
	u32 pid, tid;
	u64 time, cpu;
	u32 size;
	u8 batch[];
};

struct allocations {
	struct finder *finder;
	struct alloc_catalog *catalog;
	struct alloc_merge *merge;
	GHashTable *sizes; /* of the live blocks that may hold an instance, by their addresses */
	GMutex lock;
	GByteArray *queue;
};

/* Sites are told apart by their names, and only their types matter here. */
static const char *name_frame(void *context, struct code_address frame)
{
	char name[64];

	g_snprintf(name, sizeof(name), "%p %" PRIx64, frame.image, frame.address);
	return g_intern_string(name);
}

static void *on_stack(void *context, const struct alloc_event *event, const u64 *frames, u32 depth)
{
	struct allocations *allocations = context;
	struct code_address resolved[ALLOC_MAX_FRAMES] = {};
	struct image_place place;

	for (u32 i = 0; i < depth; i++) {
		if (machine_find_code(allocations->finder->machine, event->pid, false,
				      frames[i] - 1, &place))
			resolved[i] = (struct code_address){ place.image, place.address + 1 };
	}
	return alloc_catalog_stack(allocations->catalog, false, resolved, depth);
}

/*
 * A block is taken for an array only if it is long. A short one may be a header and its payload:
 *
 *	struct message *message = malloc(sizeof(*message) + length);
 */
static u64 count_objects(const struct type *type, u64 size)
{
	return size % type->size == 0 && size / type->size >= 8 && !type->is_open_ended
		       ? size / type->size
		       : 1;
}

static void on_event(void *context, const struct alloc_event *event)
{
	struct allocations *allocations = context;
	struct finder *finder = allocations->finder;
	void *key = GSIZE_TO_POINTER(event->address);

	if (event->is_free) {
		u64 size = GPOINTER_TO_SIZE(g_hash_table_lookup(allocations->sizes, key));

		roster_end_range(finder->roster, event->pid, event->address,
				 event->address + MAX(size, 1));
		g_hash_table_remove(allocations->sizes, key);
		return;
	}
	struct type *type = alloc_stack_trail(event->stack, event->size)->site->type;
	u32 before = finder->roster->instance_total;

	if (!type || !type->size || !type_is_record(type))
		return;
	finder_add_objects(finder, event->pid, type, event->address,
			   count_objects(type, event->size), TENURE_ALLOCATED);
	if (finder->roster->instance_total != before)
		g_hash_table_insert(allocations->sizes, key, GSIZE_TO_POINTER(event->size));
}

/* A free may be among what was lost, so objects must prove themselves from now on. */
static void on_lost(void *context, bool in_kernel, u64 time, u64 count)
{
	const GPtrArray *instances = ((struct allocations *)context)->finder->roster->instances;

	for (guint i = 0; i < instances->len; i++) {
		struct instance *instance = instances->pdata[i];

		if (instance->tenure == TENURE_ALLOCATED)
			instance->tenure = TENURE_SEEN;
	}
}

static void on_missed(void *context, u32 pid, enum alloc_miss miss, const char *name)
{
	if (ALLOC_MISS_IS_MIDWAY(miss))
		on_lost(context, false, 0, 1);
}

struct allocations *allocations_create(struct finder *finder)
{
	static const struct alloc_visitor visitor = { on_stack, on_event, on_lost, on_missed };
	struct allocations *allocations = g_new0(struct allocations, 1);

	allocations->finder = finder;
	allocations->catalog = alloc_catalog_create(&(struct alloc_resolver){
		finder->resolver.engine, finder->resolver.types, name_frame });
	allocations->merge = alloc_merge_create(&visitor, allocations);
	allocations->sizes = g_hash_table_new(NULL, NULL);
	allocations->queue = g_byte_array_new();
	g_mutex_init(&allocations->lock);
	return allocations;
}

void allocations_destroy(struct allocations *allocations)
{
	alloc_merge_destroy(allocations->merge);
	alloc_catalog_destroy(allocations->catalog);
	g_hash_table_unref(allocations->sizes);
	g_byte_array_unref(allocations->queue);
	g_mutex_clear(&allocations->lock);
	g_free(allocations);
}

void allocations_queue(struct allocations *allocations, const GByteArray *records)
{
	g_mutex_lock(&allocations->lock);
	bytes_add(allocations->queue, records->data, records->len);
	g_mutex_unlock(&allocations->lock);
}

void allocations_read(struct allocations *allocations)
{
	const struct perf_event_header *record;

	g_mutex_lock(&allocations->lock);
	g_autoptr(GByteArray) records = allocations->queue;

	allocations->queue = g_byte_array_new();
	g_mutex_unlock(&allocations->lock);
	if (allocations->finder->names_variable)
		return;
	for (size_t at = 0; (record = records_next(records, &at));) {
		const struct batch_sample *raw = (const void *)record;

		if (record->type == PERF_RECORD_SAMPLE)
			alloc_merge_add(allocations->merge,
					&(struct profile_sample){ .pid = raw->pid,
								  .tid = raw->tid,
								  .time = raw->time,
								  .raw_size = raw->size,
								  .raw = raw->batch });
	}
	alloc_merge_advance(allocations->merge, UINT64_MAX);
}
