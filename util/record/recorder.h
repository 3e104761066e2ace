/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One recording, from opening the events to the finished file. */
#pragma once

#include "util/record/channels.h"
#include "util/record/companion.h"
#include "util/record/scan.h"

struct recorder_options {
	const char *output;
	/* In place of @output, with no command. The recorder then leaves signals to the caller. */
	struct sink *sink;
	int compression_level; /* 0 for none */
	struct ring_sizes ring_sizes;
	bool use_cache;
	const GArray
		*task_ids; /* pid_t: the processes or threads that the plan's scope speaks of */
	/* To run, or NULL. Unless it is the scope, it only sets how long the recording lasts. */
	char *const *command, *const *environment;
	char *const *command_line;   /* ours, for the header */
	struct companion *companion; /* or NULL */
};

struct recorder_result {
	bool has_started; /* there is a recording, even if it then failed */
	struct record_totals totals;
	u64 file_size;
	bool used_cpu_timers;	  /* see cpu_timers.h */
	double unsampled_percent; /* of the CPU time, in short tasks; 0 if it is little or not known
				   */
	int status;		  /* the command's, as a shell would give it; else 0 */
	int interruption, command_signal; /* the signals that ended us and the command; or 0 */
};

/*
 * Record until the command or the target ends, or SIGINT, SIGTERM or SIGHUP comes. This prints the
 * plan's notes, and raises the process's limit on descriptors. Without a sink, call it with
 * no other thread running.
 */
bool recorder_run(struct plan *plan, const struct recorder_options *options,
		  struct recorder_result *result, GError **error);
