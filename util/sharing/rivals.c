// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/sharing/rivals.h"

#include "util/base/hash.h"
#include "util/profile/data_source.h"

/* Enough for the default window on a thousand CPUs at 4 kHz. */
#define RING_SIZE (1 << 16)
#define BUCKET_COUNT (1 << 17)
/* These bound the work for a sample: the latest sightings of its place, and rivals among them. */
#define MAX_LOOKED_AT 40
#define MAX_RIVALS 8
#define MIN_TURNS 3
/* The store of an update follows its load within this many instructions. */
#define MAX_UPDATE_LENGTH 8
/* In nanoseconds: the samples of a program that is running are no further apart than this, */
#define MAX_BUSY_GAP 2500000
/* a scheduler leaves a thread on a CPU that others want for no longer than this, */
#define MAX_TIME_SLICE 30000000
/* and a longer gap in the samples than this is taken for sleep. */
#define MAX_WAIT_FOR_CPU 100000000
/* A spell is long from this many sightings and nanoseconds on. */
#define LONG_SPELL_COUNT 4
#define LONG_SPELL_TIME 100000
/* No timer of the kernel's ticks faster than this, in nanoseconds. */
#define MIN_TIMER_PERIOD 10000
/* A tick may be late by this fraction of the period. */
#define TIMER_SLACK_DIVISOR 10
/* One in so many meetings must be simultaneous: a late tick makes a few seem so by chance. */
#define SIMULTANEOUS_DIVISOR 50
#define UNTAGGED_BITS 56

struct entry {
	u64 key;
	u64 previous; /* the serial of the entry before it in its bucket */
	struct sighting sighting;
};

struct runner {
	u64 arrival;
	u64 last_tick, running_since;
};

struct rivals {
	const struct metrics *metrics;
	struct hit_allocation allocation; /* of the latest hit */
	u64 serial;			  /* of the latest entry; they start at 1 */
	u64 clock, last_time, last_gap;
	u32 pauses;
	GHashTable *runners; /* by thread */
	u64 buckets[BUCKET_COUNT];
	struct entry ring[RING_SIZE];
};

/*
 * On a busy machine, threads that would run side by side get a time slice each, with other
 * programs' slices in between. Those are left out, so that the answer does not depend on the load.
 */
static void advance_clock(struct rivals *rivals, u64 time)
{
	u64 gap = time - MIN(time, rivals->last_time);
	bool was_preempted =
		rivals->last_gap <= MAX_BUSY_GAP && gap > MAX_BUSY_GAP && gap <= MAX_WAIT_FOR_CPU;

	rivals->clock += was_preempted ? rivals->last_gap : gap;
	rivals->pauses += was_preempted;
	rivals->last_time = time;
	rivals->last_gap = gap;
}

static struct runner *find_runner(struct rivals *rivals, const struct hit *hit)
{
	void *thread = GSIZE_TO_POINTER((u64)hit->input << 32 | hit->tid);
	struct runner *runner = g_hash_table_lookup(rivals->runners, thread);

	if (!runner) {
		runner = g_new(struct runner, 1);
		*runner = (struct runner){ rivals->serial };
		g_hash_table_insert(rivals->runners, thread, runner);
	}
	return runner;
}

/*
 * A thread's timer stands still while the thread is off the CPU. So if two of its samples are one
 * period apart, it ran all the time between them. Returns sighting.running_since.
 */
static u64 follow_ticks(const struct rivals *rivals, struct runner *runner, const struct hit *hit)
{
	u64 period = hit->amounts.period, time = hit->sample->time;

	if (metrics_event(rivals->metrics, hit->event)->kind != EVENT_CLOCK ||
	    period < MIN_TIMER_PERIOD)
		return 0;
	if (!runner->last_tick || time - runner->last_tick > period + period / TIMER_SLACK_DIVISOR)
		runner->running_since = time;
	runner->last_tick = time;
	return runner->running_since;
}

static bool is_in_kernel(const struct hit *hit)
{
	return hit->sample->mode == CPU_MODE_KERNEL && (hit->data_address & KERNEL_HALF);
}

void hit_find_memory(const struct hit *hit, u64 *space, u64 *address)
{
	/* All processes see the same kernel. */
	u32 owner = is_in_kernel(hit) ? PROFILE_NO_ID : hit->pid;
	u64 memory;

	*address = hit->data_address & (is_in_kernel(hit) ? UINT64_MAX : low_bits(UNTAGGED_BITS));
	*space = hash_mix(0, (u64)hit->input << 32 | owner);
	if (!is_in_kernel(hit) && hit->machine &&
	    machine_find_shared(hit->machine, hit->pid, *address, &memory, address))
		*space = hash_mix(hash_mix(UINT64_MAX, hit->input), memory);
}

static bool has_register(u64 set, u8 reg)
{
	return reg != REG_NONE && (set & BIT(reg));
}

/* @changed are the registers that were written on the way from @a to @b. */
static bool name_same_bytes(const struct access *a, const struct access *b, u64 changed)
{
	const struct mem_operand *x = &a->operand, *y = &b->operand;

	/* Without optimisation, the pointer is fetched anew for each access. */
	if (a->variable && !g_strcmp0(a->variable, b->variable) && a->span.type &&
	    type_is_record(a->span.type) && a->span.type == b->span.type &&
	    a->span.offset == b->span.offset && !a->span.is_indexed && !b->span.is_indexed &&
	    x->disp == y->disp)
		return true;
	return x->disp == y->disp && x->base == y->base && x->index == y->index &&
	       x->scale == y->scale && x->segment == y->segment &&
	       !has_register(changed, x->base) && !has_register(changed, x->index);
}

/* Where x++ is a load, an add and a store, the store seldom stalls, and may never be sampled. */
static bool starts_update(const struct site *site)
{
	const struct instruction *load = site->instruction;

	if (!load)
		return false;
	const struct instruction *end = site->function->instructions + site->function->count;
	u64 changed = 0;

	for (const struct instruction *next = load + 1;
	     next < end && next - load <= MAX_UPDATE_LENGTH && !next->starts_block &&
	     next[-1].control == CONTROL_NEXT;
	     next++) {
		changed |= next[-1].written;
		if ((next->access->operand.direction & MEM_STORE) &&
		    name_same_bytes(load->access, next->access, changed))
			return true;
	}
	return false;
}

bool rivals_observe(struct rivals *rivals, const struct hit *hit, struct sighting *sighting)
{
	const struct access *access = hit->target->access;
	const struct mem_operand *operand = &access->operand;

	if (!hit->sample)
		return false;
	advance_clock(rivals, hit->sample->time);
	struct runner *runner = find_runner(rivals, hit);
	u64 running_since = follow_ticks(rivals, runner, hit);

	if (!hit->data_address || operand->is_prefetch || operand->is_stack ||
	    access->reason == REASON_ADDRESS_MISMATCH)
		return false;
	/* A watched object that may have been freed stands for no accesses. */
	if (hit->site->landing == LANDING_WATCHED && !hit->amounts.period)
		return false;
	/* A string operation is on its way through memory that is often being cleared for reuse. */
	if (operand->is_repeated && hit->is_address_inferred)
		return false;
	bool in_kernel = is_in_kernel(hit);

	rivals->allocation = hit->allocation;
	*sighting = (struct sighting){
		.virtual_address =
			in_kernel ? hit->data_address : hit->data_address & low_bits(UNTAGGED_BITS),
		.time = rivals->clock,
		.real_time = hit->sample->time,
		/* There the rivals are CPUs, which were there all along, and never stop. */
		.running_since = in_kernel ? 0 : running_since,
		.arrival = in_kernel ? 0 : runner->arrival,
		.pauses = rivals->pauses,
		.site = hit->site,
		.target = hit->target,
		.tid = hit->tid,
		.cpu = hit->cpu,
		.width = access_width(hit->target->access) ?: 1,
		/* The hardware calls a locked read-modify-write a load. */
		.writes = (operand->direction & MEM_STORE) ||
			  (hit->site->reported_op & MEMORY_OP_STORE) || starts_update(hit->site),
		.in_kernel = in_kernel,
	};
	hit_find_memory(hit, &sighting->space, &sighting->address);
	return true;
}

bool rivals_saw_several_threads(const struct rivals *rivals)
{
	return g_hash_table_size(rivals->runners) > 1;
}

struct rivals *rivals_create(const struct metrics *metrics)
{
	struct rivals *rivals = g_new0(struct rivals, 1);

	rivals->metrics = metrics;
	rivals->runners = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	return rivals;
}

void rivals_destroy(struct rivals *rivals)
{
	if (!rivals)
		return;
	g_hash_table_unref(rivals->runners);
	g_free(rivals);
}

/*
 * Tasks that take turns on a CPU do not share its per-CPU data, nor does a task that moves share
 * with itself. Every CPU's idle task has the id 0.
 */
static bool are_strangers(const struct sighting *a, const struct sighting *b)
{
	if (a->in_kernel && a->cpu != PROFILE_NO_ID)
		return a->cpu != b->cpu && (a->tid != b->tid || !a->tid || a->tid == PROFILE_NO_ID);
	return a->tid == PROFILE_NO_ID ? a->cpu != b->cpu : a->tid != b->tid;
}

/* Whether @other used bytes of the object of @sighting before they were allocated as that. */
static bool is_former_tenant(const struct hit_allocation *object, const struct sighting *sighting,
			     const struct sighting *other)
{
	return (other->real_time < object->time) &
	       (other->address - (sighting->address - object->offset) < object->size);
}

static bool spell_is_long(const struct sighting *sighting)
{
	return sighting->spell_count >= LONG_SPELL_COUNT && sighting->spell >= LONG_SPELL_TIME;
}

/* @latest is the one before @sighting at its place, or NULL. */
static void follow_spell(struct sighting *sighting, const struct sighting *latest)
{
	bool goes_on = latest && !are_strangers(sighting, latest);

	sighting->spell = goes_on ? latest->spell + sighting->time - latest->time : 0;
	sighting->spell_count = goes_on ? latest->spell_count + 1 : 1;
	sighting->was_brief[0] =
		latest && (goes_on ? latest->was_brief[0] : !spell_is_long(latest));
	sighting->was_brief[1] = latest && latest->was_brief[goes_on];
}

const struct sighting *rivals_meet(struct rivals *rivals, u64 place, struct sighting *sighting,
				   u64 window)
{
	const struct sighting *found[MAX_RIVALS], *latest = NULL;
	u64 key = hash_mix(sighting->space, place), serial = sighting->serial = ++rivals->serial;
	u64 *bucket = &rivals->buckets[key % BUCKET_COUNT];
	u64 at = *bucket;
	u32 count = 0;

	for (int left = MAX_LOOKED_AT; left && count < MAX_RIVALS && at && serial - at < RING_SIZE;
	     left--) {
		const struct entry *entry = &rivals->ring[at % RING_SIZE];
		const struct sighting *other = &entry->sighting;

		if (sighting->time > other->time && sighting->time - other->time > window)
			break;
		/* Without a branch, which no predictor could guess. */
		found[count] = other;
		latest = !latest && entry->key == key ? other : latest;
		count += (entry->key == key) & (sighting->writes | other->writes) &
			 are_strangers(sighting, other) &
			 !is_former_tenant(&rivals->allocation, sighting, other);
		at = entry->previous;
	}
	follow_spell(sighting, latest);
	rivals->ring[serial % RING_SIZE] = (struct entry){ key, *bucket, *sighting };
	*bucket = serial;
	return count ? found[hash_mix(hash_mix(0, serial), serial) % count] : NULL;
}

/*
 * A long spell of one thread proves nothing, as the other's accesses may just be rare or cheap. Two
 * in a row do: the line then moves once for thousands of accesses.
 */
bool sightings_interleave(const struct sighting *sighting, const struct sighting *rival)
{
	return (sighting->cpu != rival->cpu || rival->cpu == PROFILE_NO_ID) &&
	       sighting->pauses == rival->pauses &&
	       (sighting->was_brief[0] || (sighting->was_brief[1] && !spell_is_long(sighting)));
}

/*
 * Turns that are shorter than a timer's period interleave too. But in them no thread is running at
 * the moment of the other's access.
 */
static bool are_simultaneous(const struct sighting *sighting, const struct sighting *rival)
{
	return sightings_interleave(sighting, rival) && sighting->running_since < rival->real_time;
}

void turns_count(struct turns *turns, const struct sighting *sighting, const struct sighting *rival)
{
	turns->meetings++;
	turns->simultaneous += are_simultaneous(sighting, rival);
	/* A new thread is often given the stack and the heap of one that has just ended. */
	if (rival->serial > MAX(turns->last_serial, sighting->arrival) &&
	    rival->spell <= MAX_TIME_SLICE) {
		turns->count++;
		turns->last_serial = sighting->serial;
	}
}

bool turns_recur(const struct turns *turns)
{
	return turns->count >= MIN_TURNS;
}

bool turns_make_fight(const struct turns *turns)
{
	return turns_recur(turns) && turns->simultaneous >= MIN_TURNS &&
	       turns->simultaneous * SIMULTANEOUS_DIVISOR >= turns->meetings;
}
