/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A plan's events, opened for each thread on each CPU. All those of one CPU share a ring. */
#pragma once

#include "util/record/hotplug.h"
#include "util/record/ring.h"

/* One event, open for one thread on one CPU. */
struct channel {
	int fd;
	pid_t tid; /* -1 for all */
	u64 id;
	struct event *event;
};

struct cpu_channels {
	int cpu;
	GArray *channels; /* struct channel */
	struct ring ring;
	guint first_live; /* the channels before it have lost their thread and all its children */
	bool had_trace;	  /* when its AUX area was last drained */
};

struct channels {
	struct plan *plan;
	struct cpu_channels *cpus;
	size_t cpu_count;
	struct hotplug hotplug;
	bool is_stopped; /* by channels_disable() */
};

/* Bytes for each CPU, a power of two of pages; 0 for as much as is useful and allowed. */
struct ring_sizes {
	size_t data, trace;
};

/* Open the events, disabled, and fill in their ids. Threads that have gone are passed over. */
struct channels *channels_create(struct plan *plan, const GArray *tids, struct ring_sizes sizes,
				 GError **error);
/* Accepts NULL. */
void channels_destroy(struct channels *channels);

/* Start @event, or all if it is NULL. Those that wait for an exec are left to do so. */
void channels_enable(struct channels *channels, const struct event *event);
void channels_disable(struct channels *channels);

/*
 * Wait for a ring to be half full, for @other_fd to be readable, or for @milliseconds. False once
 * every thread that was being followed has ended. Warns of CPUs that have come or gone.
 */
bool channels_wait(struct channels *channels, int other_fd, int milliseconds);

/* How many records did not fit in @cpu's ring, or 0 if the kernel does not say. */
u64 channels_read_lost(const struct cpu_channels *cpu);
/* What @event has counted in all its tasks, those that have ended too. */
u64 channels_read_count(const struct channels *channels, const struct event *event);
