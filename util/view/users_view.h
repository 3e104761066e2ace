/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "util/report/histogram.h"
#include "util/view/table.h"

/*
 * For people: the code behind the samples of @subject. The keys of @users are sym and srcline, or
 * sym and then what was touched. It sorts @users; items are struct histogram_row.
 */
struct table *view_users(struct histogram *users, const struct metric *metric, const char *subject);
