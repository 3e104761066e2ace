// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/preload/windows.h"

#include <sys/mman.h>

#include "util/preload/system.h"

/* The address space that the walk to a ring takes for a moment. It may be limited, or locked. */
#define STEP (4 * sizeof(struct ring_storage))
#define PAGE_SHIFT 12
#define OWNER_BITS 28

/*
 * For each ring, the number of the page where it is mapped and the low bits of its owner; or 0. It
 * is one word so that threads need no lock. It is stored after mapping and cleared before
 * unmapping, as a fork may come at any time.
 */
static _Atomic uint64_t windows[SHARED_RINGS];

static uint64_t make_window(long address, uint64_t owner)
{
	return (uint64_t)address >> PAGE_SHIFT << OWNER_BITS | owner % (1 << OWNER_BITS);
}

static long window_address(uint64_t window)
{
	return (long)(window >> OWNER_BITS << PAGE_SHIFT);
}

/*
 * With an old size of 0, mremap() makes a second mapping of shared memory, which may reach further
 * into it than the first. Walking along the pool like that needs no permission, so it still works
 * once the process has changed its user, its root or its IPC namespace.
 */
static long map_storage(const struct shared *shared, uint32_t index)
{
	size_t offset = pool_offset(0) - LARGEST_PAGE, end = pool_offset(index + 1), kept = 0;
	long foothold = (long)shared + (long)offset;

	for (;;) {
		bool is_last = end - offset <= STEP + sizeof(struct ring_storage);
		size_t size = is_last ? end - offset : STEP;
		long copy = SYSTEM_CALL(mremap, foothold, 0, size, MREMAP_MAYMOVE);

		if (kept)
			SYSTEM_CALL(munmap, foothold, kept);
		if (copy < 0)
			return 0;
		kept = is_last ? sizeof(struct ring_storage) : LARGEST_PAGE;
		SYSTEM_CALL(munmap, copy, size - kept);
		foothold = copy + (long)(size - kept);
		offset += size - kept;
		if (is_last)
			return foothold;
	}
}

struct ring_storage *windows_map(const struct shared *shared, uint32_t index)
{
	const struct shared_ring *rings = shared->rings;
	long address = window_address(atomic_exchange(&windows[index], 0));

	for (uint32_t i = 0; i < shared->rings_used; i++) {
		uint64_t window = windows[i];
		long old = window_address(window);

		if (!window || (window == make_window(old, rings[i].owner) &&
				rings[i].space == rings[index].space))
			continue;
		if (atomic_compare_exchange_strong(&windows[i], &window, 0))
			SYSTEM_CALL(munmap, old, sizeof(struct ring_storage));
	}
	address = address ?: map_storage(shared, index);
	if (address)
		windows[index] = make_window(address, rings[index].owner);
	return (struct ring_storage *)address;
}
