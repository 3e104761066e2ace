// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/report/diff.h"

#include <math.h>

#include "util/base/error.h"
#include "util/base/hash.h"

struct matcher {
	struct diff *diff;
	GHashTable *rows; /* the set of those in diff.rows */
	enum side side;
	u32 samples_counter, amount_counter;
};

static guint row_hash(const void *key)
{
	const struct diff_row *row = key;
	u64 hash = 0;

	for (u32 i = 0; i < row->key_count; i++)
		hash = hash_mix(hash, row->values[i].text ? g_str_hash(row->values[i].text)
							  : row->values[i].number);
	return hash;
}

/* Two builds have different types of one name, so only the text counts. */
static int compare_names(const struct diff_row *a, const struct diff_row *b)
{
	int order = 0;

	for (u32 i = 0; !order && i < a->key_count; i++) {
		const struct key_value *x = &a->values[i], *y = &b->values[i];

		order = x->text || y->text ? g_strcmp0(x->text, y->text) : key_value_compare(x, y);
	}
	return order;
}

static gboolean row_equal(const void *left, const void *right)
{
	return !compare_names(left, right);
}

static void row_destroy(void *data)
{
	g_clear_pointer(&((struct diff_row *)data)->parts, g_ptr_array_unref);
	g_free(data);
}

static struct diff_row *find_row(GHashTable *set, GPtrArray *list, const struct key_value *values,
				 u32 key_count)
{
	g_autofree struct diff_row *key = g_malloc0(sizeof(*key) + key_count * sizeof(*values));

	key->key_count = key_count;
	memcpy(key->values, values, key_count * sizeof(*values));
	struct diff_row *row = g_hash_table_lookup(set, key);

	if (row)
		return row;
	g_hash_table_add(set, key);
	g_ptr_array_add(list, key);
	return g_steal_pointer(&key);
}

static void add_cost(struct cost *sum, const struct cost *cost)
{
	sum->samples += cost->samples;
	sum->amount += cost->amount;
	sum->variance += cost->variance;
}

static void add_hit(const struct hit *hit, void *context)
{
	struct matcher *matcher = context;
	struct diff *diff = matcher->diff;
	struct session *session = diff->sessions[matcher->side];
	struct cost cost = { hit_amount(&session->metrics, hit, matcher->samples_counter),
			     hit_amount(&session->metrics, hit, matcher->amount_counter) };
	struct key_value values[SORT_MAX_KEYS];

	if (!cost.samples)
		return;
	/* Samples come by chance, so each adds the square of what it stands for. */
	if (!diff->is_exact)
		cost.variance = matcher->amount_counter == COUNTER_SAMPLES
					? (double)cost.samples
					: hit->amounts.weight_squares;
	for (u32 i = 0; i < diff->keys.count; i++)
		values[i] = diff->keys.at[i]->value(session, hit);
	struct diff_row *row = find_row(matcher->rows, diff->rows, values, diff->keys.count);

	add_cost(&row->costs[matcher->side], &cost);
	add_cost(&diff->totals[matcher->side], &cost);
}

/* An event without samples counts, since one run may never reach a hybrid CPU's small cores. */
static bool is_compared(const struct metrics *metrics, const struct metric *metric,
			const struct sampled_event *event)
{
	if (metric->event)
		return event == metric->event;
	if (event->kind == EVENT_SIMULATED || metric->counter == COUNTER_SAMPLES)
		return event->is_counted && event->total.samples;
	return event->kind != EVENT_SIDE_BAND &&
	       events_are_alike(metrics->lead->first, event->first);
}

/* The names of the events that @metric counts, in order and between commas. */
static char *counted_events(const struct metrics *metrics, const struct metric *metric)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	GList *sorted = NULL;

	for (u32 i = 0; i < metrics->events->len; i++) {
		const struct sampled_event *event = metrics_event(metrics, i);

		if (is_compared(metrics, metric, event))
			sorted = g_list_insert_sorted(sorted, event->name, (GCompareFunc)strcmp);
	}
	for (; sorted; sorted = g_list_delete_link(sorted, sorted))
		g_ptr_array_add(names, sorted->data);
	g_ptr_array_add(names, NULL);
	return g_strjoinv(", ", (char **)names->pdata);
}

static const struct profile_info *info_of(const struct session *session)
{
	return profile_info(session->inputs[0].profile);
}

static bool choose_metrics(struct diff *diff, const char *name, const struct metric *metrics[2],
			   GError **error)
{
	g_auto(GStrv) events = g_new0(char *, 3);
	enum weight_unit units[2];

	for (int side = BEFORE; side <= AFTER; side++) {
		const struct session *session = diff->sessions[side];

		if (!session->metrics.samples)
			return error_set(error, "%s has no samples, so there is nothing to compare",
					 info_of(session)->name);
		metrics[side] = metrics_find(&session->metrics, name, error);
		if (!metrics[side])
			return false;
		events[side] = counted_events(&session->metrics, metrics[side]);
		units[side] = (metrics[side]->event ?: session->metrics.lead)->unit;
	}
	if (metrics[BEFORE]->kind == METRIC_MEAN)
		return error_usage(error, "means do not add up; use --metric latency");
	if (!g_str_equal(events[BEFORE], events[AFTER]))
		return error_set(
			error,
			"%s has %s, but %s has %s; record both alike, or name an event of both with --metric",
			info_of(diff->sessions[BEFORE])->name, events[BEFORE],
			info_of(diff->sessions[AFTER])->name, events[AFTER]);
	if (units[BEFORE] != units[AFTER] && metrics[BEFORE]->counter != COUNTER_SAMPLES)
		return error_set(
			error, "%s is in %s, but %s is in %s; record both alike",
			info_of(diff->sessions[BEFORE])->name, weight_unit_name(units[BEFORE]),
			info_of(diff->sessions[AFTER])->name, weight_unit_name(units[AFTER]));
	diff->is_of_weight = metrics[BEFORE]->counter == COUNTER_WEIGHT;
	diff->is_exact = diff->sessions[BEFORE]->gives & GIVES_EXACT_COUNTS;
	diff->unit = units[BEFORE] == WEIGHT_NANOSECONDS ? UNIT_NANOSECONDS
		     : units[BEFORE] <= WEIGHT_CYCLES	 ? UNIT_CYCLES
							 : UNIT_EVENTS;
	if (metrics[BEFORE]->counter == COUNTER_LATENCY ||
	    metrics[BEFORE]->counter == COUNTER_SAMPLES) {
		diff->unit =
			metrics[BEFORE]->counter == COUNTER_LATENCY ? UNIT_CYCLES : UNIT_EVENTS;
		diff->metric_name = g_strdup(metrics[BEFORE]->name);
	} else {
		diff->metric_name = g_strdup(events[BEFORE]);
	}
	return true;
}

static int compare_rows(const void *left, const void *right)
{
	const struct diff_row *a = *(void *const *)left, *b = *(void *const *)right;
	double first = fabs(cost_change(a->costs)), second = fabs(cost_change(b->costs));
	int order = (first < second) - (first > second);

	order = order
			?: (a->costs->amount < b->costs->amount) -
				   (a->costs->amount > b->costs->amount);
	return order ?: compare_names(a, b);
}

static void group_rows(struct diff *diff)
{
	g_autoptr(GHashTable) groups = g_hash_table_new(row_hash, row_equal);

	g_ptr_array_sort(diff->rows, compare_rows);
	for (guint i = 0; i < diff->rows->len; i++) {
		struct diff_row *row = diff->rows->pdata[i];
		struct diff_row *group = find_row(groups, diff->groups, row->values, 1);

		group->parts = group->parts ?: g_ptr_array_new();
		g_ptr_array_add(group->parts, row);
		add_cost(&group->costs[BEFORE], &row->costs[BEFORE]);
		add_cost(&group->costs[AFTER], &row->costs[AFTER]);
	}
	g_ptr_array_sort(diff->groups, compare_rows);
}

struct diff *diff_create(struct session *before, struct session *after,
			 const struct sort_keys *keys, const char *metric_name, GError **error)
{
	g_autoptr(GHashTable) rows = g_hash_table_new(row_hash, row_equal);
	g_autoptr(diff_t) diff = g_new(struct diff, 1);
	const struct metric *metrics[2];

	*diff = (struct diff){
		.sessions = { before, after },
		.keys = *keys,
		.rows = g_ptr_array_new_with_free_func(row_destroy),
		.groups = g_ptr_array_new_with_free_func(row_destroy),
	};
	if (!choose_metrics(diff, metric_name, metrics, error))
		return NULL;
	for (int side = BEFORE; side <= AFTER; side++) {
		const struct sampled_event *event = metrics[side]->event;
		u32 counter = metrics[side]->counter;
		u32 samples = counter == COUNTER_WEIGHT ? COUNTER_WEIGHED_SAMPLES : COUNTER_SAMPLES;
		/* An event's weight, unlike its samples, does not depend on the rate. */
		struct matcher matcher = { diff, rows, side, event ? event->counter : samples,
					   event ? event->counter + 1 : counter };

		session_visit(diff->sessions[side], add_hit, &matcher);
	}
	group_rows(diff);
	return g_steal_pointer(&diff);
}

void diff_destroy(struct diff *diff)
{
	if (!diff)
		return;
	g_ptr_array_unref(diff->rows);
	g_ptr_array_unref(diff->groups);
	g_free(diff->metric_name);
	g_free(diff);
}

double cost_noise(const struct cost costs[2])
{
	return DIFF_NOISE_ERRORS * sqrt(costs[BEFORE].variance + costs[AFTER].variance);
}
