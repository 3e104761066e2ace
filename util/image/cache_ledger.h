/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Which entries of the build-id cache are ours, and keeping their size within a limit. The cache is
 * shared with perf, so nothing is removed that the ledger does not show to be ours alone.
 */
#pragma once

#include <glib.h>

#include "util/base/build_id.h"

/* Call this before the entry is looked at. No process drops it for as long as this one lives. */
void cache_ledger_hold(const struct build_id *id);
/* The entry's file @name is about to be the open file @fd, which we have written. */
bool cache_ledger_add(const struct build_id *id, const char *name, int fd);

/* Drop the entries that were recorded longest ago until the rest fit, and say so. */
void cache_ledger_prune(void);
/* Whether we once had a copy with this id, and have dropped it. */
bool cache_ledger_has_dropped(const struct build_id *id);
