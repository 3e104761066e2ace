// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/session/metric.h"

#include "util/base/arithmetic.h"
#include "util/base/error.h"
#include "util/base/log.h"
#include "util/profile/data_source.h"
#include "util/profile/watch_log.h"

/* Every row has counters for each, so that thousands would take gigabytes. */
#define MAX_EVENT_COLUMNS 256
#define ACCESSES "accesses"

static void metric_clear(void *data)
{
	g_free(((struct metric *)data)->name);
}

static void event_clear(void *data)
{
	struct sampled_event *event = data;

	g_free(event->name);
	g_ptr_array_unref(event->inputs);
}

void metrics_init(struct metrics *metrics)
{
	*metrics = (struct metrics){
		.events = g_array_new(FALSE, TRUE, sizeof(struct sampled_event)),
		.list = g_array_new(FALSE, TRUE, sizeof(struct metric)),
		.watches = g_ptr_array_new(),
	};
	g_array_set_clear_func(metrics->events, event_clear);
	g_array_set_clear_func(metrics->list, metric_clear);
}

void metrics_deinit(struct metrics *metrics)
{
	g_array_unref(metrics->events);
	g_array_unref(metrics->list);
	g_ptr_array_unref(metrics->watches);
	g_free(metrics->totals);
}

static bool counts_accesses(const struct profile_event *event)
{
	return g_str_equal(event->name, "Dr") || g_str_equal(event->name, "Dw");
}

/* Callgrind's events of data are Dr, Dw, D1mr, DLmw and so on. */
static enum memory_op op_of(const struct profile_event *event)
{
	if (event->kind != EVENT_SIMULATED ||
	    !g_regex_match_simple("^D([12L]d?m)?[rw]$", event->name, G_REGEX_RAW, 0))
		return MEMORY_OP_UNKNOWN;
	return g_str_has_suffix(event->name, "r") ? MEMORY_OP_LOAD : MEMORY_OP_STORE;
}

/* Callgrind's events overlap: a miss is also a read, and a read is also an instruction. */
static bool is_counted(const struct profile_info *info, u32 index)
{
	if (!(info->gives & GIVES_EXACT_COUNTS) || counts_accesses(&info->events[index]))
		return true;
	for (u32 i = 0; index == 0 && i < info->event_count; i++) {
		if (counts_accesses(&info->events[i]))
			return false;
	}
	return index == 0;
}

/* The index of the event called @name, which is added if it is new. @known has each index + 1. */
static u32 find_event(struct metrics *metrics, GHashTable *known, const char *name,
		      const struct profile_info *info, u32 index)
{
	const struct profile_event *source = &info->events[index];

	if (!g_hash_table_contains(known, name)) {
		struct sampled_event event = {
			.name = g_strdup(name),
			.description = source->description,
			.kind = source->kind,
			.unit = weight_unit_of(source),
			.first = source,
			.inputs = g_ptr_array_new(),
			.op = op_of(source),
			.is_estimated = event_has_watch_tags(source),
			.is_counted = is_counted(info, index),
		};

		g_array_append_val(metrics->events, event);
		g_hash_table_insert(known, event.name, GUINT_TO_POINTER(metrics->events->len));
	}
	return GPOINTER_TO_UINT(g_hash_table_lookup(known, name)) - 1;
}

u32 *metrics_add_events(struct metrics *metrics, const struct profile_info *info)
{
	g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
	u32 *indexes = g_new(u32, info->event_count);

	for (u32 i = 0; i < metrics->events->len; i++)
		g_hash_table_insert(known, metrics_event(metrics, i)->name,
				    GUINT_TO_POINTER(i + 1));
	for (u32 i = 0; i < info->event_count; i++) {
		enum weight_unit unit = weight_unit_of(&info->events[i]);

		indexes[i] = find_event(metrics, known, info->events[i].name, info, i);
		/* On AMD, cycles:pp is a memory event only in a file that has data sources. */
		if (metrics_event(metrics, indexes[i])->unit != unit) {
			g_autofree char *name = g_strdup_printf("%s (%s)", info->events[i].name,
								weight_unit_name(unit));

			indexes[i] = find_event(metrics, known, name, info, i);
		}
		g_ptr_array_add(metrics_event(metrics, indexes[i])->inputs, (void *)info);
	}
	return indexes;
}

/* Rows are made before it is known which events have samples, so there is room for all of them. */
void metrics_prepare(struct metrics *metrics)
{
	u32 count = 0;
	bool has_simulated = false;

	for (u32 i = 0; i < metrics->events->len; i++) {
		count += metrics_event(metrics, i)->kind != EVENT_SIDE_BAND;
		has_simulated |= metrics_event(metrics, i)->kind == EVENT_SIMULATED;
	}
	metrics->next_counter = COUNTER_COMMON;
	metrics->counter_count =
		COUNTER_COMMON +
		(count > 1 || has_simulated ? 2 * MIN(count, MAX_EVENT_COLUMNS) : 0);
}

static void give_counters(struct metrics *metrics, struct sampled_event *event)
{
	if (event->counter || metrics->next_counter == metrics->counter_count)
		return;
	event->counter = metrics->next_counter;
	metrics->next_counter += 2;
}

void metrics_count(struct metrics *metrics, u32 index, const struct amounts *amounts,
		   u64 data_source)
{
	struct sampled_event *event = metrics_event(metrics, index);
	u64 weight = event->kind == EVENT_SIMULATED ? 1 : amounts->weight;

	give_counters(metrics, event);
	amounts_add(&event->total, amounts);
	event->timed_samples += amounts->latency > 0;
	if (data_source)
		event->sampled_ops |= data_source_op(data_source);
	if (event->grain != weight && event->grain != 1)
		event->grain = gcd(weight, event->grain);
}

static bool share_an_input(const struct sampled_event *a, const struct sampled_event *b)
{
	for (guint i = 0; i < a->inputs->len; i++) {
		if (g_ptr_array_find(b->inputs, a->inputs->pdata[i], NULL))
			return true;
	}
	return false;
}

static bool repeats_any(const GPtrArray *weighed, const struct sampled_event *event)
{
	for (guint i = 0; i < weighed->len; i++) {
		const struct sampled_event *other = weighed->pdata[i];

		if (share_an_input(event, other) &&
		    events_overlap(event->first, event->sampled_ops, other->first,
				   other->sampled_ops))
			return true;
	}
	return false;
}

static int compare_precedence(const void *left, const void *right)
{
	const struct sampled_event *a = *(void *const *)left, *b = *(void *const *)right;

	return (int)a->unit - (int)b->unit
		       ?: event_is_general(b->first) - event_is_general(a->first)
		       ?: (a > b) - (a < b);
}

/* The choice does not depend on the numbers of samples, so two runs of one command agree on it. */
bool metrics_weigh(struct metrics *metrics)
{
	const struct sampled_event *former = metrics->lead;
	g_autoptr(GPtrArray) candidates = g_ptr_array_new();
	g_autoptr(GPtrArray) weighed = g_ptr_array_new();

	for (u32 i = 0; i < metrics->events->len; i++) {
		struct sampled_event *event = metrics_event(metrics, i);

		if (event->is_counted && event->total.samples)
			g_ptr_array_add(candidates, event);
	}
	g_ptr_array_sort(candidates, compare_precedence);
	metrics->grain = 0;
	metrics->lead = candidates->len ? candidates->pdata[0] : NULL;
	for (guint i = 0; i < candidates->len; i++) {
		struct sampled_event *event = candidates->pdata[i];

		/* Callgrind's reads and writes are all accesses. */
		event->is_weighed = event->kind == EVENT_SIMULATED ||
				    (events_are_alike(metrics->lead->first, event->first) &&
				     !repeats_any(weighed, event));
		if (event->is_weighed) {
			g_ptr_array_add(weighed, event);
			metrics->grain = gcd(event->grain, metrics->grain);
		}
	}
	metrics->grain = metrics->grain ?: 1;
	return former && !former->is_weighed;
}

static void add_metric(struct metrics *metrics, char *name, enum metric_kind kind, u32 counter,
		       const struct sampled_event *event)
{
	struct metric metric = { name, kind, counter, event };

	g_array_append_val(metrics->list, metric);
}

static void add_event_metrics(struct metrics *metrics, struct sampled_event *event)
{
	event->has_columns = true;
	add_metric(metrics, g_strdup(event->name), METRIC_COUNT, event->counter, event);
	if (event->kind != EVENT_SIMULATED)
		add_metric(metrics, g_strconcat(event->name, "_percent", NULL), METRIC_PERCENT,
			   event->counter + 1, event);
}

/* Where inputs watched several names, each has its own column of shares, and the first has this. */
static void add_accesses(struct metrics *metrics)
{
	for (u32 i = 0; i < metrics->events->len; i++) {
		struct sampled_event *event = metrics_event(metrics, i);

		if (!event->is_estimated || !(event->counter || event->is_weighed))
			continue;
		add_metric(
			metrics,
			g_strconcat(ACCESSES, metrics->has_lower_bounds ? "_at_least" : "", NULL),
			METRIC_COUNT, event->is_weighed ? COUNTER_WEIGHT : event->counter + 1,
			NULL);
		return;
	}
}

const struct metric *metrics_accesses(const struct metrics *metrics)
{
	const struct metric *last = metrics_at(metrics, metrics->list->len - 1);

	return !last->event && g_str_has_prefix(last->name, ACCESSES) ? last : NULL;
}

void metrics_finish(struct metrics *metrics)
{
	u32 sampled = 0;
	u64 timed_samples = 0;

	metrics_weigh(metrics);
	for (u32 i = 0; i < metrics->events->len; i++) {
		struct sampled_event *event = metrics_event(metrics, i);

		sampled += event->total.samples > 0;
		timed_samples += event->timed_samples;
	}
	g_array_set_size(metrics->list, 0);
	add_metric(metrics, g_strdup("samples"), METRIC_COUNT, COUNTER_SAMPLES, NULL);
	add_metric(metrics, g_strdup("percent"), METRIC_PERCENT, COUNTER_WEIGHT, NULL);
	if (timed_samples) {
		add_metric(metrics, g_strdup("latency"), METRIC_COUNT, COUNTER_LATENCY, NULL);
		add_metric(metrics, g_strdup("mean_latency"), METRIC_MEAN, COUNTER_LATENCY, NULL);
	}
	if (sampled > MAX_EVENT_COLUMNS)
		log_warning("of %u events, only the first %d have columns", sampled,
			    MAX_EVENT_COLUMNS);
	for (u32 i = 0; i < metrics->events->len; i++) {
		struct sampled_event *event = metrics_event(metrics, i);

		if (event->kind == EVENT_SIMULATED)
			give_counters(metrics, event);
		if (event->counter && (event->kind == EVENT_SIMULATED || sampled > 1))
			add_event_metrics(metrics, event);
	}
	add_accesses(metrics);
	g_free(metrics->totals);
	metrics->totals = counters_create(metrics);
	for (u32 i = 0; i < metrics->events->len; i++) {
		struct hit all = { .event = i, .amounts = metrics_event(metrics, i)->total };

		counters_add_hit(metrics, metrics->totals, &all);
	}
	const u64 *totals = metrics->totals;

	metrics->samples = totals[COUNTER_SAMPLES];
	metrics->has_equal_samples = totals[COUNTER_WEIGHED_SAMPLES] == metrics->samples &&
				     totals[COUNTER_WEIGHT] / metrics->grain == metrics->samples;
	metrics->timed_period =
		MAX((double)totals[COUNTER_TIMED_PERIOD] / (double)MAX(timed_samples, 1), 1);
}

const char *metrics_weight_name(const struct metrics *metrics)
{
	if (metrics->has_equal_samples || !metrics->lead)
		return "samples";
	switch (metrics->lead->unit) {
	case WEIGHT_LATENCY:
		return "memory time";
	case WEIGHT_CYCLES:
	case WEIGHT_NANOSECONDS:
		return "time";
	case WEIGHT_WATCHED_ACCESSES:
		return "watched accesses";
	default:
		return metrics->lead->name;
	}
}

const struct metric *metrics_find(const struct metrics *metrics, const char *name, GError **error)
{
	g_autoptr(GString) names = g_string_new(NULL);

	if (!name)
		return metrics_at(metrics, METRIC_INDEX_PERCENT);
	for (u32 i = 0; i < metrics->list->len; i++) {
		const struct metric *metric = metrics_at(metrics, i);
		bool counts_samples = metric->event && metric->kind == METRIC_COUNT &&
				      metric->event->kind != EVENT_SIMULATED;

		if (g_str_equal(metric->name, name))
			return counts_samples ? metric + 1 : metric;
		g_string_append_printf(names, "%s%s", i ? ", " : "", metric->name);
	}
	/* A lone event has no column of its own, as all the samples are its. */
	for (u32 i = 0; i < metrics->events->len; i++) {
		const struct sampled_event *event = metrics_event(metrics, i);

		if (event->is_weighed && g_str_equal(event->name, name))
			return metrics_at(metrics, METRIC_INDEX_PERCENT);
	}
	error_usage(error, "there is no column '%s'; this recording has %s", name, names->str);
	return NULL;
}

u64 *counters_create(const struct metrics *metrics)
{
	return g_new0(u64, metrics->counter_count);
}

void counters_add_hit(const struct metrics *metrics, u64 *counters, const struct hit *hit)
{
	const struct sampled_event *event = metrics_event(metrics, hit->event);
	const struct amounts *amounts = &hit->amounts;

	if (event->is_counted)
		counters[COUNTER_SAMPLES] += amounts->samples;
	if (event->is_weighed) {
		counters[COUNTER_WEIGHED_SAMPLES] += amounts->samples;
		counters[COUNTER_PERIOD] += amounts->period;
		counters[COUNTER_WEIGHT] += amounts->weight;
	}
	counters[COUNTER_LATENCY] += amounts->latency;
	counters[COUNTER_TIMED_PERIOD] += amounts->timed_period;
	if (event->counter) {
		counters[event->counter] += amounts->samples;
		counters[event->counter + 1] += amounts->weight;
	}
}

void counters_add(const struct metrics *metrics, u64 *counters, const u64 *more)
{
	for (u32 i = 0; i < metrics->counter_count; i++)
		counters[i] += more[i];
}

void counters_unweigh(u64 *counters)
{
	counters[COUNTER_WEIGHED_SAMPLES] = counters[COUNTER_PERIOD] = counters[COUNTER_WEIGHT] = 0;
}

u64 hit_amount(const struct metrics *metrics, const struct hit *hit, u32 counter)
{
	const struct sampled_event *event = metrics_event(metrics, hit->event);
	const struct amounts *amounts = &hit->amounts;

	switch (counter) {
	case COUNTER_SAMPLES:
		return event->is_counted ? amounts->samples : 0;
	case COUNTER_WEIGHED_SAMPLES:
		return event->is_weighed ? amounts->samples : 0;
	case COUNTER_PERIOD:
		return event->is_weighed ? amounts->period : 0;
	case COUNTER_WEIGHT:
		return event->is_weighed ? amounts->weight : 0;
	case COUNTER_LATENCY:
		return amounts->latency;
	case COUNTER_TIMED_PERIOD:
		return amounts->timed_period;
	default:
		if (counter == event->counter)
			return amounts->samples;
		return counter == event->counter + 1 ? amounts->weight : 0;
	}
}

u64 counter_figure(const struct metrics *metrics, u32 counter, u64 amount)
{
	if (counter != COUNTER_LATENCY || metrics->timed_period == 1)
		return amount;
	return (u64)MIN((double)amount / metrics->timed_period + 0.5, 0x1p63);
}

double metric_value(const struct metrics *metrics, const struct metric *metric, const u64 *counters)
{
	u64 amount = counters[metric->counter];

	if (metric->kind == METRIC_PERCENT)
		return metric_share(metrics, metric, counters);
	if (metric->kind == METRIC_MEAN)
		return (double)amount / (double)MAX(counters[COUNTER_TIMED_PERIOD], 1);
	return (double)counter_figure(metrics, metric->counter, amount);
}

double metric_share(const struct metrics *metrics, const struct metric *metric, const u64 *counters)
{
	return percent_of((double)counters[metric->counter],
			  (double)metrics->totals[metric->counter]);
}
