// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/hotplug.h"

#include "util/base/log.h"

#define CHECK_MICROSECONDS 50000

/* What has happened to @cpu that costs samples, or NULL. */
static const char *change_of(const struct plan *plan, const struct cpu_mask *online, int cpu)
{
	if (cpu_mask_has(online, cpu))
		return !plan->options.cpus && !cpu_mask_has(&plan->online, cpu)
			       ? "has come online, and is not sampled"
			       : NULL;
	/* A task's events are there again when the CPU is back; a CPU's own are not. */
	return plan->options.scope == SCOPE_SYSTEM && cpu_mask_has(&plan->cpus, cpu)
		       ? "has gone offline, and is not sampled even if it comes back"
		       : NULL;
}

void hotplug_check(struct hotplug *hotplug, const struct plan *plan, gint64 now)
{
	struct cpu_mask online;

	if (now - hotplug->checked_at < CHECK_MICROSECONDS)
		return;
	hotplug->checked_at = now;
	if (!host_online_cpus(plan->host, &online, NULL) ||
	    !memcmp(&online, &plan->online, sizeof(online)))
		return;
	for (int cpu = 0; cpu < CPU_MASK_SIZE; cpu++) {
		const char *change = change_of(plan, &online, cpu);

		if (!change || cpu_mask_has(&hotplug->missed, cpu))
			continue;
		hotplug->missed.words[cpu / 64] |= BIT(cpu % 64);
		log_warning("CPU %d %s; record again to include it", cpu, change);
	}
}
