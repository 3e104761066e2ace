/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Sending a thread's allocations and frees to the recorder. A free is stamped before the allocator
 * sees it and an allocation after, so that time orders the uses of an address across threads.
 */
#pragma once

#include "util/preload/channel.h"

/* Get this thread its ring now. Otherwise its first event does, perhaps inside a sandbox. */
void events_begin_thread(void);

/* Call these only after hook_enter(). A free of NULL sends nothing. */
void events_alloc(const void *address, size_t size);
void events_free(const void *address);
/* For realloc, which may fail: take channel_time() before it, and send the free or not afterwards.
 */
void events_free_at(const void *address, uint64_t time);
