/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The live objects of each process, through fork, exec and exit. A fork copies nothing: the child
 * looks through to those of its parent's objects that are older than it. They remain the parent's.
 */
#pragma once

#include "util/heap/live_objects.h"
#include "util/profile/profile.h"

struct processes;

enum process_end {
	PROCESS_EXITS,
	PROCESS_EXECS,
	PROCESS_OUTLASTS, /* the recording */
	PROCESS_ESCAPES,  /* it goes on, but its frees are no longer recorded */
};

/* It is called once for each address space, with the objects of its own that are left. */
typedef void process_settler(void *context, const struct live_objects *objects,
			     enum process_end end);

/* Unless it @has_all_forks, a process is kept until its pid is used again. */
struct processes *processes_create(process_settler *settle, void *context, bool has_all_forks);
/* This settles all that are left. */
void processes_destroy(struct processes *processes);

void processes_fork(struct processes *processes, const struct profile_task *task);
void processes_exec(struct processes *processes, u32 pid);
/* It is followed no further, so nothing is known of its objects from now on. */
void processes_escape(struct processes *processes, u32 pid);
/* One thread has ended. */
void processes_exit(struct processes *processes, u32 pid);

/* The process's own. A @space other than the last shows an exec whose record was lost. */
struct live_objects *processes_objects(struct processes *processes, u32 pid, u64 space);
/* The same without any effect; NULL if the process is new. */
struct live_objects *processes_peek(struct processes *processes, u32 pid);
/* The process has freed its copy of an ancestor's object. */
void processes_drop_inherited(struct processes *processes, u32 pid, u64 start);
/* The object that holds @address, its own or inherited; or NULL. */
const struct live_object *processes_find(struct processes *processes, u32 pid, u64 address);
