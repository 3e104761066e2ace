/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A process's connection to the recorder: its pool, the rings that it has mapped, and its notices.
 */
#pragma once

#include "util/preload/shared.h"
#include "util/preload/system.h"

/* On a page that a fork leaves zeroed, even one that runs no handlers. */
struct process {
	_Atomic uint64_t space; /* 0 in a new child */
	int32_t pid;
};

extern struct channel_state {
	/* While this is false the library makes no system call, and reads no clock. */
	_Atomic bool is_open;
	_Atomic bool may_change_namespace; /* it has called unshare() or setns() */
	struct shared *shared;
	struct process *process;
} channel;

static inline bool channel_is_open(void)
{
	return atomic_load_explicit(&channel.is_open, memory_order_relaxed);
}

/* @address is the value of PRELOAD_VARIABLE, or NULL. */
bool channel_open(const char *address);
void channel_follow_forks(void (*in_child)(void));
/* As channel_is_open(), but a new child is first told from its parent. */
bool channel_is_followed(void);
/* Whether this thread has a seccomp filter that the recorder lacks. It reads a file to know. */
bool channel_has_new_filter(void);

/* Tell the recorder about this process, or with a @name about a program that it is starting. */
void channel_notify(enum alloc_miss miss, const char *name);
/* Record no more of this process and its forks, and say why. */
void channel_give_up(enum alloc_miss miss);

uint64_t channel_time(void);
/*
 * Wait a moment for the recorder, and add it to @waited. @ring is the thread's, or NULL. False if
 * it is of no use, and the channel is closed.
 */
bool channel_wait(const struct shared_ring *ring, uint64_t *waited);

/* A ring for the calling thread, under a new @serial; or NULL. */
struct shared_ring *channel_claim_ring(uint64_t serial, struct ring_storage **storage);
