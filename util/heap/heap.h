/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One input's allocations, replayed in time order beside its samples: which objects are live at
 * each moment, in each process and in the kernel. The counts go into a catalog.
 */
#pragma once

#include "util/heap/alloc_site.h"
#include "util/image/address_space.h"
#include "util/profile/profile.h"

struct alloc_event;
struct heap;

/* Whether an allocation is to be counted. */
typedef bool heap_filter(void *context, const struct alloc_event *event);

/* Without a @machine it does not replay: it stays empty, and only tells its events from others. */
struct heap *heap_create(struct alloc_catalog *catalog, const struct profile *profile,
			 struct machine *machine, heap_filter *admits, void *context);
/* Count what is still live, and free the heap. */
void heap_finish(struct heap *heap);

bool heap_replays(const struct heap *heap);
/* Whether the samples of @event only tell of allocations, and so are charged to nothing. */
bool heap_hides(const struct heap *heap, u32 event);

/* Call these before the machine learns of the record. Each first catches up with its time. */
void heap_take_sample(struct heap *heap, const struct profile_sample *sample);
void heap_mmap(struct heap *heap, const struct profile_mmap *map);
void heap_comm(struct heap *heap, const struct profile_comm *comm);
void heap_fork(struct heap *heap, const struct profile_task *task);
void heap_exit(struct heap *heap, const struct profile_task *task);
void heap_lost(struct heap *heap, const struct profile_lost *lost);

struct heap_place {
	const struct alloc_site *site;
	u64 offset, size;
	u64 time;	  /* of its allocation */
	bool is_single;	  /* the object is known to be no array */
	bool is_doubtful; /* it may have been freed unseen */
};

/* Find the live object that holds @address. */
bool heap_find(struct heap *heap, u32 pid, u64 address, struct heap_place *place);
