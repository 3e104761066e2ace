/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A slow timer on the target, which is the watcher's own and is not recorded. Its records tell the
 * finder what is mapped and which objects are in use, and its count is how long the target has run.
 */
#pragma once

#include "util/record/channels.h"
#include "util/record/tasks.h"
#include "util/watch/finder.h"

struct scout {
	struct plan plan;
	struct channels *channels;
	struct finder *finder;
	GByteArray *records;
	u64 samples;
	bool has_kernel_variables;
	gint64 opened_at, search_time; /* in microseconds */
};

/* Show the kernel to @finder, and give the address of its code; 0 if that is hidden. */
u64 scout_visit_kernel(struct finder *finder);

/* @period is in nanoseconds. */
struct scout *scout_open(struct finder *finder, const struct tasks *tasks, bool in_kernel,
			 u64 period, GError **error);
/* Accepts NULL. */
void scout_close(struct scout *scout);

/* Give the finder all that has come. Returns the latest time in it, or 0. */
u64 scout_read(struct scout *scout);
/* The nanoseconds that the target has run, on all CPUs together. */
u64 scout_run_time(const struct scout *scout);
