/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a perf.data says about the machine, the command line and the events. */
#pragma once

#include "util/profile/perf_format.h"
#include "util/record/plan.h"

#define FEATURE_COUNT 32

struct features {
	GByteArray *sections[FEATURE_COUNT]; /* by enum perf_feature; NULL for those left out */
};

/* Fill in those that are known once @plan's events are open. */
void features_init(struct features *features, const struct plan *plan, char *const *command_line);
void features_deinit(struct features *features);

/* Start @feature afresh, and return it to be filled. */
GByteArray *features_begin(struct features *features, enum perf_feature feature);
