/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One input's allocations, replayed in time order beside its samples: which objects are live at
 * each moment, in each process and in the kernel. The counts go into the session's catalog.
 */
#pragma once

#include "util/heap/alloc_site.h"

struct heap;

/* Whether any event of the recording is one of allocations. */
bool profile_has_allocations(const struct profile_info *info);
bool session_has_allocations(const struct session *session);

/* Unless it @replays, the heap stays empty, and only tells its events from the others. */
struct heap *heap_create(struct session *session, const struct profile *profile,
			 struct machine *machine, bool replays);
/* Count what is still live, and free the heap. */
void heap_finish(struct heap *heap);

/* Call these before the machine learns of the record. Each first catches up with its time. */

/* True if @sample only tells of allocations, and so is not to be charged to anything. */
bool heap_take_sample(struct heap *heap, const struct profile_sample *sample);
void heap_mmap(struct heap *heap, const struct profile_mmap *map);
void heap_comm(struct heap *heap, const struct profile_comm *comm);
void heap_fork(struct heap *heap, const struct profile_task *task);
void heap_exit(struct heap *heap, const struct profile_task *task);
void heap_lost(struct heap *heap, const struct profile_lost *lost);

struct heap_place {
	const struct alloc_site *site;
	u64 offset, size;
	bool is_single;	  /* the object is known to be no array */
	bool is_doubtful; /* it may have been freed unseen */
};

/* Find the live object that holds @address. */
bool heap_find(struct heap *heap, u32 pid, u64 address, struct heap_place *place);
