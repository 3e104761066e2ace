/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The calls of a session's callgrind files, between functions that are numbered as they are met. */
#pragma once

#include "util/calls/call_flow.h"
#include "util/calls/call_frame.h"

struct callgrind_calls {
	struct session *session;
	struct code_points *points;
	struct call_flow *flow; /* its sites are struct code_point, its events the session's */
	GHashTable *functions;
	u32 numbered;
};

struct callgrind_calls *callgrind_calls_create(struct session *session, struct code_points *points);
void callgrind_calls_destroy(struct callgrind_calls *calls);

void callgrind_calls_add(struct callgrind_calls *calls, u32 index, const struct profile_call *call);

/* The function that @hit, which needs its place, was spent in. */
struct counted_function *callgrind_calls_function(struct callgrind_calls *calls,
						  const struct hit *hit);
/* Its number in the flow. One that is in no call gets its number only now. */
u32 callgrind_calls_number(struct callgrind_calls *calls, struct counted_function *function);
