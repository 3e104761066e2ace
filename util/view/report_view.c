// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/view/callers_view.h"
#include "util/view/cells.h"
#include "util/view/namesakes.h"
#include "util/view/owner_cells.h"
#include "util/view/views.h"
#include "util/view/watch_view.h"

/* Beside a row, people see this many of the functions that it was spent in. */
#define TOP_FUNCTIONS 2

struct report {
	struct table *table;
	struct session *session;
	const struct report_options *options;
	const struct histogram_order *order;
	struct histogram *uses; /* if owners are ranked */
	struct namesakes *namesakes;
	u32 owner_rows;
	int member_key; /* the `member` that shares a column with the `type` before it, or -1 */
	bool wants_only_reasons; /* people who ask first for the reason came for what is unknown */
	u32 hidden_rows;
	double hidden_percent;
};

/* Whether the keys say what was touched, and not where or by whom. */
static bool is_about_data(const struct report_options *options)
{
	static const char *const about_data[] = { "type",    "member", "offset",     "typeoff",
						  "typecln", "op",     "dcacheline", "variable",
						  "page",    NULL };

	if (options->audience != FOR_PEOPLE || options->is_hierarchy)
		return false;
	for (u32 i = 0; i < options->keys.count; i++) {
		if (!g_strv_contains(about_data, options->keys.at[i]->name))
			return false;
	}
	return true;
}

static bool wants_functions(const struct report_options *options)
{
	return is_about_data(options) && !options->chains;
}

struct sort_keys report_finest_keys(const struct report_options *options)
{
	struct sort_keys keys = options->keys;

	if (wants_functions(options))
		sort_keys_parse(&keys, "sym", NULL);
	return keys;
}

struct histogram *report_histogram(struct session *session, const struct report_options *options)
{
	struct sort_keys keys = report_finest_keys(options);

	return report_nest(histogram_of_session(session, &keys), options);
}

struct histogram *report_nest(struct histogram *finest, const struct report_options *options)
{
	struct histogram *histogram = finest;
	u32 top_level =
		options->is_hierarchy && options->audience == FOR_PEOPLE ? 1 : options->keys.count;

	while (histogram->keys.count > top_level)
		histogram = histogram_group(histogram, histogram->keys.count - 1);
	return histogram;
}

/* Callgrind's counts are exact, so they are shown as they are; samples are shown as shares. */
static bool people_see(const struct report *report, const struct metric *metric)
{
	const struct metrics *metrics = &report->session->metrics;

	if (!metric->event)
		return metric->counter != COUNTER_SAMPLES || report->options->shows_samples;
	if (metric->event->kind != EVENT_SIMULATED)
		return metric->kind == METRIC_PERCENT;
	if (metric == report->order->metric || metrics->events->len <= 2)
		return true;
	return g_strv_contains((const char *[]){ "Dr", "Dw", "D1mr", "D1mw", "DLmr", "DLmw", NULL },
			       metric->name);
}

static void add_people_metric_columns(struct report *report)
{
	const struct metrics *metrics = &report->session->metrics;

	for (u32 i = 0; i < metrics->list->len; i++) {
		const struct metric *metric = metrics_at(metrics, i);
		const struct metric *ordering = report->order->metric;
		bool is_optional = metric->event && metric->event != ordering->event;
		const char *title = metric->event ? metric->event->name : metric->name;

		if (metric == metrics_accesses(metrics))
			title = watch_heading(metrics, report->table, "accesses");
		if (people_see(report, metric))
			table_add_column(report->table,
					 metric->kind == METRIC_MEAN ? "mean" : title,
					 COLUMN_RIGHT | (is_optional ? COLUMN_OPTIONAL : 0));
	}
}

static bool wants_op(const struct report_options *options)
{
	return is_about_data(options) && sort_keys_find(&options->keys, "op") < 0;
}

static const struct column owner_columns[] = {
	{ "owner", COLUMN_NAMES | COLUMN_MEMBERS | COLUMN_NARROW | COLUMN_INDENTED },
	{ "what", COLUMN_NAMES | COLUMN_DESCRIPTIONS | COLUMN_OPTIONAL },
	{ "most in", COLUMN_NAMES | COLUMN_PLACES | COLUMN_NARROW | COLUMN_OPTIONAL },
};

static void add_people_columns(struct report *report)
{
	const struct sort_keys *keys = &report->options->keys;
	struct table *table = report->table;
	g_autoptr(GString) levels = g_string_new(NULL);

	add_people_metric_columns(report);
	if (report->uses) {
		table_add_columns(table, owner_columns, G_N_ELEMENTS(owner_columns));
		return;
	}
	for (u32 i = 0; i < keys->count; i++) {
		const struct sort_key *key = keys->at[i];
		unsigned int first = i ? 0 : COLUMN_INDENTED; /* where call chains start */

		if (report->options->is_hierarchy)
			g_string_append_printf(levels, "%s%s", i ? " / " : "", key->name);
		else if ((int)i + 1 == report->member_key)
			table_add_column(table, "type.member",
					 first | COLUMN_NAMES | COLUMN_MEMBERS);
		else if ((int)i != report->member_key)
			table_add_column(
				table, key->name,
				first | (key->kind <= KEY_TYPE ? COLUMN_NAMES : COLUMN_RIGHT));
	}
	if (report->options->is_hierarchy)
		table_add_column(table, levels->str, COLUMN_NAMES | COLUMN_INDENTED);
	if (wants_op(report->options))
		table_add_column(table, "op", COLUMN_OPTIONAL);
	for (int i = 0; wants_functions(report->options) && i < TOP_FUNCTIONS; i++)
		table_add_column(table, i ? "" : "most in", COLUMN_NAMES | COLUMN_OPTIONAL);
}

static struct cell marked_cell(struct report *report, struct type *type, const char *name)
{
	g_autofree char *marked = namesakes_mark(report->namesakes, type, name);

	return cell_text(report->table, type ? STYLE_NAME : STYLE_DIM, marked);
}

static struct cell people_key_cell(struct report *report, const struct histogram_row *row,
				   u32 index)
{
	const struct sort_key *key = report->options->keys.at[index];
	const struct key_value *value = &row->values[index];

	if (value->type && g_str_equal(key->name, "type"))
		return marked_cell(report, value->type, type_display_name(value->type));
	if (value->text ? !*value->text : value->number == KEY_NO_NUMBER)
		return cell_text(report->table, STYLE_DIM, "-");
	return cell_of_key(report->table, key, value);
}

/* A scalar has no member, so it goes by its variable: the hottest, if there are several. */
static struct cell member_cell(struct report *report, const struct histogram_row *row)
{
	const struct key_value *type = &row->values[report->member_key - 1];
	const char *variable = session_variable(report->session, &row->hottest->target);
	g_autofree char *variables =
		g_strconcat(variable, *variable && row->has_other_variables ? ", ..." : "", NULL);
	g_autofree char *name = member_display_name(
		type->type, type->text, row->values[report->member_key].text, variables);

	return marked_cell(report, type->type, name);
}

/* The hottest ones, whatever the order of the rows. */
static void fill_functions(struct report *report, const struct histogram_row *row,
			   struct cell *cells)
{
	const struct metric *metric = report->order->metric;
	const struct histogram_row *top[TOP_FUNCTIONS] = { 0 };

	for (guint i = 0; i < row->parts->len; i++) {
		const struct histogram_row *part = row->parts->pdata[i];

		for (int rank = 0; part && rank < TOP_FUNCTIONS; rank++) {
			const struct histogram_row *rival = top[rank];

			if (part->counters[metric->counter] >
			    (rival ? rival->counters[metric->counter] : 0)) {
				top[rank] = part;
				part = rival;
			}
		}
	}
	for (int i = 0; i < TOP_FUNCTIONS && top[i]; i++)
		cells[i] = cell_of_function(
			report->table,
			metric_share(&report->session->metrics, metric, top[i]->counters),
			top[i]->values[top[i]->key_count - 1].text);
}

static void fill_owner(struct report *report, const struct histogram_row *row, struct cell *cell)
{
	struct owner_use use = owner_use_of(report->uses, row->values, report->order->metric);
	u32 max_lines = report->options->max_lines;

	cell[0] = cell_of_owner(report->table, row->values);
	cell[1] = cell_of_use(report->table, row->values, &use);
	cell[2] = cell_of_place(report->table, report->session, &use,
				!max_lines || report->owner_rows++ < max_lines);
}

static void fill_for_people(struct report *report, const struct histogram_row *row,
			    struct cell *cell)
{
	const struct metrics *metrics = &report->session->metrics;

	for (u32 i = 0; i < metrics->list->len; i++) {
		const struct metric *metric = metrics_at(metrics, i);

		if (!people_see(report, metric))
			continue;
		/* What has no counted access may just not have been watched. */
		if (metric != metrics_accesses(metrics) || row->counters[metric->counter])
			*cell = cell_of_metric(metrics, metric, row->counters);
		cell++;
	}
	if (report->uses)
		return fill_owner(report, row, cell);
	for (u32 i = report->options->is_hierarchy ? row->key_count - 1 : 0; i < row->key_count;
	     i++) {
		if ((int)i == report->member_key)
			cell[-1] = member_cell(report, row);
		else
			*cell++ = people_key_cell(report, row, i);
	}
	if (wants_op(report->options))
		*cell++ = cell_of_ops(report->table, row->ops);
	if (wants_functions(report->options))
		fill_functions(report, row, cell);
}

static void fill_for_programs(struct report *report, const struct histogram_row *row,
			      struct cell *cell)
{
	for (u32 i = 0; i < row->key_count; i++)
		*cell++ = cell_of_key(report->table, report->options->keys.at[i], &row->values[i]);
	cells_of_metrics(cell, &report->session->metrics, row->counters);
}

/* A level with one part that has no value, such as the member of "(unknown)", says nothing. */
static bool is_blank_level(const GPtrArray *rows)
{
	const struct histogram_row *row = rows->pdata[0];
	const struct key_value *value = &row->values[row->key_count - 1];

	return rows->len == 1 && (value->text ? !*value->text : value->number == KEY_NO_NUMBER);
}

static void add_chains(struct report *report, const struct histogram_row *row, u8 depth)
{
	const struct report_chains *chains = report->options->chains;
	const struct metrics *metrics = &report->session->metrics;
	u32 counter = report->order->metric->counter;

	if (!chains || !row->counters[counter])
		return;
	double least = MAX((double)row->counters[counter] * chains->row_percent_limit,
			   (double)metrics->totals[counter] * report->order->percent_limit) /
		       100;

	table_add_call_tree(
		report->table, metrics, chains->trees, row, depth,
		&(struct tree_limits){ report->order->metric, MAX(least, 1), chains->max_stack });
}

static void add_rows(struct report *report, const struct histogram *histogram,
		     const GPtrArray *rows, u8 depth)
{
	const struct report_options *options = report->options;
	bool is_nested = options->is_hierarchy && histogram->finer;
	u32 shown = 0;

	if (depth && is_blank_level(rows)) {
		if (is_nested)
			add_rows(report, histogram->finer,
				 ((struct histogram_row *)rows->pdata[0])->parts, depth);
		else
			add_chains(report, rows->pdata[0], depth - 1);
		return;
	}
	for (guint i = 0; i < rows->len; i++) {
		const struct histogram_row *row = rows->pdata[i];
		double share = metric_share(&report->session->metrics, report->order->metric,
					    row->counters);

		if (report->wants_only_reasons && !*row->values[0].text)
			continue;
		if (!histogram_shows(histogram, row, report->order) ||
		    (options->max_rows && shown == options->max_rows)) {
			report->hidden_rows++;
			report->hidden_percent += depth ? 0 : share;
			continue;
		}
		struct row *line = table_add_row(report->table, row);

		shown++;
		line->depth = depth;
		line->heat = (float)share;
		if (options->audience == FOR_PEOPLE)
			fill_for_people(report, row, line->cells);
		else
			fill_for_programs(report, row, line->cells);
		if (is_nested)
			add_rows(report, histogram->finer, row->parts, depth + 1);
		else
			add_chains(report, row, depth);
	}
}

static void add_legend(struct report *report)
{
	const struct metrics *metrics = &report->session->metrics;
	g_autoptr(GString) legend = g_string_new(NULL);

	for (u32 i = 0; i < metrics->list->len; i++) {
		const struct metric *metric = metrics_at(metrics, i);

		if (metric->event && metric->event->description && people_see(report, metric))
			g_string_append_printf(legend, "%s%s: %s", legend->len ? "; " : "",
					       metric->name, metric->event->description);
		else if (metric->kind == METRIC_MEAN)
			g_string_append(
				legend,
				"latency: the samples' measured cycles, weighted by period; mean: for each access");
	}
	if (legend->len)
		table_add_foot(report->table, cell_text(report->table, STYLE_DIM, legend->str));
}

static void find_namesakes(struct report *report, const struct histogram *histogram, u32 type_key)
{
	while (histogram->keys.count <= type_key)
		histogram = histogram->finer;
	for (guint i = 0; i < histogram->rows->len; i++) {
		const struct histogram_row *row = histogram->rows->pdata[i];

		namesakes_add(report->namesakes, row->values[type_key].type);
	}
}

struct table *view_report(struct histogram *histogram, const struct report_options *options,
			  const struct histogram_order *order)
{
	struct table *table = table_create();
	g_autoptr(histogram_t) uses =
		options->ranks_owners ? owner_uses_create(histogram->session) : NULL;
	g_autoptr(namesakes_t) namesakes = namesakes_create();
	struct report report = { table, histogram->session, options,	     order,
				 uses,	namesakes,	    .member_key = -1 };
	int type_key = sort_keys_find(&options->keys, "type");

	if (options->audience == FOR_PEOPLE) {
		if (!options->is_hierarchy && type_key >= 0 &&
		    sort_keys_find(&options->keys, "member") == type_key + 1)
			report.member_key = type_key + 1;
		report.wants_only_reasons = sort_keys_find(&options->keys, "reason") == 0;
		add_people_columns(&report);
	} else {
		for (u32 i = 0; i < options->keys.count; i++)
			table_add_column(table, options->keys.at[i]->name, 0);
		table_add_metric_columns(table, &histogram->session->metrics);
	}
	histogram_sort(histogram, order);
	if (options->audience == FOR_PEOPLE && !uses && type_key >= 0)
		find_namesakes(&report, histogram, type_key);
	add_rows(&report, histogram, histogram->rows, 0);
	if (report.hidden_rows)
		table_add_foot(table, cell_printf(table, STYLE_DIM,
						  "%s more row%s (%s); --percent-limit 0 shows all",
						  COUNT_TEXT(report.hidden_rows),
						  plural(report.hidden_rows),
						  report.hidden_percent > 0
							  ? PERCENT_TEXT(report.hidden_percent)
							  : "within those above"));
	else if (report.wants_only_reasons && !table->rows->len && histogram->rows->len)
		table_add_foot(table, cell_text(table, STYLE_DIM, "no sample is unknown"));
	add_legend(&report);
	return table;
}
