/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Sampling tasks that are shorter than the timer's period. The kernel gives each new task a timer
 * of its own, with a whole period to run, so one that ends sooner is never sampled. A timer that
 * belongs to a CPU has no such bias. But it interrupts other programs too, and can fall in step
 * with a task that sleeps at regular times. So it takes over only while many of the target's tasks
 * are ending, and only if whole CPUs may be sampled. Its samples of other tasks never leave this
 * file.
 *
 * The tasks' own timers keep running: one that forked while they were being switched could be left
 * without any.
 */
#pragma once

#include "util/record/channels.h"
#include "util/record/scan.h"

struct cpu_timers;

/* NULL if the plan has no timer that follows new tasks. @tids are those that @channels are open on.
 */
struct cpu_timers *cpu_timers_create(const struct channels *channels, const struct scan *scan,
				     const GArray *tids);
/* Accepts NULL. */
void cpu_timers_destroy(struct cpu_timers *timers);

/*
 * A round is: cpu_timers_take(), emptying each CPU's ring of the channels into @records at the same
 * index, and cpu_timers_merge(). In that order, the fork and the exit that came before a sample are
 * known when it is judged.
 */
void cpu_timers_take(struct cpu_timers *timers);
/* Put the samples of the CPUs' timers in place of the tasks' own. True if the next round is urgent.
 */
bool cpu_timers_merge(struct cpu_timers *timers, GByteArray *const *records);

/* How many tasks have ended while the CPUs' timers were in use. */
u64 cpu_timers_covered_exits(const struct cpu_timers *timers);
