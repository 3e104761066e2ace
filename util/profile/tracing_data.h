/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The formats of tracepoints, as perf stores them. */
#pragma once

#include "util/base/cursor.h"

struct tracing_data;
struct tep_event;

struct tracing_data *tracing_data_create(void);
void tracing_data_destroy(struct tracing_data *tracing);

/* False if @content is damaged. The formats before the damage are kept. */
bool tracing_data_add(struct tracing_data *tracing, struct cursor content);

/* "system:name", or NULL. Borrowed. */
const char *tracing_data_name(const struct tracing_data *tracing, u64 id);
/* The fields, without the print format, or NULL. Borrowed. */
struct tep_event *tracing_data_format(struct tracing_data *tracing, u64 id);
