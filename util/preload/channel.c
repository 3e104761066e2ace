// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/preload/channel.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>

#include "util/preload/symbols.h"
#include "util/preload/windows.h"

#define NAP_NANOSECONDS 200000
#define SPIN_NANOSECONDS 20000
#define PATIENCE_NANOSECONDS UINT64_C(5000000000)
/* A nap counts for no more than this, since Ctrl-Z stops the program along with the recorder. */
#define LONGEST_NAP_NANOSECONDS 20000000

extern OPTIONAL int register_atfork(void (*prepare)(void), void (*parent)(void),
				    void (*child)(void),
				    void *library) __asm__("__register_atfork");
extern OPTIONAL pthread_t own_thread(void) __asm__("pthread_self");
extern OPTIONAL int thread_clock(pthread_t thread,
				 clockid_t *clock) __asm__("pthread_getcpuclockid");
extern OPTIONAL char is_single_threaded __asm__("__libc_single_threaded");

struct channel_state channel;
/* The vdso's, or NULL. The C library's may have been replaced by a program that fakes the time. */
static int (*read_clock)(clockid_t clock, struct timespec *now);
static uint64_t recorders_seccomp_level;
/* In fork(), where other libraries' handlers may allocate before ours has run. */
static THREAD_LOCAL bool is_forking;

static uint64_t take_number(const char **text)
{
	uint64_t number = 0;

	for (; **text >= '0' && **text <= '9'; ++*text)
		number = number * 10 + (**text - '0');
	*text += **text == ':';
	return number;
}

/* It makes only calls that the loader has just made, so no filter that let that pass forbids them.
 */
static uint64_t own_seccomp_level(void)
{
	long fd = SYSTEM_CALL(openat, AT_FDCWD, (long)SECCOMP_STATUS_FILE, O_RDONLY | O_CLOEXEC);
	struct seccomp_reader reader = {};
	char bytes[512] = "";
	long size;

	if (fd < 0)
		return UINT64_MAX;
	while ((size = SYSTEM_CALL(read, fd, (long)bytes, sizeof(bytes))) > 0)
		seccomp_read(&reader, bytes, size);
	SYSTEM_CALL(close, fd);
	return reader.level;
}

/* Keeps only the head of the pool mapped. */
static struct shared *attach(long id, uint64_t cookie, uint32_t ring_count)
{
	size_t size = pool_offset(ring_count);
	struct shmid_ds status = {};

	if (SYSTEM_CALL(shmctl, id, IPC_STAT, (long)&status) || status.shm_segsz != size)
		return NULL;
	long address = SYSTEM_CALL(shmat, id);

	if (address < 0)
		return NULL;
	if (((struct shared *)address)->cookie != cookie) {
		SYSTEM_CALL(shmdt, address);
		return NULL;
	}
	SYSTEM_CALL(munmap, address + pool_offset(0), size - pool_offset(0));
	SYSTEM_CALL(madvise, address, pool_offset(0), MADV_DONTDUMP);
	return (struct shared *)address;
}

static bool has_recorders_namespaces(void)
{
	for (size_t i = 0; i < SHARED_NAMESPACES; i++) {
		uint64_t expected = channel.shared->namespaces[i];
		struct stat status = {};

		if (!SYSTEM_CALL(newfstatat, AT_FDCWD, (long)namespace_file(i), (long)&status) &&
		    expected && status.st_ino != expected)
			return false;
	}
	return true;
}

bool channel_has_new_filter(void)
{
	uint64_t level = own_seccomp_level();

	return level != UINT64_MAX && level > recorders_seccomp_level;
}

/* glibc knows it without asking the kernel, and a thread's clock has it above three bits. */
static int32_t own_tid(void)
{
	clockid_t clock = 0;

	thread_clock(own_thread(), &clock);
	return ~(clock >> 3);
}

static void begin_process(int32_t pid)
{
	channel.process->pid = pid;
	channel.process->space = ++channel.shared->serial;
}

/* After a bare clone, glibc still has the parent's id. Only a new namespace gives a child 1. */
static void begin_child(void)
{
	if (is_forking && own_tid() != 1 &&
	    (!channel.may_change_namespace || has_recorders_namespaces())) {
		begin_process(own_tid());
	} else if (atomic_exchange(&channel.is_open, false)) {
		channel.shared->strangers++;
	}
}

/* The recorder cannot tell that exec has ended a thread, since the new program has the same ids. */
static void retire_rings(void)
{
	for (uint32_t i = 0; i < channel.shared->rings_used; i++) {
		struct shared_ring *ring = &channel.shared->rings[i];
		uint64_t owner = ring->owner;

		if (ring->tid && ring->pid == channel.process->pid)
			ring->retired = owner;
	}
}

bool channel_open(const char *address)
{
	if (!address)
		return false;
	uint64_t cookie = take_number(&address);

	recorders_seccomp_level = take_number(&address);
	/* A filter that the recorder does not have may kill the process for any of our calls. */
	if (own_seccomp_level() > recorders_seccomp_level)
		return false;
	for (size_t i = 0; i < SHARED_POOLS && !channel.shared; i++)
		channel.shared = attach((long)take_number(&address), cookie, pool_ring_count(i));
	if (!channel.shared || !has_recorders_namespaces())
		return false;
	long page = SYSTEM_CALL(mmap, 0, sizeof(struct process), PROT_READ | PROT_WRITE,
				MAP_PRIVATE | MAP_ANONYMOUS, -1);

	if (page < 0 || SYSTEM_CALL(madvise, page, sizeof(struct process), MADV_WIPEONFORK))
		return false;
	channel.process = (struct process *)page;
	begin_process((int32_t)SYSTEM_CALL(getpid, 0));
	retire_rings();
	read_clock = any_function("__vdso_clock_gettime") ?: any_function("__kernel_clock_gettime");
	channel.is_open = true;
	return true;
}

static void enter_fork(void)
{
	is_forking = true;
}

static void leave_fork(void)
{
	channel_is_followed();
	is_forking = false;
}

void channel_follow_forks(void (*in_child)(void))
{
	if (!channel_is_open() || !register_atfork)
		return;
	register_atfork(enter_fork, leave_fork, leave_fork, NULL);
	register_atfork(NULL, NULL, in_child, NULL);
}

bool channel_is_followed(void)
{
	if (channel_is_open() && !channel.process->space)
		begin_child();
	return channel_is_open();
}

uint64_t channel_time(void)
{
	struct timespec now = {};

	if (read_clock)
		read_clock(channel.shared->clock, &now);
	else
		SYSTEM_CALL(clock_gettime, channel.shared->clock, (long)&now);
	return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

static uint64_t nap(bool may_sleep)
{
	uint64_t start = channel_time();

	/* With one thread the allocator never sleeps, so a filter need not let us. */
	if (!may_sleep && &is_single_threaded && is_single_threaded) {
		while (channel_time() - start < SPIN_NANOSECONDS)
			;
	} else {
		futex_wait(&(uint32_t){ 0 }, 0, NAP_NANOSECONDS);
	}

	uint64_t length = channel_time() - start;

	return length < LONGEST_NAP_NANOSECONDS ? length : LONGEST_NAP_NANOSECONDS;
}

/* The kernel marks the word of a robust mutex when its owner dies. */
static bool has_recorder_gone(void)
{
	const volatile int *word = &channel.shared->recorder_lock.__data.__lock;

	return channel.shared->is_closed || (*word & FUTEX_OWNER_DIED);
}

static bool post(enum alloc_miss miss, const char *name)
{
	for (size_t i = 0; i < SHARED_NOTICES; i++) {
		struct notice *notice = &channel.shared->notices[i];
		uint8_t state = NOTICE_FREE;
		size_t length = 0;

		if (!atomic_compare_exchange_strong(&notice->state, &state, NOTICE_TAKEN))
			continue;
		notice->miss = miss;
		notice->pid = channel.process->pid;
		notice->time = channel_time();
		for (; name[length] && length < sizeof(notice->name) - 1; length++)
			notice->name[length] = name[length];
		notice->name[length] = '\0';
		notice->state = NOTICE_POSTED;
		return true;
	}
	return false;
}

static void close_with(enum alloc_miss miss)
{
	/* If the notice does not fit, a loss keeps this process's objects from counting as leaks.
	 */
	if (atomic_exchange(&channel.is_open, false) && !post(miss, ""))
		channel.shared->lost++;
}

bool channel_wait(const struct shared_ring *ring, uint64_t *waited)
{
	if (has_recorder_gone())
		channel.is_open = false;
	if (*waited > PATIENCE_NANOSECONDS)
		channel.shared->is_stalled = true;
	if (channel.shared->is_stalled)
		close_with(ALLOC_MISS_STALLED);
	if (!channel_is_open())
		return false;
	*waited += nap(ring && ring->may_sleep);
	return true;
}

void channel_notify(enum alloc_miss miss, const char *name)
{
	for (uint64_t waited = 0; !post(miss, name) && channel_wait(NULL, &waited);)
		;
}

void channel_give_up(enum alloc_miss miss)
{
	channel_notify(miss, "");
	channel.is_open = false;
}

static struct shared_ring *take_free_ring(uint64_t serial)
{
	struct shared *shared = channel.shared;

	for (uint32_t i = 0; i < shared->ring_count; i++) {
		struct shared_ring *ring = &shared->rings[i];
		uint64_t none = 0;

		if (ring->owner || !atomic_compare_exchange_strong(&ring->owner, &none, serial))
			continue;
		ring->may_sleep = false;
		ring->space = channel.process->space;
		ring->pid = channel.process->pid;
		ring->tid = own_tid();
		for (uint32_t used = shared->rings_used; used <= i;)
			atomic_compare_exchange_weak(&shared->rings_used, &used, i + 1);
		return ring;
	}
	return NULL;
}

struct shared_ring *channel_claim_ring(uint64_t serial, struct ring_storage **storage)
{
	struct shared *shared = channel.shared;
	struct shared_ring *ring = take_free_ring(serial);
	uint64_t waited = 0;

	if (!ring) {
		shared->needs_rings = true;
		while (shared->needs_rings) {
			if (!channel_wait(NULL, &waited))
				return NULL;
		}
		ring = take_free_ring(serial);
	}
	if (!ring)
		return NULL;
	*storage = windows_map(shared, ring - shared->rings);
	if (*storage)
		return ring;
	ring->tid = 0;
	ring->owner = 0;
	channel_give_up(ALLOC_MISS_ADDRESS_SPACE);
	return NULL;
}
