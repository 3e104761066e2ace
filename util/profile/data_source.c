// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/data_source.h"

#include <glib.h>
#include <linux/perf_event.h>

#define NOT_AVAILABLE "N/A"

/* What Linux 7.2's <linux/perf_event.h> has, and the oldest headers that we build with lack. */
enum {
	LEVEL_L2_MHB = 5,
	LEVEL_MEMORY_SIDE_CACHE = 6,
	LEVEL_L0 = 7,
	LEVEL_UNCACHED = 8,
	REGION_SHIFT = 46,
	REGION_BITS = 5,
	REGION_MMIO = 7,
};

/* A place's name alone, with a hit and with a miss. */
#define OUTCOMES(place)                                                                            \
	{                                                                                          \
		place, place " hit", place " miss"                                                 \
	}
#define LEVEL(local, remote)                                                                       \
	{                                                                                          \
		OUTCOMES(local), OUTCOMES("Remote " remote)                                        \
	}

static int outcome(bool is_hit, bool is_miss)
{
	return is_hit ? 1 : is_miss ? 2 : 0;
}

enum memory_op data_source_op(u64 source)
{
	return (source & PERF_MEM_S(OP, LOAD) ? MEMORY_OP_LOAD : 0) |
	       (source & PERF_MEM_S(OP, STORE) ? MEMORY_OP_STORE : 0);
}

/* The level's number, for kernels that only set the older bits. The farthest one counts. */
static unsigned int number_from_bits(u64 bits)
{
	static const struct {
		u16 bits;
		u8 number;
	} levels[] = {
		{ PERF_MEM_LVL_UNC, LEVEL_UNCACHED },
		{ PERF_MEM_LVL_IO, PERF_MEM_LVLNUM_IO },
		{ PERF_MEM_LVL_LOC_RAM | PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2,
		  PERF_MEM_LVLNUM_RAM },
		{ PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2, PERF_MEM_LVLNUM_ANY_CACHE },
		{ PERF_MEM_LVL_L3, PERF_MEM_LVLNUM_L3 },
		{ PERF_MEM_LVL_L2, PERF_MEM_LVLNUM_L2 },
		{ PERF_MEM_LVL_LFB, PERF_MEM_LVLNUM_LFB },
		{ PERF_MEM_LVL_L1, PERF_MEM_LVLNUM_L1 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(levels); i++) {
		if (bits & levels[i].bits)
			return levels[i].number;
	}
	return PERF_MEM_LVLNUM_NA;
}

static unsigned int region_of(u64 source)
{
	return source >> REGION_SHIFT & low_bits(REGION_BITS);
}

static bool has_level_number(union perf_mem_data_src fields)
{
	return fields.mem_lvl_num && fields.mem_lvl_num != PERF_MEM_LVLNUM_NA;
}

/*
 * Beside a level's number, the older bits only approximate. IBS on Zen 1 to 3 sets REM_CCE1 for a
 * hit in the core's own L3, and perf sets it for another cluster of the same HiSilicon chip.
 */
static bool is_remote(u64 source)
{
	union perf_mem_data_src fields = { source };
	u64 remote_bits = PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2 | PERF_MEM_LVL_REM_CCE1 |
			  PERF_MEM_LVL_REM_CCE2;

	return fields.mem_remote || (!has_level_number(fields) && (fields.mem_lvl & remote_bits));
}

static unsigned int level_number(u64 source)
{
	union perf_mem_data_src fields = { source };

	if (!has_level_number(fields))
		return number_from_bits(fields.mem_lvl);
	/* Intel's driver numbers a device's memory as RAM, and only the region tells them apart. */
	if (region_of(source) == REGION_MMIO)
		return PERF_MEM_LVLNUM_IO;
	/* Zen 1 to 3 have this for what later ones number as L3: the caches of one core complex. */
	if (fields.mem_lvl_num == PERF_MEM_LVLNUM_ANY_CACHE && (fields.mem_lvl & PERF_MEM_LVL_L3) &&
	    !fields.mem_remote)
		return PERF_MEM_LVLNUM_L3;
	return fields.mem_lvl_num;
}

const char *data_source_level_name(u64 source)
{
	static const char *const names[16][2][3] = {
		[PERF_MEM_LVLNUM_L1] = LEVEL("L1", "L1"),
		[PERF_MEM_LVLNUM_L2] = LEVEL("L2", "L2"),
		[PERF_MEM_LVLNUM_L3] = LEVEL("L3", "L3"),
		[PERF_MEM_LVLNUM_L4] = LEVEL("L4", "L4"),
		[LEVEL_L2_MHB] = LEVEL("L2 MHB", "L2 MHB"),
		[LEVEL_MEMORY_SIDE_CACHE] = LEVEL("Memory-side cache", "memory-side cache"),
		[LEVEL_L0] = LEVEL("L0", "L0"),
		[LEVEL_UNCACHED] = LEVEL("Uncached", "uncached"),
		[PERF_MEM_LVLNUM_CXL] = LEVEL("CXL", "CXL"),
		[PERF_MEM_LVLNUM_IO] = LEVEL("I/O", "I/O"),
		[PERF_MEM_LVLNUM_ANY_CACHE] = LEVEL("Any cache", "cache"),
		[PERF_MEM_LVLNUM_LFB] = LEVEL("LFB/MAB", "LFB/MAB"),
		[PERF_MEM_LVLNUM_RAM] = LEVEL("RAM", "RAM"),
		[PERF_MEM_LVLNUM_PMEM] = LEVEL("PMEM", "PMEM"),
	};
	int result = outcome(source & PERF_MEM_S(LVL, HIT), source & PERF_MEM_S(LVL, MISS));
	const char *name = names[level_number(source)][is_remote(source)][result];

	return name ?: is_remote(source) ? "Remote" : NOT_AVAILABLE;
}

const char *data_source_region_name(u64 source)
{
	static const char *const regions[1 << REGION_BITS] = {
		[2] = "Local shared cache", "Local private cache", "Other I/O agent",
		"Other shared cache",	    "Other private cache", "MMIO",
		"Memory region 0",	    "Memory region 1",	   "Memory region 2",
		"Memory region 3",	    "Memory region 4",	   "Memory region 5",
		"Memory region 6",	    "Memory region 7",
	};
	static const char *const distances[8] = {
		[PERF_MEM_HOPS_0] = "Same node",
		[PERF_MEM_HOPS_1] = "Other node",
		[PERF_MEM_HOPS_2] = "Other socket",
		[PERF_MEM_HOPS_3] = "Other board",
	};
	union perf_mem_data_src fields = { source };

	return regions[region_of(source)] ?: distances[fields.mem_hops] ?: NOT_AVAILABLE;
}

const char *data_source_snoop_name(u64 source)
{
	if (source & PERF_MEM_S(SNOOP, HITM))
		return "HitM";
	if (source & PERF_MEM_S(SNOOPX, PEER))
		return "Peer";
	if (source & PERF_MEM_S(SNOOPX, FWD))
		return "Fwd";
	if (source & PERF_MEM_S(SNOOP, HIT))
		return "Hit";
	if (source & PERF_MEM_S(SNOOP, MISS))
		return "Miss";
	return source & PERF_MEM_S(SNOOP, NONE) ? "None" : NOT_AVAILABLE;
}

const char *data_source_tlb_name(u64 source)
{
	static const char *const names[][3] = {
		{ NOT_AVAILABLE, "Hit", "Miss" },
		OUTCOMES("L1"),
		OUTCOMES("L2"),
		OUTCOMES("L1 or L2"),
		OUTCOMES("Walker"),
		OUTCOMES("Fault"),
	};
	u64 bits = source >> PERF_MEM_TLB_SHIFT;
	int place = !!(bits & PERF_MEM_TLB_L1) + 2 * !!(bits & PERF_MEM_TLB_L2);

	if (!place)
		place = bits & PERF_MEM_TLB_WK ? 4 : bits & PERF_MEM_TLB_OS ? 5 : 0;
	return names[place][outcome(bits & PERF_MEM_TLB_HIT, bits & PERF_MEM_TLB_MISS)];
}

const char *data_source_lock_name(u64 source)
{
	if (source & PERF_MEM_S(LOCK, LOCKED))
		return "Yes";
	/* Intel's driver leaves the field empty for an access that was not locked. */
	return !source || (source & PERF_MEM_S(LOCK, NA)) ? NOT_AVAILABLE : "No";
}

const char *data_source_block_name(u64 source)
{
	static const char *const names[2][2] = { { NOT_AVAILABLE, "Address" },
						 { "Data", "Data and address" } };

	return names[!!(source & PERF_MEM_S(BLK, DATA))][!!(source & PERF_MEM_S(BLK, ADDR))];
}

bool data_source_is_contended(u64 source)
{
	return source & (PERF_MEM_S(SNOOP, HITM) | PERF_MEM_S(SNOOPX, PEER));
}

bool data_source_is_own_hit(u64 source)
{
	unsigned int level = level_number(source);

	return (source & PERF_MEM_S(LVL, HIT)) && !is_remote(source) &&
	       !data_source_is_contended(source) &&
	       (level == LEVEL_L0 || level == PERF_MEM_LVLNUM_L1 || level == PERF_MEM_LVLNUM_L2);
}
