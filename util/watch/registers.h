/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The debug registers of all the target's threads or CPUs. They are opened once, as one group on
 * each CPU, so that they start and stop at the same instruction. That matters because a hit takes
 * as long as thousands of accesses: only counts over the same stretch of the program compare.
 */
#pragma once

#include "util/record/channels.h"
#include "util/watch/journal.h"

struct registers {
	struct plan plan;
	struct channels *channels;
	u32 count;
	u32 hit_cost;  /* in nanoseconds */
	u64 *run_time; /* on each CPU, while they were armed */
};

/* What one CPU saw in a turn. */
struct catch
{
	u32 cpu;
	u32 late_hits;	     /* came after the turn's end, and are not among the records */
	u64 exposure;	     /* see struct watch_exposure */
	GByteArray *records; /* struct raw_sample, and perhaps records of other kinds */
};

/*
 * Open as many as are free. For the kernel's memory, @kernel_address is any address there, with
 * which the right to watch it is tested; otherwise it is 0.
 */
struct registers *registers_open(const struct plan *plan, const GArray *tids, u64 kernel_address,
				 GError **error);
/* Accepts NULL. */
void registers_close(struct registers *registers);

/* Point one register at @length bytes, or nowhere if that is 0. False if the kernel refuses. */
bool registers_aim(struct registers *registers, u32 index, u64 address, u32 length);

/* Arm them for a moment, and fill a catch for each CPU of the channels. */
void registers_run(struct registers *registers, struct catch *catches);

/* A copy of @plan without events, for opening others on its target. */
struct plan plan_for_own_events(const struct plan *plan);
/* Free what such a copy does not share with its original. */
void plan_drop_own_events(struct plan *own);
/* Add an event to such a plan, with what they all have in common. The first is its tracker. */
struct event *plan_add_own_event(struct plan *plan, const char *name, bool in_kernel);
