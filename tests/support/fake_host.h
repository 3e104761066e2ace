/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Machines that we do not have: a sysfs tree in a temporary folder, and a perf_event_open() that
 * refuses what the drivers of Linux 6.12 refuse, with the same errno. Each has eight CPUs.
 */
#pragma once

#include "util/host/host.h"

enum fake_model {
	FAKE_NO_PMU,
	FAKE_COUNTERS_ONLY, /* a guest that has cycles, but no PEBS */
	FAKE_NEHALEM,
	FAKE_SKYLAKE,
	FAKE_SAPPHIRE_RAPIDS,
	FAKE_ALDER_LAKE, /* CPUs 0-3 are cpu_core, and 4-7 cpu_atom */
	FAKE_ZEN3,
	FAKE_ZEN5, /* with the swfilt and ldlat of kernels after 6.12 */
	FAKE_NEOVERSE,
};

enum fake_pmu_type {
	FAKE_TYPE_CPU = 4,
	FAKE_TYPE_SPE = 9,
	FAKE_TYPE_ATOM = 10,
	FAKE_TYPE_IBS = 11,
};

struct fake_host {
	struct host host;
	enum fake_model model;
	/* The rest may be changed by a test. */
	int paranoid;	   /* as it applies to the caller: -1 for root */
	int max_precise;   /* of the core PMU */
	int linux_version; /* 612 for 6.12 */
};

struct fake_host *fake_host_create(enum fake_model model);
void fake_host_destroy(struct fake_host *fake);

void fake_host_write(const struct fake_host *fake, const char *path, const char *text);
void fake_host_set_paranoid(struct fake_host *fake, int level);
