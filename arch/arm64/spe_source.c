// SPDX-License-Identifier: GPL-2.0-or-later
/* Where an SPE record says that its data came from. Each maker of cores has its own codes. */
#include <glib.h>
#include <linux/perf_event.h>

#include "arch/arm64/spe.h"

enum {
	EVENT_L1_ACCESS = 1 << 2,
	EVENT_L1_REFILL = 1 << 3,
	EVENT_TLB_ACCESS = 1 << 4,
	EVENT_TLB_WALK = 1 << 5,
	EVENT_LLC_ACCESS = 1 << 8,
	EVENT_LLC_MISS = 1 << 9,
	EVENT_REMOTE = 1 << 10,
	EVENT_L2_ACCESS = 1 << 19,
	EVENT_L2_MISS = 1 << 20,
	EVENT_MODIFIED = 1 << 21,
	EVENT_RECENTLY_FETCHED = 1 << 22,
	EVENT_SNOOPED = 1 << 23,
};

#define LEVEL(bit, number) (PERF_MEM_S(LVL, bit) | PERF_MEM_S(LVLNUM, number))
#define HIT_IN(bit, number) (LEVEL(bit, number) | PERF_MEM_S(LVL, HIT))
#define REMOTE PERF_MEM_S(REMOTE, REMOTE)
#define NO_SNOOP PERF_MEM_S(SNOOP, NONE)
#define CLEAN PERF_MEM_S(SNOOP, HIT)
#define MODIFIED PERF_MEM_S(SNOOP, HITM)
#define PEER PERF_MEM_S(SNOOPX, PEER)

#define SOURCE_CODES 32

static const u64 arm_sources[SOURCE_CODES] = {
	[0] = HIT_IN(L1, L1) | NO_SNOOP,
	[8] = HIT_IN(L2, L2) | NO_SNOOP,
	[9] = HIT_IN(L2, L2) | PEER,	      /* another core */
	[10] = HIT_IN(L3, L3) | PEER,	      /* this cluster */
	[11] = HIT_IN(L3, L3) | CLEAN,	      /* the system cache */
	[12] = HIT_IN(L3, L3) | PEER,	      /* another cluster */
	[13] = LEVEL(NA, NA) | REMOTE | PEER, /* another chip */
	[14] = HIT_IN(LOC_RAM, RAM) | NO_SNOOP,
};

static const u64 ampere_sources[SOURCE_CODES] = {
	[0] = HIT_IN(L2, L2) | PEER,	     /* a cache or a device on this chip */
	[3] = HIT_IN(L3, L3) | CLEAN,	     /* the system cache */
	[5] = LEVEL(NA, NA) | REMOTE | PEER, /* another chip */
	[7] = HIT_IN(LOC_RAM, RAM) | NO_SNOOP, [8] = HIT_IN(L1, L1) | NO_SNOOP,
	[9] = HIT_IN(L2, L2) | NO_SNOOP,
};

static const u64 hisilicon_sources[SOURCE_CODES] = {
	[0] = HIT_IN(L2, L2) | PEER, /* another core */
	[1] = HIT_IN(L2, L2) | PEER | MODIFIED,
	[2] = HIT_IN(L3, L3) | CLEAN,
	[3] = HIT_IN(L3, L3) | MODIFIED,
	[4] = HIT_IN(L3, L3) | PEER, /* another cluster */
	[5] = HIT_IN(L3, L3) | PEER | MODIFIED,
	[6] = HIT_IN(REM_CCE2, ANY_CACHE) | REMOTE | PEER, /* another socket */
	[7] = HIT_IN(REM_CCE2, ANY_CACHE) | REMOTE | PEER | MODIFIED,
	[8] = HIT_IN(LOC_RAM, RAM) | NO_SNOOP,
	[9] = HIT_IN(REM_RAM1, RAM) | REMOTE,
	[13] = HIT_IN(IO, IO) | NO_SNOOP,
	[16] = HIT_IN(L2, L2) | NO_SNOOP,
	[17] = HIT_IN(L2, L2) | MODIFIED,
	[18] = HIT_IN(L1, L1) | NO_SNOOP,
};

/* The cores whose codes perf 7.2 knows, by implementer and part number. */
static const struct {
	u8 implementer;
	u16 part;
	const u64 *sources;
} cores[] = {
	{ 0x41, 0xd0c, arm_sources },	    /* Neoverse N1 */
	{ 0x41, 0xd40, arm_sources },	    /* Neoverse V1 */
	{ 0x41, 0xd44, arm_sources },	    /* Cortex-X1 */
	{ 0x41, 0xd49, arm_sources },	    /* Neoverse N2 */
	{ 0x41, 0xd4b, arm_sources },	    /* Cortex-A78C */
	{ 0x41, 0xd4c, arm_sources },	    /* Cortex-X1C */
	{ 0x41, 0xd4d, arm_sources },	    /* Cortex-A715 */
	{ 0x41, 0xd4e, arm_sources },	    /* Cortex-X3 */
	{ 0x41, 0xd4f, arm_sources },	    /* Neoverse V2 */
	{ 0x41, 0xd81, arm_sources },	    /* Cortex-A720 */
	{ 0x41, 0xd82, arm_sources },	    /* Cortex-X4 */
	{ 0x41, 0xd84, arm_sources },	    /* Neoverse V3 */
	{ 0x41, 0xd85, arm_sources },	    /* Cortex-X925 */
	{ 0x41, 0xd87, arm_sources },	    /* Cortex-A725 */
	{ 0x41, 0xd89, arm_sources },	    /* Cortex-A720AE */
	{ 0x4e, 0x010, arm_sources },	    /* NVIDIA Olympus */
	{ 0xc0, 0xac4, ampere_sources },    /* AmpereOne */
	{ 0x48, 0xd06, hisilicon_sources }, /* HiSilicon HIP12 */
};

static u64 decode_source(u64 code, u32 midr)
{
	for (size_t i = 0; code < SOURCE_CODES && i < G_N_ELEMENTS(cores); i++) {
		if (cores[i].implementer == midr >> 24 && cores[i].part == (midr >> 4 & 0xfff))
			return cores[i].sources[code];
	}
	return 0;
}

/* A load is served by the nearest cache that it hits. A store has the farthest that it reaches. */
static u64 level_from_events(u64 events, bool is_store)
{
	static const struct {
		u64 access, miss, level;
	} caches[] = {
		{ EVENT_L1_ACCESS, EVENT_L1_REFILL, LEVEL(L1, L1) },
		{ EVENT_RECENTLY_FETCHED, 0, LEVEL(LFB, LFB) },
		{ EVENT_L2_ACCESS, EVENT_L2_MISS, LEVEL(L2, L2) },
		{ EVENT_LLC_ACCESS, EVENT_LLC_MISS, LEVEL(L3, L3) },
	};
	u64 level = 0;

	if (is_store)
		events &= ~(u64)EVENT_RECENTLY_FETCHED;
	for (size_t i = 0; i < G_N_ELEMENTS(caches); i++) {
		if (events & caches[i].miss) {
			level = caches[i].level | PERF_MEM_S(LVL, MISS);
		} else if (events & caches[i].access) {
			level = caches[i].level | PERF_MEM_S(LVL, HIT);
			if (!is_store)
				break;
		}
	}
	return level;
}

static u64 snoop_from_events(u64 events, const struct spe_cpu *cpu)
{
	if (events & EVENT_SNOOPED)
		return events & EVENT_MODIFIED ? MODIFIED : CLEAN;
	return cpu->events & EVENT_SNOOPED ? NO_SNOOP : 0;
}

static u64 tlb_from_events(u64 events)
{
	if (events & EVENT_TLB_WALK)
		return PERF_MEM_S(TLB, WK) | PERF_MEM_S(TLB, MISS);
	return events & EVENT_TLB_ACCESS ? PERF_MEM_S(TLB, WK) | PERF_MEM_S(TLB, HIT) : 0;
}

/* In the subclass for atomic, exclusive and ordered accesses, bits 2 and 3 are the first two. */
static bool is_atomic(u8 operation)
{
	return (operation & 0xe2) == 0x02 && (operation & 0x0c);
}

u64 spe_data_source(const struct spe_record *record, const struct spe_cpu *cpu)
{
	bool is_store = record->operation & 1;
	u64 source = !is_store && record->has_source ? decode_source(record->source, cpu->midr) : 0;

	if (!source)
		source = level_from_events(record->events, is_store);
	if (!(source & (NO_SNOOP | CLEAN | MODIFIED)))
		source |= snoop_from_events(record->events, cpu);
	if (record->events & EVENT_REMOTE)
		source |= REMOTE;
	if (is_atomic(record->operation))
		source |= PERF_MEM_S(LOCK, LOCKED);
	return source | tlb_from_events(record->events) |
	       (is_store ? PERF_MEM_S(OP, STORE) : PERF_MEM_S(OP, LOAD));
}
