// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/report/diff.h"

#include <math.h>

#include "util/base/error.h"
#include "util/base/hash.h"
#include "util/report/diff_verdict.h"

struct matcher {
	struct diff *diff;
	GHashTable *rows, *groups; /* the sets of those in the diff */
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

static struct diff_row *row_create(const struct diff *diff, const struct diff_row *key)
{
	struct diff_row *row = g_memdup2(key, sizeof(*key) + key->key_count * sizeof(*key->values));

	for (int side = BEFORE; side <= AFTER; side++)
		row->costs[side].amounts = g_new0(u64, diff->sessions[side]->input_count);
	return row;
}

static void row_destroy(void *data)
{
	struct diff_row *row = data;

	g_clear_pointer(&row->parts, g_ptr_array_unref);
	g_free(row->costs[BEFORE].amounts);
	g_free(row->costs[AFTER].amounts);
	g_free(row);
}

static struct diff_row *find_row(const struct diff *diff, GHashTable *set, GPtrArray *list,
				 const struct key_value *values, u32 key_count)
{
	g_autofree struct diff_row *key = g_malloc0(sizeof(*key) + key_count * sizeof(*values));

	key->key_count = key_count;
	memcpy(key->values, values, key_count * sizeof(*values));
	struct diff_row *row = g_hash_table_lookup(set, key);

	if (row)
		return row;
	row = row_create(diff, key);
	g_hash_table_add(set, row);
	g_ptr_array_add(list, row);
	return row;
}

static void add_hit(const struct hit *hit, void *context)
{
	struct matcher *matcher = context;
	struct diff *diff = matcher->diff;
	struct session *session = diff->sessions[matcher->side];
	u64 samples = hit_amount(&session->metrics, hit, matcher->samples_counter);
	struct key_value values[SORT_MAX_KEYS];

	if (!samples)
		return;
	for (u32 i = 0; i < diff->keys.count; i++)
		values[i] = diff->keys.at[i]->value(session, hit);
	struct diff_row *row = find_row(diff, matcher->rows, diff->rows, values, diff->keys.count);
	struct diff_row *group = find_row(diff, matcher->groups, diff->groups, values, 1);
	struct diff_row *sums[] = { row, group, diff->total };

	if (!row->costs[BEFORE].samples && !row->costs[AFTER].samples) {
		group->parts = group->parts ?: g_ptr_array_new();
		g_ptr_array_add(group->parts, row);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(sums); i++) {
		struct cost *cost = &sums[i]->costs[matcher->side];

		cost->samples += samples;
		cost->amounts[hit->input] +=
			hit_amount(&session->metrics, hit, matcher->amount_counter);
		cost->squares += matcher->amount_counter == COUNTER_SAMPLES
					 ? (double)samples
					 : hit->amounts.weight_squares;
	}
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

static const struct profile_info *info_of(const struct session *session, u32 input)
{
	return profile_info(session->inputs[input].profile);
}

/* The names of the events of one input that @metric counts, in order and between commas. */
static char *counted_events(const struct metrics *metrics, const struct metric *metric,
			    const struct profile_info *info)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	GList *sorted = NULL;

	for (u32 i = 0; i < metrics->events->len; i++) {
		const struct sampled_event *event = metrics_event(metrics, i);

		if (is_compared(metrics, metric, event) &&
		    g_ptr_array_find(event->inputs, info, NULL))
			sorted = g_list_insert_sorted(sorted, event->name, (GCompareFunc)strcmp);
	}
	for (; sorted; sorted = g_list_delete_link(sorted, sorted))
		g_ptr_array_add(names, sorted->data);
	g_ptr_array_add(names, NULL);
	return g_strjoinv(", ", (char **)names->pdata);
}

static bool check_samples(const struct session *session, GError **error)
{
	for (u32 i = 0; i < session->input_count; i++) {
		const struct profile_info *info = info_of(session, i);
		u64 samples = 0;

		for (u32 j = 0; j < info->event_count; j++)
			samples += info->events[j].sample_count;
		if (!samples || !session->metrics.samples)
			return error_set(error, "%s has no samples, so there is nothing to compare",
					 info->name);
	}
	return true;
}

/* A copy of a run would make the runs seem to agree better than they do. */
static bool check_copies(const struct session *session, GError **error)
{
	for (u32 i = 0; i < session->input_count; i++) {
		const struct profile_counts *one = &info_of(session, i)->counts;

		for (u32 j = 0; j < i && one->first_time < one->last_time; j++) {
			const struct profile_counts *other = &info_of(session, j)->counts;

			if (one->first_time == other->first_time &&
			    one->last_time == other->last_time && one->samples == other->samples)
				return error_set(error, "%s is a copy of %s; each run counts once",
						 info_of(session, i)->name,
						 info_of(session, j)->name);
		}
	}
	return true;
}

static bool check_alike(const struct profile_info *one, const char *its_events,
			const struct profile_info *other, const char *other_events, GError **error)
{
	return g_str_equal(its_events, other_events) ||
	       error_set(
		       error,
		       "%s has %s, but %s has %s; record both alike, or name an event of both with --metric",
		       one->name, its_events, other->name, *other_events ? other_events : "not");
}

/* The events that @metric counts, or NULL if they differ between the runs of @session. */
static char *common_events(const struct session *session, const struct metric *metric,
			   GError **error)
{
	const struct profile_info *model =
		(metric->event ?: session->metrics.lead)->inputs->pdata[0];
	g_autofree char *events = counted_events(&session->metrics, metric, model);

	for (u32 i = 0; i < session->input_count; i++) {
		g_autofree char *own =
			counted_events(&session->metrics, metric, info_of(session, i));

		if (!check_alike(model, events, info_of(session, i), own, error))
			return NULL;
	}
	return g_steal_pointer(&events);
}

static bool choose_metrics(struct diff *diff, const char *name, const struct metric *metrics[2],
			   GError **error)
{
	g_auto(GStrv) events = g_new0(char *, 3);
	enum weight_unit units[2];

	for (int side = BEFORE; side <= AFTER; side++) {
		const struct session *session = diff->sessions[side];

		if (!check_samples(session, error))
			return false;
		metrics[side] = metrics_find(&session->metrics, name, error);
		events[side] = metrics[side] ? common_events(session, metrics[side], error) : NULL;
		if (!events[side])
			return false;
		units[side] = (metrics[side]->event ?: session->metrics.lead)->unit;
	}
	if (metrics[BEFORE]->kind == METRIC_MEAN)
		return error_usage(error, "means do not add up; use --metric latency");
	if (!check_alike(info_of(diff->sessions[BEFORE], 0), events[BEFORE],
			 info_of(diff->sessions[AFTER], 0), events[AFTER], error))
		return false;
	if (units[BEFORE] != units[AFTER] && metrics[BEFORE]->counter != COUNTER_SAMPLES)
		return error_set(
			error, "%s is in %s, but %s is in %s; record both alike",
			info_of(diff->sessions[BEFORE], 0)->name, weight_unit_name(units[BEFORE]),
			info_of(diff->sessions[AFTER], 0)->name, weight_unit_name(units[AFTER]));
	diff->is_of_weight = metrics[BEFORE]->counter == COUNTER_WEIGHT;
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

/*
 * Whether @metric counts what the program does, and misses none of it. Cache misses and context
 * switches are counts too, but depend on what else the machine is doing.
 */
static bool is_counted_in_full(const struct session *session, const struct metric *metric)
{
	for (u32 i = 0; i < session->input_count; i++) {
		const struct profile_counts *counts = &info_of(session, i)->counts;

		if (counts->lost || counts->is_damaged)
			return false;
	}
	for (u32 i = 0; i < session->metrics.events->len; i++) {
		const struct sampled_event *event = metrics_event(&session->metrics, i);

		if (is_compared(&session->metrics, metric, event) &&
		    ((event->kind != EVENT_PAGE_FAULT && event->kind != EVENT_WATCHPOINT) ||
		     event->is_estimated || event->total.weight != event->total.samples))
			return false;
	}
	return true;
}

static enum diff_basis basis_of(const struct diff *diff, const struct metric *metrics[2])
{
	const struct session *before = diff->sessions[BEFORE], *after = diff->sessions[AFTER];

	if (before->gives & GIVES_EXACT_COUNTS)
		return BASIS_EXACT;
	if (before->input_count > 1 && after->input_count > 1)
		return BASIS_REPEATS;
	if (is_counted_in_full(before, metrics[BEFORE]) &&
	    is_counted_in_full(after, metrics[AFTER]))
		return BASIS_COUNTS;
	return BASIS_NONE;
}

static int compare_rows(const void *left, const void *right)
{
	const struct diff_row *a = *(void *const *)left, *b = *(void *const *)right;
	const struct series *x = a->comparison.sides, *y = b->comparison.sides;
	double first = fabs(change_of(x)), second = fabs(change_of(y));
	int order = (first < second) - (first > second);

	order = order ?: (x[BEFORE].mean < y[BEFORE].mean) - (x[BEFORE].mean > y[BEFORE].mean);
	return order ?: compare_names(a, b);
}

static void sort_rows(struct diff *diff)
{
	g_ptr_array_sort(diff->rows, compare_rows);
	g_ptr_array_sort(diff->groups, compare_rows);
	for (guint i = 0; i < diff->groups->len; i++)
		g_ptr_array_sort(((struct diff_row *)diff->groups->pdata[i])->parts, compare_rows);
}

struct diff *diff_create(struct session *before, struct session *after,
			 const struct sort_keys *keys, const char *metric_name, GError **error)
{
	g_autoptr(GHashTable) rows = g_hash_table_new(row_hash, row_equal);
	g_autoptr(GHashTable) groups = g_hash_table_new(row_hash, row_equal);
	g_autoptr(diff_t) diff = g_new(struct diff, 1);
	const struct metric *metrics[2];

	*diff = (struct diff){
		.sessions = { before, after },
		.keys = *keys,
		.rows = g_ptr_array_new_with_free_func(row_destroy),
		.groups = g_ptr_array_new_with_free_func(row_destroy),
	};
	diff->total = row_create(diff, &(struct diff_row){ 0 });
	if (!choose_metrics(diff, metric_name, metrics, error) || !check_copies(before, error) ||
	    !check_copies(after, error))
		return NULL;
	diff->basis = basis_of(diff, metrics);
	for (int side = BEFORE; side <= AFTER; side++) {
		const struct sampled_event *event = metrics[side]->event;
		u32 counter = metrics[side]->counter;
		u32 samples = counter == COUNTER_WEIGHT ? COUNTER_WEIGHED_SAMPLES : COUNTER_SAMPLES;
		struct matcher matcher = {
			.diff = diff,
			.rows = rows,
			.groups = groups,
			.side = side,
			.samples_counter = event ? event->counter : samples,
			/* An event's weight, unlike its samples, does not depend on the rate. */
			.amount_counter = event ? event->counter + 1 : counter,
		};

		session_visit(diff->sessions[side], add_hit, &matcher);
	}
	diff_judge(diff);
	sort_rows(diff);
	return g_steal_pointer(&diff);
}

void diff_destroy(struct diff *diff)
{
	if (!diff)
		return;
	g_ptr_array_unref(diff->rows);
	g_ptr_array_unref(diff->groups);
	row_destroy(diff->total);
	g_free(diff->partners);
	g_free(diff->metric_name);
	g_free(diff);
}
