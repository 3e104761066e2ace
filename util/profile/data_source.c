// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/profile/data_source.h"

#include <glib.h>
#include <linux/perf_event.h>

#define NOT_AVAILABLE "N/A"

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
		{ PERF_MEM_LVL_UNC, 8 },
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

const char *data_source_level_name(u64 source)
{
	/* The numbers without names are newer than the oldest headers that we build with. */
	static const char *const names[16][2][3] = {
		[PERF_MEM_LVLNUM_L1] = LEVEL("L1", "L1"),
		[PERF_MEM_LVLNUM_L2] = LEVEL("L2", "L2"),
		[PERF_MEM_LVLNUM_L3] = LEVEL("L3", "L3"),
		[PERF_MEM_LVLNUM_L4] = LEVEL("L4", "L4"),
		[5] = LEVEL("L2 MHB", "L2 MHB"),
		[6] = LEVEL("Memory-side cache", "memory-side cache"),
		[8] = LEVEL("Uncached", "uncached"),
		[PERF_MEM_LVLNUM_CXL] = LEVEL("CXL", "CXL"),
		[PERF_MEM_LVLNUM_IO] = LEVEL("I/O", "I/O"),
		[PERF_MEM_LVLNUM_ANY_CACHE] = LEVEL("Any cache", "cache"),
		[PERF_MEM_LVLNUM_LFB] = LEVEL("LFB/MAB", "LFB/MAB"),
		[PERF_MEM_LVLNUM_RAM] = LEVEL("RAM", "RAM"),
		[PERF_MEM_LVLNUM_PMEM] = LEVEL("PMEM", "PMEM"),
	};
	union perf_mem_data_src fields = { source };
	u64 bits = fields.mem_lvl;
	unsigned int number = fields.mem_lvl_num;
	bool is_remote =
		fields.mem_remote || (bits & (PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2 |
					      PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2));

	if (!names[number][0][0])
		number = number_from_bits(bits);
	return names[number][is_remote][outcome(bits & PERF_MEM_LVL_HIT, bits & PERF_MEM_LVL_MISS)]
		       ?: is_remote ? "Remote"
				    : NOT_AVAILABLE;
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

bool data_source_is_contended(u64 source)
{
	return source & (PERF_MEM_S(SNOOP, HITM) | PERF_MEM_S(SNOOPX, PEER));
}
