/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "util/report/histogram.h"

/* A new array of the structs and unions whose own samples reach the order's limit, in order. */
GPtrArray *hottest_records(struct session *session, const struct histogram_order *order);
