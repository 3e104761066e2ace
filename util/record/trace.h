/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Recording the trace that a sampler such as SPE writes to the AUX area. */
#pragma once

#include "util/record/channels.h"
#include "util/record/writer.h"

/* Write what a reader needs to decode the trace and to place it in time. False if there is none. */
bool trace_describe(const struct channels *channels, struct writer *writer);
/*
 * Move what is waiting in the AUX area of the CPU at @index to @writer, and return its size. If a
 * full area had stopped the trace, it goes on.
 */
size_t trace_drain(struct channels *channels, size_t index, struct writer *writer);
