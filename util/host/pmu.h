/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The performance monitoring units that sysfs lists. */
#pragma once

#include "arch/memory_sampler.h"
#include "util/host/host.h"

struct pmu {
	const struct host *host;
	char *name;
	u32 type;
	bool has_cpus; /* it works on @cpus only */
	struct cpu_mask cpus;
	bool is_core_kind; /* it serves one kind of core: cpu_atom, armv8_cortex_a53 */
	const struct memory_sampler *sampler; /* or NULL */
};

/* An array that owns a struct pmu for each, by name. */
GPtrArray *pmus_read(const struct host *host);
const struct pmu *pmus_find(const GPtrArray *pmus, const char *name);

/* The text of @file in the PMU's folder, or NULL. The caller frees it. */
char *pmu_read(const struct pmu *pmu, const char *file);
/* The terms that the named event stands for, or NULL. The caller frees them. */
char *pmu_event_terms(const struct pmu *pmu, const char *name);
bool pmu_has_event(const struct pmu *pmu, const char *name);
bool pmu_has_term(const struct pmu *pmu, const char *term);

/* Put @value in the bits of @attr that @term stands for, in place of what they held. */
bool pmu_set_term(const struct pmu *pmu, struct perf_event_attr *attr, const char *term, u64 value,
		  GError **error);

/* "config", "config1" or "config2" of @attr; NULL for another name. */
__u64 *attr_config_named(struct perf_event_attr *attr, const char *name);
