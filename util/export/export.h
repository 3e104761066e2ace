/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Call stacks in the formats of other tools, with members as the leaves. Errors stay in the stream.
 */
#pragma once

#include <stdio.h>

#include "util/calls/call_graph.h"

/*
 * A line for each stack: "main;walk;struct node.next 12", where the number is @metric's counter in
 * units of @grain. If the graph has groups, @roots are their keys, whose values come before the
 * outermost function.
 */
void export_folded(FILE *out, struct call_graph *graph, const struct sort_keys *roots,
		   const struct metric *metric, u64 grain);

/*
 * pprof's gzipped protocol buffer, in which @metric is no mean. Owner, type and member are the
 * innermost frames. The graph has groups, whose @keys include the owner; their values are labels.
 */
void export_pprof(FILE *out, struct call_graph *graph, const struct sort_keys *keys,
		  const struct metric *metric);

/* Each member is a function, which those that touch it call. Only members have costs of their own.
 */
void export_callgrind(FILE *out, struct call_graph *graph);
