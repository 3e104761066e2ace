/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turning a sample with a copy of the stack into one with an ordinary call chain. */
#pragma once

#include "util/record/code_maps.h"

/*
 * Append @sample to @records, laid out as event_recorded_attr() says. @chain is an array of u64 to
 * work in.
 */
void stack_sample_unwind(const struct perf_event_header *sample, const struct event *event,
			 const struct unwind_options *options, GArray *chain, GByteArray *records);
