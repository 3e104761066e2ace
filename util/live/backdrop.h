/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What samples cannot be read without, from records that are not kept themselves: the threads that
 * are running, and what each process and the kernel have mapped. It grows only with those.
 */
#pragma once

#include "util/record/records.h"

struct backdrop;

/* @tracker is the event that the records are from. */
struct backdrop *backdrop_create(const struct event *tracker);
void backdrop_destroy(struct backdrop *backdrop);

/* Take the next record in time order, of any kind. */
void backdrop_apply(struct backdrop *backdrop, const struct perf_event_header *record);
/*
 * The record of an exit can be lost, so ask the kernel now and then. Records have been applied up
 * to the time @applied, and a thread that is gone now is forgotten once that has passed @now.
 */
void backdrop_sweep(struct backdrop *backdrop, u64 applied, u64 now);
/* Append records without a time that say it all, in place of anything said of those tasks before.
 */
void backdrop_describe(const struct backdrop *backdrop, GByteArray *records);
