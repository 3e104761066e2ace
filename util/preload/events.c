// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/preload/events.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util/preload/shared.h"
#include "util/preload/unwind.h"

#define NAP_NANOSECONDS 200000
#define MAX_SIZE (UINT64_MAX / RING_STACKS)

/* On a page that a fork leaves zeroed, even one that runs no handlers. */
struct process {
	_Atomic uint64_t space;
	pid_t pid;
	bool is_stranger;
};

struct writer {
	struct shared_ring *ring; /* NULL if none was to be had */
	struct ring_storage *storage;
	uint64_t serial, space;
	uint64_t head, limit; /* it may write up to @limit without looking at the tail again */
};

THREAD_LOCAL struct hook_state hook_state;
static THREAD_LOCAL struct writer writer;

/* Set once, before there is a second thread: creating one allocates. */
static struct shared *shared;
static struct process *process;
static bool has_started;

static struct shared *attach(const char *text)
{
	char *end;
	int id = (int)strtol(text, &end, 10);
	struct shmid_ds status;

	if (*end != ':' || shmctl(id, IPC_STAT, &status) || status.shm_segsz != sizeof(*shared))
		return NULL;
	struct shared *found = shmat(id, NULL, 0);

	if (found == MAP_FAILED)
		return NULL;
	if (found->cookie != strtoull(end + 1, NULL, 10)) {
		shmdt(found);
		return NULL;
	}
	madvise(found, sizeof(*found), MADV_DONTDUMP);
	return found;
}

static void begin_process(void)
{
	uint64_t namespace = own_pid_namespace(), none = 0;

	process->pid = getpid();
	/* Its ids would be taken for those of other processes. */
	process->is_stranger =
		namespace && shared->pid_namespace && namespace != shared->pid_namespace;
	if (atomic_compare_exchange_strong(&process->space, &none, ++shared->serial))
		shared->strangers += process->is_stranger;
}

/* Other libraries' constructors run before ours, and may allocate. */
static void start(void)
{
	const char *text = getenv(PRELOAD_VARIABLE);

	has_started = environ;
	if (!text)
		return;
	process = mmap(NULL, sizeof(*process), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
		       -1, 0);
	if (process == MAP_FAILED || madvise(process, sizeof(*process), MADV_WIPEONFORK))
		return;
	shared = attach(text);
	if (shared)
		begin_process();
}

__attribute__((constructor)) static void start_at_load(void)
{
	int saved_errno = errno;

	hook_state.is_busy = true;
	if (!has_started)
		start();
	if (shared)
		pthread_atfork(NULL, NULL, begin_process);
	hook_state.is_busy = false;
	errno = saved_errno;
}

/* False if the recorder has gone. nanosleep() itself would be a cancellation point. */
static bool wait_for_recorder(void)
{
	if (shared->is_closed || pthread_mutex_trylock(&shared->recorder_lock) != EBUSY) {
		shared->is_closed = true;
		return false;
	}
	syscall(SYS_nanosleep, &(struct timespec){ .tv_nsec = NAP_NANOSECONDS }, NULL);
	return true;
}

static bool claim_free_ring(void)
{
	for (uint32_t i = 0; i < SHARED_RINGS; i++) {
		struct shared_ring *ring = &shared->rings[i];
		uint64_t none = 0;

		if (ring->owner ||
		    !atomic_compare_exchange_strong(&ring->owner, &none, writer.serial))
			continue;
		ring->space = writer.space;
		ring->pid = process->pid;
		ring->tid = gettid();
		writer.ring = ring;
		writer.storage = &shared->storage[i];
		for (uint32_t used = shared->rings_used; used <= i;)
			atomic_compare_exchange_weak(&shared->rings_used, &used, i + 1);
		return true;
	}
	return false;
}

static void begin_thread(void)
{
	if (!process->space)
		begin_process();
	/* A child of vfork would leave its own id in the ring of its parent's thread. */
	if (getpid() != process->pid) {
		writer = (struct writer){};
		return;
	}
	writer = (struct writer){ .serial = ++shared->serial, .space = process->space };
	if (process->is_stranger || claim_free_ring())
		return;
	shared->needs_rings = true;
	while (shared->needs_rings && wait_for_recorder())
		;
	claim_free_ring();
}

/* Whether this thread has a ring, and somebody reads it. */
static bool is_recording(void)
{
	if (!has_started)
		start();
	if (!shared || atomic_load_explicit(&shared->is_closed, memory_order_relaxed))
		return false;
	if (!writer.space || writer.space != process->space)
		begin_thread();
	if (!writer.ring && !process->is_stranger)
		shared->lost++;
	return writer.ring;
}

/* A full ring makes the thread wait, since a lost free would look like a leak. */
static bool reserve(size_t words)
{
	while (writer.head + words > writer.limit) {
		writer.limit = writer.ring->tail + RING_WORDS;
		if (writer.head + words > writer.limit && !wait_for_recorder())
			return false;
	}
	return true;
}

static void put(uint64_t word)
{
	writer.storage->words[writer.head++ % RING_WORDS] = word;
}

static void put_entry(enum ring_entry kind, uint64_t value)
{
	put((uint64_t)kind << RING_ENTRY_SHIFT | value);
}

static void commit(void)
{
	atomic_store_explicit(&writer.ring->head, writer.head, memory_order_release);
}

/* The salt keeps what was hashed for the ring's last owner, or for unloaded code, from matching. */
static uint64_t hash_stack(const uint64_t *frames, size_t depth)
{
	uint64_t hash = mix_bits(writer.serial << 32 ^ unwind_generation());

	for (size_t i = 0; i < depth; i++)
		hash = mix_bits(hash ^ frames[i]);
	return hash;
}

static void send_alloc(const void *address, size_t size)
{
	uint64_t frames[RING_MAX_FRAMES];
	size_t depth = unwind(frames, RING_MAX_FRAMES);
	uint64_t hash = hash_stack(frames, depth), slot = hash % RING_STACKS;

	if (!reserve(1 + depth + 3))
		return;
	if (writer.storage->stack_hashes[slot] != hash) {
		writer.storage->stack_hashes[slot] = hash;
		put_entry(RING_STACK, depth * RING_STACKS + slot);
		for (size_t i = 0; i < depth; i++)
			put(frames[i]);
	}
	put_entry(RING_ALLOC, shared_time(shared));
	put((uintptr_t)address);
	put((size < MAX_SIZE ? size : MAX_SIZE) * RING_STACKS + slot);
	commit();
}

void events_alloc(const void *address, size_t size)
{
	int saved_errno = errno;

	if (!address)
		return;
	hook_state.allocations++;
	if (is_recording())
		send_alloc(address, size);
	errno = saved_errno;
}

uint64_t events_time(void)
{
	return shared ? shared_time(shared) : 0;
}

void events_free_at(const void *address, uint64_t time)
{
	int saved_errno = errno;

	if (address && is_recording() && reserve(2)) {
		put_entry(RING_FREE, time ?: shared_time(shared));
		put((uintptr_t)address);
		commit();
	}
	errno = saved_errno;
}

void events_free(const void *address)
{
	events_free_at(address, 0);
}
