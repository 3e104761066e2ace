/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * `record --watch`: a thread beside the recorder that finds the instances of a type, and moves the
 * debug registers over their members in short turns.
 */
#pragma once

#include "util/base/cleanup.h"
#include "util/record/companion.h"
#include "util/record/plan.h"

#define WATCH_DEFAULT_OVERHEAD 5

struct watch_options {
	const char *name; /* a type, type.member or a variable */
	u64 overhead;	  /* the percentage of the target's time that watching may take */
};

/* This adds events to @plan, which must outlive the watcher. */
struct watcher *watcher_create(struct plan *plan, const struct watch_options *options,
			       GError **error);
/* Accepts NULL. */
void watcher_destroy(struct watcher *watcher);
DEFINE_AUTOPTR(watcher)

struct companion *watcher_companion(struct watcher *watcher);

/* After the recording: say what was watched and what it cost. Fails if the name meant nothing. */
bool watcher_report(const struct watcher *watcher, GError **error);
