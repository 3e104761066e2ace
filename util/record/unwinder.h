/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Replaces the stack copies in samples by call chains. It has a thread of its own, so that the
 * rings are still read while a big library's tables come from the disk.
 *
 * A round reads the rings one after another, so a sample can come a round before the mapping that
 * it is in. Samples therefore wait for the next round, and are then taken in time order.
 */
#pragma once

#include "util/record/plan.h"
#include "util/record/records.h"
#include "util/record/scan.h"

struct unwinder;

/* NULL if none of @plan's events needs one. @scan is borrowed. */
struct unwinder *unwinder_create(const struct plan *plan, const struct scan *scan);
/* Accepts NULL. */
void unwinder_destroy(struct unwinder *unwinder);

/* Take the samples that are to be unwound out of *@records, which may become another array. */
void unwinder_take_samples(struct unwinder *unwinder, GByteArray **records);
/* Learn of a mapping, a fork, an exec or an exit, in any order; other records are ignored. */
void unwinder_note(struct unwinder *unwinder, const struct perf_event_header *record);
/* Every ring has been read. */
void unwinder_end_round(struct unwinder *unwinder);

/*
 * Append the samples that are ready to @records, and return how many rounds have none left to come.
 * With @wait, that is all but the last. It also waits if the thread is far behind.
 */
u64 unwinder_collect(struct unwinder *unwinder, bool wait, GByteArray *records);
/* Whether so much is waiting that unwinder_collect() will wait too. */
bool unwinder_is_behind(const struct unwinder *unwinder);
