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
#define KERNEL_HALF BIT(63)
#define UNTAGGED_BITS 56

struct entry {
	u64 key;
	u64 previous; /* the serial of the entry before it in its bucket */
	struct sighting sighting;
};

struct rivals {
	u64 serial; /* of the latest entry; they start at 1 */
	u64 clock, last_time, last_gap;
	u32 pauses;
	GHashTable *arrivals; /* by thread: sighting.arrival, plus 1 */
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

static u64 find_arrival(struct rivals *rivals, const struct hit *hit)
{
	void *thread = GSIZE_TO_POINTER((u64)hit->input << 32 | hit->tid);
	u64 arrival = GPOINTER_TO_SIZE(g_hash_table_lookup(rivals->arrivals, thread));

	if (!arrival) {
		arrival = rivals->serial + 1;
		g_hash_table_insert(rivals->arrivals, thread, GSIZE_TO_POINTER(arrival));
	}
	return arrival - 1;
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
	u64 arrival = find_arrival(rivals, hit);

	if (!hit->data_address || operand->is_prefetch || operand->is_stack ||
	    access->reason == REASON_ADDRESS_MISMATCH)
		return false;
	/* A string operation is on its way through memory that is often being cleared for reuse. */
	if (operand->is_repeated && hit->is_address_inferred)
		return false;
	bool in_kernel = hit->sample->mode == CPU_MODE_KERNEL && (hit->data_address & KERNEL_HALF);

	*sighting = (struct sighting){
		/* All processes see the same kernel. */
		.space =
			hash_mix(0, (u64)hit->input << 32 | (in_kernel ? PROFILE_NO_ID : hit->pid)),
		.address =
			in_kernel ? hit->data_address : hit->data_address & low_bits(UNTAGGED_BITS),
		.time = rivals->clock,
		/* There the rivals are CPUs, which were there all along. */
		.arrival = in_kernel ? 0 : arrival,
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
	return true;
}

bool rivals_saw_several_threads(const struct rivals *rivals)
{
	return g_hash_table_size(rivals->arrivals) > 1;
}

struct rivals *rivals_create(void)
{
	struct rivals *rivals = g_new0(struct rivals, 1);

	rivals->arrivals = g_hash_table_new(NULL, NULL);
	return rivals;
}

void rivals_destroy(struct rivals *rivals)
{
	if (!rivals)
		return;
	g_hash_table_unref(rivals->arrivals);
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
			 are_strangers(sighting, other);
		at = entry->previous;
	}
	sighting->spell = latest && !are_strangers(sighting, latest)
				  ? latest->spell + sighting->time - latest->time
				  : 0;
	rivals->ring[serial % RING_SIZE] = (struct entry){ key, *bucket, *sighting };
	*bucket = serial;
	return count ? found[hash_mix(hash_mix(0, serial), serial) % count] : NULL;
}

bool sightings_interleave(const struct sighting *sighting, const struct sighting *rival)
{
	return (sighting->cpu != rival->cpu || rival->cpu == PROFILE_NO_ID) &&
	       sighting->pauses == rival->pauses && rival->spell <= MAX_BUSY_GAP;
}

void turns_count(struct turns *turns, const struct sighting *a, const struct sighting *b)
{
	const struct sighting *earlier = a->serial < b->serial ? a : b;
	const struct sighting *later = earlier == a ? b : a;

	/* A new thread is often given the stack and the heap of one that has just ended. */
	if (earlier->serial > MAX(turns->last_serial, later->arrival) &&
	    earlier->spell <= MAX_TIME_SLICE)
		*turns = (struct turns){ turns->count + 1, later->serial };
}

bool turns_make_fight(const struct turns *turns)
{
	return turns->count >= MIN_TURNS;
}
