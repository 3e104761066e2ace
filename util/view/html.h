/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A session as one page that needs nothing else. Its script, in html/, draws it from JSON. */
#pragma once

#include <stdio.h>

#include "util/view/analyses.h"

/* What the session must keep for the page. */
#define HTML_FIELDS HIT_THREAD

/* The order's metric gives the heat, and types below its limit are left out. */
bool html_write(FILE *out, const struct analyses *analyses, const struct histogram_order *order,
		GError **error);
