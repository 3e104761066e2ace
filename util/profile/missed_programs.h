/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The programs whose allocations were missed, counted by cause and name, and told in words. */
#pragma once

#include <glib.h>

#include "util/base/ints.h"
#include "util/profile/alloc_miss.h"

struct missed_programs {
	GTree *counts[ALLOC_MISS_COUNT]; /* of processes, by name; NULL if there are none */
	u64 total;
};

void missed_programs_add(struct missed_programs *missed, enum alloc_miss miss, const char *name);
void missed_programs_clear(struct missed_programs *missed);

/* A sentence for each cause. The caller frees them. */
char **missed_programs_describe(const struct missed_programs *missed);
/* A word or two for programs to read, such as "seccomp". */
const char *alloc_miss_name(enum alloc_miss miss);
