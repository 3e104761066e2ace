// SPDX-License-Identifier: GPL-2.0-or-later
/* The layout of a sample, as <linux/perf_event.h> describes it. Every sample passes here. */
#include "util/profile/chain_marks.h"
#include "util/profile/data_source.h"
#include "util/profile/perf_file.h"

#define BRANCH_COUNTERS BIT(19) /* PERF_SAMPLE_BRANCH_COUNTERS, from Linux 6.8 */

struct sample_layout perf_sample_layout(u64 type)
{
	struct sample_layout layout = {};
	const struct {
		u64 field;
		u8 *word;
	} order[] = {
		{ PERF_SAMPLE_IDENTIFIER },
		{ PERF_SAMPLE_IP, &layout.ip },
		{ PERF_SAMPLE_TID, &layout.tid },
		{ PERF_SAMPLE_TIME, &layout.time },
		{ PERF_SAMPLE_ADDR, &layout.addr },
		{ PERF_SAMPLE_ID },
		{ PERF_SAMPLE_STREAM_ID },
		{ PERF_SAMPLE_CPU, &layout.cpu },
		{ PERF_SAMPLE_PERIOD, &layout.period },
	};
	u8 word = 1;

	for (size_t i = 0; i < G_N_ELEMENTS(order); i++) {
		if (!(type & order[i].field))
			continue;
		if (order[i].word)
			*order[i].word = word;
		type &= ~order[i].field;
		word++;
	}
	layout.head_size = word * sizeof(u64);
	layout.has_tail = type;
	return layout;
}

static inline u16 size_of(const void *record)
{
	struct perf_event_header header;

	memcpy(&header, record, sizeof(header));
	return header.size;
}

/*
 * The index of a sample's event, or -1 if it has none or is too short for that event's head. What
 * the recorder makes up has the id 0.
 */
static inline int sample_event(const struct perf_file *file, const void *record)
{
	int event = 0;

	if (file->sample_id_word) {
		if (size_of(record) / sizeof(u64) <= file->sample_id_word)
			return -1;
		u64 id = word_at(record, file->sample_id_word);

		event = perf_event_by_id(file, id);
		if (event < 0 && !id)
			event = 0;
	}
	return event < 0 || size_of(record) < file->sources[event].layout.head_size ? -1 : event;
}

static inline u64 word_or(const void *record, u8 word, u64 otherwise)
{
	return word ? word_at(record, word) : otherwise;
}

static inline void take_time(const struct perf_file *file, int event, const void *record, u64 *time)
{
	u64 own = word_or(record, file->sources[event].layout.time, PERF_NO_TIME);

	if (file->is_timed && own != PERF_NO_TIME)
		*time = own;
}

void perf_sample_time(const struct perf_file *file, const void *record, u64 *time)
{
	int event = sample_event(file, record);

	if (event >= 0)
		take_time(file, event, record, time);
}

/* A record is under 64 KiB, so a larger count overruns it without overflowing. */
static const void *take_words(struct cursor *body, u64 count, size_t words_each)
{
	return cursor_take(body, MIN(count, UINT16_MAX) * words_each * sizeof(u64));
}

static size_t time_words(u64 read_format)
{
	return !!(read_format & PERF_FORMAT_TOTAL_TIME_ENABLED) +
	       !!(read_format & PERF_FORMAT_TOTAL_TIME_RUNNING);
}

static struct cursor take_counters(struct cursor *body, u64 format)
{
	size_t words_each = 1 + !!(format & PERF_FORMAT_ID) + !!(format & PERF_FORMAT_LOST);
	u64 count = 1;

	/* A group has the times once, before its values; a lone event has them after its value. */
	if (format & PERF_FORMAT_GROUP) {
		count = cursor_u64(body);
		take_words(body, time_words(format), 1);
	} else {
		words_each += time_words(format);
	}
	const u8 *start = body->at;

	take_words(body, count, words_each);
	return cursor_over(start, body->at - start);
}

bool perf_next_counter(struct cursor *counters, u64 read_format, u64 *id, u64 *value)
{
	*value = cursor_u64(counters);
	if (!(read_format & PERF_FORMAT_GROUP))
		take_words(counters, time_words(read_format), 1);
	*id = read_format & PERF_FORMAT_ID ? cursor_u64(counters) : 0;
	if (read_format & PERF_FORMAT_LOST)
		cursor_u64(counters);
	return !counters->overrun;
}

static struct cursor take_branches(struct cursor *body, u64 branch_type)
{
	u64 count = cursor_u64(body);

	if (branch_type & PERF_SAMPLE_BRANCH_HW_INDEX)
		cursor_u64(body);
	const void *entries = take_words(body, count, 3);

	if (branch_type & BRANCH_COUNTERS)
		take_words(body, count, 1);
	return cursor_over(entries, entries ? count * sizeof(struct perf_branch_entry) : 0);
}

/* Returns the part that is in use. */
static struct cursor take_stack(struct cursor *body, struct cursor *whole)
{
	u64 room = cursor_u64(body);
	const void *bytes = cursor_take(body, room);
	u64 used = room ? cursor_u64(body) : 0;

	*whole = cursor_over(bytes, bytes ? room : 0);
	return cursor_over(bytes, MIN(used, room));
}

static void take_chain_marks(struct profile_sample *sample)
{
	u32 marks = 0;

	for (; sample->callchain && sample->callchain_length; sample->callchain_length--, marks++) {
		if (word_at(sample->callchain, sample->callchain_length - 1) != PERF_CONTEXT_USER)
			break;
	}
	sample->chain_end = !marks			 ? CHAIN_END_OUTERMOST
			    : marks == MARKS_OUT_OF_ROOM ? CHAIN_END_OUT_OF_ROOM
							 : CHAIN_END_UNSURE;
}

static void take_regs(struct cursor *body, const u8 *start, u64 mask, bool are_current,
		      struct sample_regs *regs)
{
	if (cursor_u64(body) == PERF_SAMPLE_REGS_ABI_NONE)
		return;
	bool is_aligned = (body->at - start) % sizeof(u64) == 0;
	const void *values = take_words(body, __builtin_popcountll(mask), 1);

	if (is_aligned && mask)
		*regs = (struct sample_regs){ mask, values, are_current };
}

/* The sample's registers are the user's at this point. */
static void offer_stack(struct perf_sample *sample, u64 abi, struct cursor stack)
{
	sample->user_stack.copy = (struct stack_sample){
		.regs_mask = sample->public.regs.mask,
		.regs = sample->public.regs.values,
		.bytes = stack.at,
		.size = abi == PERF_SAMPLE_REGS_ABI_64 ? cursor_left(&stack) : 0,
	};
	sample->user_stack.calls = (struct cursor){};
	sample->public.user_stack = &sample->user_stack;
}

/* Nothing after the cgroup is used, so fields added later do no harm. */
static void parse_late_fields(struct cursor *body, const struct perf_event_attr *attr,
			      const struct perf_source *source, struct perf_sample *whole)
{
	struct profile_sample *sample = &whole->public;
	const u8 *start = body->at;
	u64 type = attr->sample_type;

	if (type & PERF_SAMPLE_CALLCHAIN) {
		u64 length = cursor_u64(body);

		sample->callchain = take_words(body, length, 1);
		sample->callchain_length = sample->callchain ? MIN(length, UINT16_MAX) : 0;
		if (source->has_chain_marks)
			take_chain_marks(sample);
	}
	if (type & PERF_SAMPLE_RAW) {
		sample->raw_size = cursor_u32(body);
		sample->raw = cursor_take(body, sample->raw_size);
	}
	if (type & PERF_SAMPLE_BRANCH_STACK) {
		whole->user_stack = (struct user_stack){ .calls = take_branches(
								 body, attr->branch_sample_type) };
		sample->user_stack = source->has_call_stacks ? &whole->user_stack : NULL;
	}
	const u8 *abi = body->at;

	if (type & PERF_SAMPLE_REGS_USER)
		take_regs(body, start, attr->sample_regs_user,
			  sample->mode == CPU_MODE_USER && !source->has_late_user_regs,
			  &sample->regs);
	if (type & PERF_SAMPLE_STACK_USER) {
		struct cursor stack = take_stack(body, &whole->stack_room);

		if (source->has_stack_copies && sample->regs.mask && !body->overrun)
			offer_stack(whole, word_at(abi, 0), stack);
	}
	if (type & PERF_SAMPLE_WEIGHT_STRUCT) {
		u64 weights = cursor_u64(body);

		sample->latency = (u32)weights;
		sample->instruction_latency = weights >> 32;
	} else if (type & PERF_SAMPLE_WEIGHT) {
		sample->latency = cursor_u64(body);
	}
	if (source->repeats_latency)
		sample->latency = 0;
	if (type & PERF_SAMPLE_DATA_SRC)
		sample->data_source = cursor_u64(body);
	if (type & PERF_SAMPLE_TRANSACTION)
		cursor_u64(body);
	if (type & PERF_SAMPLE_REGS_INTR)
		take_regs(body, start, attr->sample_regs_intr,
			  sample->mode <= CPU_MODE_USER && !source->has_late_interrupt_regs,
			  &sample->regs);
	if (type & PERF_SAMPLE_CGROUP) {
		take_words(body, !!(type & PERF_SAMPLE_PHYS_ADDR), 1);
		sample->cgroup = cursor_u64(body);
	}
}

/* Flattened, so that the cursor stays in registers. */
static __attribute__((flatten)) bool parse_tail(const struct perf_file *file, int event,
						const void *record, struct perf_sample *sample)
{
	const struct perf_event_attr *attr = &file->profile->info.events[event].attr;
	const struct perf_source *source = &file->sources[event];
	struct cursor body = { (const u8 *)record + source->layout.head_size,
			       (const u8 *)record + size_of(record) };

	if (attr->sample_type & PERF_SAMPLE_READ)
		sample->counters = take_counters(&body, attr->read_format);
	parse_late_fields(&body, attr, source, sample);
	return !body.overrun;
}

/* Field by field: clearing the whole compiles to a `rep stos`, which costs more than parsing. */
static inline void clear_tail(struct perf_sample *sample)
{
	sample->counters.at = NULL;
	sample->public.data_source = sample->public.latency = sample->public.cgroup = 0;
	sample->public.instruction_latency = 0;
	sample->public.regs = (struct sample_regs){};
	sample->public.callchain = sample->public.raw = NULL;
	sample->public.callchain_length = sample->public.raw_size = 0;
	sample->public.user_stack = NULL;
	sample->public.chain_end = CHAIN_END_UNTOLD;
}

bool perf_check_sample(struct perf_file *file, const void *record, u64 *time)
{
	int event = sample_event(file, record);
	struct perf_sample sample;

	if (event < 0)
		return false;
	struct perf_source *source = &file->sources[event];

	if (source->layout.has_tail) {
		sample.public.mode = CPU_MODE_UNKNOWN;
		sample.public.data_source = sample.public.regs.mask = 0;
		if (!parse_tail(file, event, record, &sample))
			return false;
		if (!source->saw_memory_op && sample.public.data_source)
			source->saw_memory_op = data_source_op(sample.public.data_source);
	}
	take_time(file, event, record, time);
	return true;
}

bool perf_parse_sample(const struct perf_file *file, const struct perf_event_header *record,
		       struct perf_sample *whole)
{
	int index = sample_event(file, record);

	if (index < 0)
		return false;
	const struct profile_event *event = &file->profile->info.events[index];
	const struct perf_source *source = &file->sources[index];
	const struct sample_layout *layout = &source->layout;
	struct profile_sample *sample = &whole->public;
	u64 thread = word_or(record, layout->tid, UINT64_MAX);
	u64 usual_period = event->attr.freq ? 1 : event->attr.sample_period;

	sample->event = index;
	sample->mode = perf_mode_of(record->misc);
	sample->is_exact = (record->misc & PERF_RECORD_MISC_EXACT_IP) || source->is_always_exact;
	sample->ip = word_or(record, layout->ip, 0);
	sample->pid = thread;
	sample->tid = thread >> 32;
	sample->time = word_or(record, layout->time, 0);
	sample->data_address = word_or(record, layout->addr, 0);
	sample->cpu = word_or(record, layout->cpu, PROFILE_NO_ID);
	sample->period = word_or(record, layout->period, usual_period) ?: 1;
	if (source->period_unit)
		sample->period = sample->period * source->period_unit ?: 1;
	clear_tail(whole);
	return !layout->has_tail || parse_tail(file, index, record, whole);
}
