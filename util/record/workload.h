/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The command to run: forked at once, so that events can be opened on it, and started later. */
#pragma once

#include <glib.h>
#include <signal.h>
#include <stdbool.h>

struct workload {
	pid_t pid; /* 0 if there is none, or once it has been waited for */
	const char *name;
	int gate;   /* a socket to the child until it is started, else -1 */
	int status; /* as a shell would give it, once it has ended */
	int signal; /* that ended it; or 0 */
};

struct workload_options {
	char *const *argv, *const *environment;
	const sigset_t *signal_mask; /* for it to start with */
	bool output_to_stderr;	     /* standard output carries the recording */
};

bool workload_prepare(struct workload *workload, const struct workload_options *options,
		      GError **error);
/* Let it exec. Fails if that does. */
bool workload_start(struct workload *workload, GError **error);
/* Whether it has ended; does not wait. */
bool workload_has_ended(struct workload *workload);
/*
 * Wait for it to end, if there is one. It is first sent @signal unless that is 0, and SIGTERM if it
 * is still running a second later. One that was never started just exits.
 */
void workload_end(struct workload *workload, int signal);
