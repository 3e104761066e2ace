/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A session as one page that needs nothing else. Its script, in html/, draws it from JSON. */
#pragma once

#include <stdio.h>

#include "util/report/histogram.h"

/* The order's metric gives the heat, and types below its limit are left out. */
bool html_write(FILE *out, struct session *session, const struct histogram_order *order,
		GError **error);
