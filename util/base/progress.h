/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A progress bar on standard error. It shows only on a terminal, and only once work is slow. */
#pragma once

#include <glib.h>

#include "util/base/ints.h"

struct progress;

/* @title must outlive the bar. */
struct progress *progress_create(const char *title, u64 total);
/* Takes the bar off the screen. Accepts NULL. */
void progress_destroy(struct progress *progress);

/* Count @amount more as done. Thread-safe; accepts NULL. */
void progress_advance(struct progress *progress, u64 amount);

/* Keep bars off standard error, for a screen that covers it and shows progress_lines() instead. */
void progress_hide(bool hides);
/* The text of each bar that is open, the oldest first. Thread-safe. The caller frees them. */
char **progress_lines(void);
