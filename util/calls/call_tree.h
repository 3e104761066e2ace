/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Call stacks merged into trees that grow from the inner frames to their callers. */
#pragma once

#include "util/calls/call_graph.h"

struct call_node {
	const struct call_frame *frame; /* the function, at the line where most was spent */
	/* Its own counters have the samples on the function's own code, inlined callees included.
	 */
	const struct histogram_row *cost;
};

/* Any number of trees, each known by a pointer of the user's: its root. */
struct call_trees;

struct call_trees *call_trees_create(struct session *session);
/* A tree for each of the graph's groups, whose root is the group's row. Only @metric is right. */
struct call_trees *call_trees_of_groups(struct call_graph *graph, const struct metric *metric);
void call_trees_destroy(struct call_trees *trees);
DEFINE_AUTOPTR(call_trees)

/*
 * Add the frames of @stack from @first on. They are the callers of the frame before, if there is
 * one. Recursion is folded so that no call is on a path twice, and every call that is left was
 * made.
 */
void call_trees_add(struct call_trees *trees, const void *root, const struct hit *hit,
		    const struct call_stack *stack, u32 first);

/* Call it after the last addition, and again for another order. Earlier nodes are then gone. */
void call_trees_sort(struct call_trees *trees, const struct histogram_order *order);

/* The struct call_node that hang from a root or from a node's cost, in order; or NULL. */
const GArray *call_trees_branches(struct call_trees *trees, const void *parent);
