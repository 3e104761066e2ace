/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The distinct objects of each type that the samples' data addresses lie in. */
#pragma once

#include "util/session/session.h"

#define INSTANCES_MAX 65536
#define INSTANCE_SAMPLES_MAX 250000

struct instance_count {
	u64 samples; /* with a data address, that were looked at */
	u64 seen;
	u64 line_aligned; /* those that start on a cache line */
};

/* Whether counting stopped early, so that neither memory nor time grows with the samples. */
static inline bool instance_count_is_full(const struct instance_count *count)
{
	return count->seen == INSTANCES_MAX || count->samples == INSTANCE_SAMPLES_MAX;
}

struct instances;

/* Count as the session is read: the types that answer to @name, or all if it is NULL. */
struct instances *instances_subscribe(struct session *session, const char *name);
void instances_destroy(struct instances *instances);
DEFINE_AUTOPTR(instances)

struct instance_count instances_of(const struct instances *instances, struct type *type);
