/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * With `perf record --call-graph fp,defer`, a sample's chain ends in a cookie, and the kernel
 * writes the user's part in a record of its own when the task returns to user space. That can be
 * seconds later, so the first pass sets these parts aside, and samples need not wait for them.
 */
#pragma once

#include "util/base/cursor.h"
#include "util/profile/profile.h"

struct deferred_chains;

/* @name is the recording's, for messages, and is borrowed. */
struct deferred_chains *deferred_chains_create(const char *name);
void deferred_chains_destroy(struct deferred_chains *chains);

/* Keep the chain in a record's @body. False if it is damaged; *@error says if it cannot be kept. */
bool deferred_chains_add(struct deferred_chains *chains, struct cursor body, GError **error);
/* After the last one has been added. */
bool deferred_chains_finish(struct deferred_chains *chains, GError **error);

/*
 * If @sample's chain ends in a cookie, put the user's part in its place, or nothing if that was
 * lost. The new chain lasts until the next call.
 */
void deferred_chains_join(struct deferred_chains *chains, struct profile_sample *sample);
