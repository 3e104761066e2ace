/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who reaches an owner, a type, a member or a function, and what it reaches. It is built from
 * memory. */
#pragma once

#include "util/calls/call_graph.h"
#include "util/calls/call_tree.h"

/* A sample counts once, at the innermost frame of a function that is on its stack several times. */
struct callers {
	struct call_graph *graph;
	const char *name; /* interned: "struct node", "struct node.next" or "walk" */
	bool is_function;
	/* Inclusive, and on the function's own code. Both are zeroes if it has no samples. */
	u64 *total, *own;
	struct call_trees *above, *below; /* their root is this struct; @below is one frame deep */
	struct histogram *members;	  /* by type and member */
};

/*
 * @type is interned, and counts where it is embedded too, as in a layout. @member is a path in it
 * as layout_node_path() gives, or NULL or "" for all of it.
 */
struct callers *callers_of_type(struct call_graph *graph, struct type *type, const char *member);
/* @name is without parameters, and also stands for a template's instances and compiler's copies. */
struct callers *callers_of_function(struct call_graph *graph, const char *name);
/* The same for @count names, up to this many, in one walk over the stacks. */
#define CALLERS_AT_ONCE 16
void callers_of_functions(struct call_graph *graph, const char *const *names, u32 count,
			  struct callers **results);
/* @names end with NULL. The session must have been asked for HIT_OWNER. */
struct callers *callers_of_owners(struct call_graph *graph, const char *const *names);
/* Whichever of those @name is, in that order. If it has no samples, the error suggests near names.
 */
struct callers *callers_of_name(struct call_graph *graph, const char *name, GError **error);

void callers_destroy(struct callers *callers);
DEFINE_AUTOPTR(callers)
