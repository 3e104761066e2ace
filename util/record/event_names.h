/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The events that have the same name on every machine: "cycles", "page-faults", "LLC-loads". */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>

/* Set @attr's type and config, or give false. Raw events ("r01cd") count as names. */
bool generic_event_find(const char *name, struct perf_event_attr *attr);
