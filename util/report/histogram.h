/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Costs grouped by any keys. Every view counts with this, which is why their totals agree. */
#pragma once

#include "util/report/sort_key.h"

struct histogram_row {
	u64 *counters;	/* its own cost; read them with metric_value() */
	u64 *inclusive; /* NULL until histogram_include() reaches the row */
	/* After histogram_group(), the rows of the finer histogram that make up this one. */
	GPtrArray *parts;
	/* The site of its largest hit: the way from a row to the code. */
	struct site *hottest;
	u64 hottest_weight;
	u64 last_included;
	u8 ops;			  /* a bit for each enum access_op that was seen */
	bool has_other_variables; /* of a scalar: than the one at @hottest */
	u8 key_count;
	struct key_value values[]; /* one for each key */
};

struct histogram {
	struct session *session;
	struct sort_keys keys;
	GPtrArray *rows;	 /* in the order that they were made, until they are sorted */
	u64 *totals;		 /* of the rows' own counters */
	struct histogram *finer; /* after histogram_group() */
	GHashTable *index;
	struct histogram_row *probe; /* what @index is searched with */
};

struct histogram *histogram_create(struct session *session, const struct sort_keys *keys);
void histogram_destroy(struct histogram *histogram);
DEFINE_AUTOPTR(histogram)

/* A new histogram of all the session's hits, which has kept the fields of @keys. */
struct histogram *histogram_of_session(struct session *session, const struct sort_keys *keys);
/* See struct consumer. */
void histogram_unweigh(void *context);

/* The row that the keys choose for @hit; it is made if it is new. */
struct histogram_row *histogram_row_of(struct histogram *histogram, const struct hit *hit);
/* Charge @hit to that row. */
struct histogram_row *histogram_add(struct histogram *histogram, const struct hit *hit);

/* The row with these values, one for each key; it is made if it is new. */
struct histogram_row *histogram_row(struct histogram *histogram, const struct key_value *values);
void histogram_charge(struct histogram *histogram, struct histogram_row *row,
		      const struct hit *hit);
/*
 * Add @hit to the row's inclusive cost. Give each hit a @serial of its own, from 1: a row takes it
 * once however often recursion comes back to the row.
 */
void histogram_include(struct histogram *histogram, struct histogram_row *row,
		       const struct hit *hit, u64 serial);

/* Sum the own costs of @finer by its first @key_count keys. The result owns @finer. */
struct histogram *histogram_group(struct histogram *finer, u32 key_count);

struct histogram_order {
	const struct metric *metric; /* largest first; also what the limit applies to */
	const struct sort_key *key;  /* if set, by this key instead, smallest first */
	bool is_by_name;	     /* by all the keys instead, in their order */
	bool is_reversed;
	bool is_inclusive;    /* use the inclusive cost of rows that have one */
	double percent_limit; /* rows with a smaller share are not shown */
};

/* Set the metric and the key from a column's name, or from `name`; NULL means `percent`. */
bool histogram_order_by(struct histogram_order *order, const struct sort_keys *keys,
			const struct metrics *metrics, const char *column, GError **error);

/* Sort the rows, and their parts at every level. Ties go by the keys. */
void histogram_sort(struct histogram *histogram, const struct histogram_order *order);
/* The same for some of its rows. */
void histogram_sort_rows(const struct histogram *histogram, GPtrArray *rows,
			 const struct histogram_order *order);
/* Whether the row reaches the order's limit. */
bool histogram_shows(const struct histogram *histogram, const struct histogram_row *row,
		     const struct histogram_order *order);
