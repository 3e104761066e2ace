// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/analysis/rivals.h"

#include "util/analysis/hash.h"
#include "util/profile/data_source.h"

/* Enough for the default window on a thousand CPUs at 4 kHz. */
#define RING_SIZE (1 << 16)
#define BUCKET_COUNT (1 << 17)
/* These bound the work for a sample: the latest sightings of its place, and rivals among them. */
#define MAX_LOOKED_AT 40
#define MAX_RIVALS 8
#define MIN_TURNS 3
#define KERNEL_HALF BIT(63)
#define UNTAGGED_BITS 56

struct entry {
	u64 key;
	u64 previous; /* the serial of the entry before it in its bucket */
	struct sighting sighting;
};

struct rivals {
	u64 serial; /* of the latest entry; they start at 1 */
	u64 buckets[BUCKET_COUNT];
	struct entry ring[RING_SIZE];
};

bool sighting_of_hit(const struct hit *hit, struct sighting *sighting)
{
	const struct access *access = hit->target->access;
	const struct mem_operand *operand = &access->operand;

	if (!hit->sample || !hit->data_address || operand->is_prefetch || operand->is_stack ||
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
		.time = hit->sample->time,
		.site = hit->site,
		.target = hit->target,
		.tid = hit->tid,
		.cpu = hit->cpu,
		.width = operand->width ?: 1,
		/* The hardware calls a locked read-modify-write a load. */
		.writes = (operand->direction & MEM_STORE) ||
			  (hit->site->reported_op & MEMORY_OP_STORE),
		.in_kernel = in_kernel,
	};
	return true;
}

struct rivals *rivals_create(void)
{
	return g_new0(struct rivals, 1);
}

void rivals_destroy(struct rivals *rivals)
{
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
	const struct sighting *found[MAX_RIVALS];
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
		count += (entry->key == key) & (sighting->writes | other->writes) &
			 are_strangers(sighting, other);
		at = entry->previous;
	}
	rivals->ring[serial % RING_SIZE] = (struct entry){ key, *bucket, *sighting };
	*bucket = serial;
	return count ? found[hash_mix(hash_mix(0, serial), serial) % count] : NULL;
}

void turns_count(struct turns *turns, const struct sighting *a, const struct sighting *b)
{
	if (MIN(a->serial, b->serial) > turns->last_serial)
		*turns = (struct turns){ turns->count + 1, MAX(a->serial, b->serial) };
}

bool turns_make_fight(const struct turns *turns)
{
	return turns->count >= MIN_TURNS;
}
