// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/view/cells.h"

#include "util/session/type_search.h"

void table_add_metric_columns(struct table *table, const struct metrics *metrics)
{
	for (u32 i = 0; i < metrics->list->len; i++)
		table_add_column(table, metrics_at(metrics, i)->name, COLUMN_RIGHT);
}

struct cell *cells_of_metrics(struct cell *cells, const struct metrics *metrics,
			      const u64 *counters)
{
	g_autofree u64 *zeroes = counters ? NULL : counters_create(metrics);

	for (u32 i = 0; i < metrics->list->len; i++)
		*cells++ = cell_of_metric(metrics, metrics_at(metrics, i), counters ?: zeroes);
	return cells;
}

char *share_text(double percent, const char *whole, u64 samples)
{
	bool is_of_samples = g_str_equal(whole, "samples");

	return g_strdup_printf("%s of %s (%s%s%s)", samples ? PERCENT_TEXT(percent) : "0%", whole,
			       COUNT_TEXT(samples), is_of_samples ? "" : " sample",
			       is_of_samples ? "" : plural(samples));
}

void table_add_share(struct table *table, const struct metrics *metrics,
		     const struct metric *metric, const u64 *counters)
{
	const struct metric *percent = metrics_at(metrics, METRIC_INDEX_PERCENT);
	bool is_weight = metric == percent;
	const char *unit = metric->event			? metric->event->name
			   : metric->counter == COUNTER_LATENCY ? "cycles of latency"
			   : is_weight				? metrics_weight_name(metrics)
								: "samples";
	u32 counter = metric->event ? metric->event->counter
		      : is_weight   ? COUNTER_WEIGHED_SAMPLES
				    : metric->counter;
	u64 count = counter_figure(metrics, counter, counters[counter]);
	double share = metric_share(metrics, metric, counters);
	g_autofree char *text = is_weight ? share_text(share, unit, count)
					  : g_strdup_printf("%s of %s (%s)", PERCENT_TEXT(share),
							    unit, COUNT_TEXT(count));

	json_object_update_new(table->properties,
			       json_pack("{sI sf}", "samples",
					 (json_int_t)counters[COUNTER_SAMPLES], "percent",
					 metric_value(metrics, percent, counters)));
	if (counters[counter])
		table_add_head(table,
			       cell_printf(table, STYLE_PLAIN,
					   "%s; the percentages below are shares of these", text));
	else
		table_add_head(
			table,
			cell_printf(table, STYLE_NOTICE, "no %s",
				    is_weight && !counters[COUNTER_SAMPLES] ? "samples" : unit));
}

struct cell cell_of_metric(const struct metrics *metrics, const struct metric *metric,
			   const u64 *counters)
{
	if (metric->kind == METRIC_COUNT)
		return cell_integer(CELL_COUNT, counter_figure(metrics, metric->counter,
							       counters[metric->counter]));
	if (metric->kind == METRIC_PERCENT)
		return cell_percent(metric_value(metrics, metric, counters));
	if (!counters[COUNTER_TIMED_PERIOD])
		return (struct cell){ CELL_EMPTY };
	return cell_real(metric_value(metrics, metric, counters));
}

struct cell cell_of_key(struct table *table, const struct sort_key *key,
			const struct key_value *value)
{
	if (key->kind == KEY_TYPE)
		return cell_text(table, value->type ? STYLE_NAME : STYLE_DIM, value->text);
	if (key->kind == KEY_TEXT)
		return cell_text(table, STYLE_PLAIN, value->text);
	if (value->number == KEY_NO_NUMBER)
		return (struct cell){ CELL_EMPTY };
	return cell_integer(key->kind == KEY_ADDRESS ? CELL_ADDRESS : CELL_NUMBER, value->number);
}

struct cell cell_of_ops(struct table *table, u8 ops)
{
	g_autoptr(GString) names = g_string_new(NULL);

	for (int op = ACCESS_LOAD; op <= ACCESS_ATOMIC; op++) {
		if (ops & BIT(op))
			g_string_append_printf(names, "%s%s", names->len ? "+" : "",
					       access_op_name(op));
	}
	return cell_text(table, STYLE_PLAIN, names->str);
}

struct cell cell_of_target(struct table *table, struct session *session, struct target target)
{
	enum outcome outcome = target.access->outcome;

	if (outcome == OUTCOME_UNKNOWN)
		return cell_printf(table, STYLE_DIM, "(unknown: %s)",
				   reason_name(target.access->reason));
	g_autofree char *name = member_display_name(target.type, outcome_name(outcome),
						    session_member(session, &target),
						    session_variable(session, &target));

	return cell_text(table, target.type ? STYLE_NAME : STYLE_DIM, name);
}

int function_display_length(const char *name)
{
	const char *suffix = strstr(name, ".lto_priv.");

	return (int)(suffix ? (size_t)(suffix - name) : strlen(name));
}

struct cell cell_of_function(struct table *table, double percent, const char *name)
{
	return cell_printf(table, STYLE_PLAIN, "%5s %.*s",
			   percent < 99.95 ? PERCENT_TEXT(percent) : "100%",
			   function_display_length(name), name);
}
