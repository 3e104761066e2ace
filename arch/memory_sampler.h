/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The hardware that samples loads and stores, and what its driver accepts. Events are given as
 * terms for "PMU/terms/", so that their numbers come from the running kernel's sysfs.
 */
#pragma once

#include "util/base/ints.h"

struct memory_sampler {
	const char *name;
	const char *pmu_pattern; /* a glob */

	/* Terms for loads, for stores, and for both. Without @both, each takes its own event. */
	const char *loads, *stores, *both;
	/* A PMU that lists this event samples loads only in a group that it leads. */
	const char *load_leader;
	/* It samples every kind of operation; only a sample's data source tells which. */
	bool samples_any_operation;
	/* It is off unless precise_ip is set. */
	bool needs_precise_ip;

	/* Keeps only operations that take this many cycles or more; 0 keeps all. */
	const char *latency_term;
	u32 default_latency, min_latency, max_latency;
	/* What else a threshold leaves out, for people. It is then no default while stores count.
	 */
	const char *latency_caveat;

	/* If set, the driver refuses exclude_user and exclude_kernel without this term. */
	const char *exclusion_term;
	/* A fixed period is a multiple of the first, and at least the second. */
	u32 period_step, min_period;

	/* If set, it writes a trace of this type to the AUX area and has no frequency mode. */
	u32 trace_type;
	const char *min_period_file; /* in the PMU's folder */
	u64 default_period;

	/* What to try if the driver refuses to follow a task. */
	const char *task_advice;
};

extern const struct memory_sampler x86_pebs_sampler, x86_ibs_sampler, arm64_spe_sampler;

/* NULL if the PMU of this name is not of a kind that samples memory. */
const struct memory_sampler *memory_sampler_for_pmu(const char *name);
