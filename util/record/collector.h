/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Moves records from the rings to the file, a round at a time. */
#pragma once

#include "util/allocs/alloc_rings.h"
#include "util/record/channels.h"
#include "util/record/companion.h"
#include "util/record/cpu_timers.h"
#include "util/record/scan.h"
#include "util/record/unwinder.h"
#include "util/record/writer.h"

struct collector {
	const struct plan *plan;
	struct channels *channels;
	struct alloc_rings *allocs; /* or NULL */
	struct kernel_maps *kernel;
	struct scan *scan;
	struct writer *writer;
	struct cpu_timers *timers;   /* the caller may set it */
	struct companion *companion; /* the same */
	struct unwinder *unwinder;   /* or NULL */

	GByteArray **taken;  /* what this round took from each CPU's ring; ends in NULL */
	GByteArray *records; /* on their way to @writer */
	u64 *reported_lost;  /* for each CPU of @channels, the sum of its LOST records */
	bool allocs_are_busy;
	/* How many rounds have been read, have all their samples written, and had been read when
	 * the file last said that one had ended. */
	u64 rounds, written_rounds, marked_rounds;
	gint64 round_ended_at, flushed_at;
};

/* It borrows all of these. */
void collector_init(struct collector *collector, const struct plan *plan, struct channels *channels,
		    struct alloc_rings *allocs, struct kernel_maps *kernel, struct scan *scan,
		    struct writer *writer);
void collector_deinit(struct collector *collector);

/* Send on what has been put in @records. */
void collector_pass_records(struct collector *collector);
/* Read every source of records once. */
void collector_read_round(struct collector *collector);
/* The milliseconds that may pass before the next round. */
int collector_longest_wait(const struct collector *collector);
bool collector_flush_if_due(struct collector *collector, GError **error);
/* After the events are disabled: write what is left in the rings, and what was lost. */
bool collector_finish(struct collector *collector, GError **error);
