// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/time_order.h"

#include "util/base/error.h"
#include "util/base/progress.h"

#define CHUNK_SIZE (32 << 10)
#define MAX_CHUNKS (8 << 20)

/* Records that follow each other in a file. All but the last are multiples of 8 bytes. */
struct chunk {
	const struct input *input;
	u64 offset;
	u64 first_time, earliest_time;
	u32 size;
	u32 serial; /* in the order of adding, which settles ties */
};

struct time_order {
	GArray *chunks;
	struct chunk *last;
	size_t memory;
};

struct entry {
	u64 time;
	const struct perf_event_header *record;
};

struct loaded_chunk {
	u32 run_count; /* that are not used up */
	size_t memory;
	struct entry *entries;
	u64 bytes[];
};

/* Entries of one chunk whose times ascend. */
struct run {
	u64 time; /* of @next */
	u64 rank; /* the chunk's serial, then the run's place in it */
	const struct entry *next, *end;
	struct loaded_chunk *chunk;
};

struct merge {
	const struct time_order_client *client;
	void *context;
	GArray *heap;	       /* of struct run, earliest first */
	struct entry *scratch; /* room for the entries of any chunk */
	size_t memory;
	u64 now, late;
};

struct time_order *time_order_create(size_t memory)
{
	struct time_order *order = g_new0(struct time_order, 1);

	order->chunks = g_array_new(false, false, sizeof(struct chunk));
	order->memory = memory;
	return order;
}

void time_order_destroy(struct time_order *order)
{
	g_array_unref(order->chunks);
	g_free(order);
}

static bool extend(struct chunk *chunk, const struct input *input, u64 offset, u16 size)
{
	if (!chunk || chunk->input != input || chunk->offset + chunk->size != offset ||
	    chunk->size >= CHUNK_SIZE || chunk->size % 8)
		return false;
	chunk->size += size;
	return true;
}

bool time_order_add(struct time_order *order, const struct input *input, u64 offset, u16 size,
		    u64 time)
{
	if (extend(order->last, input, offset, size)) {
		order->last->earliest_time = MIN(order->last->earliest_time, time);
		return true;
	}
	struct chunk chunk = { input, offset, time, time, size, order->chunks->len };

	if (chunk.serial == MAX_CHUNKS)
		return false;
	g_array_append_val(order->chunks, chunk);
	order->last = &g_array_index(order->chunks, struct chunk, chunk.serial);
	return true;
}

void time_order_pass_over(struct time_order *order, const struct input *input, u64 offset, u16 size)
{
	extend(order->last, input, offset, size);
}

static bool is_before(const struct run *a, const struct run *b)
{
	/* Without branches, which would be guessed wrong half the time. */
	return (a->time < b->time) | ((a->time == b->time) & (a->rank < b->rank));
}

static void heap_push(GArray *heap, struct run run)
{
	guint at = heap->len;
	struct run *runs = (struct run *)g_array_set_size(heap, at + 1)->data;

	for (; at && is_before(&run, &runs[(at - 1) / 2]); at = (at - 1) / 2)
		runs[at] = runs[(at - 1) / 2];
	runs[at] = run;
}

/* Put the first run, which now has @time, where it belongs. */
static void heap_settle(GArray *heap, u64 time)
{
	struct run *runs = (struct run *)heap->data;
	struct run moved = { time, runs->rank, runs->next, runs->end, runs->chunk };
	guint at = 0;

	for (guint child; (child = 2 * at + 1) < heap->len; at = child) {
		child += child + 1 < heap->len && is_before(&runs[child + 1], &runs[child]);
		if (!is_before(&runs[child], &moved))
			break;
		runs[at] = runs[child];
	}
	runs[at] = moved;
}

/* List the wanted records in @merge->scratch. Returns their number, or -1 if they have changed. */
static ssize_t list_entries(struct merge *merge, const struct chunk *chunk, const u8 *bytes)
{
	u64 time = chunk->first_time;
	ssize_t count = 0;

	for (u32 at = 0; at < chunk->size;) {
		const struct perf_event_header *record = (const void *)(bytes + at);
		u32 left = chunk->size - at;

		if (at % 8 || left < sizeof(*record) || record->size < sizeof(*record) ||
		    record->size > left)
			return -1;
		if (merge->client->get_time(merge->context, record, &time))
			merge->scratch[count++] = (struct entry){ time, record };
		at += record->size;
	}
	return count;
}

static void push_runs(struct merge *merge, struct loaded_chunk *loaded, u32 serial, size_t count)
{
	const struct entry *entries = loaded->entries;

	for (size_t start = 0, end = 1; start < count; start = end++) {
		while (end < count && entries[end].time >= entries[end - 1].time)
			end++;
		heap_push(merge->heap, (struct run){ entries[start].time, (u64)serial << 32 | start,
						     entries + start, entries + end, loaded });
		loaded->run_count++;
	}
}

static bool load(struct merge *merge, const struct chunk *chunk, GError **error)
{
	struct loaded_chunk *loaded = g_malloc(sizeof(*loaded) + chunk->size);
	ssize_t count = -1;

	if (input_read(chunk->input, chunk->offset, loaded->bytes, chunk->size) == chunk->size)
		count = list_entries(merge, chunk, (const u8 *)loaded->bytes);
	if (count <= 0) {
		g_free(loaded);
		return !count || error_set(error, "%s changed while it was being read; try again",
					   chunk->input->name);
	}
	loaded->entries = g_memdup2(merge->scratch, count * sizeof(struct entry));
	loaded->run_count = 0;
	push_runs(merge, loaded, chunk->serial, count);
	loaded->memory = sizeof(*loaded) + chunk->size + count * sizeof(struct entry) +
			 loaded->run_count * sizeof(struct run);
	merge->memory += loaded->memory;
	return true;
}

static void drop_first_run(struct merge *merge)
{
	struct loaded_chunk *loaded = g_array_index(merge->heap, struct run, 0).chunk;

	g_array_remove_index_fast(merge->heap, 0);
	if (--loaded->run_count)
		return;
	merge->memory -= loaded->memory;
	g_free(loaded->entries);
	g_free(loaded);
}

static void deliver_first(struct merge *merge)
{
	struct run *run = (struct run *)merge->heap->data;

	if (run->time < merge->now)
		merge->late++;
	else
		merge->now = run->time;
	merge->client->deliver(merge->context, run->next->record);
	if (++run->next == run->end) {
		drop_first_run(merge);
	} else {
		/* The other runs go first, which gives these two lines time to arrive. */
		__builtin_prefetch(run->next->record);
		__builtin_prefetch((const u8 *)run->next->record + 64);
	}
	if (merge->heap->len)
		heap_settle(merge->heap, run->next->time);
}

static int compare_chunks(const void *left, const void *right)
{
	const struct chunk *a = left, *b = right;

	if (a->earliest_time != b->earliest_time)
		return a->earliest_time < b->earliest_time ? -1 : 1;
	return (a->serial > b->serial) - (a->serial < b->serial);
}

static size_t most_entries(const struct time_order *order)
{
	size_t largest = 0;

	for (guint i = 0; i < order->chunks->len; i++)
		largest = MAX(largest, g_array_index(order->chunks, struct chunk, i).size);
	return largest / sizeof(struct perf_event_header) + 1;
}

bool time_order_run(const struct time_order *order, const struct time_order_client *client,
		    void *context, u64 *late, GError **error)
{
	g_autoptr(GArray) heap = g_array_new(false, false, sizeof(struct run));
	g_autofree struct entry *scratch = g_new(struct entry, most_entries(order));
	struct merge merge = { client, context, heap, scratch };
	struct progress *progress = progress_create("Reading samples", order->chunks->len);
	bool ok = true;

	g_array_sort(order->chunks, compare_chunks);
	for (guint i = 0; ok && i < order->chunks->len; i++) {
		const struct chunk *chunk = &g_array_index(order->chunks, struct chunk, i);
		struct run start = { chunk->earliest_time, (u64)chunk->serial << 32 };

		while (heap->len && (is_before((struct run *)heap->data, &start) ||
				     merge.memory > order->memory))
			deliver_first(&merge);
		ok = load(&merge, chunk, error);
		progress_advance(progress, 1);
	}
	while (heap->len)
		deliver_first(&merge);
	progress_destroy(progress);
	*late = merge.late;
	return ok;
}
