/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A session's hits with their call stacks, inlined frames included, in memory that grows with the
 * distinct stacks. Without recorded calls, a stack is just what the sampled instruction was inlined
 * into.
 */
#pragma once

#include "util/calls/call_frame.h"
#include "util/report/histogram.h"

enum call_source {
	CALLS_NONE,
	CALLS_SAMPLED, /* each sample has its chain */
	CALLS_COUNTED, /* callgrind: see call_flow.h */
};

struct call_graph {
	struct session *session;
	enum call_source source;
	u64 samples, cut_samples;	     /* those with a chain, and with one that went astray */
	u64 shallow_samples, unsure_samples; /* see enum chain_state */
	u64 late_samples; /* those whose chain was taken after their function had returned */

	/* The rest is private. */
	struct code_points *points;
	struct callgrind_calls *counted;
	struct histogram *groups;
	struct chain_reader *chains;
	GPtrArray *records, *chain;
	GHashTable *index, *stacks;
};

/*
 * It fills as the session is read. If @groups is not NULL, every hit is added to that too, and
 * visits say which of its rows a hit is in.
 */
struct call_graph *call_graph_subscribe(struct session *session, struct histogram *groups);
void call_graph_destroy(struct call_graph *graph);
DEFINE_AUTOPTR(call_graph)

/* Hits have their site, target, event and amounts. */
struct stack_visitor {
	bool (*wants)(const struct hit *hit, void *context); /* NULL for all */
	void (*visit)(const struct hit *hit, const struct histogram_row *group,
		      const struct call_stack *stack, void *context);
	/* Spare the dealing of callgrind's costs. Each function is still in a stack of its own. */
	bool wants_only_names;
};

void call_graph_visit(struct call_graph *graph, const struct stack_visitor *visitor, void *context);
