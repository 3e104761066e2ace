// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/allocs/alloc_pools.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>

#include "util/base/error.h"
#include "util/base/ints.h"

/* Each pool counts from its own start, so a process that execs into another gets a new space. */
#define SERIALS_SHIFT 28

static struct shared *create_segment(size_t size, int *id, GError **error)
{
	*id = shmget(IPC_PRIVATE, size, IPC_CREAT | SHM_NORESERVE | 0600);

	struct shared *shared = *id < 0 ? MAP_FAILED : shmat(*id, NULL, 0);

	if (shared == MAP_FAILED)
		error_set(
			error,
			"cannot share %zu MiB of address space for --allocs: %s; see ipcs -l and ulimit -v",
			size >> 20, g_strerror(errno));
	/* Linux lets others attach until the last has detached, and so nothing is left behind. */
	if (*id >= 0)
		shmctl(*id, IPC_RMID, NULL);
	return shared == MAP_FAILED ? NULL : shared;
}

static void take_lock(pthread_mutex_t *lock)
{
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
	pthread_mutex_init(lock, &attributes);
	pthread_mutexattr_destroy(&attributes);
	pthread_mutex_lock(lock);
}

/* Without /proc, the library cannot tell its own either, and must not hold that against it. */
static u64 seccomp_level_in(const char *path)
{
	g_autofree char *status = NULL;
	struct seccomp_reader reader = {};
	gsize size;

	if (!g_file_get_contents(path, &status, &size, NULL))
		return UINT64_MAX;
	seccomp_read(&reader, status, size);
	return reader.level;
}

bool alloc_pools_open(struct alloc_pools *pools, clockid_t clock, GError **error)
{
	u64 cookie = (u64)g_random_int() << 32 | g_random_int();
	struct stat status;

	pools->seccomp_level = seccomp_level_in(SECCOMP_STATUS_FILE);
	for (size_t i = 0; i < SHARED_POOLS; i++) {
		struct shared *shared =
			create_segment(pool_offset(pool_ring_count(i)), &pools->ids[i], error);

		if (!shared)
			return false;
		pools->heads[i] = shared;
		shared->cookie = cookie;
		shared->clock = clock;
		shared->ring_count = pool_ring_count(i);
		shared->serial = i << SERIALS_SHIFT;
		for (size_t j = 0; j < SHARED_NAMESPACES; j++)
			shared->namespaces[j] =
				stat(namespace_file(j), &status) ? 0 : status.st_ino;
		take_lock(&shared->recorder_lock);
	}
	return true;
}

void alloc_pools_close(struct alloc_pools *pools)
{
	for (size_t i = 0; i < SHARED_POOLS && pools->heads[i]; i++) {
		pools->heads[i]->is_closed = true;
		pthread_mutex_unlock(&pools->heads[i]->recorder_lock);
		shmdt(pools->heads[i]);
	}
}

char *alloc_pools_address(const struct alloc_pools *pools)
{
	GString *text = g_string_new(NULL);

	g_string_printf(text, "%" PRIu64 ":%" PRIu64, pools->heads[0]->cookie,
			pools->seccomp_level);
	for (size_t i = 0; i < SHARED_POOLS; i++)
		g_string_append_printf(text, ":%d", pools->ids[i]);
	return g_string_free(text, FALSE);
}

bool alloc_pools_may_be_confined(const struct alloc_pools *pools, int32_t tid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/status", tid);
	u64 level = seccomp_level_in(path);

	return level == UINT64_MAX || level > pools->seccomp_level;
}
