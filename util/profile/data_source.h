/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a sample's data source, the kernel's union perf_mem_data_src, says. */
#pragma once

#include "util/base/ints.h"

enum memory_op {
	MEMORY_OP_UNKNOWN = 0,
	MEMORY_OP_LOAD = 1,
	MEMORY_OP_STORE = 2,
	MEMORY_OP_LOAD_STORE = MEMORY_OP_LOAD | MEMORY_OP_STORE,
};

enum memory_op data_source_op(u64 source);

/* The names are static strings, and "N/A" where the hardware did not say. */

/* "L1 hit", "LFB/MAB hit", "L3 miss", "RAM hit", "Remote cache hit", ... */
const char *data_source_level_name(u64 source);
/* "Same node", "Other socket", or on Intel "Local shared cache", "Memory region 0", ... */
const char *data_source_region_name(u64 source);
/* "None", "Hit", "Miss", "HitM", "Fwd" or "Peer". */
const char *data_source_snoop_name(u64 source);
/* "L1 hit", "L1 or L2 hit", "L2 miss", "Walker hit", ... */
const char *data_source_tlb_name(u64 source);
/* Whether the access was atomic: "Yes" or "No". */
const char *data_source_lock_name(u64 source);
/* What of an earlier store held a load up: "Data", "Address" or "Data and address". */
const char *data_source_block_name(u64 source);

/* The line came from another core's cache, which had changed it (on Arm: which held it). */
bool data_source_is_contended(u64 source);
/* The line was in the core's own L0, L1 or L2, so no other core was asked for it. */
bool data_source_is_own_hit(u64 source);
