/* SPDX-License-Identifier: GPL-2.0-or-later */
/* CPUs that come or go during a recording. The kernel sends no record, and their samples stop. */
#pragma once

#include "util/record/plan.h"

struct hotplug {
	struct cpu_mask missed; /* those that have been warned of */
	gint64 checked_at;
};

/* Warn, once for each, of CPUs that @plan means to sample and no longer can. Cheap to call often.
 */
void hotplug_check(struct hotplug *hotplug, const struct plan *plan, gint64 now);
