/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From the return addresses that came with a sample to the calls that led to it. */
#pragma once

#include "util/calls/call_frame.h"

struct chain_reader;

struct chain_reader *chain_reader_create(struct code_points *points);
void chain_reader_destroy(struct chain_reader *reader);

enum chain_state {
	CHAIN_WHOLE,
	CHAIN_CUT,	/* where it went astray, as it does in code without frame pointers */
	CHAIN_SHALLOW,	/* the recording has no room for more */
	CHAIN_UNSURE,	/* it ends in code without call frame information */
	CHAIN_TOO_LATE, /* it was taken after the sampled function had returned, and gives no calls
			 */
};

/*
 * Append the struct code_point of each call to @calls, innermost first. @hit needs its sample, and
 * @is_late is its event's has_late_callchain.
 */
enum chain_state chain_reader_read(struct chain_reader *reader, const struct hit *hit, bool is_late,
				   GPtrArray *calls);
