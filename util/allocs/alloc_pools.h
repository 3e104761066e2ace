/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Making the shared memory of util/preload/shared.h, and telling the library where it is. */
#pragma once

#include <glib.h>

#include "util/preload/shared.h"

struct alloc_pools {
	struct shared *heads[SHARED_POOLS];
	uint64_t seccomp_level; /* the recorder's */
	int ids[SHARED_POOLS];
};

/* Close them afterwards even if this fails. */
bool alloc_pools_open(struct alloc_pools *pools, clockid_t clock, GError **error);
void alloc_pools_close(struct alloc_pools *pools);

/* The value of PRELOAD_VARIABLE. The caller frees it. */
char *alloc_pools_address(const struct alloc_pools *pools);
/* False if the thread has no seccomp filter but those of the recorder. */
bool alloc_pools_may_be_confined(const struct alloc_pools *pools, int32_t tid);
