/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A comparison of two recordings as a table. */
#pragma once

#include "util/report/diff.h"
#include "util/view/table.h"

/* Rows that are below @percent_limit on both sides are left out. Items are struct diff_row. */
struct table *view_diff(const struct diff *diff, enum audience audience, double percent_limit);
