// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/view/callers_view.h"

#include "util/view/cells.h"

/* From this share, chains that end early are worth a word. */
#define CUT_PERCENT 10

/* A node on its way to a row. */
struct branch {
	const struct call_node *node;
	u32 level;    /* calls between it and the root */
	u32 indent;   /* forks between it and the root */
	u32 stack;    /* functions before it that are not inlined */
	bool is_sole; /* all of its parent's cost came through it */
};

struct tree_walk {
	struct table *table;
	const struct metrics *metrics;
	struct call_trees *trees;
	const struct tree_limits *limits;
	void (*add_row)(struct tree_walk *walk, const struct branch *branch);
	bool has_left_out;
};

static void walk_branches(struct tree_walk *walk, const void *parent, const struct branch *above)
{
	const GArray *nodes = call_trees_branches(walk->trees, parent);
	const struct tree_limits *limits = walk->limits;
	u32 counter = limits->metric->counter;

	for (guint i = 0; nodes && i < nodes->len; i++) {
		struct branch branch = { &g_array_index(nodes, struct call_node, i) };
		const struct histogram_row *cost = branch.node->cost;

		if (above) {
			branch.is_sole =
				cost->inclusive[counter] == above->node->cost->inclusive[counter];
			branch.level = above->level + 1;
			branch.indent = above->indent + !branch.is_sole;
			branch.stack = above->stack + !above->node->frame->is_inlined;
		}
		if ((double)cost->inclusive[counter] < limits->least ||
		    (limits->max_stack && branch.stack == limits->max_stack)) {
			walk->has_left_out |= cost->inclusive[counter] > 0;
			continue;
		}
		walk->add_row(walk, &branch);
		walk_branches(walk, cost, &branch);
	}
}

static void add_caption(struct tree_walk *walk, const struct branch *branch)
{
	const struct call_frame *frame = branch->node->frame;
	g_autofree char *name =
		g_strndup(frame->function, function_display_length(frame->function));
	double share =
		metric_share(walk->metrics, walk->limits->metric, branch->node->cost->inclusive);
	struct cell caption = cell_printf(
		walk->table, branch->is_sole ? STYLE_DIM : STYLE_PLAIN, "%6s %s%s%s%s%s",
		branch->is_sole ? "" : PERCENT_TEXT(share), branch->level ? CALLER_ARROW : "", name,
		frame->is_inlined ? " (inlined)" : "", *frame->place ? "  " : "", frame->place);

	table_add_caption(walk->table, ROW_CAPTION, caption)->depth = MIN(branch->indent, INT8_MAX);
}

void table_add_call_tree(struct table *table, const struct metrics *metrics,
			 struct call_trees *trees, const void *root, u8 depth,
			 const struct tree_limits *limits)
{
	struct tree_walk walk = { table, metrics, trees, limits, add_caption };
	guint first = table->rows->len;

	walk_branches(&walk, root, NULL);
	for (guint i = first; i < table->rows->len; i++)
		((struct row *)table->rows->pdata[i])->depth += depth;
}

void view_add_call_notes(struct table *table, const struct call_graph *graph)
{
	static const char *const sources[] = { "none", "sampled", "counted" };
	double cut = percent_of((double)graph->cut_samples, (double)graph->samples);
	double shallow = percent_of((double)graph->shallow_samples, (double)graph->samples);
	double unsure = percent_of((double)graph->unsure_samples, (double)graph->samples);
	double late = percent_of((double)graph->late_samples, (double)graph->samples);

	json_object_set_new(table->properties, "calls", json_string(sources[graph->source]));
	if (graph->source == CALLS_NONE)
		table_add_head(
			table,
			cell_text(
				table, STYLE_NOTICE,
				"no call chains, so only inlined callers are known; record with -g"));
	else if (graph->source == CALLS_COUNTED)
		table_add_head(
			table,
			cell_text(
				table, STYLE_NOTICE,
				"callgrind keeps no stacks: a function's costs are shared out in proportion to its calls"));
	else if (cut >= CUT_PERCENT)
		table_add_head(
			table,
			cell_printf(
				table, STYLE_NOTICE,
				"%s of the call chains end early, for want of frame pointers; datatype-prof record -g needs none",
				PERCENT_TEXT(cut)));
	if (shallow >= CUT_PERCENT)
		table_add_head(
			table,
			cell_printf(
				table, STYLE_NOTICE,
				"%s of the call chains were cut at the recorded depth; for whole ones, record with -g, or with --call-graph cfi,65528 if stacks are very deep",
				PERCENT_TEXT(shallow)));
	if (unsure >= CUT_PERCENT)
		table_add_head(
			table,
			cell_printf(
				table, STYLE_NOTICE,
				"%s of the call chains end in code without call frame information; if it has frame pointers, record with --call-graph fp",
				PERCENT_TEXT(unsure)));
	if (late >= CUT_PERCENT)
		table_add_head(
			table,
			cell_printf(
				table, STYLE_NOTICE,
				"%.0f%% of the samples have no callers: their function is not on the chain, which the interrupt takes later",
				late));
}

struct callers_view {
	struct tree_walk walk; /* first, so that its callback can find the rest */
	const struct callers *callers;
	const struct callers_options *options;
	const char *role;
	const char *title; /* of the section, until its first row */
};

/* What any row has. */
struct entry {
	const char *name;
	enum style style;
	const u64 *total, *own;
	const struct branch *branch; /* or NULL */
};

static bool shows_count(const struct callers_view *view)
{
	const struct metric *metric = view->walk.limits->metric;

	return view->options->shows_samples || metric->kind != METRIC_PERCENT || metric->event;
}

/* The figure that goes with the metric's shares. */
static const struct metric *count_metric(const struct callers_view *view)
{
	const struct metric *metric = view->walk.limits->metric;

	return metric->kind == METRIC_PERCENT ? metric - 1 : metric;
}

static void add_columns(struct callers_view *view)
{
	static const char *const keys[] = { "role", "depth", "name", "srcline", "inlined" };
	struct table *table = view->walk.table;

	if (view->options->audience == FOR_PROGRAMS) {
		for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
			table_add_column(table, keys[i], 0);
		table_add_metric_columns(table, view->walk.metrics);
		table_add_column(table, "self_samples", 0);
		table_add_column(table, "self_percent", 0);
		return;
	}
	table_add_column(table, "share", COLUMN_RIGHT);
	table_add_column(table, "total", COLUMN_RIGHT);
	table_add_column(table, "self", COLUMN_RIGHT);
	table_add_column(table, count_metric(view)->name, COLUMN_RIGHT);
	table_add_column(table, "name", COLUMN_NAMES | COLUMN_INDENTED);
	table_add_column(table, "", COLUMN_NAMES);
}

static void fill_for_programs(struct callers_view *view, const struct entry *entry,
			      struct cell *cell)
{
	struct table *table = view->walk.table;
	const struct metrics *metrics = view->walk.metrics;
	const struct call_frame *frame = entry->branch ? entry->branch->node->frame : NULL;

	*cell++ = cell_text(table, STYLE_PLAIN, view->role);
	*cell++ = cell_integer(CELL_NUMBER, frame ? entry->branch->level + 1 : 0);
	*cell++ = cell_text(table, STYLE_PLAIN, entry->name);
	*cell++ = cell_text(table, STYLE_PLAIN, frame ? frame->place : "");
	*cell++ = cell_integer(CELL_NUMBER, frame && frame->is_inlined);
	cell = cells_of_metrics(cell, metrics, entry->total);
	*cell++ = cell_of_metric(metrics, metrics_at(metrics, METRIC_INDEX_SAMPLES), entry->own);
	*cell = cell_of_metric(metrics, metrics_at(metrics, METRIC_INDEX_PERCENT), entry->own);
}

static void fill_for_people(struct callers_view *view, const struct entry *entry, struct row *row)
{
	struct table *table = view->walk.table;
	const struct metrics *metrics = view->walk.metrics;
	const struct metric *metric = view->walk.limits->metric;
	const struct branch *branch = entry->branch;

	if (!branch || !branch->is_sole) {
		row->cells[0] = cell_percent(row->heat);
		row->cells[1] = cell_percent(metric_share(metrics, metric, entry->total));
		if (view->callers->is_function)
			row->cells[2] = cell_percent(metric_share(metrics, metric, entry->own));
		if (shows_count(view))
			row->cells[3] = cell_of_metric(metrics, count_metric(view), entry->total);
	}
	row->cells[4] = cell_printf(table, entry->style, "%s%.*s",
				    branch && branch->level ? CALLER_ARROW : "",
				    function_display_length(entry->name), entry->name);
	if (!branch)
		return;
	row->depth = MIN(branch->indent, INT8_MAX);
	row->cells[5] = cell_printf(table, STYLE_DIM, "%s%s", branch->node->frame->place,
				    branch->node->frame->is_inlined ? " (inlined)" : "");
}

static void add_entry(struct callers_view *view, const struct entry *entry)
{
	struct table *table = view->walk.table;
	u32 counter = view->walk.limits->metric->counter;

	if (view->title)
		table_add_caption(table, ROW_RULE,
				  cell_text(table, STYLE_DIM, g_steal_pointer(&view->title)));
	struct row *row = table_add_row(table, entry->branch ? entry->branch->node->frame : NULL);

	row->heat = (float)percent_of((double)entry->total[counter],
				      (double)view->callers->total[counter]);
	if (view->options->audience == FOR_PEOPLE)
		fill_for_people(view, entry, row);
	else
		fill_for_programs(view, entry, row->cells);
}

static void add_function(struct tree_walk *walk, const struct branch *branch)
{
	const struct call_node *node = branch->node;

	add_entry((struct callers_view *)walk,
		  &(struct entry){ node->frame->function, STYLE_PLAIN, node->cost->inclusive,
				   node->cost->counters, branch });
}

static void start_section(struct callers_view *view, const char *role, const char *title)
{
	view->role = role;
	view->title = title;
}

static void add_tree(struct callers_view *view, struct call_trees *trees,
		     const struct histogram_order *order)
{
	call_trees_sort(trees, order);
	view->walk.trees = trees;
	walk_branches(&view->walk, view->callers, NULL);
}

static void add_members(struct callers_view *view, const struct histogram_order *order)
{
	struct histogram *members = view->callers->members;
	struct histogram_order inclusive = *order;
	u32 counter = order->metric->counter;

	inclusive.is_inclusive = true;
	histogram_sort(members, &inclusive);
	for (guint i = 0; i < members->rows->len; i++) {
		const struct histogram_row *row = members->rows->pdata[i];
		const struct key_value *type = &row->values[0], *member = &row->values[1];
		g_autofree char *name =
			view->options->audience == FOR_PEOPLE
				? member_display_name(type->type, type->text, member->text, "")
				: member_full_name(type->text, member->text);

		if ((double)row->inclusive[counter] < view->walk.limits->least)
			view->walk.has_left_out |= row->inclusive[counter] > 0;
		else
			add_entry(view, &(struct entry){ name, type->type ? STYLE_NAME : STYLE_DIM,
							 row->inclusive, row->counters });
	}
}

static void add_legend(struct callers_view *view, const struct histogram_order *order)
{
	struct table *table = view->walk.table;

	table_add_foot(
		table,
		cell_printf(table, STYLE_DIM,
			    "share: of %s; total: of the whole recording%s; <-: called by",
			    view->callers->is_function ? "this function" : "these accesses",
			    view->callers->is_function ? "; self: on its own instructions" : ""));
	if (view->walk.has_left_out)
		table_add_foot(
			table,
			cell_text(
				table, STYLE_DIM,
				"small or distant rows are left out; --percent-limit 0 --max-stack 0 shows all"));
}

struct table *view_callers(struct callers *callers, const struct callers_options *options,
			   const struct histogram_order *order)
{
	struct table *table = table_create();
	const struct metrics *metrics = &callers->graph->session->metrics;
	double whole = (double)callers->total[order->metric->counter];
	struct tree_limits limits = { order->metric, whole * order->percent_limit / 100,
				      options->max_stack };
	struct callers_view view = { { table, metrics, NULL, &limits, add_function },
				     callers,
				     options };

	json_object_update_new(table->properties,
			       json_pack("{so ss}", "name", json_printable(callers->name), "kind",
					 callers->is_function ? "function" : "data"));
	add_columns(&view);
	start_section(&view, "caller", callers->is_function ? "called by" : "touched by");
	add_tree(&view, callers->above, order);
	start_section(&view, "self", "itself");
	add_entry(&view,
		  &(struct entry){ callers->name, STYLE_HEADING, callers->total, callers->own });
	start_section(&view, "callee", "calls");
	add_tree(&view, callers->below, order);
	start_section(&view, "member",
		      callers->is_function ? "touches, with its callees" : "members");
	add_members(&view, order);
	add_legend(&view, order);
	return table;
}
