// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/calls/call_tree.h"

/* Stacks that are dealt from callgrind's calls are all different, and say little this far up. */
#define MAX_DEALT_STACK 8

static const struct sort_key parent_key = { "parent", KEY_NUMBER };
static const struct sort_key name_key = { "name", KEY_TEXT };
static const struct sort_key place_key = { "srcline", KEY_TEXT };

struct call_trees {
	struct histogram *nodes;  /* by parent and function */
	struct histogram *places; /* by node and frame */
	GHashTable *branches;
	GArray *path; /* indexes into the stack at hand */
	u64 serial;
	u32 max_stack; /* functions on a path, not counting inlined ones */
};

struct call_trees *call_trees_create(struct session *session)
{
	struct call_trees *trees = g_new(struct call_trees, 1);

	*trees = (struct call_trees){
		.nodes = histogram_create(session,
					  &(struct sort_keys){ 2, { &parent_key, &name_key } }),
		.places = histogram_create(session,
					   &(struct sort_keys){ 2, { &parent_key, &place_key } }),
		.branches = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
		.path = g_array_new(FALSE, FALSE, sizeof(u32)),
		.max_stack = session->gives & GIVES_CALL_COUNTS ? MAX_DEALT_STACK : UINT32_MAX,
	};
	return trees;
}

void call_trees_destroy(struct call_trees *trees)
{
	if (!trees)
		return;
	histogram_destroy(trees->nodes);
	histogram_destroy(trees->places);
	g_hash_table_unref(trees->branches);
	g_array_unref(trees->path);
	g_free(trees);
}

static const char *function_on_path(const GArray *path, const struct call_stack *stack, guint index)
{
	return stack->frames[g_array_index(path, u32, index)]->function;
}

/* Add a frame to the path, unless the call is on it already: then all since has been a loop. */
static void extend_path(GArray *path, const struct call_stack *stack, u32 index)
{
	const char *caller = stack->frames[index]->function;
	const char *callee = path->len ? function_on_path(path, stack, path->len - 1) : NULL;

	if (caller == callee)
		return;
	for (guint i = 1; i < path->len; i++) {
		if (function_on_path(path, stack, i) == caller &&
		    function_on_path(path, stack, i - 1) == callee) {
			g_array_set_size(path, i + 1);
			return;
		}
	}
	g_array_append_val(path, index);
}

void call_trees_add(struct call_trees *trees, const void *root, const struct hit *hit,
		    const struct call_stack *stack, u32 first)
{
	GArray *path = g_array_set_size(trees->path, 0);
	u32 callees = first > 0;
	const void *parent = root;

	for (u32 i = first - callees, functions = 0;
	     i < stack->count && functions < trees->max_stack; i++) {
		extend_path(path, stack, i);
		functions += i >= first && !stack->frames[i]->is_inlined;
	}
	trees->serial++;
	for (guint i = callees; i < path->len; i++) {
		u32 index = g_array_index(path, u32, i);
		const struct call_frame *frame = stack->frames[index];
		struct key_value node[] = { { .data = parent }, { frame->function } };
		struct histogram_row *row = histogram_row(trees->nodes, node);
		struct key_value place[] = { { .data = row }, { frame->place, .data = frame } };

		histogram_include(trees->nodes, row, hit, trees->serial);
		if (index < stack->own_count)
			histogram_charge(trees->nodes, row, hit);
		histogram_charge(trees->places, histogram_row(trees->places, place), hit);
		parent = row;
	}
}

struct planting {
	struct call_trees *trees;
	u32 counter;
};

static bool has_amount(const struct hit *hit, void *context)
{
	const struct planting *planting = context;

	return hit_amount(&planting->trees->nodes->session->metrics, hit, planting->counter);
}

static void add_to_group(const struct hit *hit, const struct histogram_row *group,
			 const struct call_stack *stack, void *context)
{
	call_trees_add(((struct planting *)context)->trees, group, hit, stack, 0);
}

struct call_trees *call_trees_of_groups(struct call_graph *graph, const struct metric *metric)
{
	struct planting planting = { call_trees_create(graph->session), metric->counter };

	call_graph_visit(graph, &(struct stack_visitor){ has_amount, add_to_group }, &planting);
	return planting.trees;
}

void call_trees_sort(struct call_trees *trees, const struct histogram_order *order)
{
	g_autoptr(GHashTable) hottest = g_hash_table_new(NULL, NULL);
	struct histogram_order by_cost = { order->metric }, inclusive = *order;

	histogram_sort(trees->places, &by_cost);
	for (guint i = trees->places->rows->len; i--;) {
		const struct histogram_row *place = trees->places->rows->pdata[i];

		g_hash_table_insert(hottest, (void *)place->values[0].data,
				    (void *)place->values[1].data);
	}
	inclusive.is_inclusive = true;
	histogram_sort(trees->nodes, &inclusive);
	g_hash_table_remove_all(trees->branches);
	for (guint i = 0; i < trees->nodes->rows->len; i++) {
		const struct histogram_row *row = trees->nodes->rows->pdata[i];
		struct call_node node = { g_hash_table_lookup(hottest, row), row };
		GArray *branches = g_hash_table_lookup(trees->branches, row->values[0].data);

		if (!branches) {
			branches = g_array_new(FALSE, FALSE, sizeof(node));
			g_hash_table_insert(trees->branches, (void *)row->values[0].data, branches);
		}
		g_array_append_val(branches, node);
	}
}

const GArray *call_trees_branches(const struct call_trees *trees, const void *parent)
{
	return g_hash_table_lookup(trees->branches, parent);
}
