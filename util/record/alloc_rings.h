/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The recorder's end of the rings that the preloaded library fills: see util/preload/shared.h. */
#pragma once

#include "util/record/scan.h"

struct alloc_rings;

struct alloc_rings *alloc_rings_create(clockid_t clock, GError **error);
/* Processes that are still running go on unrecorded. Accepts NULL. */
void alloc_rings_destroy(struct alloc_rings *rings);

/* The value of PRELOAD_VARIABLE that leads to them. The caller frees it. */
char *alloc_rings_address(const struct alloc_rings *rings);

/*
 * Append what has been committed to @records, as samples of @event, and count it in @scan. Returns
 * whether a ring is filling so fast that it should be read again at once.
 */
bool alloc_rings_drain(struct alloc_rings *rings, const struct event *event, struct scan *scan,
		       GByteArray *records);

/* Whether any process has loaded the library. */
bool alloc_rings_were_found(const struct alloc_rings *rings);
/* How many processes were left out for being in another pid namespace. */
u64 alloc_rings_strangers(const struct alloc_rings *rings);
