// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/memory_sampler.h"

/*
 * See arm_spe_pmu_event_init(). Timestamps tie records to threads and mappings; jitter keeps the
 * interval from falling in step with a loop.
 */
const struct memory_sampler arm64_spe_sampler = {
	.name = "Arm SPE",
	.pmu_pattern = "arm_spe_*",
	.loads = "ts_enable=1,jitter=1,load_filter=1",
	.stores = "ts_enable=1,jitter=1,store_filter=1",
	.both = "ts_enable=1,jitter=1,load_filter=1,store_filter=1",
	.latency_term = "min_latency",
	.default_latency = 30,
	.min_latency = 1,
	.max_latency = 0xfff,
	.latency_caveat = "fast stores as well, so sharing may find no writers",
	.period_step = 256,
	.trace_type = 4,
	.min_period_file = "caps/min_interval",
	.default_period = 65536,
};
