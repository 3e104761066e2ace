// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/allocs/alloc_rings.h"

#include <errno.h>
#include <signal.h>

#include "util/allocs/alloc_pools.h"
#include "util/base/clock.h"
#include "util/profile/alloc_stream.h"

/* A reader holds one batch of each thread at a time. */
#define BATCH_SIZE 16384
#define SWEEP_MICROSECONDS 100000
#define BUSY_WORDS (RING_WORDS / 32)

/* The stream of what belongs to no ring. */
#define RECORDER_STREAM (SHARED_POOLS * SHARED_RINGS)
/* More strangers than this at once are the work of a wild pointer. */
#define MAX_STRANGERS 65536

G_STATIC_ASSERT(RECORDER_STREAM < ALLOC_MAX_STREAMS && RING_STACKS <= ALLOC_MAX_SLOTS &&
		RING_MAX_FRAMES <= ALLOC_MAX_FRAMES);

struct alloc_rings {
	struct alloc_pools pools;
	clockid_t clock;
	u64 sequences[SHARED_POOLS][SHARED_RINGS];
	u64 swept_serials[SHARED_POOLS];
	gint64 swept_at;
	u32 cpu_count;
	u32 busy_count, busy_before; /* of the rings in this drain so far, and in the last */

	struct alloc_roll *roll;
	/* When the last two drains began. The kernel's rings were read between them. */
	u64 drained_at[2];
	struct missed_programs missed;
};

/* The batch that is being filled. */
struct drain {
	struct alloc_rings *rings;
	const struct alloc_sink *sink;
	u32 pid, tid;
	u64 first_time; /* 0 until it has a timed operation */
	struct alloc_batch batch;
	u8 *end;
	u8 bytes[BATCH_SIZE + 2 * ALLOC_MAX_OP_SIZE];
};

struct alloc_rings *alloc_rings_create(clockid_t clock, GError **error)
{
	struct alloc_rings *rings = g_new0(struct alloc_rings, 1);

	rings->clock = clock;
	rings->cpu_count = g_get_num_processors();
	if (!alloc_pools_open(&rings->pools, clock, error))
		g_clear_pointer(&rings, alloc_rings_destroy);
	return rings;
}

void alloc_rings_destroy(struct alloc_rings *rings)
{
	if (!rings)
		return;
	alloc_pools_close(&rings->pools);
	g_clear_pointer(&rings->roll, alloc_roll_destroy);
	missed_programs_clear(&rings->missed);
	g_free(rings);
}

char *alloc_rings_address(const struct alloc_rings *rings)
{
	return alloc_pools_address(&rings->pools);
}

void alloc_rings_follow(struct alloc_rings *rings, u32 command_pid, const char *privileged_name)
{
	struct notice notice = { .miss = ALLOC_MISS_PRIVILEGED, .pid = (int32_t)command_pid };

	rings->roll = alloc_roll_create(command_pid);
	if (!privileged_name)
		return;
	g_strlcpy(notice.name, privileged_name, sizeof(notice.name));
	alloc_roll_add_notice(rings->roll, &notice);
}

void alloc_rings_see(struct alloc_rings *rings, const struct happening *happening)
{
	alloc_roll_add(rings->roll, happening);
}

static void begin_batch(struct drain *drain)
{
	drain->first_time = drain->batch.address = 0;
	drain->end = alloc_batch_write_head(&drain->batch, drain->bytes);
}

static void end_batch(struct drain *drain)
{
	if (!drain->first_time)
		return;
	drain->sink->batch(drain->sink->context, drain->pid, drain->tid, drain->first_time,
			   drain->bytes, drain->end - drain->bytes);
	drain->batch.sequence++;
	begin_batch(drain);
}

static void add_op(struct drain *drain, const struct alloc_op *op)
{
	bool is_timed = op->kind != ALLOC_OP_STACK;

	if (is_timed && !drain->first_time)
		drain->first_time = drain->batch.time = op->time;
	drain->end = alloc_batch_write_op(&drain->batch, op, drain->end);
	*drain->sink->allocations += op->kind == ALLOC_OP_ALLOC;
	for (u32 i = 0; !is_timed && i < op->depth; i++)
		drain->sink->frame(drain->sink->context, drain->pid, op->frames[i]);
	if (is_timed && drain->end - drain->bytes >= BATCH_SIZE)
		end_batch(drain);
}

/* False if the words make no sense: a program with a wild pointer can write anywhere in them. */
static bool read_entry(const u64 *words, u64 *at, struct alloc_op *op)
{
	u64 first = words[(*at)++ % RING_WORDS], value = first & low_bits(RING_ENTRY_SHIFT);
	enum ring_entry kind = first >> RING_ENTRY_SHIFT;

	if (kind == RING_STACK) {
		/* An allocation follows each stack, and batches have room for no more. */
		if (op->kind == ALLOC_OP_STACK || value / RING_STACKS > RING_MAX_FRAMES)
			return false;
		op->kind = ALLOC_OP_STACK;
		op->slot = value % RING_STACKS;
		op->depth = value / RING_STACKS;
		for (u32 i = 0; i < op->depth; i++)
			op->frames[i] = words[(*at)++ % RING_WORDS];
		return true;
	}
	op->kind = kind == RING_ALLOC ? ALLOC_OP_ALLOC : ALLOC_OP_FREE;
	op->time = value;
	op->address = words[(*at)++ % RING_WORDS];
	if (kind == RING_ALLOC) {
		u64 last = words[(*at)++ % RING_WORDS];

		op->size = last / RING_STACKS;
		op->slot = last % RING_STACKS;
	}
	return kind && value;
}

/* Returns how many words there were. */
static u64 drain_ring(struct drain *drain, u32 pool, u32 index)
{
	struct shared *shared = drain->rings->pools.heads[pool];
	struct shared_ring *ring = &shared->rings[index];
	const struct ring_storage *storage = (const void *)((u8 *)shared + pool_offset(index));
	u64 *sequence = &drain->rings->sequences[pool][index];
	u64 head = ring->head, tail = ring->tail, at = tail;
	bool is_sound = head - tail <= RING_WORDS;
	struct alloc_op op;

	if (head == tail)
		return 0;
	drain->pid = ring->pid;
	drain->tid = ring->tid;
	drain->batch = (struct alloc_batch){ pool * SHARED_RINGS + index, *sequence, ring->space };
	begin_batch(drain);
	for (op.kind = ALLOC_OP_END; is_sound && at != head;) {
		is_sound = read_entry(storage->words, &at, &op) && at - tail <= head - tail;
		if (is_sound)
			add_op(drain, &op);
	}
	end_batch(drain);
	/* A gap in the sequence tells readers to trust none of the stacks before it. */
	*sequence = drain->batch.sequence + !is_sound;
	shared->lost += !is_sound;
	ring->tail = head;
	return head - tail;
}

/* Threads free things until their last instruction, so only the kernel can say that one is done. */
static void free_ring_if_unused(struct drain *drain, u32 pool, u32 index)
{
	struct shared_ring *ring = &drain->rings->pools.heads[pool]->rings[index];

	if (!ring->tid ||
	    (ring->retired != ring->owner && (!tgkill(ring->pid, ring->tid, 0) || errno != ESRCH)))
		return;
	drain_ring(drain, pool, index);
	drain->rings->sequences[pool][index] = 0;
	ring->head = ring->tail = 0;
	ring->tid = 0;
	ring->owner = 0;
}

static void add_lone_op(struct drain *drain, u32 pid, const struct alloc_op *op)
{
	drain->pid = drain->tid = pid;
	drain->batch = (struct alloc_batch){ .stream = RECORDER_STREAM };
	begin_batch(drain);
	add_op(drain, op);
	end_batch(drain);
}

static void report_miss(void *context, u32 pid, u64 time, enum alloc_miss miss, const char *name)
{
	struct drain *drain = context;
	struct alloc_op op = { ALLOC_OP_MISSED, .time = time ?: clock_now(drain->rings->clock),
			       .miss = miss };

	g_strlcpy(op.name, name, sizeof(op.name));
	add_lone_op(drain, pid, &op);
	missed_programs_add(&drain->rings->missed, miss, name);
}

static void read_notices(struct drain *drain, struct shared *shared)
{
	u64 lost = atomic_exchange(&shared->lost, 0);
	u64 strangers = atomic_exchange(&shared->strangers, 0);

	for (size_t i = 0; i < SHARED_NOTICES; i++) {
		if (shared->notices[i].state != NOTICE_POSTED)
			continue;
		alloc_roll_add_notice(drain->rings->roll, &shared->notices[i]);
		shared->notices[i].state = NOTICE_FREE;
	}
	for (u64 i = 0; i < MIN(strangers, MAX_STRANGERS); i++)
		report_miss(drain, 0, 0, ALLOC_MISS_NAMESPACE, "");
	*drain->sink->lost += lost;
	if (lost)
		add_lone_op(drain, 0,
			    &(struct alloc_op){ ALLOC_OP_LOST,
						.time = clock_now(drain->rings->clock),
						.size = lost });
}

/*
 * A lone thread spins when its ring is full, since a filter that it has installed unseen may forbid
 * it to sleep. But more of those than there are CPUs would starve the recorder.
 */
static void allow_sleep(struct alloc_rings *rings, struct shared_ring *ring)
{
	if (ring->head != ring->tail)
		ring->may_sleep = MAX(rings->busy_count, rings->busy_before) > rings->cpu_count &&
				  !alloc_pools_may_be_confined(&rings->pools, ring->tid);
}

static void drain_pool(struct drain *drain, u32 pool, bool is_sweep_due)
{
	struct shared *shared = drain->rings->pools.heads[pool];
	bool is_asked = shared->needs_rings;
	u64 serial = shared->serial;
	/* Where threads come and go, rings that are freed promptly keep few of them in use. */
	bool sweeps = is_sweep_due || is_asked || serial != drain->rings->swept_serials[pool];
	u32 used = shared->rings_used;

	drain->rings->swept_serials[pool] = serial;
	for (u32 i = 0; i < MIN(used, pool_ring_count(pool)); i++) {
		allow_sleep(drain->rings, &shared->rings[i]);
		drain->rings->busy_count += drain_ring(drain, pool, i) > BUSY_WORDS;
		if (sweeps)
			free_ring_if_unused(drain, pool, i);
	}
	read_notices(drain, shared);
	if (is_asked)
		shared->needs_rings = false;
	shared->is_stalled = false;
}

bool alloc_rings_drain(struct alloc_rings *rings, const struct alloc_sink *sink)
{
	struct drain drain = { rings, sink };
	gint64 now = g_get_monotonic_time();
	bool is_sweep_due = now - rings->swept_at > SWEEP_MICROSECONDS;
	u64 horizon = rings->drained_at[0];

	rings->drained_at[0] = rings->drained_at[1];
	rings->drained_at[1] = clock_now(rings->clock);
	rings->busy_before = rings->busy_count;
	rings->busy_count = 0;
	if (is_sweep_due)
		rings->swept_at = now;
	for (u32 pool = 0; pool < SHARED_POOLS; pool++)
		drain_pool(&drain, pool, is_sweep_due);
	alloc_roll_advance(rings->roll, horizon, report_miss, &drain);
	return rings->busy_count;
}

void alloc_rings_finish(struct alloc_rings *rings, const struct alloc_sink *sink)
{
	struct drain drain = { rings, sink };

	alloc_roll_finish(rings->roll, rings->drained_at[1], report_miss, &drain);
}

const struct missed_programs *alloc_rings_missed(const struct alloc_rings *rings)
{
	return &rings->missed;
}
