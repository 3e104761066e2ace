/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What is counted. Anything that has a cost, such as a row or a member, keeps an array of
 * metrics.counter_count counters. A metric is a way to read a figure from such an array.
 */
#pragma once

#include "util/session/hit.h"

/* The first counters. Those of each event follow if there are several events. */
enum {
	COUNTER_SAMPLES,
	/* These three are only of the events that `percent` is of. */
	COUNTER_WEIGHED_SAMPLES,
	COUNTER_PERIOD,
	COUNTER_WEIGHT,
	/* See struct amounts. */
	COUNTER_LATENCY,
	COUNTER_TIMED_PERIOD,
	COUNTER_COMMON,
};

/* An event of the recording. Inputs share those that have the same name. */
struct sampled_event {
	char *name;
	const char *description; /* or NULL */
	enum event_kind kind;
	enum weight_unit unit;
	const struct profile_event *first; /* as the first input that has it describes it */
	GPtrArray *inputs;		   /* the struct profile_info of those that have it */
	/* It adds to `samples`. Of callgrind's events, only reads and writes do. */
	bool is_counted;
	bool is_weighed; /* it adds to `percent`; set by metrics_weigh() */
	bool has_columns;
	bool is_estimated; /* by `record --watch`: its weight is an estimate of all accesses */
	u8 op;		   /* enum memory_op, if all that it counts are loads or all are stores */
	u32 counter;	   /* of its samples; its weight's is the next. 0 if it has none */

	/* Of all its samples, before any filter. */
	struct amounts total;
	u64 timed_samples;
	u64 grain;	/* the greatest common divisor of their weights */
	u8 sampled_ops; /* enum memory_op */
};

enum metric_kind {
	METRIC_COUNT,
	METRIC_PERCENT, /* the counter's share of its total */
	METRIC_MEAN,	/* latency for each access that the timed samples stand for */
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
	u32 counter_count, next_counter;
	GPtrArray *watches;    /* what those estimates rest on: see watched.h */
	bool has_lower_bounds; /* their shares are estimates, but their counts only bounds */
	/* These are set by metrics_finish(). */
	GArray *list; /* struct metric, in the order of their columns */
	/* The counters that shares are of: those of all samples, unless the session says otherwise.
	 */
	u64 *totals;
	u64 samples; /* of all counted events, before any filter */
	const struct sampled_event
		*lead;		/* `percent` is of its like; NULL if there are no samples */
	u64 grain;		/* divides the weight of every sample in `percent` */
	bool has_equal_samples; /* a share of the weight is the same share of the samples */
	double timed_period;	/* the mean period of the samples that have a latency */
};

void metrics_init(struct metrics *metrics);
void metrics_deinit(struct metrics *metrics);

/* Add the events of an input, which must outlive @metrics. Gives a new array of their indexes. */
u32 *metrics_add_events(struct metrics *metrics, const struct profile_info *info);
/* Fix the number of counters, once all the events are known. */
void metrics_prepare(struct metrics *metrics);
/* Add a sample, or an exact count, to the totals of event @index. */
void metrics_count(struct metrics *metrics, u32 index, const struct amounts *amounts,
		   u64 data_source);
/* Choose the events of `percent` among those with samples. True if the former ones are out. */
bool metrics_weigh(struct metrics *metrics);
/* Choose the metrics and total them, by the samples so far. Earlier struct metric are then gone. */
void metrics_finish(struct metrics *metrics);

static inline struct sampled_event *metrics_event(const struct metrics *metrics, u32 index)
{
	return &g_array_index(metrics->events, struct sampled_event, index);
}

static inline const struct metric *metrics_at(const struct metrics *metrics, u32 index)
{
	return &g_array_index(metrics->list, struct metric, index);
}

/* Whether @event has samples that `percent` leaves out, being in another unit or seen twice. */
static inline bool event_is_apart(const struct sampled_event *event)
{
	return event->total.samples && event->is_counted && !event->is_weighed;
}

/* The metric `accesses` or `accesses_at_least` of a recording with --watch; or NULL. */
const struct metric *metrics_accesses(const struct metrics *metrics);

/* What `percent` is a share of, for people: "samples", "time", "memory time" or an event. */
const char *metrics_weight_name(const struct metrics *metrics);

/*
 * The metric with this name, or `percent` for NULL. A sampled event's name gives the share of its
 * weight, which does not depend on how often it was sampled. The error lists the names.
 */
const struct metric *metrics_find(const struct metrics *metrics, const char *name, GError **error);

/* New counters, all zero. The caller frees them. */
u64 *counters_create(const struct metrics *metrics);
void counters_add_hit(const struct metrics *metrics, u64 *counters, const struct hit *hit);
void counters_add(const struct metrics *metrics, u64 *counters, const u64 *more);
/* Take back what was added to the counters of `percent`. */
void counters_unweigh(u64 *counters);

/* What @hit adds to one counter. */
u64 hit_amount(const struct metrics *metrics, const struct hit *hit, u32 counter);

/*
 * The figure that is written for @amount of a counter. Latency is given for the samples and not for
 * all the accesses that they stand for: at a fixed period, it is the plain sum of their latencies.
 */
u64 counter_figure(const struct metrics *metrics, u32 counter, u64 amount);

double metric_value(const struct metrics *metrics, const struct metric *metric,
		    const u64 *counters);
/* The percentage that @counters have of the total of @metric; for a mean, of all latency. */
double metric_share(const struct metrics *metrics, const struct metric *metric,
		    const u64 *counters);

static inline double percent_of(double part, double whole)
{
	return whole > 0 ? 100 * part / whole : 0;
}
