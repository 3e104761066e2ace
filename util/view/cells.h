/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How every view spells metrics, keys, types and members. */
#pragma once

#include "util/report/sort_key.h"
#include "util/session/display_name.h"
#include "util/view/table.h"

/* A column for each of the session's metrics, as CSV and JSON have them. */
void table_add_metric_columns(struct table *table, const struct metrics *metrics);
/* Fill those columns, from @cells on, and return the cell after. @counters may be NULL. */
struct cell *cells_of_metrics(struct cell *cells, const struct metrics *metrics,
			      const u64 *counters);

/* "9.5% of samples (80)" or "9.5% of memory time (80 samples)". The caller frees it. */
char *share_text(double percent, const char *whole, u64 samples);
/* For a view of one type or function: its part of the whole, in the head and the properties. */
void table_add_share(struct table *table, const struct metrics *metrics,
		     const struct metric *metric, const u64 *counters);

struct cell cell_of_metric(const struct metrics *metrics, const struct metric *metric,
			   const u64 *counters);
struct cell cell_of_key(struct table *table, const struct sort_key *key,
			const struct key_value *value);
/* For people: "load+store", from a bit for each enum access_op. */
struct cell cell_of_ops(struct table *table, u8 ops);
/* For people: the member that was touched, or why none is known. */
struct cell cell_of_target(struct table *table, struct session *session, struct target target);
/* For people: how much of a function's name is not just the mark of a static one under LTO. */
int function_display_length(const char *name);
/* For people: "15.1% name", lined up from row to row. */
struct cell cell_of_function(struct table *table, double percent, const char *name);

/* For programs: "struct node.next", "long int" or "(no access)". The caller frees it. */
static inline char *member_full_name(const char *type_text, const char *member)
{
	return g_strconcat(type_text, *member ? "." : "", member, NULL);
}

static inline const char *plural(u64 count)
{
	return count == 1 ? "" : "s";
}
