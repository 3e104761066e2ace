/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Callers and callees as tables. */
#pragma once

#include "util/calls/callers.h"
#include "util/view/table.h"

/* How much of a tree of callers to show. */
struct tree_limits {
	const struct metric *metric;
	double least;  /* branches with less of the metric's counter are left out */
	u32 max_stack; /* functions on a path, not counting inlined ones; 0 for any number */
};

/* What `report -g` shows. */
struct report_chains {
	struct call_trees *trees; /* sorted; their roots are the report's rows */
	u32 max_stack;		  /* as in struct tree_limits */
	double row_percent_limit; /* branches with a smaller share of their row are left out */
};

struct callers_options {
	enum audience audience;
	bool shows_samples; /* people get the count beside the shares */
	u32 max_stack;	    /* as in struct tree_limits */
};

/*
 * Callers above, itself in the middle, callees and members below. The order's limit is a share of
 * what is in the middle. A caller's or callee's item is its struct call_frame, whose function leads
 * on through callers_of_function(); other rows have none.
 */
struct table *view_callers(struct callers *callers, const struct callers_options *options,
			   const struct histogram_order *order);

/* Put what limits the stacks into the head, and where they came from into the properties. */
void view_add_call_notes(struct table *table, const struct call_graph *graph);

/* Add the tree at @root as captions, from @depth on. @trees must be sorted. */
void table_add_call_tree(struct table *table, const struct metrics *metrics,
			 struct call_trees *trees, const void *root, u8 depth,
			 const struct tree_limits *limits);
