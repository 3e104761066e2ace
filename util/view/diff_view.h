/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A comparison of two sets of runs as a table. */
#pragma once

#include "util/report/diff.h"
#include "util/view/table.h"

struct diff_view_options {
	enum audience audience;
	double percent_limit;	 /* rows that are below it on both sides are left out */
	const char *commands[2]; /* by enum side: what was run, if that is known; else NULL */
};

/* Items are struct diff_row. */
struct table *view_diff(const struct diff *diff, const struct diff_view_options *options);
