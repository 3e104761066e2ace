/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What is counted. Anything that has a cost, such as a row or a member, keeps an array of
 * metrics.counter_count counters. A metric is a way to read a figure from such an array.
 */
#pragma once

#include "util/analysis/hit.h"

/* The first counters. Those of each event follow if there are several events. */
enum {
	COUNTER_SAMPLES,
	COUNTER_PERIOD,
	COUNTER_LATENCY,
	COUNTER_TIMED_SAMPLES,
	COUNTER_COMMON,
};

/* An event of the recording. Inputs share those that have the same name. */
struct sampled_event {
	const char *name, *description; /* @description may be NULL */
	enum event_kind kind;
	/* It adds to `samples` and `percent`. Of callgrind's events, only reads and writes do. */
	bool is_primary;
	u8 op; /* enum memory_op, if all that it counts are loads or all are stores */
	u64 samples, period, latency, timed_samples; /* in all, before any filter */
	u32 counter; /* of its samples; its period's is the next. 0 if it has none */
};

enum metric_kind {
	METRIC_COUNT,
	METRIC_PERCENT, /* the counter's share of its total */
	METRIC_MEAN,	/* latency for each timed sample */
};

struct metric {
	char *name; /* in CSV, JSON and options: "samples", "latency", "D1mr" */
	enum metric_kind kind;
	u32 counter;
	const struct sampled_event *event; /* NULL if it is of all events */
};

/* The first two of metrics.list. */
enum {
	METRIC_INDEX_SAMPLES,
	METRIC_INDEX_PERCENT,
};

struct metrics {
	GArray *events; /* struct sampled_event */
	/* These are set by metrics_finish(). */
	GArray *list; /* struct metric, in the order of their columns */
	u32 counter_count;
	u64 *totals; /* the counters of all samples, before any filter */
};

void metrics_init(struct metrics *metrics);
void metrics_deinit(struct metrics *metrics);

/* Add the events of an input, which must outlive @metrics. Gives a new array of their indexes. */
u32 *metrics_add_events(struct metrics *metrics, const struct profile_info *info);
/* Choose the counters and the metrics, once the events have their totals. */
void metrics_finish(struct metrics *metrics);

static inline struct sampled_event *metrics_event(const struct metrics *metrics, u32 index)
{
	return &g_array_index(metrics->events, struct sampled_event, index);
}

static inline const struct metric *metrics_at(const struct metrics *metrics, u32 index)
{
	return &g_array_index(metrics->list, struct metric, index);
}

/* The metric with this name, or `percent` for NULL. The error lists the names. */
const struct metric *metrics_find(const struct metrics *metrics, const char *name, GError **error);

/* New counters, all zero. The caller frees them. */
u64 *counters_create(const struct metrics *metrics);
void counters_add_hit(const struct metrics *metrics, u64 *counters, const struct hit *hit);
void counters_add(const struct metrics *metrics, u64 *counters, const u64 *more);

/* What @hit adds to one counter. */
u64 hit_amount(const struct metrics *metrics, const struct hit *hit, u32 counter);

double metric_value(const struct metrics *metrics, const struct metric *metric,
		    const u64 *counters);
/* The percentage that @counters have of all samples' @metric; for a mean, of all latency. */
double metric_share(const struct metrics *metrics, const struct metric *metric,
		    const u64 *counters);

static inline double percent_of(double part, double whole)
{
	return whole > 0 ? 100 * part / whole : 0;
}
