/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "util/report/histogram.h"

/* A new array of the structs and unions whose own samples reach the order's limit, in order. */
GPtrArray *hottest_records(struct session *session, const struct histogram_order *order);
/* Of the structs and unions that type_search() finds, the hottest. A note tells of others. */
struct type *hottest_record_named(struct session *session, const char *name, GError **error);
