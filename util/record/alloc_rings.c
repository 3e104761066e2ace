// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/alloc_rings.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/shm.h>

#include "util/base/error.h"
#include "util/preload/shared.h"
#include "util/profile/alloc_stream.h"

/* A reader holds one batch of each thread at a time. */
#define BATCH_SIZE 16384
#define SWEEP_MICROSECONDS 100000
#define BUSY_WORDS (RING_WORDS / 32)

G_STATIC_ASSERT(SHARED_RINGS < ALLOC_MAX_STREAMS && RING_STACKS <= ALLOC_MAX_SLOTS &&
		RING_MAX_FRAMES <= ALLOC_MAX_FRAMES);

struct alloc_rings {
	struct shared *shared;
	int id;
	u64 sequences[SHARED_RINGS];
	u64 reported_lost;
	gint64 swept_at;
};

/* The batch that is being filled. */
struct drain {
	const struct event *event;
	struct scan *scan;
	GByteArray *records;
	u32 pid, tid;
	u64 first_time; /* 0 until it has a timed operation */
	struct alloc_batch batch;
	u8 *end;
	u8 bytes[BATCH_SIZE + 2 * ALLOC_MAX_OP_SIZE];
};

struct alloc_rings *alloc_rings_create(clockid_t clock, GError **error)
{
	int id = shmget(IPC_PRIVATE, sizeof(struct shared), IPC_CREAT | SHM_NORESERVE | 0600);
	struct shared *shared = id < 0 ? MAP_FAILED : shmat(id, NULL, 0);
	pthread_mutexattr_t attributes;

	if (shared == MAP_FAILED)
		error_set(
			error,
			"cannot share %zu MiB of address space for --allocs: %s; see ipcs -l and ulimit -v",
			sizeof(*shared) >> 20, g_strerror(errno));
	/* Linux lets others attach until the last has detached, and so nothing is left behind. */
	if (id >= 0)
		shmctl(id, IPC_RMID, NULL);
	if (shared == MAP_FAILED)
		return NULL;
	shared->cookie = (u64)g_random_int() << 32 | g_random_int();
	shared->pid_namespace = own_pid_namespace();
	shared->clock = clock;
	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
	pthread_mutex_init(&shared->recorder_lock, &attributes);
	pthread_mutexattr_destroy(&attributes);
	pthread_mutex_lock(&shared->recorder_lock);

	struct alloc_rings *rings = g_new0(struct alloc_rings, 1);

	rings->shared = shared;
	rings->id = id;
	return rings;
}

void alloc_rings_destroy(struct alloc_rings *rings)
{
	if (!rings)
		return;
	rings->shared->is_closed = true;
	pthread_mutex_unlock(&rings->shared->recorder_lock);
	shmdt(rings->shared);
	g_free(rings);
}

char *alloc_rings_address(const struct alloc_rings *rings)
{
	return g_strdup_printf("%d:%" PRIu64, rings->id, rings->shared->cookie);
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
	records_add_raw_sample(drain->records, drain->event, drain->pid, drain->tid,
			       drain->first_time, drain->bytes, drain->end - drain->bytes);
	drain->batch.sequence++;
	begin_batch(drain);
}

static void add_op(struct drain *drain, const struct alloc_op *op)
{
	bool is_timed = op->kind != ALLOC_OP_STACK;

	if (is_timed && !drain->first_time)
		drain->first_time = drain->batch.time = op->time;
	drain->end = alloc_batch_write_op(&drain->batch, op, drain->end);
	drain->scan->totals.allocations += op->kind == ALLOC_OP_ALLOC;
	for (u32 i = 0; !is_timed && i < op->depth; i++)
		hits_add_address(drain->scan->hits, drain->pid, op->frames[i]);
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
static u64 drain_ring(struct alloc_rings *rings, u32 index, struct drain *drain)
{
	struct shared_ring *ring = &rings->shared->rings[index];
	u64 head = ring->head, tail = ring->tail, at = tail;
	bool is_sound = head - tail <= RING_WORDS;
	struct alloc_op op;

	if (head == tail)
		return 0;
	drain->pid = ring->pid;
	drain->tid = ring->tid;
	drain->batch = (struct alloc_batch){ index, rings->sequences[index], ring->space };
	begin_batch(drain);
	for (op.kind = ALLOC_OP_END; is_sound && at != head;) {
		is_sound = read_entry(rings->shared->storage[index].words, &at, &op) &&
			   at - tail <= head - tail;
		if (is_sound)
			add_op(drain, &op);
	}
	end_batch(drain);
	/* A gap in the sequence tells readers to trust none of the stacks before it. */
	rings->sequences[index] = drain->batch.sequence + !is_sound;
	rings->shared->lost += !is_sound;
	ring->tail = head;
	return head - tail;
}

/* Threads free things until their last instruction, so only the kernel can say that one is done. */
static void free_ring_if_unused(struct alloc_rings *rings, u32 index, struct drain *drain)
{
	struct shared_ring *ring = &rings->shared->rings[index];

	if (!ring->head || !tgkill(ring->pid, ring->tid, 0) || errno != ESRCH)
		return;
	drain_ring(rings, index, drain);
	rings->sequences[index] = 0;
	ring->head = ring->tail = 0;
	ring->owner = 0;
}

static void report_losses(struct alloc_rings *rings, struct drain *drain)
{
	u64 lost = rings->shared->lost - rings->reported_lost;

	if (!lost)
		return;
	rings->reported_lost += lost;
	drain->scan->totals.lost_allocations += lost;
	drain->pid = drain->tid = 0;
	drain->batch = (struct alloc_batch){ .stream = SHARED_RINGS };
	begin_batch(drain);
	add_op(drain, &(struct alloc_op){ ALLOC_OP_LOST, .time = shared_time(rings->shared),
					  .size = lost });
	end_batch(drain);
}

bool alloc_rings_drain(struct alloc_rings *rings, const struct event *event, struct scan *scan,
		       GByteArray *records)
{
	struct shared *shared = rings->shared;
	struct drain drain = { event, scan, records };
	gint64 now = g_get_monotonic_time();
	bool is_asked = shared->needs_rings, is_busy = false;
	bool sweeps = is_asked || now - rings->swept_at > SWEEP_MICROSECONDS;
	u32 used = shared->rings_used;

	for (u32 i = 0; i < MIN(used, SHARED_RINGS); i++) {
		is_busy |= drain_ring(rings, i, &drain) > BUSY_WORDS;
		if (sweeps)
			free_ring_if_unused(rings, i, &drain);
	}
	if (sweeps)
		rings->swept_at = now;
	if (is_asked)
		shared->needs_rings = false;
	report_losses(rings, &drain);
	return is_busy;
}

bool alloc_rings_were_found(const struct alloc_rings *rings)
{
	return rings->shared->serial;
}

u64 alloc_rings_strangers(const struct alloc_rings *rings)
{
	return rings->shared->strangers;
}
