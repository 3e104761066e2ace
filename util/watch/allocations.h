/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Instances from what `record --allocs` sees of a program's allocations and frees. */
#pragma once

#include "util/watch/finder.h"

struct allocations *allocations_create(struct finder *finder);
void allocations_destroy(struct allocations *allocations);

/* Keep a copy of the samples that carry them. Any thread may call this. */
void allocations_queue(struct allocations *allocations, const GByteArray *records);
/* Add and end instances by what has been queued. */
void allocations_read(struct allocations *allocations);
