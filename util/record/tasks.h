/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tasks that are running already, as /proc shows them. */
#pragma once

#include "util/record/event.h"

/* Lists of pid_t, without repeats. */
struct tasks {
	GArray *processes, *threads;
};

void tasks_init(struct tasks *tasks);
void tasks_deinit(struct tasks *tasks);

/* Add the task @id and its process, with all the threads of that if @whole_process. */
bool tasks_add(struct tasks *tasks, pid_t id, bool whole_process, GError **error);
/* Add every process, but none of their threads. */
void tasks_add_all_processes(struct tasks *tasks);

/* Append COMM records for the threads of @pid, and MMAP2 records for its mappings. */
void tasks_describe_process(pid_t pid, const struct event *tracker, GByteArray *records);
/* What a thread has mapped now, by address: a new array of struct mmap2_record. */
GPtrArray *tasks_read_mappings(pid_t pid, pid_t tid);

/* Seconds, as the scheduler's ticks have divided them. */
struct mode_times {
	double user, kernel;
};

/* Add the time of a process and of the children that it has waited for, unless it has gone. */
void tasks_add_mode_times(pid_t pid, struct mode_times *times);
