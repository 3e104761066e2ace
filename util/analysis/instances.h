/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The distinct objects of each type that the samples' data addresses lie in. */
#pragma once

#include "util/analysis/session.h"

/* Objects of one type are counted up to here, so that memory does not grow with the samples. */
#define INSTANCES_MAX 65536

struct instance_count {
	u64 seen;
	u64 line_aligned; /* those that start on a cache line */
};

struct instances;

/* Read the inputs again, if they have addresses. @types are interned; NULL means all types. */
struct instances *instances_create(struct session *session, GPtrArray *types, GError **error);
void instances_destroy(struct instances *instances);
DEFINE_AUTOPTR(instances)

struct instance_count instances_of(const struct instances *instances, struct type *type);
