// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/ring.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/profile/perf_format.h"
#include "util/record/bytes.h"

/* Writable, which tells the kernel to stop at our tail and not to overwrite. */
static void *map(int fd, size_t size, off_t offset)
{
	void *area = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset);

	return area == MAP_FAILED ? NULL : area;
}

int ring_map(struct ring *ring, int fd, size_t data_size, size_t trace_size)
{
	size_t page = getpagesize();

	*ring = (struct ring){ .data_size = data_size, .trace_size = trace_size };
	ring->control = map(fd, page + data_size, 0);
	if (!ring->control)
		return errno;
	ring->data = (u8 *)ring->control + page;
	if (!trace_size)
		return 0;
	ring->control->aux_offset = page + data_size;
	ring->control->aux_size = trace_size;
	ring->trace = map(fd, trace_size, page + data_size);

	int code = ring->trace ? 0 : errno;

	if (code)
		ring_unmap(ring);
	return code;
}

void ring_unmap(struct ring *ring)
{
	if (ring->trace)
		munmap(ring->trace, ring->trace_size);
	if (ring->control)
		munmap(ring->control, getpagesize() + ring->data_size);
	*ring = (struct ring){};
}

static void take(const u8 *area, size_t size, const __u64 *head, __u64 *tail, GByteArray *out)
{
	u64 end = __atomic_load_n(head, __ATOMIC_ACQUIRE);
	size_t length = MIN(end - *tail, size), start = (end - length) & (size - 1);
	size_t before_wrap = MIN(length, size - start);

	if (!length)
		return;
	bytes_add(out, area + start, before_wrap);
	bytes_add(out, area, length - before_wrap);
	__atomic_store_n(tail, end, __ATOMIC_RELEASE);
}

void ring_take_records(struct ring *ring, GByteArray *records)
{
	guint before = records->len;

	take(ring->data, ring->data_size, &ring->control->data_head, &ring->control->data_tail,
	     records);
	if (records->len > before)
		ring->was_full = records->len - before + UINT16_MAX >= ring->data_size;
}

u64 ring_take_trace(struct ring *ring, GByteArray *trace)
{
	u64 before = ring->control->aux_tail;

	take(ring->trace, ring->trace_size, &ring->control->aux_head, &ring->control->aux_tail,
	     trace);
	return before;
}

void ring_describe_clock(const struct ring *ring, GByteArray *records)
{
	const volatile struct perf_event_mmap_page *control = ring->control;
	struct perf_record_time_conv record;
	u32 sequence;

	do {
		sequence = control->lock;
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
		record = (struct perf_record_time_conv){
			.header = { .type = PERF_RECORD_TIME_CONV, .size = sizeof(record) },
			.time_shift = control->time_shift,
			.time_mult = control->time_mult,
			.time_zero = control->time_zero,
			.time_cycles = control->time_cycles,
			.time_mask = control->time_mask,
			.cap_user_time_zero = control->cap_user_time_zero,
			.cap_user_time_short = control->cap_user_time_short,
		};
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
	} while (sequence % 2 || sequence != control->lock);
	if (record.cap_user_time_zero)
		bytes_add(records, &record, sizeof(record));
}
