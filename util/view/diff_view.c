// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/view/diff_view.h"

#include <math.h>

#include "util/view/cells.h"
#include "util/view/views.h"

#define NANOSECONDS_PER_MS 1e6
#define MAX_EVENTS_APART 8

static const char *const side_names[] = { [BEFORE] = "before", [AFTER] = "after" };

static double share(const struct diff *diff, const struct cost costs[2], enum side side)
{
	return percent_of((double)costs[side].amount, (double)diff->totals[side].amount);
}

static bool is_noise(const struct diff *diff, const struct cost costs[2])
{
	return !diff->is_exact && fabs(cost_change(costs)) <= cost_noise(costs);
}

static const char *status_of(const struct diff *diff, const struct cost costs[2])
{
	if (is_noise(diff, costs))
		return "noise";
	if (cost_change(costs) == 0)
		return "same";
	if (!costs[BEFORE].amount || !costs[AFTER].amount)
		return costs[AFTER].amount ? "new" : "gone";
	return cost_change(costs) < 0 ? "less" : "more";
}

static struct cell cell_of_amount(struct table *table, const struct diff *diff, const char *sign,
				  double amount)
{
	if (diff->unit == UNIT_NANOSECONDS)
		return cell_printf(table, STYLE_PLAIN, "%s%.1f ms", sign,
				   amount / NANOSECONDS_PER_MS);
	return cell_printf(table, STYLE_PLAIN, "%s%s", sign, COUNT_TEXT((u64)amount));
}

static struct row *add_costs_for_people(struct table *table, const struct diff *diff,
					const struct cost costs[2], const void *item)
{
	struct row *row = table_add_row(table, item);
	double change = cost_change(costs);
	enum style style = is_noise(diff, costs) || change == 0 ? STYLE_DIM
			   : change > 0				? STYLE_HOT
								: STYLE_HEADING;

	for (size_t side = BEFORE; side <= AFTER; side++) {
		row->cells[2 * side] = cell_of_amount(table, diff, "", (double)costs[side].amount);
		row->cells[2 * side + 1] = cell_percent(share(diff, costs, side));
	}
	row->cells[4] = cell_of_amount(table, diff,
				       change < 0   ? "-"
				       : change > 0 ? "+"
						    : "",
				       fabs(change));
	row->cells[4].style = style;
	if (costs[BEFORE].amount && costs[AFTER].amount && change != 0 && !is_noise(diff, costs))
		row->cells[5] = cell_printf(table, style, "%+.0f%%",
					    100 * change / (double)costs[BEFORE].amount);
	else
		row->cells[5] = cell_text(table, style, status_of(diff, costs));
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
	return MAX(share(diff, row->costs, BEFORE), share(diff, row->costs, AFTER)) >=
	       percent_limit;
}

/* The miss that a new order leaves moves to whichever member is now used first, so sums matter. */
static void add_rows_for_people(struct table *table, const struct diff *diff, double percent_limit)
{
	static const struct column columns[] = {
		{ "before", COLUMN_RIGHT },
		{ "", COLUMN_RIGHT | COLUMN_OPTIONAL },
		{ "after", COLUMN_RIGHT },
		{ "", COLUMN_RIGHT | COLUMN_OPTIONAL },
		{ "change", COLUMN_RIGHT },
		{ "", COLUMN_RIGHT },
		{ "", COLUMN_NAMES | COLUMN_INDENTED },
	};
	u32 hidden = 0;

	table_add_columns(table, columns, G_N_ELEMENTS(columns));
	add_costs_for_people(table, diff, diff->totals, NULL)->cells[6] =
		cell_text(table, STYLE_HEADING, "(total)");
	for (guint i = 0; i < diff->groups->len; i++) {
		const struct diff_row *group = diff->groups->pdata[i];

		if (is_shown(diff, group, percent_limit))
			add_costs_for_people(table, diff, group->costs, group)->cells[6] =
				cell_of_names(table, diff, group, 0);
		for (guint j = 0; j < group->parts->len; j++) {
			const struct diff_row *part = group->parts->pdata[j];
			struct cell name = cell_of_names(table, diff, part, 1);

			hidden += !is_shown(diff, part, percent_limit);
			if (!is_shown(diff, part, percent_limit) ||
			    (!*name.text && group->parts->len == 1))
				continue;
			struct row *row = add_costs_for_people(table, diff, part->costs, part);

			row->depth = 1;
			row->cells[6] = *name.text ? name : cell_text(table, STYLE_DIM, "(none)");
		}
	}
	if (hidden)
		table_add_foot(table, cell_printf(table, STYLE_DIM,
						  "%u more row%s below %g%% (see --percent-limit)",
						  hidden, plural(hidden), percent_limit));
	if (!diff->is_exact)
		table_add_foot(
			table,
			cell_printf(
				table, STYLE_DIM,
				"noise: within %d standard errors of sampling; runs also differ for other reasons",
				DIFF_NOISE_ERRORS));
}

static void add_rows_for_programs(struct table *table, const struct diff *diff,
				  double percent_limit)
{
	for (u32 i = 0; i < diff->keys.count; i++)
		table_add_column(table, diff->keys.at[i]->name, 0);
	table_add_named_columns(table, "samples_before,samples_after,percent_before,percent_after,"
				       "cost_before,cost_after,change,noise,status");
	for (guint i = 0; i < diff->rows->len; i++) {
		const struct diff_row *row = diff->rows->pdata[i];

		if (!is_shown(diff, row, percent_limit))
			continue;
		struct cell *cell = table_add_row(table, row)->cells;

		for (u32 j = 0; j < diff->keys.count; j++)
			*cell++ = cell_of_key(table, diff->keys.at[j], &row->values[j]);
		for (int side = BEFORE; side <= AFTER; side++) {
			cell[side] = cell_integer(CELL_COUNT, row->costs[side].samples);
			cell[2 + side] = cell_percent(share(diff, row->costs, side));
			cell[4 + side] = cell_integer(CELL_COUNT, row->costs[side].amount);
		}
		cell[6] = cell_real(cost_change(row->costs));
		cell[7] = cell_real(round(cost_noise(row->costs)));
		cell[8] = cell_text(table, STYLE_PLAIN, status_of(diff, row->costs));
	}
}

static void add_side(struct table *table, const struct diff *diff, enum side side)
{
	struct session *session = diff->sessions[side];
	const char *name = profile_info(session->inputs[0].profile)->name;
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
	json_object_update_new(own->properties,
			       json_pack("{so sI}", "file", json_printable(name), "cost",
					 (json_int_t)diff->totals[side].amount));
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
				    "%s went from %s to %s %s in all; --metric %s shows where",
				    after->name, COUNT_TEXT(before->total.weight),
				    COUNT_TEXT(after->total.weight), weight_unit_name(after->unit),
				    after->name));
	}
}

struct table *view_diff(const struct diff *diff, enum audience audience, double percent_limit)
{
	static const char *const units[] = {
		[UNIT_EVENTS] = "events", [UNIT_NANOSECONDS] = "ns", [UNIT_CYCLES] = "cycles"
	};
	struct table *table = table_create();

	json_object_update_new(table->properties,
			       json_pack("{so ss ss}", "metric", json_printable(diff->metric_name),
					 "unit", units[diff->unit], "status",
					 status_of(diff, diff->totals)));
	add_side(table, diff, BEFORE);
	add_side(table, diff, AFTER);
	if (diff->is_of_weight)
		add_events_apart(table, diff);
	table_add_head(table, cell_printf(table, STYLE_HEADING, "cost in %s", diff->metric_name));
	(audience == FOR_PEOPLE ? add_rows_for_people : add_rows_for_programs)(table, diff,
									       percent_limit);
	return table;
}
