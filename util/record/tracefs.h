/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tracepoints: their numbers, and the descriptions that a reader needs to decode their samples. */
#pragma once

#include "util/record/event.h"

/* Append an event for each tracepoint that matches the two globs. None is an error. */
bool tracefs_find_events(const struct host *host, const char *system, const char *name,
			 GPtrArray *events, GError **error);

/* The tracing data for the tracepoints among @events, or NULL if there are none. */
GByteArray *tracefs_describe(const struct host *host, const GPtrArray *events);
