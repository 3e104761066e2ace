/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sets of CPUs, and their spelling in sysfs and on the command line: "0-3,8". */
#pragma once

#include "util/base/ints.h"

/* The largest NR_CPUS that the kernel can be built with. */
#define CPU_MASK_SIZE 8192

struct cpu_mask {
	u64 words[CPU_MASK_SIZE / 64];
};

/* False if @text is not a list of CPUs. An empty text is the empty set. */
bool cpu_mask_parse(const char *text, struct cpu_mask *mask);
/* The caller frees it. */
char *cpu_mask_format(const struct cpu_mask *mask);

/* The lowest CPU of @mask that is @from or above, or -1. */
int cpu_mask_next(const struct cpu_mask *mask, int from);
unsigned int cpu_mask_count(const struct cpu_mask *mask);
void cpu_mask_intersect(struct cpu_mask *mask, const struct cpu_mask *other);
bool cpu_mask_covers(const struct cpu_mask *mask, const struct cpu_mask *part);

static inline bool cpu_mask_has(const struct cpu_mask *mask, int cpu)
{
	return mask->words[cpu / 64] & BIT(cpu % 64);
}
