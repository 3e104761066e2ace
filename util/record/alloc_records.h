/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Between perf's records and the rings of --allocs. */
#pragma once

#include "util/allocs/alloc_rings.h"
#include "util/record/scan.h"

/* The sink of a drain that appends to @records, as samples of @carrier, and counts in @scan. */
struct alloc_records {
	const struct event *carrier;
	struct scan *scan;
	GByteArray *records;
};

struct alloc_sink alloc_records_sink(struct alloc_records *target);

/* Tell @rings of the forks, execs, mappings and exits among the kernel's @records. */
void alloc_records_show(struct alloc_rings *rings, const GByteArray *records,
			const struct event *tracker);
