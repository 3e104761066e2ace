/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The clock that perf events use unless another is asked for, which no system call reads. */
#pragma once

#include "util/base/ints.h"

/* In nanoseconds; 0 if this user may not open an event. */
u64 perf_clock_now(void);
