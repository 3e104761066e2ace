/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Two recordings side by side. Rows are matched by name, as offsets and addresses move. */
#pragma once

#include "util/report/sort_key.h"

enum side {
	BEFORE,
	AFTER
};

/* A change is put down to chance up to this many standard errors. */
#define DIFF_NOISE_ERRORS 3

struct cost {
	u64 samples, amount;
	double variance; /* of @amount from run to run, as far as sampling causes it */
};

struct diff_row {
	struct cost costs[2]; /* by enum side */
	GPtrArray *parts;     /* of a group: the struct diff_row that add up to it; else NULL */
	u32 key_count;
	struct key_value values[];
};

enum diff_unit {
	UNIT_EVENTS,
	UNIT_NANOSECONDS,
	UNIT_CYCLES,
};

struct diff {
	struct session *sessions[2];
	struct sort_keys keys;
	char *metric_name; /* what the amounts count */
	enum diff_unit unit;
	bool is_of_weight; /* the amounts are those of `percent` */
	bool is_exact;	   /* counted by callgrind, not sampled */
	struct cost totals[2];
	/* These are sorted by the size of the change. */
	GPtrArray *rows;
	GPtrArray *groups; /* the rows by their first key */
};

/* @metric_name may be NULL. The sessions must outlive the result. */
struct diff *diff_create(struct session *before, struct session *after,
			 const struct sort_keys *keys, const char *metric_name, GError **error);
void diff_destroy(struct diff *diff);
DEFINE_AUTOPTR(diff)

static inline double cost_change(const struct cost costs[2])
{
	return (double)costs[AFTER].amount - (double)costs[BEFORE].amount;
}

/* The largest change that sampling alone would often give. */
double cost_noise(const struct cost costs[2]);
