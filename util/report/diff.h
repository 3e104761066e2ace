/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Two sets of runs side by side. Each input of a session is one run. Rows are matched by name, as
 * offsets and addresses move.
 */
#pragma once

#include "util/report/change.h"
#include "util/report/sort_key.h"

/* What a session must keep for a diff, beside the fields of the keys. */
#define DIFF_FIELDS HIT_INPUT

/* With one recording a side, a change is put down to sampling up to this many standard errors. */
#define DIFF_NOISE_ERRORS 3

/* What there is to tell a change from chance. */
enum diff_basis {
	BASIS_EXACT,   /* a simulator's counts, which have no noise */
	BASIS_REPEATS, /* the spread between the runs of each side */
	BASIS_COUNTS,  /* one run, in which every page fault or watched access was counted */
	BASIS_NONE,    /* one run, of something that depends on the machine's speed */
};

enum change_status {
	CHANGE_NOISE,
	CHANGE_UNPROVEN, /* more than sampling explains, under BASIS_NONE */
	CHANGE_SAME,
	/* These are established. */
	CHANGE_LESS,
	CHANGE_MORE,
	CHANGE_NEW,
	CHANGE_GONE,
};

struct comparison {
	struct series sides[2]; /* by enum side */
	/* Unless both sides were repeated or exact, this has only the noise, of sampling alone. */
	struct interval interval;
	enum change_status status;
};

struct cost {
	u64 samples;	/* in all the runs */
	double squares; /* of what each of them stands for */
	u64 *amounts;	/* in each run */
};

struct diff_row {
	struct cost costs[2]; /* by enum side */
	struct comparison comparison;
	GPtrArray *parts; /* of a group: the struct diff_row that add up to it; else NULL */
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
	enum diff_basis basis;
	/* The sides were not recorded in turn, so they may have met different machines. */
	bool is_in_batches;
	/* If the runs were made in pairs: for each before, the number of its partner. Else NULL. */
	u32 *partners;
	struct diff_row *total;
	bool has_elapsed;	   /* every run followed a command from its start to its end */
	struct comparison elapsed; /* of the nanoseconds between those */
	/* These are sorted by the size of the change. */
	GPtrArray *rows;
	GPtrArray *groups; /* the rows by their first key */
};

/* @metric_name may be NULL. The sessions must outlive the result. */
struct diff *diff_create(struct session *before, struct session *after,
			 const struct sort_keys *keys, const char *metric_name, GError **error);
void diff_destroy(struct diff *diff);
DEFINE_AUTOPTR(diff)

static inline bool is_established(const struct comparison *comparison)
{
	return comparison->status >= CHANGE_LESS;
}

static inline bool is_repeated(const struct comparison *comparison)
{
	return comparison->sides[BEFORE].runs > 1 && comparison->sides[AFTER].runs > 1;
}
