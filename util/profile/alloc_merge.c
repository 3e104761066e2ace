// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A batch has the time of its first event, so it comes before anything that it overlaps. It waits
 * here, and is decoded as its events fall due.
 */
#include "util/profile/alloc_events.h"
#include "util/profile/alloc_stream.h"

struct stream {
	u64 next_sequence;
	GPtrArray *stacks; /* by slot */

	/* The batch in progress, if @bytes is set. */
	void *bytes;
	struct cursor rest;
	struct alloc_batch batch;
	struct alloc_event event;
	struct alloc_op op; /* the next to deliver */
};

struct alloc_merge {
	const struct alloc_visitor *visitor;
	void *context;
	struct stream *streams[ALLOC_MAX_STREAMS];
	/* Those with a batch in progress, by the time of the next operation, latest first. */
	struct stream *waiting[ALLOC_MAX_STREAMS];
	u32 waiting_count;
};

bool event_has_alloc_batches(const struct profile_event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE &&
	       event->attr.config == PERF_COUNT_SW_DUMMY && (event->fields & PERF_SAMPLE_RAW) &&
	       g_str_equal(event->name, ALLOC_EVENT_NAME);
}

struct alloc_merge *alloc_merge_create(const struct alloc_visitor *visitor, void *context)
{
	struct alloc_merge *merge = g_new0(struct alloc_merge, 1);

	merge->visitor = visitor;
	merge->context = context;
	return merge;
}

void alloc_merge_destroy(struct alloc_merge *merge)
{
	for (u32 i = 0; i < ALLOC_MAX_STREAMS; i++) {
		if (!merge->streams[i])
			continue;
		g_ptr_array_unref(merge->streams[i]->stacks);
		g_free(merge->streams[i]->bytes);
		g_free(merge->streams[i]);
	}
	g_free(merge);
}

/* What is missing may have given any slot another stack. */
static void report_gap(struct alloc_merge *merge, struct stream *stream)
{
	g_ptr_array_set_size(stream->stacks, 0);
	merge->visitor->lost(merge->context, false, stream->batch.time, 1);
}

/* False at the end of the batch. */
static bool read_op(struct alloc_merge *merge, struct stream *stream)
{
	if (!alloc_batch_read_op(&stream->batch, &stream->rest, &stream->op))
		report_gap(merge, stream);
	else if (stream->op.kind != ALLOC_OP_END)
		return true;
	g_clear_pointer(&stream->bytes, g_free);
	return false;
}

static void deliver(struct alloc_merge *merge, struct stream *stream)
{
	const struct alloc_visitor *visitor = merge->visitor;
	const struct alloc_op *op = &stream->op;
	struct alloc_event *event = &stream->event;
	GPtrArray *stacks = stream->stacks;

	event->is_free = op->kind == ALLOC_OP_FREE;
	event->time = op->time;
	event->address = op->address;
	if (op->kind == ALLOC_OP_FREE) {
		visitor->event(merge->context, event);
	} else if (op->kind == ALLOC_OP_ALLOC) {
		event->size = op->size;
		event->stack = op->slot < stacks->len ? stacks->pdata[op->slot] : NULL;
		if (!event->stack)
			event->stack = visitor->stack(merge->context, event, op->frames, 0);
		visitor->event(merge->context, event);
	} else if (op->kind == ALLOC_OP_STACK) {
		g_ptr_array_set_size(stacks, (int)MAX(stacks->len, op->slot + 1));
		stacks->pdata[op->slot] =
			visitor->stack(merge->context, event, op->frames, op->depth);
	} else if (op->kind == ALLOC_OP_LOST) {
		visitor->lost(merge->context, false, op->time, op->size);
	} else if (visitor->missed) {
		visitor->missed(merge->context, event->pid, op->miss, op->name);
	}
}

/* When the next operation is due. A stack is of the mappings at the allocation that follows it. */
static u64 due_time(const struct stream *stream)
{
	if (stream->op.kind != ALLOC_OP_STACK)
		return stream->op.time;
	struct alloc_batch batch = stream->batch;
	struct cursor rest = stream->rest;
	struct alloc_op next;

	return alloc_batch_read_op(&batch, &rest, &next) ? next.time : stream->op.time;
}

/* Few threads run at once, and those are near the end, so this beats a heap. */
static void enqueue(struct alloc_merge *merge, struct stream *stream)
{
	u32 at = merge->waiting_count++;

	stream->op.time = due_time(stream);
	for (; at && merge->waiting[at - 1]->op.time <= stream->op.time; at--)
		merge->waiting[at] = merge->waiting[at - 1];
	merge->waiting[at] = stream;
}

void alloc_merge_advance(struct alloc_merge *merge, u64 time)
{
	while (merge->waiting_count && merge->waiting[merge->waiting_count - 1]->op.time <= time) {
		struct stream *stream = merge->waiting[--merge->waiting_count];

		deliver(merge, stream);
		if (read_op(merge, stream))
			enqueue(merge, stream);
	}
}

void alloc_merge_add(struct alloc_merge *merge, const struct profile_sample *sample)
{
	struct cursor payload = cursor_over(sample->raw, sample->raw_size);
	struct alloc_batch batch = { .time = sample->time };

	if (!alloc_batch_read_head(&batch, &payload)) {
		merge->visitor->lost(merge->context, false, sample->time, 1);
		return;
	}
	struct stream *stream = merge->streams[batch.stream];

	if (!stream) {
		stream = merge->streams[batch.stream] = g_new0(struct stream, 1);
		stream->stacks = g_ptr_array_new();
	}
	/* In a sound file, all of the stream's last batch is due by now. */
	while (stream->bytes)
		alloc_merge_advance(merge, stream->op.time);
	stream->batch = batch;
	if (!batch.sequence)
		g_ptr_array_set_size(stream->stacks, 0);
	else if (batch.sequence != stream->next_sequence)
		report_gap(merge, stream);
	stream->next_sequence = batch.sequence + 1;
	stream->event = (struct alloc_event){
		.pid = sample->pid, .tid = sample->tid, .cpu = PROFILE_NO_ID, .space = batch.space
	};
	stream->bytes = g_memdup2(payload.at, cursor_left(&payload));
	stream->rest = cursor_over(stream->bytes, cursor_left(&payload));
	if (read_op(merge, stream))
		enqueue(merge, stream);
}
