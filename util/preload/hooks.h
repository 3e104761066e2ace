/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What every hook does around the function that it stands for. */
#pragma once

#include "util/preload/events.h"

/* The functions whose names this library exports. */
#define EXPORTED_FUNCTIONS(X)                                                                      \
	X(malloc)                                                                                  \
	X(calloc)                                                                                  \
	X(realloc)                                                                                 \
	X(free)                                                                                    \
	X(aligned_alloc)                                                                           \
	X(memalign)                                                                                \
	X(posix_memalign)                                                                          \
	X(valloc)                                                                                  \
	X(pvalloc)                                                                                 \
	X(dlclose)                                                                                 \
	X(dl_iterate_phdr)                                                                         \
	X(unshare)                                                                                 \
	X(setns)                                                                                   \
	X(prctl)                                                                                   \
	X(syscall)                                                                                 \
	X(execve)                                                                                  \
	X(execv)                                                                                   \
	X(execvp)                                                                                  \
	X(execvpe)                                                                                 \
	X(posix_spawn)                                                                             \
	X(posix_spawnp)

#define DECLARE_NEXT(name) void *(name);

/* What each would be without this library. */
extern struct next_functions {
	EXPORTED_FUNCTIONS(DECLARE_NEXT)
} next_functions;

#define NEXT(name) ((__typeof__(name) *)next_functions.name)

struct hook_state {
	bool is_busy;	    /* in the allocator or in this library: nested calls pass through */
	const void *latest; /* the allocation that was sent last */
};

extern THREAD_LOCAL struct hook_state hook_state;
extern bool hooks_have_started;

void hooks_find_next(void);
void hooks_start(void);

/* Other libraries' constructors run before ours, so every exported function starts with this. */
static inline void hooks_prepare(void)
{
	if (!hooks_have_started)
		hooks_start();
}

/*
 * Whether this call is to be recorded; if so, it must end with hook_leave(). If not, the hook
 * makes a tail call, so that a sanitizer finds no frame of ours between itself and its caller.
 */
static inline bool hook_enter(void)
{
	hooks_prepare();
	if (!channel_is_open() || hook_state.is_busy)
		return false;
	hook_state.is_busy = true;
	return true;
}

/* @address is what the call has allocated, or NULL. It is returned. */
static inline void *hook_leave(void *address, size_t size)
{
	if (address) {
		hook_state.latest = address;
		events_alloc(address, size);
	}
	hook_state.is_busy = false;
	return address;
}

/* The same for a call that began at @time, and replaces @old unless it fails. */
static inline void *hook_leave_realloc(void *old, uint64_t time, void *address, size_t size)
{
	/* With a size of 0, NULL is no failure. */
	if (address || !size)
		events_free_at(old, time);
	return hook_leave(address, size);
}
