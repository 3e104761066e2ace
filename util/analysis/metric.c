// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/analysis/metric.h"

#include "util/base/error.h"
#include "util/base/log.h"
#include "util/profile/data_source.h"

/* Every row has counters for each, so that thousands would take gigabytes. */
#define MAX_EVENT_COLUMNS 256

static void metric_clear(void *data)
{
	g_free(((struct metric *)data)->name);
}

void metrics_init(struct metrics *metrics)
{
	*metrics = (struct metrics){
		.events = g_array_new(FALSE, TRUE, sizeof(struct sampled_event)),
		.list = g_array_new(FALSE, TRUE, sizeof(struct metric)),
	};
	g_array_set_clear_func(metrics->list, metric_clear);
}

void metrics_deinit(struct metrics *metrics)
{
	g_array_unref(metrics->events);
	g_array_unref(metrics->list);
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
static bool is_primary(const struct profile_info *info, u32 index)
{
	if (info->format != PROFILE_CALLGRIND || counts_accesses(&info->events[index]))
		return true;
	for (u32 i = 0; index == 0 && i < info->event_count; i++) {
		if (counts_accesses(&info->events[i]))
			return false;
	}
	return index == 0;
}

u32 *metrics_add_events(struct metrics *metrics, const struct profile_info *info)
{
	g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
	u32 *indexes = g_new(u32, info->event_count);

	for (u32 i = 0; i < metrics->events->len; i++)
		g_hash_table_insert(known, (char *)metrics_event(metrics, i)->name,
				    GUINT_TO_POINTER(i + 1));
	for (u32 i = 0; i < info->event_count; i++) {
		struct sampled_event event = {
			.name = info->events[i].name,
			.description = info->events[i].description,
			.kind = info->events[i].kind,
			.op = op_of(&info->events[i]),
			.is_primary = is_primary(info, i),
		};

		if (!g_hash_table_contains(known, event.name)) {
			g_array_append_val(metrics->events, event);
			g_hash_table_insert(known, (char *)event.name,
					    GUINT_TO_POINTER(metrics->events->len));
		}
		indexes[i] = GPOINTER_TO_UINT(g_hash_table_lookup(known, event.name)) - 1;
	}
	return indexes;
}

static void add_metric(struct metrics *metrics, char *name, enum metric_kind kind, u32 counter,
		       const struct sampled_event *event)
{
	struct metric metric = { name, kind, counter, event };

	g_array_append_val(metrics->list, metric);
}

static void add_event_metrics(struct metrics *metrics, struct sampled_event *event)
{
	event->counter = metrics->counter_count;
	metrics->counter_count += 2;
	add_metric(metrics, g_strdup(event->name), METRIC_COUNT, event->counter, event);
	if (event->kind != EVENT_SIMULATED)
		add_metric(metrics, g_strconcat(event->name, "_percent", NULL), METRIC_PERCENT,
			   event->counter + 1, event);
}

void metrics_finish(struct metrics *metrics)
{
	u32 sampled = 0;
	bool has_latency = false;

	for (u32 i = 0; i < metrics->events->len; i++) {
		sampled += metrics_event(metrics, i)->samples > 0;
		has_latency |= metrics_event(metrics, i)->timed_samples > 0;
	}
	metrics->counter_count = COUNTER_COMMON;
	add_metric(metrics, g_strdup("samples"), METRIC_COUNT, COUNTER_SAMPLES, NULL);
	add_metric(metrics, g_strdup("percent"), METRIC_PERCENT, COUNTER_PERIOD, NULL);
	if (has_latency) {
		add_metric(metrics, g_strdup("latency"), METRIC_COUNT, COUNTER_LATENCY, NULL);
		add_metric(metrics, g_strdup("mean_latency"), METRIC_MEAN, COUNTER_LATENCY, NULL);
	}
	if (sampled > MAX_EVENT_COLUMNS)
		log_warning("of %u events, only the first %d have columns; all count in the totals",
			    sampled, MAX_EVENT_COLUMNS);
	for (u32 i = 0, columns = 0; i < metrics->events->len && columns < MAX_EVENT_COLUMNS; i++) {
		struct sampled_event *event = metrics_event(metrics, i);

		if (event->kind == EVENT_SIMULATED || (event->samples && sampled > 1)) {
			add_event_metrics(metrics, event);
			columns++;
		}
	}
	metrics->totals = counters_create(metrics);
	for (u32 i = 0; i < metrics->events->len; i++) {
		const struct sampled_event *event = metrics_event(metrics, i);
		struct hit all = {
			.event = i,
			.samples = event->samples,
			.period = event->period,
			.latency = event->latency,
			.timed_samples = event->timed_samples,
		};

		counters_add_hit(metrics, metrics->totals, &all);
	}
}

const struct metric *metrics_find(const struct metrics *metrics, const char *name, GError **error)
{
	g_autoptr(GString) names = g_string_new(NULL);

	if (!name)
		return metrics_at(metrics, METRIC_INDEX_PERCENT);
	for (u32 i = 0; i < metrics->list->len; i++) {
		if (g_str_equal(metrics_at(metrics, i)->name, name))
			return metrics_at(metrics, i);
		g_string_append_printf(names, "%s%s", i ? ", " : "", metrics_at(metrics, i)->name);
	}
	/* A lone event has no column of its own, as all the samples are its. */
	for (u32 i = 0; i < metrics->events->len; i++) {
		const struct sampled_event *event = metrics_event(metrics, i);

		if (event->samples && g_str_equal(event->name, name))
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

	if (event->is_primary) {
		counters[COUNTER_SAMPLES] += hit->samples;
		counters[COUNTER_PERIOD] += hit->period;
		counters[COUNTER_LATENCY] += hit->latency;
		counters[COUNTER_TIMED_SAMPLES] += hit->timed_samples;
	}
	if (event->counter) {
		counters[event->counter] += hit->samples;
		counters[event->counter + 1] += hit->period;
	}
}

void counters_add(const struct metrics *metrics, u64 *counters, const u64 *more)
{
	for (u32 i = 0; i < metrics->counter_count; i++)
		counters[i] += more[i];
}

u64 hit_amount(const struct metrics *metrics, const struct hit *hit, u32 counter)
{
	const struct sampled_event *event = metrics_event(metrics, hit->event);
	const u64 amounts[] = { hit->samples, hit->period, hit->latency, hit->timed_samples };

	if (counter < COUNTER_COMMON)
		return event->is_primary ? amounts[counter] : 0;
	return event->counter && counter - event->counter < 2 ? amounts[counter - event->counter]
							      : 0;
}

double metric_value(const struct metrics *metrics, const struct metric *metric, const u64 *counters)
{
	double amount = (double)counters[metric->counter];

	if (metric->kind == METRIC_PERCENT)
		return metric_share(metrics, metric, counters);
	if (metric->kind == METRIC_MEAN && counters[COUNTER_TIMED_SAMPLES])
		return amount / (double)counters[COUNTER_TIMED_SAMPLES];
	return amount;
}

double metric_share(const struct metrics *metrics, const struct metric *metric, const u64 *counters)
{
	return percent_of((double)counters[metric->counter],
			  (double)metrics->totals[metric->counter]);
}
