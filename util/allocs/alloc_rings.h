/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The recorder's end of the rings that the preloaded library fills: see util/preload/shared.h. */
#pragma once

#include "util/allocs/alloc_roll.h"
#include "util/profile/missed_programs.h"

struct alloc_rings;

/* Where a drain puts what it finds. */
struct alloc_sink {
	/* A batch in the format of util/profile/alloc_stream.h. */
	void (*batch)(void *context, u32 pid, u32 tid, u64 time, const void *bytes, u32 size);
	/* A return address in a stack. */
	void (*frame)(void *context, u32 pid, u64 address);
	void *context;
	u64 *allocations, *lost; /* counters to add to */
};

struct alloc_rings *alloc_rings_create(clockid_t clock, GError **error);
/* Processes that are still running go on unrecorded. Accepts NULL. */
void alloc_rings_destroy(struct alloc_rings *rings);

/* The value of PRELOAD_VARIABLE that leads to them. The caller frees it. */
char *alloc_rings_address(const struct alloc_rings *rings);

/* Call this before those below. @privileged_name is the command's, if it is set-user-ID; or NULL.
 */
void alloc_rings_follow(struct alloc_rings *rings, u32 command_pid, const char *privileged_name);
/* Be told what the kernel has seen a process do. */
void alloc_rings_see(struct alloc_rings *rings, const struct happening *happening);

/* Pass on what has been committed. Returns whether a ring should be read again at once. */
bool alloc_rings_drain(struct alloc_rings *rings, const struct alloc_sink *sink);
/* After the last drain: pass on the rest of the programs that were missed. */
void alloc_rings_finish(struct alloc_rings *rings, const struct alloc_sink *sink);

const struct missed_programs *alloc_rings_missed(const struct alloc_rings *rings);
