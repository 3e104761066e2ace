/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which threads were the target's at which time, from the records that only its events write. */
#pragma once

#include <glib.h>
#include <linux/perf_event.h>

#include "util/base/ints.h"

struct task_lives;

/* @tids are the pid_t of the threads that are followed from the start. */
struct task_lives *task_lives_create(const GArray *tids);
void task_lives_destroy(struct task_lives *lives);

/* Learn of a fork or an exit, in any order; other records are ignored. */
void task_lives_note(struct task_lives *lives, const struct perf_event_header *record);
/* False where it is not known to be so. */
bool task_lives_include(const struct task_lives *lives, u32 pid, u32 tid, u64 time);
/* Forget the threads that had already gone at the call before. */
void task_lives_sweep(struct task_lives *lives);
