/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the views add for a recording that was made with --watch, or should have been. */
#pragma once

#include "util/report/layout.h"
#include "util/view/table.h"

/* The columns of counts in the layout of a watched type. */
struct watch_columns {
	struct session *session;
	struct type *type;
	GArray *pieces; /* struct watch_piece; NULL unless the type was watched */
	const struct metric *metric;
	u32 first;
};

/* Add them to @table, with a line for its head, if @layout's type was watched. */
void watch_columns_init(struct watch_columns *columns, struct table *table,
			const struct layout *layout, enum audience audience);
void watch_columns_deinit(struct watch_columns *columns);
void watch_columns_fill(const struct watch_columns *columns, struct table *table, struct row *row,
			const struct layout_node *node, enum audience audience);

/* "untouched", "partly watched" or "not watched" for a member without hits; else NULL. */
const char *watch_columns_verdict(const struct watch_columns *columns,
				  const struct layout_node *node);

/* For people: the heading of a column of estimated @what, such as "reads". */
const char *watch_heading(const struct metrics *metrics, struct table *table, const char *what);

/* Why @type may have no samples, and how to count its accesses; or NULL. The caller frees it. */
char *watch_hint(struct session *session, struct type *type);
