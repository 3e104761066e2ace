// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/stack_samples.h"

#include "util/profile/chain_marks.h"
#include "util/record/bytes.h"

/* The fields of a sample, in their order. */
struct sample_parts {
	struct cursor head, chain, raw;
	u64 abi;
	struct stack_sample stack;
	struct cursor tail, cgroup;
};

static struct cursor take_part(struct cursor *body, u64 size)
{
	const void *start = cursor_take(body, size);

	return cursor_over(start, start ? size : 0);
}

static void split_sample(const struct perf_event_header *sample, const struct event *event,
			 struct sample_parts *parts)
{
	const u64 words = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			  PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU |
			  PERF_SAMPLE_PERIOD;
	const struct perf_event_attr *attr = &event->attr;
	struct cursor body = cursor_over(sample + 1, sample->size - sizeof(*sample));
	struct stack_sample *stack = &parts->stack;

	parts->head =
		take_part(&body, __builtin_popcountll(attr->sample_type & words) * sizeof(u64));
	parts->chain = take_part(&body, cursor_u64(&body) * sizeof(u64));
	if (attr->sample_type & PERF_SAMPLE_RAW) {
		struct cursor size = body;

		parts->raw = take_part(&body, sizeof(u32) + cursor_u32(&size));
	}
	parts->abi = cursor_u64(&body);
	if (parts->abi != PERF_SAMPLE_REGS_ABI_NONE)
		stack->regs = cursor_take(&body, __builtin_popcountll(attr->sample_regs_user) *
							 sizeof(u64));
	stack->regs_mask = stack->regs ? attr->sample_regs_user : 0;

	u64 room = cursor_u64(&body);

	stack->bytes = cursor_take(&body, room);
	u64 filled = room ? cursor_u64(&body) : 0;

	/* The rules of 64-bit code say nothing of a 32-bit task's stack. */
	stack->size = parts->abi == PERF_SAMPLE_REGS_ABI_64 ? MIN(filled, room) : 0;
	parts->tail = body;
	if (event->stack_timing != STACK_LATE || event->keeps_interrupt_regs)
		return;
	/* The registers come after the weight and the data source, and before the cgroup. */
	const u64 kept = PERF_SAMPLE_WEIGHT_TYPE | PERF_SAMPLE_DATA_SRC;

	parts->tail =
		take_part(&body, __builtin_popcountll(attr->sample_type & kept) * sizeof(u64));
	if ((attr->sample_type & PERF_SAMPLE_CGROUP) && cursor_left(&body) >= sizeof(u64))
		parts->cgroup = cursor_over(body.end - sizeof(u64), sizeof(u64));
}

static void add_part(GByteArray *records, struct cursor part)
{
	bytes_add(records, part.at, cursor_left(&part));
}

void stack_sample_unwind(const struct perf_event_header *sample, const struct event *event,
			 const struct unwind_options *options, GArray *chain, GByteArray *records)
{
	static const u8 marks[] = { [UNWIND_WHOLE] = 0,
				    [UNWIND_OUT_OF_ROOM] = MARKS_OUT_OF_ROOM,
				    [UNWIND_UNSURE] = MARKS_UNSURE };
	struct sample_parts parts = {};

	split_sample(sample, event, &parts);
	parts.stack.interrupt_pc = unwind_copy_kernel_part(parts.chain, g_array_set_size(chain, 0));
	/* A sample in the kernel has the user's registers from when the task entered it. */
	if ((sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER)
		parts.stack.timing = event->stack_timing;
	/* A kernel thread has no user's part. */
	if (parts.stack.regs) {
		for (u8 left = marks[unwind_stack(options, &parts.stack, chain)]; left; left--)
			g_array_append_val(chain, (u64){ PERF_CONTEXT_USER });
	}
	size_t start = bytes_begin_record(records, PERF_RECORD_SAMPLE, sample->misc);

	add_part(records, parts.head);
	bytes_add_u64(records, chain->len);
	bytes_add(records, chain->data, chain->len * sizeof(u64));
	add_part(records, parts.raw);
	add_part(records, parts.tail);
	add_part(records, parts.cgroup);
	bytes_end_record(records, start);
}
