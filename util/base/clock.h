/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The system's clocks. */
#pragma once

#include <time.h>

#include "util/base/ints.h"

/* In nanoseconds; 0 if there is no such clock. */
static inline u64 clock_now(clockid_t clock)
{
	struct timespec now;

	return clock_gettime(clock, &now) ? 0 : now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}
