// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/watch/journal.h"

#include <linux/hw_breakpoint.h>

#include "util/record/bytes.h"
#include "util/record/records.h"

/* The kernel counts its ids up from 1. */
#define FIRST_OWN_ID BIT(62)

static struct event *add_event(struct plan *plan, char *name, const char *purpose)
{
	struct event *event = event_create();
	const struct perf_event_attr *common = &plan->tracker->attr;

	event->name = name;
	event->purpose = purpose;
	event->attr.sample_period = 1;
	event->attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
				  PERF_SAMPLE_CPU | PERF_SAMPLE_RAW;
	event->attr.sample_id_all = event->attr.disabled = 1;
	event->attr.read_format = common->read_format;
	event->attr.inherit = common->inherit;
	event->attr.use_clockid = common->use_clockid;
	event->attr.clockid = common->clockid;
	g_array_append_val(event->ids, (u64){ FIRST_OWN_ID + plan->events->len });
	g_ptr_array_add(plan->events, event);
	return event;
}

void journal_init(struct journal *journal, struct plan *plan, const char *name)
{
	*journal = (struct journal){ .records = g_byte_array_new() };
	g_mutex_init(&journal->lock);
	journal->hits = add_event(plan, g_strconcat(WATCH_EVENT_PREFIX, name, NULL),
				  "the hits of debug registers that move from member to member");
	journal->log = add_event(plan, g_strdup(WATCH_LOG_EVENT_NAME),
				 "says what was watched, and for how long");

	struct perf_event_attr *hits = &journal->hits->attr, *log = &journal->log->attr;

	hits->type = PERF_TYPE_BREAKPOINT;
	hits->bp_type = HW_BREAKPOINT_RW;
	hits->bp_len = HW_BREAKPOINT_LEN_1;
	hits->sample_type |= RAW_SAMPLE_FIELDS;
	hits->sample_regs_intr = plan->options.arch->perf_regs_mask;
	hits->exclude_kernel = 1;
	log->type = PERF_TYPE_SOFTWARE;
	log->config = PERF_COUNT_SW_DUMMY;
	log->exclude_kernel = 1;
	for (guint i = 0; i < plan->events->len; i++)
		((struct event *)plan->events->pdata[i])->attr.sample_type |=
			PERF_SAMPLE_IDENTIFIER;
}

void journal_set_kernel(struct journal *journal)
{
	journal->hits->attr.exclude_kernel = 0;
	journal->hits->attr.exclude_user = 1;
}

void journal_deinit(struct journal *journal)
{
	g_byte_array_unref(journal->records);
	g_mutex_clear(&journal->lock);
}

void journal_add_entry(struct journal *journal, const void *entry, size_t size)
{
	g_mutex_lock(&journal->lock);
	records_add_raw_sample(journal->records, journal->log, 0, 0, journal->time, entry, size);
	g_mutex_unlock(&journal->lock);
}

void journal_add_hit(struct journal *journal, const struct raw_sample *hit, struct watch_tag tag)
{
	GByteArray *records = journal->records;
	size_t head_size = offsetof(struct raw_sample, regs_abi);
	struct raw_sample head = *hit;

	head.id = g_array_index(journal->hits->ids, u64, 0);
	g_mutex_lock(&journal->lock);
	size_t start = records->len;

	bytes_add(records, &head, head_size);
	/* Raw data is padded so that, with its size, it fills whole words. */
	bytes_add_u32(records, sizeof(tag) + sizeof(u32));
	bytes_add(records, &tag, sizeof(tag));
	bytes_add_u32(records, 0);
	bytes_add(records, (const u8 *)hit + head_size, hit->header.size - head_size);
	bytes_end_record(records, start);
	g_mutex_unlock(&journal->lock);
}

void journal_take(struct journal *journal, GByteArray *records)
{
	g_mutex_lock(&journal->lock);
	bytes_add(records, journal->records->data, journal->records->len);
	g_byte_array_set_size(journal->records, 0);
	g_mutex_unlock(&journal->lock);
}
