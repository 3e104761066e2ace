// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * On varied stacks nearly every sample has a branch of its own, and few branches are ever shown. So
 * a tree is kept as a list of strands, and a node is made only when its parent's are asked for.
 */
#include "util/calls/call_tree.h"

#include "util/base/arena.h"
#include "util/base/sorted.h"

/* Stacks that are dealt from callgrind's calls are all different, and say little this far up. */
#define MAX_DEALT_STACK 8

static const struct sort_key parent_key = { "parent", KEY_NUMBER };
static const struct sort_key name_key = { "name", KEY_TEXT };

/* One stack's way from a root to a leaf. */
struct strand {
	struct site *site;
	struct amounts amounts;
	u32 event;
	u32 length, own_length; /* the first @own_length frames share the sampled instruction */
	u32 frames[];		/* their numbers */
};

/* A root or a node. */
struct fork {
	GPtrArray *strands; /* those that go on from here */
	u32 depth;	    /* where they do */
	GArray *branches;   /* struct call_node, once they have been asked for */
};

struct call_trees {
	struct session *session;
	struct obstack strands;
	GPtrArray *frames; /* by number, those that the strands have */
	GHashTable *roots; /* struct fork */
	GArray *path;	   /* indexes into the stack at hand */
	u32 max_stack;	   /* functions on a path, not counting inlined ones */

	/* These last until the next sort. */
	struct histogram_order order;
	struct histogram *nodes; /* by parent and function */
	GHashTable *forks;	 /* by a row of @nodes */
	u64 serial;
};

static void fork_destroy(void *pointer)
{
	struct fork *fork = pointer;

	g_ptr_array_unref(fork->strands);
	g_clear_pointer(&fork->branches, g_array_unref);
	g_free(fork);
}

static struct fork *fork_at(GHashTable *forks, const void *parent, u32 depth)
{
	struct fork *fork = g_hash_table_lookup(forks, parent);

	if (!fork) {
		fork = g_new(struct fork, 1);
		*fork = (struct fork){ g_ptr_array_new(), depth };
		g_hash_table_insert(forks, (void *)parent, fork);
	}
	return fork;
}

struct call_trees *call_trees_create(struct session *session)
{
	struct call_trees *trees = g_new(struct call_trees, 1);

	*trees = (struct call_trees){
		.session = session,
		.frames = g_ptr_array_new(),
		.roots = g_hash_table_new_full(NULL, NULL, NULL, fork_destroy),
		.forks = g_hash_table_new_full(NULL, NULL, NULL, fork_destroy),
		.path = array_of(u32),
		.max_stack = session->gives & GIVES_CALL_COUNTS ? MAX_DEALT_STACK : UINT32_MAX,
	};
	arena_init(&trees->strands);
	return trees;
}

void call_trees_destroy(struct call_trees *trees)
{
	if (!trees)
		return;
	histogram_destroy(trees->nodes);
	g_hash_table_unref(trees->forks);
	g_hash_table_unref(trees->roots);
	g_ptr_array_unref(trees->frames);
	g_array_unref(trees->path);
	arena_deinit(&trees->strands);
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

	for (u32 i = first - callees, functions = 0;
	     i < stack->count && functions < trees->max_stack; i++) {
		extend_path(path, stack, i);
		functions += i >= first && !stack->frames[i]->is_inlined;
	}
	if (path->len <= callees)
		return;
	u32 length = path->len - callees;
	struct strand *strand =
		obstack_alloc(&trees->strands, sizeof(*strand) + length * sizeof(*strand->frames));

	*strand = (struct strand){ hit->site, hit->amounts, hit->event, length };
	for (u32 i = 0; i < length; i++) {
		u32 index = g_array_index(path, u32, callees + i);
		const struct call_frame *frame = stack->frames[index];

		if (frame->number >= trees->frames->len)
			g_ptr_array_set_size(trees->frames, (int)frame->number + 1);
		trees->frames->pdata[frame->number] = (void *)frame;
		strand->frames[i] = frame->number;
		strand->own_length += index < stack->own_count;
	}
	g_ptr_array_add(fork_at(trees->roots, root, 0)->strands, strand);
}

struct planting {
	struct call_trees *trees;
	u32 counter;
};

static bool has_amount(const struct hit *hit, void *context)
{
	const struct planting *planting = context;

	return hit_amount(&planting->trees->session->metrics, hit, planting->counter);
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

static void forget_branches(void *root, void *fork, void *context)
{
	g_clear_pointer(&((struct fork *)fork)->branches, g_array_unref);
}

void call_trees_sort(struct call_trees *trees, const struct histogram_order *order)
{
	g_hash_table_foreach(trees->roots, forget_branches, NULL);
	g_hash_table_remove_all(trees->forks);
	histogram_destroy(trees->nodes);
	trees->nodes = histogram_create(trees->session,
					&(struct sort_keys){ 2, { &parent_key, &name_key } });
	trees->order = *order;
	trees->order.is_inclusive = true;
}

/* One of the lines at which a node's function is found. */
struct place {
	const struct call_frame *frame;
	struct histogram_row *node;
	u64 amount;
};

static struct place *place_of(struct call_trees *trees, GHashTable *places, const void *parent,
			      const struct call_frame *frame)
{
	struct place *place = g_hash_table_lookup(places, frame);

	if (!place) {
		struct key_value keys[] = { { .data = parent }, { frame->function } };

		place = g_new(struct place, 1);
		*place = (struct place){ frame, histogram_row(trees->nodes, keys) };
		g_hash_table_insert(places, (void *)frame, place);
	}
	return place;
}

static void follow_strand(struct call_trees *trees, struct strand *strand, u32 depth,
			  struct place *place)
{
	struct hit hit = { strand->site, .event = strand->event, .amounts = strand->amounts };

	histogram_include(trees->nodes, place->node, &hit, ++trees->serial);
	if (depth < strand->own_length)
		histogram_charge(trees->nodes, place->node, &hit);
	place->amount += hit_amount(&trees->session->metrics, &hit, trees->order.metric->counter);
	if (depth + 1 < strand->length)
		g_ptr_array_add(fork_at(trees->forks, place->node, depth + 1)->strands, strand);
}

static bool is_hotter(const struct place *a, const struct place *b)
{
	if (a->amount != b->amount)
		return a->amount > b->amount;
	int order = strcmp(a->frame->place, b->frame->place);

	return order ? order < 0 : a->frame->number < b->frame->number;
}

static GArray *make_branches(struct call_trees *trees, const void *parent, const struct fork *fork)
{
	g_autoptr(GHashTable) places = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(GHashTable) hottest = g_hash_table_new(NULL, NULL); /* by node */
	g_autoptr(GPtrArray) nodes = g_ptr_array_new();
	GArray *branches = array_of(struct call_node);
	struct place *place;
	GHashTableIter all;

	for (guint i = 0; i < fork->strands->len; i++) {
		struct strand *strand = fork->strands->pdata[i];

		place = place_of(trees, places, parent,
				 trees->frames->pdata[strand->frames[fork->depth]]);
		follow_strand(trees, strand, fork->depth, place);
	}
	for (g_hash_table_iter_init(&all, places);
	     g_hash_table_iter_next(&all, NULL, (void **)&place);) {
		const struct place *rival = g_hash_table_lookup(hottest, place->node);

		if (!rival)
			g_ptr_array_add(nodes, place->node);
		if (!rival || is_hotter(place, rival))
			g_hash_table_insert(hottest, place->node, place);
	}
	histogram_sort_rows(trees->nodes, nodes, &trees->order);
	for (guint i = 0; i < nodes->len; i++) {
		place = g_hash_table_lookup(hottest, nodes->pdata[i]);
		g_array_append_val(branches, ((struct call_node){ place->frame, place->node }));
	}
	return branches;
}

const GArray *call_trees_branches(struct call_trees *trees, const void *parent)
{
	struct fork *fork = g_hash_table_lookup(trees->forks, parent)
				    ?: g_hash_table_lookup(trees->roots, parent);

	if (fork && !fork->branches)
		fork->branches = make_branches(trees, parent, fork);
	return fork ? fork->branches : NULL;
}
