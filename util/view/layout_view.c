// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/view/cells.h"
#include "util/view/views.h"
#include "util/view/watch_view.h"

/* Fewer members than this without samples are not worth folding. */
#define MIN_FOLDED 4
#define MAX_NAMED_CONTAINERS 3

struct layout_view {
	struct table *table;
	const struct layout *layout;
	const struct layout_options *options;
	u64 line; /* the last cache line that was marked */
	struct watch_columns counts;
};

static double node_heat(const struct layout_node *node)
{
	return node->load_heat + node->store_heat;
}

static u64 cache_lines(const struct type *type)
{
	return (type->size + CACHE_LINE_SIZE - 1) / CACHE_LINE_SIZE;
}

/* With @is_named false, only its type. */
static char *declare(const struct layout_node *node, bool is_named)
{
	const struct member *member = node->member;

	if (node->alternatives)
		return is_named ? layout_node_path(node) : g_strdup("(undecided)");
	if (!member)
		return g_strdup(node->offset + node->size ==
						node->parent->offset + node->parent->record->size
					? "(padding)"
					: "(hole)");
	g_autofree char *text = type_declare(member->type, is_named ? member->name : NULL);

	if (is_named && member->is_base)
		return g_strconcat(text, " [base]", NULL);
	if (is_named && member->bit_size)
		return g_strdup_printf("%s:%u", text, member->bit_size);
	return g_steal_pointer(&text);
}

static const struct histogram_row *top_user(const struct layout_node *node)
{
	return node->users ? node->users->rows->pdata[0] : NULL;
}

/* A wrapper such as atomic_t has nothing to add to its own row. */
static bool is_wrapper(const struct layout_node *node)
{
	while (node->children && node->children->len == 1)
		node = node->children->pdata[0];
	return !node->children && node->size <= sizeof(u64);
}

static bool shows_children(const struct layout_view *view, const struct layout_node *node)
{
	const struct layout_options *options = view->options;

	if (!node->children)
		return false;
	bool by_default =
		options->audience == FOR_PROGRAMS || !node->member->name || !is_wrapper(node);

	return options->is_open ? options->is_open(options->context, node, by_default) : by_default;
}

static double local_share(const struct layout_view *view, double heat)
{
	return percent_of(heat, node_heat(view->layout->root));
}

/* The offset and the size. A choice has them only if its alternatives start together. */
static void fill_extent(const struct layout_node *node, struct cell *cell)
{
	if (!layout_node_has_offset(node))
		return;
	cell[0] = cell_integer(CELL_NUMBER, node->offset);
	cell[1] = cell_integer(CELL_NUMBER, node->size);
}

static void fill_for_people(struct layout_view *view, const struct layout_node *node,
			    struct cell *cell)
{
	struct table *table = view->table;
	const struct layout *layout = view->layout;
	struct cell *last_two = cell + table->columns->len - 2;
	const struct histogram_row *user = top_user(node);
	bool is_subtotal = shows_children(view, node);
	const u64 *behind = is_subtotal ? node->behind : node->behind_within;
	g_autofree char *declaration = declare(node, true);
	enum style style = node_heat(node) > 0 || behind ? STYLE_NAME : STYLE_PLAIN;

	/* Only the innermost rows have figures here, so that the columns add up to 100%. */
	if ((node->member || user) && !is_subtotal) {
		cell[0] = cell_percent(local_share(view, node->load_heat));
		cell[1] = cell_percent(local_share(view, node->store_heat));
	}
	cell += 2;
	fill_extent(node, cell);
	if (node->member && node->member->bit_size)
		*cell = cell_printf(table, STYLE_PLAIN, "%" PRIu64 ":%u", node->offset,
				    node->member->bit_offset);
	cell += 2;
	*cell = cell_text(table, layout_node_is_hole(node) ? STYLE_NOTICE : style, declaration);
	if (behind)
		cell[1] = cell_percent(
			metric_share(&layout->session->metrics, layout->metric, behind));
	cell = last_two;
	if (is_subtotal && node_heat(node) > 0) {
		*cell = cell_printf(table, STYLE_DIM, "(%s in all)",
				    PERCENT_TEXT(local_share(view, node_heat(node))));
	} else if (node_heat(node) > 0 || (user && !is_subtotal && view->counts.pieces)) {
		*cell++ = cell_printf(table, STYLE_PLAIN, "%.*s",
				      function_display_length(user->values[0].text),
				      user->values[0].text);
		*cell = cell_text(table, STYLE_DIM, user->values[1].text);
	}
}

static struct cell samples_cell(const u64 *counters)
{
	return cell_integer(CELL_COUNT, counters ? counters[COUNTER_SAMPLES] : 0);
}

static double percent_behind(const struct layout *layout, const struct layout_node *node)
{
	const struct metrics *metrics = &layout->session->metrics;

	return node->behind_within
		       ? metric_value(metrics, metrics_at(metrics, METRIC_INDEX_PERCENT),
				      node->behind_within)
		       : 0;
}

static void fill_for_programs(struct layout_view *view, const struct layout_node *node, u8 depth,
			      struct cell *cell)
{
	struct table *table = view->table;
	const struct member *member = node->member;
	const struct histogram_row *user = top_user(node);
	g_autofree char *path = layout_node_path(node);
	g_autofree char *type = declare(node, false);

	*cell++ = cell_text(table, STYLE_PLAIN, type_name(view->layout->type));
	*cell++ = cell_text(table, STYLE_PLAIN, !member || member->name ? path : "");
	fill_extent(node, cell);
	cell = cells_of_metrics(cell + 2, &view->layout->session->metrics, node->touched);
	*cell++ = samples_cell(node->loads);
	*cell++ = samples_cell(node->stores);
	*cell++ = cell_integer(CELL_COUNT, node->own_samples);
	*cell++ = cell_integer(CELL_NUMBER, depth);
	*cell++ = cell_text(table, STYLE_PLAIN, type);
	if (member && member->bit_size) {
		cell[0] = cell_integer(CELL_NUMBER, member->bit_offset);
		cell[1] = cell_integer(CELL_NUMBER, member->bit_size);
	}
	cell[2] = cell_text(table, STYLE_PLAIN, user ? user->values[0].text : "");
	cell[3] = cell_text(table, STYLE_PLAIN, user ? user->values[1].text : "");
	cell[4] = samples_cell(node->behind_within);
	cell[5] = cell_percent(percent_behind(view->layout, node));
}

static void add_columns(struct layout_view *view)
{
	static const char *const before[] = { "type", "member", "offset", "size" };
	static const char *const after[] = { "loads",	       "stores",	"own_samples",
					     "depth",	       "member_type",	"bit_offset",
					     "bit_size",       "sym",		"srcline",
					     "behind_samples", "behind_percent" };
	struct table *table = view->table;

	if (view->options->audience == FOR_PEOPLE) {
		table_add_column(table, "load", COLUMN_RIGHT);
		table_add_column(table, "store", COLUMN_RIGHT);
		table_add_column(table, "offset", COLUMN_RIGHT);
		table_add_column(table, "size", COLUMN_RIGHT);
		table_add_column(table, "member",
				 COLUMN_DECLARATIONS | COLUMN_NAMES | COLUMN_INDENTED);
		if (view->layout->root->behind_within)
			table_add_column(table, "behind", COLUMN_RIGHT);
		watch_columns_init(&view->counts, table, view->layout, FOR_PEOPLE);
		table_add_column(table, "most in", COLUMN_NAMES | COLUMN_OPTIONAL);
		table_add_column(table, "", COLUMN_OPTIONAL);
		return;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(before); i++)
		table_add_column(table, before[i], 0);
	table_add_metric_columns(table, &view->layout->session->metrics);
	for (size_t i = 0; i < G_N_ELEMENTS(after); i++)
		table_add_column(table, after[i], 0);
	watch_columns_init(&view->counts, table, view->layout, FOR_PROGRAMS);
}

static void mark_cache_line(struct layout_view *view, u64 offset)
{
	struct table *table = view->table;
	u64 line = offset / CACHE_LINE_SIZE, into = offset % CACHE_LINE_SIZE;

	if (line <= view->line)
		return;
	view->line = line;
	g_autofree char *late =
		into ? g_strdup_printf(" (began %" PRIu64 " byte%s ago)", into, plural(into))
		     : NULL;

	table_add_caption(
		table, ROW_RULE,
		cell_printf(table, STYLE_DIM, "cache line %" PRIu64 "%s", line, late ?: ""));
}

/* Put one line in place of the members without samples from @first on. Returns their number. */
static guint fold_cold(struct layout_view *view, const GPtrArray *nodes, guint first, u8 depth)
{
	const struct layout_node *start = nodes->pdata[first];
	const char *verdict = NULL;
	guint count = 0, members = 0;
	u64 end = 0;

	for (; first + count < nodes->len; count++) {
		const struct layout_node *node = nodes->pdata[first + count];

		if (node->touched || node->may_be_touched || node->behind_within)
			break;
		const char *own = watch_columns_verdict(&view->counts, node);

		if (own && verdict && !g_str_equal(own, verdict))
			break;
		verdict = own ?: verdict;
		members += !layout_node_is_hole(node);
		end = MAX(end, node->offset + node->size);
	}
	if (members < MIN_FOLDED)
		return 0;
	struct row *row = table_add_row(view->table, NULL);

	row->depth = depth;
	row->cells[2] = cell_integer(CELL_NUMBER, start->offset);
	row->cells[3] = cell_integer(CELL_NUMBER, end - start->offset);
	row->cells[4] = cell_printf(view->table, STYLE_DIM, "(%u members, %s)", members,
				    verdict ?: "no samples");
	return count;
}

static void add_nodes(struct layout_view *view, const GPtrArray *nodes, u8 depth, bool folds_cold)
{
	bool for_people = view->options->audience == FOR_PEOPLE;

	for (guint i = 0; i < nodes->len; i++) {
		const struct layout_node *node = nodes->pdata[i];

		mark_cache_line(view, node->offset);
		guint folded = for_people && folds_cold ? fold_cold(view, nodes, i, depth) : 0;

		if (folded) {
			i += folded - 1;
			continue;
		}
		struct row *row = table_add_row(view->table, node);

		row->depth = depth;
		if (for_people)
			fill_for_people(view, node, row->cells);
		else
			fill_for_programs(view, node, depth, row->cells);
		if (!for_people || !shows_children(view, node))
			watch_columns_fill(&view->counts, view->table, row, node,
					   view->options->audience);
		/* Another type's cold members are no help in laying out this one. */
		if (shows_children(view, node))
			add_nodes(view, node->children, depth + 1,
				  folds_cold || (node->member->name && !view->options->is_open));
		else
			row->heat = (float)local_share(view, node_heat(node));
	}
}

static void add_title(struct layout_view *view)
{
	const struct layout *layout = view->layout;
	struct type *type = layout->type;
	const char *name = type_name(type);
	g_autoptr(GString) title = g_string_new(type_display_name(type));
	struct source_line place = { 0 };
	int line;

	if (type_display_name(type) != name)
		g_string_append_printf(title, " (%s)", name);
	if (type_location(type, &place.path, &line)) {
		place.number = line;
		g_string_append_printf(title, "   %s", session_line_name(layout->session, &place));
	}
	g_string_append_printf(title, "   %s byte%s, %s cache line%s", COUNT_TEXT(type->size),
			       plural(type->size), COUNT_TEXT(cache_lines(type)),
			       plural(cache_lines(type)));
	if (layout->hole_bytes)
		g_string_append_printf(title, ", %s byte%s of holes",
				       COUNT_TEXT(layout->hole_bytes), plural(layout->hole_bytes));
	table_add_head(view->table, cell_text(view->table, STYLE_HEADING, title->str));
	json_object_update_new(view->table->properties,
			       json_pack("{so so sI sI sI sI}", "type", json_printable(name),
					 "file", json_printable(place.path), "line",
					 (json_int_t)place.number, "size", (json_int_t)type->size,
					 "cache_lines", (json_int_t)cache_lines(type), "hole_bytes",
					 (json_int_t)layout->hole_bytes));
}

static void add_containers(struct layout_view *view)
{
	const struct layout *layout = view->layout;
	const struct histogram *containers = layout->containers;
	g_autoptr(GString) names = g_string_new(NULL);
	json_t *list = json_array();
	u32 counter = layout->metric->counter;
	u64 embedded = 0;

	for (guint i = 0; i < containers->rows->len; i++) {
		const struct histogram_row *row = containers->rows->pdata[i];

		if (row->values[0].type == layout->type)
			continue;
		embedded += row->counters[counter];
		json_array_append_new(
			list, json_pack("{so sI}", "type", json_printable(row->values[0].text),
					"samples", (json_int_t)row->counters[COUNTER_SAMPLES]));
		if (json_array_size(list) <= MAX_NAMED_CONTAINERS)
			g_string_append(g_string_append(names, names->len ? ", " : ""),
					type_display_name(row->values[0].type));
	}
	if (json_array_size(list) > MAX_NAMED_CONTAINERS)
		g_string_append_printf(names, " and %zu more",
				       json_array_size(list) - MAX_NAMED_CONTAINERS);
	if (embedded)
		table_add_head(
			view->table,
			cell_printf(view->table, STYLE_PLAIN, "%s of them where it is part of %s",
				    PERCENT_TEXT(percent_of((double)embedded,
							    (double)containers->totals[counter])),
				    names->str));
	json_object_set_new(view->table->properties, "embedded_in", list);
}

static void add_behind(struct layout_view *view)
{
	const struct layout *layout = view->layout;
	const u64 *behind = layout->root->behind_within;

	json_object_update_new(view->table->properties,
			       json_pack("{sI sf}", "behind_samples",
					 (json_int_t)(behind ? behind[COUNTER_SAMPLES] : 0),
					 "behind_percent", percent_behind(layout, layout->root)));
	if (behind)
		table_add_head(
			view->table,
			cell_printf(
				view->table, STYLE_PLAIN,
				"behind: another %s of the recording is in what its members lead to",
				PERCENT_TEXT(metric_share(&layout->session->metrics, layout->metric,
							  behind))));
}

static void add_instances(struct layout_view *view)
{
	struct instance_count count = instances_of(view->options->instances, view->layout->type);
	bool is_full = instance_count_is_full(&count);
	g_autoptr(GString) line = g_string_new(is_full ? "at least " : "");

	json_object_update_new(view->table->properties,
			       json_pack("{sI sI}", "instances", (json_int_t)count.seen,
					 "line_aligned_instances", (json_int_t)count.line_aligned));
	if (!count.seen)
		return;
	g_string_append_printf(line, "%s instance%s seen", COUNT_TEXT(count.seen),
			       plural(count.seen));
	/* A list's nodes are many, but `p = p->next` leaves no address to tell them by. */
	if (!is_full && count.samples < view->layout->containers->totals[COUNTER_SAMPLES] / 2)
		g_string_append_printf(line, " in the %s sample%s with a data address",
				       COUNT_TEXT(count.samples), plural(count.samples));
	g_string_append(line, "; ");
	if (count.seen == 1)
		g_string_append(line, count.line_aligned ? "it starts" : "it does not start");
	else if (count.line_aligned == count.seen || !count.line_aligned)
		g_string_append(line, count.line_aligned ? "all start" : "none starts");
	else
		g_string_append_printf(line, "%s start%s", COUNT_TEXT(count.line_aligned),
				       count.line_aligned == 1 ? "s" : "");
	g_string_append(line, " on a cache line");
	if (count.line_aligned < count.seen / 2 + 1 && cache_lines(view->layout->type) > 1)
		g_string_append(line, "; the marks below assume that all do");
	table_add_head(view->table, cell_text(view->table, STYLE_PLAIN, line->str));
}

struct table *view_layout(const struct layout *layout, const struct layout_options *options)
{
	struct layout_view view = { table_create(), layout, options };

	add_title(&view);
	table_add_share(view.table, &layout->session->metrics, layout->metric,
			layout->containers->totals);
	g_autofree char *hint =
		layout->root->touched ? NULL : watch_hint(layout->session, layout->type);

	if (hint)
		table_add_head(view.table, cell_text(view.table, STYLE_NOTICE, hint));
	add_containers(&view);
	if (options->instances)
		add_instances(&view);
	add_behind(&view);
	add_columns(&view);
	if (layout->root->children)
		add_nodes(&view, layout->root->children, 0, options->folds_cold);
	watch_columns_deinit(&view.counts);
	return view.table;
}
