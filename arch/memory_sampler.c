// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/memory_sampler.h"

#include <glib.h>

const struct memory_sampler *memory_sampler_for_pmu(const char *name)
{
	static const struct memory_sampler *const samplers[] = {
		&x86_pebs_sampler,
		&x86_ibs_sampler,
		&arm64_spe_sampler,
	};

	for (size_t i = 0; i < G_N_ELEMENTS(samplers); i++) {
		if (g_pattern_match_simple(samplers[i]->pmu_pattern, name))
			return samplers[i];
	}
	return NULL;
}
