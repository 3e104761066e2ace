// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/base/perf_clock.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Cause a page fault, and read the time of its sample. */
static u64 time_page_fault(const struct perf_event_mmap_page *ring, size_t page_size)
{
	volatile u8 *page =
		mmap(NULL, page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const struct perf_event_header *first = (const void *)((const u8 *)ring + page_size);

	if (page == MAP_FAILED)
		return 0;
	*page = 1;
	munmap((void *)page, page_size);
	if (!__atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE) ||
	    first->type != PERF_RECORD_SAMPLE)
		return 0;
	return *(const u64 *)(first + 1);
}

u64 perf_clock_now(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_PAGE_FAULTS,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_TIME,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	int fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	size_t page_size = getpagesize();

	if (fd < 0)
		return 0;
	void *ring = mmap(NULL, 2 * page_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	close(fd);
	if (ring == MAP_FAILED)
		return 0;
	u64 now = time_page_fault(ring, page_size);

	munmap(ring, 2 * page_size);
	return now;
}
