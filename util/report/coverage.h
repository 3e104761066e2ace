/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How many of a binary's memory instructions the engine can type. It needs no recording. */
#pragma once

#include "util/base/cleanup.h"
#include "util/flow/engine.h"

struct function_coverage {
	u64 entry;
	u32 unknown, typed;
	enum reason reason; /* the commonest among the unknown */
};

struct coverage {
	struct image *image;
	u64 memory_instructions; /* the sum of the next three */
	u64 stack_operations, typed, unknown;
	u64 in_records; /* the typed ones that are in a struct or union */
	u64 by_evidence[VIA_COUNT], by_reason[REASON_COUNT];
	u64 function_count;
	GArray *worst; /* struct function_coverage for all that have an unknown, most first */
};

/* @jobs is as for engine_create(). Fails for an architecture that we cannot decode. */
struct coverage *coverage_measure(struct image *image, unsigned int jobs, GError **error);
void coverage_destroy(struct coverage *coverage);
DEFINE_AUTOPTR(coverage)
