/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Call stacks from callgrind, which knows only what each call cost. A function's cost is dealt out
 * to its callers in proportion to their calls, and so on upwards. No call outside a cycle is dealt
 * more than it cost, so when all costs are dealt, each has exactly its own.
 */
#pragma once

#include "util/base/cleanup.h"
#include "util/base/ints.h"

struct call_flow;

/* Functions are numbered from 0 by the user. */
struct call_flow *call_flow_create(u32 event_count);
void call_flow_destroy(struct call_flow *flow);
DEFINE_AUTOPTR(call_flow)

/* @site stands for the call in stacks. @costs has one for each event. Repeated calls add up. */
void call_flow_add(struct call_flow *flow, u32 caller, u32 callee, void *site, const u64 *costs);

/* Take back all that was dealt. Call it after the last call_flow_add(), and before dealing. */
void call_flow_restart(struct call_flow *flow);

struct deal {
	u32 event;
	/* A smaller amount is not split further, which bounds the number of stacks. */
	u64 grain;
	/* An empty array. During each visit it has the sites, innermost first. */
	GPtrArray *stack;
	void (*visit)(u64 amount, void *context);
	void *context;
};

/* The visits add up to @amount, which was spent in @function itself. */
void call_flow_deal(struct call_flow *flow, u32 function, u64 amount, const struct deal *deal);
