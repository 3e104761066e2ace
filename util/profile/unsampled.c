// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/unsampled.h"

#include <glib.h>

#define LEAST_SHARE 0.05
#define LEAST_SAMPLES 50

double timer_period(const struct perf_event_attr *timer)
{
	return timer->freq ? 1e9 / MAX(timer->sample_freq, 1) : timer->sample_period;
}

u64 unsampled_time(const struct perf_event_attr *timer, u64 cpu_time, u64 samples)
{
	double period = timer_period(timer), missed = cpu_time - samples * period;

	if (missed < LEAST_SHARE * cpu_time || missed < LEAST_SAMPLES * period)
		return 0;
	return missed < cpu_time ? (u64)missed : cpu_time;
}
