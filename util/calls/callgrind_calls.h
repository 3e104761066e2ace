/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The calls of a session's callgrind files, between functions that are numbered as they are met. */
#pragma once

#include "util/calls/call_flow.h"
#include "util/calls/call_frame.h"

struct callgrind_calls {
	struct session *session;
	struct code_points *points;
	struct call_flow *flow; /* its sites are struct code_point, its events the session's */
	GHashTable *numbers;
	u32 input; /* the one being read */
	u64 call_count;
};

struct callgrind_calls *callgrind_calls_read(struct session *session, struct code_points *points,
					     GError **error);
void callgrind_calls_destroy(struct callgrind_calls *calls);
DEFINE_AUTOPTR(callgrind_calls)

/* The number of the function that @hit, which needs its cost, was spent in. */
u32 callgrind_calls_function(struct callgrind_calls *calls, const struct hit *hit);
