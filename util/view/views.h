/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The analyses as tables. What a table is made from must outlive its rows' items. */
#pragma once

#include "util/report/coverage.h"
#include "util/report/layout.h"
#include "util/report/listing.h"
#include "util/report/owners.h"
#include "util/session/summary.h"
#include "util/sharing/instances.h"
#include "util/view/table.h"

/* Put what was sampled, how much of it is typed, and any caveats into the head and properties. */
void view_add_summary(struct table *table, struct session *session, const struct summary *summary);
/* Put what to install or rebuild, for each cause of unknown samples, into the foot. */
void view_add_cures(struct table *table, const struct summary *summary);

struct report_chains;

struct report_options {
	struct sort_keys keys;
	enum audience audience;
	bool ranks_owners;  /* for people: @keys are owner_keys(), and each row is described */
	bool is_hierarchy;  /* each key is a level */
	bool shows_samples; /* people get the count beside the share */
	/* For people, or NULL: the callers to show under each row of the finest histogram. */
	const struct report_chains *chains;
	u32 max_rows;  /* 0: all that reach the limit */
	u32 max_lines; /* of the owners, only so many get a source line; 0: all */
};

/* The keys that view_report() needs, which for people include each row's hottest functions. */
struct sort_keys report_finest_keys(const struct report_options *options);
/* Count by those, from what the session has kept. */
struct histogram *report_histogram(struct session *session, const struct report_options *options);
/* The last step of that: sum @finest into the levels that are shown. The result owns it. */
struct histogram *report_nest(struct histogram *finest, const struct report_options *options);
/* Sorts @histogram. Items are struct histogram_row. */
struct table *view_report(struct histogram *histogram, const struct report_options *options,
			  const struct histogram_order *order);

struct layout_options {
	enum audience audience;
	bool folds_cold;		   /* runs of members without samples become one line */
	const struct instances *instances; /* or NULL */
	/* If set, it has the last word on whether an expanded node shows its members. */
	bool (*is_open)(void *context, const struct layout_node *node, bool by_default);
	void *context;
};

/* Items are struct layout_node. */
struct table *view_layout(const struct layout *layout, const struct layout_options *options);

struct listing_options {
	enum audience audience;
	const struct metric *metric;
	double percent_limit; /* instructions that are not near one with this share are left out */
	/* If set, people get it under each access, and programs a row for each claim instead. */
	const struct explanation *explanation;
};

/* Items are struct listing_entry. */
struct table *view_listing(struct listing *listing, const struct listing_options *options);

/* @path names the binary. At most @function_count of the worst functions are listed. */
struct table *view_coverage(const struct coverage *coverage, const char *path, u32 function_count,
			    enum audience audience);
