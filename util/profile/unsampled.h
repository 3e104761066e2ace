/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How much time a timer missed in tasks that ended before their next sample was due. */
#pragma once

#include <linux/perf_event.h>

#include "util/base/ints.h"

/* In nanoseconds. */
double timer_period(const struct perf_event_attr *timer);

/*
 * The nanoseconds of @cpu_time that @timer's @samples do not stand for. It is 0 if that is too
 * little to change a report, or to tell from chance.
 */
u64 unsampled_time(const struct perf_event_attr *timer, u64 cpu_time, u64 samples);
