/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The recorder's end of the rings that the preloaded library fills: see util/preload/shared.h. */
#pragma once

#include "util/profile/missed_programs.h"
#include "util/record/scan.h"

struct alloc_rings;

struct alloc_rings *alloc_rings_create(clockid_t clock, GError **error);
/* Processes that are still running go on unrecorded. Accepts NULL. */
void alloc_rings_destroy(struct alloc_rings *rings);

/* The value of PRELOAD_VARIABLE that leads to them. The caller frees it. */
char *alloc_rings_address(const struct alloc_rings *rings);

/* Call this before those below. @privileged_name is the command's, if it is set-user-ID; or NULL.
 */
void alloc_rings_follow(struct alloc_rings *rings, u32 command_pid, const char *privileged_name);
/* Be shown the kernel's records, which tell what programs have been started. */
void alloc_rings_see_records(struct alloc_rings *rings, const GByteArray *records,
			     const struct event *tracker);

/*
 * Append what has been committed to @records, as samples of @event, and count it in @scan. Returns
 * whether a ring is filling so fast that it should be read again at once.
 */
bool alloc_rings_drain(struct alloc_rings *rings, const struct event *event, struct scan *scan,
		       GByteArray *records);
/* After the last drain: append the rest of the programs that were missed. */
void alloc_rings_finish(struct alloc_rings *rings, const struct event *event, struct scan *scan,
			GByteArray *records);

const struct missed_programs *alloc_rings_missed(const struct alloc_rings *rings);
