/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Finding the programs that --allocs misses. The kernel tells of each exec among the command's
 * descendants, and the library greets from each program that it follows. The rest were missed.
 */
#pragma once

#include "util/base/ints.h"
#include "util/preload/shared.h"

/* What one process did. Only a fork has @parent_pid, and only a notice has @miss. */
struct happening {
	enum {
		FORKS,
		EXECS,
		MAPS_LIBRARY,
		NOTIFIES,
		EXITS
	} kind;
	u32 pid, parent_pid;
	enum alloc_miss miss;
	u64 time;
	char name[ALLOC_NAME_SIZE];
};

struct alloc_roll;

/* It is called for each process that is missed. @time is 0 unless the process had been followed. */
typedef void roll_reporter(void *context, u32 pid, u64 time, enum alloc_miss miss,
			   const char *name);

struct alloc_roll *alloc_roll_create(u32 command_pid);
void alloc_roll_destroy(struct alloc_roll *roll);

/* These two may come in any order of time. */
void alloc_roll_add(struct alloc_roll *roll, const struct happening *happening);
void alloc_roll_add_notice(struct alloc_roll *roll, const struct notice *notice);

/* All that happened up to @time has been added. */
void alloc_roll_advance(struct alloc_roll *roll, u64 time, roll_reporter *report, void *context);
/* The recording has ended at @time. */
void alloc_roll_finish(struct alloc_roll *roll, u64 time, roll_reporter *report, void *context);
