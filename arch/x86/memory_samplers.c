// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/memory_sampler.h"

/* See intel_pmu_hw_config() in the kernel. AMD's core PMU is "cpu" too, but lacks these events. */
const struct memory_sampler x86_pebs_sampler = {
	.name = "Intel PEBS",
	.pmu_pattern = "cpu*",
	.loads = "mem-loads",
	.stores = "mem-stores",
	.load_leader = "mem-loads-aux",
	.needs_precise_ip = true,
	.latency_term = "ldlat",
	.default_latency = 30,
	.min_latency = 3,
	.max_latency = 0xffff,
};

/* See perf_ibs_init(). A latency threshold (Zen 5) drops all stores, so there is none by default.
 */
const struct memory_sampler x86_ibs_sampler = {
	.name = "AMD IBS",
	.pmu_pattern = "ibs_op",
	.loads = "",
	.stores = "",
	.both = "",
	.samples_any_operation = true,
	.latency_term = "ldlat",
	.min_latency = 128,
	.max_latency = 2048,
	.latency_caveat =
		"all stores and, on Zen 5, every load that hits L3, which hides contention "
		"within a core complex",
	.exclusion_term = "swfilt",
	.period_step = 16,
	.min_period = 144,
	.task_advice = "before Linux 6.2 IBS samples only whole CPUs: try -a",
};
