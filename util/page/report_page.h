/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A session as one HTML file that needs nothing else. Its script, in assets/, draws it from JSON.
 */
#pragma once

#include <stdio.h>

#include "util/view/analyses.h"

/* What the session must keep for the page of a report. */
#define PAGE_FIELDS HIT_THREAD

struct page_options {
	/* Its metric gives the heat, and what is below its limit is left out. */
	struct histogram_order order;
	bool omits_source; /* and so the patches */
};

/* @analyses must have callers, and be up to date. */
bool page_write_report(FILE *out, const struct analyses *analyses,
		       const struct page_options *options, GError **error);
