// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/session/weight.h"

#include <string.h>

#include "util/profile/data_source.h"

#define NANOSECONDS_PER_SECOND 1000000000

/* Round figures for a server core. They rank the levels, and are no measurement of any one CPU. */
enum {
	CYCLES_UNAWAITED = 1,
	CYCLES_L1 = 4,
	CYCLES_L2 = 14,
	CYCLES_L3 = 50,
	CYCLES_OTHER_CORE = 100,
	CYCLES_RAM = 250,
	CYCLES_FAR = 400,
};

/* A piece of an event's name. */
struct word {
	const char *start;
	size_t length;
};

/* "cpu_atom" in "cpu_atom/cycles/u"; empty in "cycles:u". */
static struct word pmu_of(const struct profile_event *event)
{
	const char *slash = strchr(event->name, '/');

	return (struct word){ event->name, slash ? slash - event->name : 0 };
}

static bool word_is(struct word word, const char *text)
{
	return strlen(text) == word.length && !g_ascii_strncasecmp(word.start, text, word.length);
}

static bool words_equal(struct word a, struct word b)
{
	return a.length == b.length && !memcmp(a.start, b.start, a.length);
}

/* "cycles" in "cycles:u", "cycles/period=9/" and "cpu_atom/cycles,period=9/u". */
static struct word plain_name(const struct profile_event *event)
{
	struct word pmu = pmu_of(event);
	const char *inner = event->name + pmu.length + !!pmu.length;
	struct word name = { inner, strcspn(inner, ",/:") };

	return !name.length || memchr(name.start, '=', name.length) ? pmu : name;
}

/* The kernel's own events have one number on every PMU, which is named in the upper half. */
static bool is_generic(const struct profile_event *event)
{
	return event->kind != EVENT_SIMULATED &&
	       (event->attr.type == PERF_TYPE_HARDWARE || event->attr.type == PERF_TYPE_HW_CACHE ||
		event->attr.type == PERF_TYPE_SOFTWARE);
}

static bool counts_cycles(const struct profile_event *event)
{
	static const char *const names[] = {
		"cycles",
		"cpu-cycles",
		"cpu_cycles",
		"cpu_clk_unhalted.thread",
		"cpu_clk_unhalted.thread_p",
		"cpu_clk_unhalted.core",
		"cpu_clk_unhalted.core_p",
		"ls_not_halted_cyc",
	};

	if (is_generic(event))
		return event->attr.type == PERF_TYPE_HARDWARE &&
		       (u32)event->attr.config == PERF_COUNT_HW_CPU_CYCLES;
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		if (word_is(plain_name(event), names[i]))
			return true;
	}
	return false;
}

/* With `perf record --no-period -F 99`, all that is known of a sample is its 99th of a second. */
static bool has_only_frequency(const struct profile_event *event)
{
	return event->attr.freq && event->attr.sample_freq && !(event->fields & PERF_SAMPLE_PERIOD);
}

static bool is_named_loads_or_stores(const struct profile_event *event)
{
	return word_is(plain_name(event), "mem-loads") || word_is(plain_name(event), "mem-stores");
}

enum weight_unit weight_unit_of(const struct profile_event *event)
{
	switch (event->kind) {
	case EVENT_MEMORY:
		return WEIGHT_LATENCY;
	case EVENT_CLOCK:
		return WEIGHT_NANOSECONDS;
	case EVENT_WATCHPOINT:
		return WEIGHT_WATCHED_ACCESSES;
	case EVENT_TRACEPOINT:
		return WEIGHT_TRACEPOINT_HITS;
	case EVENT_COUNTER:
		/* It got no samples, or was recorded without their data sources. */
		if (is_named_loads_or_stores(event))
			return WEIGHT_LATENCY;
		if (counts_cycles(event))
			return has_only_frequency(event) ? WEIGHT_NANOSECONDS : WEIGHT_CYCLES;
		return WEIGHT_EVENTS;
	default:
		return WEIGHT_EVENTS;
	}
}

const char *weight_unit_name(enum weight_unit unit)
{
	static const char *const names[] = {
		[WEIGHT_LATENCY] = "latency cycles",
		[WEIGHT_CYCLES] = "cycles",
		[WEIGHT_NANOSECONDS] = "ns",
	};

	return unit < G_N_ELEMENTS(names) ? names[unit] : "events";
}

/* A miss says only where the line was not, so it costs as much as a hit in the next level. */
static u32 latency_of_level(union perf_mem_data_src source)
{
	static const struct {
		u16 bits;
		u32 numbers;
		u16 hit, miss;
	} levels[] = {
		/* The numbers without names are newer than the oldest headers that we build with.
		 */
		{ PERF_MEM_LVL_IO | PERF_MEM_LVL_UNC | PERF_MEM_LVL_REM_RAM1 |
			  PERF_MEM_LVL_REM_RAM2,
		  BIT(8) | BIT(PERF_MEM_LVLNUM_CXL) | BIT(PERF_MEM_LVLNUM_IO) |
			  BIT(PERF_MEM_LVLNUM_PMEM),
		  CYCLES_FAR, CYCLES_FAR },
		{ PERF_MEM_LVL_LOC_RAM, BIT(6) | BIT(PERF_MEM_LVLNUM_RAM), CYCLES_RAM, CYCLES_RAM },
		{ PERF_MEM_LVL_L3, BIT(PERF_MEM_LVLNUM_L3), CYCLES_L3, CYCLES_RAM },
		{ PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2,
		  BIT(PERF_MEM_LVLNUM_L4) | BIT(PERF_MEM_LVLNUM_ANY_CACHE), CYCLES_OTHER_CORE,
		  CYCLES_RAM },
		{ PERF_MEM_LVL_L2 | PERF_MEM_LVL_LFB,
		  BIT(5) | BIT(PERF_MEM_LVLNUM_L2) | BIT(PERF_MEM_LVLNUM_LFB), CYCLES_L2,
		  CYCLES_L3 },
		{ PERF_MEM_LVL_L1, BIT(PERF_MEM_LVLNUM_L1), CYCLES_L1, CYCLES_L2 },
	};
	bool is_miss = (source.mem_lvl & PERF_MEM_LVL_MISS) && !(source.mem_lvl & PERF_MEM_LVL_HIT);

	for (size_t i = 0; i < G_N_ELEMENTS(levels); i++) {
		if ((source.mem_lvl & levels[i].bits) ||
		    (BIT(source.mem_lvl_num) & levels[i].numbers))
			return is_miss ? levels[i].miss : levels[i].hit;
	}
	return is_miss ? CYCLES_L2 : CYCLES_L1;
}

/* For what the hardware does not time: most of Intel's stores, and IBS's stores and L1 hits. */
static u32 nominal_latency(u64 data_source)
{
	union perf_mem_data_src source = { data_source };
	u32 cycles = source.mem_remote ? CYCLES_FAR : latency_of_level(source);

	if (data_source_is_contended(data_source))
		return MAX(cycles, CYCLES_OTHER_CORE);
	/* Nothing waits for a store that hits L1, and an operation of IBS may be no access at all.
	 */
	if (cycles == CYCLES_L1 && !(data_source_op(data_source) & MEMORY_OP_LOAD))
		return CYCLES_UNAWAITED;
	return cycles;
}

static u64 product(u64 a, u64 b)
{
	u64 result;

	return __builtin_mul_overflow(a, b, &result) ? UINT64_MAX : result;
}

struct amounts weigh_sample(const struct profile_event *event, enum weight_unit unit,
			    const struct profile_sample *sample)
{
	struct amounts amounts = {
		.samples = 1,
		.period = sample->period,
		.weight = sample->period,
		.latency = product(sample->period, sample->latency),
		.timed_period = sample->latency ? sample->period : 0,
	};

	if (unit == WEIGHT_LATENCY)
		amounts.weight =
			amounts.latency
				?: product(sample->period, nominal_latency(sample->data_source));
	else if (unit == WEIGHT_NANOSECONDS && has_only_frequency(event))
		amounts.weight = NANOSECONDS_PER_SECOND / event->attr.sample_freq ?: 1;
	amounts.weight_squares = (double)amounts.weight * (double)amounts.weight;
	return amounts;
}

bool events_are_alike(const struct profile_event *a, const struct profile_event *b)
{
	enum weight_unit unit = weight_unit_of(a);

	if (unit != weight_unit_of(b))
		return false;
	if (unit < WEIGHT_EVENTS)
		return true;
	if (is_generic(a) && is_generic(b))
		return a->attr.type == b->attr.type && (u32)a->attr.config == (u32)b->attr.config;
	if (unit == WEIGHT_TRACEPOINT_HITS || a->kind == EVENT_SIMULATED)
		return g_str_equal(a->name, b->name);
	/* Of "cpu/event=0xd1,umask=8/" only the PMU is a name, so the numbers must agree too. */
	if (words_equal(plain_name(a), pmu_of(a)) && a->attr.config != b->attr.config)
		return false;
	return words_equal(plain_name(a), plain_name(b));
}

/* The kinds of core in a hybrid CPU each have a PMU, and no work runs on both. */
static bool are_on_other_cores(const struct profile_event *a, const struct profile_event *b)
{
	if (a->attr.type == PERF_TYPE_SOFTWARE || b->attr.type == PERF_TYPE_SOFTWARE)
		return false;
	if (is_generic(a) && is_generic(b) && a->attr.config >> 32 != b->attr.config >> 32)
		return true;
	if (!is_generic(a) && !is_generic(b) && a->attr.type != b->attr.type)
		return true;
	return pmu_of(a).length && pmu_of(b).length && !words_equal(pmu_of(a), pmu_of(b)) &&
	       !words_equal(pmu_of(a), plain_name(a)) && !words_equal(pmu_of(b), plain_name(b));
}

bool events_overlap(const struct profile_event *a, u8 a_ops, const struct profile_event *b,
		    u8 b_ops)
{
	bool share_user = !a->attr.exclude_user && !b->attr.exclude_user;
	bool share_kernel = !a->attr.exclude_kernel && !b->attr.exclude_kernel;

	/* Watchpoints count for the bytes that they watch, so one wide store rightly hits two. */
	if (a->kind == EVENT_WATCHPOINT || !(share_user || share_kernel) ||
	    are_on_other_cores(a, b))
		return false;
	return weight_unit_of(a) != WEIGHT_LATENCY || (a_ops & b_ops);
}

/* `perf inject` makes several events of one SPE record: "l1d-miss", "tlb-access", "memory"... */
bool event_is_general(const struct profile_event *event)
{
	return is_named_loads_or_stores(event) || word_is(plain_name(event), "memory");
}
