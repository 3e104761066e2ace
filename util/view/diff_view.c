// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/view/diff_view.h"

#include <math.h>

#include "util/view/cells.h"
#include "util/view/output.h"
#include "util/view/views.h"

#define NANOSECONDS_PER_MS 1e6
#define MAX_EVENTS_APART 8
#define MAX_SHOWN_PERCENT 999

static const char *const side_names[] = { [BEFORE] = "before", [AFTER] = "after" };

static const char *const status_names[] = {
	[CHANGE_NOISE] = "noise", [CHANGE_UNPROVEN] = "unproven", [CHANGE_SAME] = "same",
	[CHANGE_LESS] = "less",	  [CHANGE_MORE] = "more",	  [CHANGE_NEW] = "new",
	[CHANGE_GONE] = "gone",
};

/* The columns for people. Each side has its cost and then its share. */
enum {
	AT_CHANGE = 4,
	AT_VERDICT,
	AT_INTERVAL,
	AT_NAME,
};

static u64 rounded(double amount)
{
	return (u64)fmin(round(amount), 0x1p63);
}

static double share(const struct diff *diff, const struct diff_row *row, enum side side)
{
	return percent_of(row->comparison.sides[side].mean,
			  diff->total->comparison.sides[side].mean);
}

static struct cell cell_of_amount(struct table *table, enum diff_unit unit, const char *sign,
				  double amount)
{
	if (unit == UNIT_NANOSECONDS)
		return cell_printf(table, STYLE_PLAIN, "%s%.1f ms", sign,
				   amount / NANOSECONDS_PER_MS);
	return cell_printf(table, STYLE_PLAIN, "%s%s", sign, COUNT_TEXT(rounded(amount)));
}

static struct cell cell_of_change(struct table *table, enum diff_unit unit, double change)
{
	return cell_of_amount(table, unit, change < 0 ? "-" : change > 0 ? "+" : "", fabs(change));
}

static const char *relative_text(struct table *table, const struct comparison *comparison,
				 double change)
{
	double percent = percent_of(change, comparison->sides[BEFORE].mean);

	return cell_printf(table, STYLE_PLAIN, "%+.*f%%", fabs(percent) < 9.95, percent).text;
}

/* An upper end that is many times the cost before would only widen the column. */
static struct cell cell_of_interval(struct table *table, const struct comparison *comparison,
				    enum diff_unit unit, enum style style)
{
	const struct interval *interval = &comparison->interval;
	double before = comparison->sides[BEFORE].mean;

	if (before == 0)
		return cell_printf(table, style, "%s or more",
				   cell_of_change(table, unit, interval->low).text);
	const char *low = relative_text(table, comparison, interval->low);

	if (percent_of(interval->high, before) > MAX_SHOWN_PERCENT)
		return cell_printf(table, style, "%s or more", low);
	return cell_printf(table, style, "%s to %s", low,
			   relative_text(table, comparison, interval->high));
}

static struct cell cell_of_verdict(struct table *table, const struct comparison *comparison,
				   enum style style)
{
	const struct series *sides = comparison->sides;
	const char *doubt = comparison->status == CHANGE_UNPROVEN ? "?" : "";

	if (!*doubt && !is_established(comparison))
		return cell_text(table, style, status_names[comparison->status]);
	if (sides[BEFORE].mean == 0 || sides[AFTER].mean == 0)
		return cell_printf(table, style, "%s%s",
				   status_names[sides[AFTER].mean > 0 ? CHANGE_NEW : CHANGE_GONE],
				   doubt);
	return cell_printf(table, style, "%s%s", relative_text(table, comparison, change_of(sides)),
			   doubt);
}

static struct row *add_comparison(struct table *table, const struct comparison *comparison,
				  enum diff_unit unit, const void *item)
{
	struct row *row = table_add_row(table, item);
	double change = change_of(comparison->sides);
	enum style style = !is_established(comparison) ? STYLE_DIM
			   : change > 0		       ? STYLE_HOT
						       : STYLE_HEADING;

	for (size_t side = BEFORE; side <= AFTER; side++)
		row->cells[2 * side] =
			cell_of_amount(table, unit, "", comparison->sides[side].mean);
	row->cells[AT_CHANGE] = cell_of_change(table, unit, change);
	row->cells[AT_CHANGE].style = style;
	if (is_repeated(comparison) && comparison->interval.noise > 0)
		row->cells[AT_INTERVAL] = cell_of_interval(table, comparison, unit, style);
	row->cells[AT_VERDICT] = cell_of_verdict(table, comparison, style);
	return row;
}

static struct row *add_costs_for_people(struct table *table, const struct diff *diff,
					const struct diff_row *costs, struct cell name)
{
	struct row *row = add_comparison(table, &costs->comparison, diff->unit, costs);

	for (size_t side = BEFORE; side <= AFTER; side++)
		row->cells[2 * side + 1] = cell_percent(share(diff, costs, side));
	row->cells[AT_NAME] = name;
	return row;
}

static struct cell cell_of_names(struct table *table, const struct diff *diff,
				 const struct diff_row *row, u32 first)
{
	g_autoptr(GString) text = g_string_new(NULL);
	char buffer[CELL_BUFFER_SIZE];

	for (u32 i = first; i < row->key_count; i++) {
		const struct sort_key *key = diff->keys.at[i];
		const char *name =
			cell_format(cell_of_key(table, key, &row->values[i]), FOR_PEOPLE, buffer);

		if (g_str_equal(key->name, "type") && row->values[i].type)
			name = type_display_name(row->values[i].type);
		g_string_append_printf(text, "%s%s", text->len && *name ? "  " : "", name);
	}
	return cell_text(table, first ? STYLE_PLAIN : STYLE_NAME, text->str);
}

static bool is_shown(const struct diff *diff, const struct diff_row *row, double percent_limit)
{
	return MAX(share(diff, row, BEFORE), share(diff, row, AFTER)) >= percent_limit;
}

/* The miss that a new order leaves moves to whichever member is now used first, so sums matter. */
static void add_group(struct table *table, const struct diff *diff, const struct diff_row *group,
		      double percent_limit)
{
	struct cell none = cell_text(table, STYLE_DIM, "(none)");
	struct cell name = cell_of_names(table, diff, group, 0);

	if (!*name.text)
		name = cell_printf(table, STYLE_DIM, "(no %s)", diff->keys.at[0]->name);
	add_costs_for_people(table, diff, group, name);
	for (guint i = 0; i < group->parts->len; i++) {
		const struct diff_row *part = group->parts->pdata[i];

		name = cell_of_names(table, diff, part, 1);
		if (is_shown(diff, part, percent_limit) && (*name.text || group->parts->len > 1))
			add_costs_for_people(table, diff, part, *name.text ? name : none)->depth =
				1;
	}
}

static void explain_noise(struct table *table, const struct diff *diff)
{
	if (is_repeated(&diff->total->comparison))
		table_add_foot(
			table,
			cell_text(
				table, STYLE_DIM,
				"noise: the interval holds 0; more runs narrow it. All intervals hold together 19 times in 20"));
	else if (diff->basis != BASIS_EXACT)
		table_add_foot(table, cell_printf(table, STYLE_DIM,
						  "noise: within %d standard errors of sampling",
						  DIFF_NOISE_ERRORS));
}

static void add_rows_for_people(struct table *table, const struct diff *diff, double percent_limit)
{
	static const struct column columns[] = {
		{ "before", COLUMN_RIGHT },
		{ "", COLUMN_RIGHT | COLUMN_OPTIONAL },
		{ "after", COLUMN_RIGHT },
		{ "", COLUMN_RIGHT | COLUMN_OPTIONAL },
		[AT_CHANGE] = { "change", COLUMN_RIGHT },
		[AT_VERDICT] = { "", COLUMN_RIGHT },
		[AT_INTERVAL] = { "interval", COLUMN_RIGHT },
		[AT_NAME] = { "", COLUMN_NAMES | COLUMN_INDENTED },
	};
	u32 hidden = 0;

	table_add_columns(table, columns, G_N_ELEMENTS(columns));
	if (diff->has_elapsed)
		add_comparison(table, &diff->elapsed, UNIT_NANOSECONDS, NULL)->cells[AT_NAME] =
			cell_text(table, STYLE_HEADING, "(elapsed time)");
	add_costs_for_people(table, diff, diff->total, cell_text(table, STYLE_HEADING, "(total)"));
	for (guint i = 0; i < diff->groups->len; i++) {
		if (is_shown(diff, diff->groups->pdata[i], percent_limit))
			add_group(table, diff, diff->groups->pdata[i], percent_limit);
	}
	for (guint i = 0; i < diff->rows->len; i++)
		hidden += !is_shown(diff, diff->rows->pdata[i], percent_limit);
	if (hidden)
		table_add_foot(table, cell_printf(table, STYLE_DIM,
						  "%u more row%s below %g%% (see --percent-limit)",
						  hidden, plural(hidden), percent_limit));
	explain_noise(table, diff);
}

/* One run of a sampled cost gives no interval. */
static struct cell cell_of_bound(const struct diff *diff, const struct comparison *comparison,
				 double bound)
{
	if (!is_repeated(comparison) && diff->basis != BASIS_EXACT)
		return (struct cell){ CELL_EMPTY };
	return cell_real(bound);
}

static json_t *json_of_comparison(const struct diff *diff, const struct comparison *comparison)
{
	const struct series *sides = comparison->sides;

	return json_pack("{sI sI so so so ss}", "cost_before",
			 (json_int_t)rounded(sides[BEFORE].mean), "cost_after",
			 (json_int_t)rounded(sides[AFTER].mean), "change",
			 json_of_cell(cell_real(change_of(sides))), "change_low",
			 json_of_cell(cell_of_bound(diff, comparison, comparison->interval.low)),
			 "change_high",
			 json_of_cell(cell_of_bound(diff, comparison, comparison->interval.high)),
			 "status", status_names[comparison->status]);
}

static void add_rows_for_programs(struct table *table, const struct diff *diff,
				  double percent_limit)
{
	for (u32 i = 0; i < diff->keys.count; i++)
		table_add_column(table, diff->keys.at[i]->name, 0);
	table_add_named_columns(table, "samples_before,samples_after,percent_before,percent_after,"
				       "cost_before,cost_after,change,noise,status,"
				       "change_low,change_high");
	for (guint i = 0; i < diff->rows->len; i++) {
		const struct diff_row *row = diff->rows->pdata[i];

		if (!is_shown(diff, row, percent_limit))
			continue;
		struct cell *cell = table_add_row(table, row)->cells;

		for (u32 j = 0; j < diff->keys.count; j++)
			*cell++ = cell_of_key(table, diff->keys.at[j], &row->values[j]);
		for (int side = BEFORE; side <= AFTER; side++) {
			cell[side] = cell_integer(CELL_COUNT, row->costs[side].samples);
			cell[2 + side] = cell_percent(share(diff, row, side));
			cell[4 + side] =
				cell_integer(CELL_COUNT, rounded(row->comparison.sides[side].mean));
		}
		cell[6] = cell_real(change_of(row->comparison.sides));
		cell[7] = cell_real(round(row->comparison.interval.noise));
		cell[8] = cell_text(table, STYLE_PLAIN, status_names[row->comparison.status]);
		cell[9] = cell_of_bound(diff, &row->comparison, row->comparison.interval.low);
		cell[10] = cell_of_bound(diff, &row->comparison, row->comparison.interval.high);
	}
}

/* The files of a side, or the command whose runs they are. The caller frees it. */
static char *side_title(const struct session *session, const char *command)
{
	const char *first = profile_info(session->inputs[0].profile)->name;

	if (command || session->input_count == 1)
		return g_strdup(command ?: first);
	return g_strdup_printf("%s and %u more", first, session->input_count - 1);
}

static void add_side(struct table *table, const struct diff *diff, enum side side,
		     const char *command)
{
	struct session *session = diff->sessions[side];
	g_autofree char *name = side_title(session, command);
	g_autoptr(summary_t) summary = summary_create(session);
	g_autoptr(table_t) own = table_create();

	view_add_summary(own, session, summary);
	for (guint i = 0; i < own->head->len; i++) {
		struct cell line = g_array_index(own->head, struct cell, i);

		if (!i || line.style == STYLE_NOTICE)
			table_add_head(table, cell_printf(table, i ? STYLE_NOTICE : STYLE_PLAIN,
							  "%s: %s%s%s", side_names[side],
							  i ? "" : name, i ? "" : ", ", line.text));
	}
	if (summary->reason_weight[REASON_WRONG_BUILD] && side == BEFORE)
		table_add_head(
			table,
			cell_text(
				table, STYLE_NOTICE,
				"before: the old build is gone, so its members will seem new; put a copy under --before-symfs, or compare with -s sym"));
	json_object_update_new(
		own->properties,
		json_pack("{so so sI si}", "file",
			  json_printable(profile_info(session->inputs[0].profile)->name), "command",
			  json_printable(command), "cost",
			  (json_int_t)rounded(diff->total->comparison.sides[side].mean), "runs",
			  session->input_count));
	json_object_set(table->properties, side_names[side], own->properties);
}

static const struct sampled_event *event_called(const struct metrics *metrics, const char *name)
{
	for (u32 i = 0; i < metrics->events->len; i++) {
		if (g_str_equal(metrics_event(metrics, i)->name, name))
			return metrics_event(metrics, i);
	}
	return NULL;
}

/* A change in an event that is no part of the cost would otherwise show nowhere. */
static void add_events_apart(struct table *table, const struct diff *diff)
{
	const struct metrics *metrics = &diff->sessions[AFTER]->metrics;

	for (u32 i = 0, shown = 0; i < metrics->events->len && shown < MAX_EVENTS_APART; i++) {
		const struct sampled_event *after = metrics_event(metrics, i);
		const struct sampled_event *before =
			event_is_apart(after)
				? event_called(&diff->sessions[BEFORE]->metrics, after->name)
				: NULL;

		if (!before)
			continue;
		shown++;
		table_add_head(
			table,
			cell_printf(table, STYLE_NOTICE,
				    "%s went from %s to %s %s in a run; --metric %s shows where",
				    after->name,
				    COUNT_TEXT(before->total.weight / before->inputs->len),
				    COUNT_TEXT(after->total.weight / after->inputs->len),
				    weight_unit_name(after->unit), after->name));
	}
}

/* What limits the verdicts, and its cure; or NULL. */
static const char *caveat_of(const struct diff *diff)
{
	if (diff->basis == BASIS_NONE || diff->elapsed.status == CHANGE_UNPROVEN)
		return "with one recording on a side, no change in time or in a sampled count is established (?), as runs of one build differ too; to find out, use diff --runs=10 'OLD COMMAND' 'NEW COMMAND', or repeat --before and --after";
	if (diff->basis == BASIS_REPEATS && diff->is_in_batches)
		return "one side was recorded after the other, so the intervals are wider, for the drift of the machine's speed; record them in turn, as --runs does";
	return NULL;
}

struct table *view_diff(const struct diff *diff, const struct diff_view_options *options)
{
	static const char *const units[] = {
		[UNIT_EVENTS] = "events", [UNIT_NANOSECONDS] = "ns", [UNIT_CYCLES] = "cycles"
	};
	const struct comparison *total = &diff->total->comparison;
	const char *caveat = caveat_of(diff);
	bool has_means = total->sides[BEFORE].runs > 1 || total->sides[AFTER].runs > 1;
	struct table *table = table_create();

	json_object_update_new(
		table->properties,
		json_pack("{so ss ss so so s[s*]}", "metric", json_printable(diff->metric_name),
			  "unit", units[diff->unit], "status", status_names[total->status], "total",
			  json_of_comparison(diff, total), "elapsed",
			  diff->has_elapsed ? json_of_comparison(diff, &diff->elapsed)
					    : json_null(),
			  "notes", caveat));
	add_side(table, diff, BEFORE, options->commands[BEFORE]);
	add_side(table, diff, AFTER, options->commands[AFTER]);
	if (diff->is_of_weight)
		add_events_apart(table, diff);
	if (!diff->rows->len)
		table_add_head(table,
			       cell_text(table, STYLE_NOTICE, "no sample passes the filters"));
	if (caveat)
		table_add_head(table, cell_text(table, STYLE_NOTICE, caveat));
	table_add_head(table, cell_printf(table, STYLE_HEADING, "cost in %s%s%s", diff->metric_name,
					  has_means ? ", for the mean run" : "",
					  diff->partners ? "; compared pair by pair" : ""));
	if (options->audience == FOR_PEOPLE)
		add_rows_for_people(table, diff, options->percent_limit);
	else
		add_rows_for_programs(table, diff, options->percent_limit);
	return table;
}
