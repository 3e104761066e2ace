/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Sending a thread's allocations and frees to the recorder. A free is stamped before the allocator
 * sees it and an allocation after, so that time orders the uses of an address across threads.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))
/* Other models may call malloc on a thread's first access. */
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

struct hook_state {
	bool is_busy;	       /* in the allocator or in this library: nested calls pass through */
	uint64_t allocations;  /* sent so far */
	const void *announced; /* operator delete has sent this one's free already */
};

extern THREAD_LOCAL struct hook_state hook_state;

/* Call these only while busy. They keep errno, and send nothing for NULL. */
void events_alloc(const void *address, size_t size);
void events_free(const void *address);

/* For realloc, which may fail: stamp the free now, and send it or not afterwards. */
uint64_t events_time(void);
void events_free_at(const void *address, uint64_t time);
