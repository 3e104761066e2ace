/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The memory that the recorder shares with every process of its command. Each thread that allocates
 * claims a ring, which it alone writes and the recorder alone reads. What a thread has committed is
 * safe whether it then exits, execs or is killed. This layout is private to one build; what goes
 * into a file is in util/profile/alloc_stream.h.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>
#include <time.h>

#define PRELOAD_LIBRARY "libdatatype-prof-allocs.so"
/* "ID:COOKIE": a System V segment, which unlike a descriptor the program cannot close. */
#define PRELOAD_VARIABLE "DATATYPE_PROF_ALLOCS"

#define SHARED_RINGS 1024
#define RING_WORDS 65536
#define RING_STACKS 8192
#define RING_MAX_FRAMES 64

/* An entry's first word has one of these in its top bits. */
enum ring_entry {
	RING_ALLOC = 1, /* time; then the address; then size * RING_STACKS + the stack's slot */
	RING_FREE,	/* time; then the address */
	RING_STACK,	/* depth * RING_STACKS + slot; then that many return addresses */
};

#define RING_ENTRY_SHIFT 62

struct shared_ring {
	/* The serial of the thread that has it, or 0. The rest is valid once @head is not 0. */
	_Alignas(64) _Atomic uint64_t owner;
	uint64_t space; /* the serial of the address space, which fork and exec make anew */
	int32_t pid, tid;
	_Atomic uint64_t head;		    /* words written */
	_Alignas(64) _Atomic uint64_t tail; /* words read */
};

struct ring_storage {
	uint64_t stack_hashes[RING_STACKS]; /* the writer's: what each slot was last defined as */
	uint64_t words[RING_WORDS];
};

struct shared {
	uint64_t cookie; /* random, as in another IPC namespace the id is some other segment's */
	uint64_t pid_namespace;
	clockid_t clock;
	/* Robust, and held while recording, so that nobody waits for a recorder that has died. */
	pthread_mutex_t recorder_lock;
	_Atomic bool is_closed;

	_Alignas(64) _Atomic uint64_t serial;
	_Atomic uint32_t rings_used; /* those from here on have never been claimed */
	_Atomic bool needs_rings;    /* the recorder clears it once it has freed what it can */
	_Atomic uint64_t lost;	     /* events of threads that found no ring */
	_Atomic uint64_t strangers;  /* processes left out for being in another pid namespace */

	struct shared_ring rings[SHARED_RINGS];
	struct ring_storage storage[SHARED_RINGS];
};

/* What identifies the caller's pid namespace, or 0 without /proc. */
static inline uint64_t own_pid_namespace(void)
{
	struct stat status;

	return stat("/proc/self/ns/pid", &status) ? 0 : status.st_ino;
}

static inline uint64_t shared_time(const struct shared *shared)
{
	struct timespec now;

	clock_gettime(shared->clock, &now);
	return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}
