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
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#include "util/profile/alloc_miss.h"

#define PRELOAD_LIBRARY "libdatatype-prof-allocs.so"
/*
 * "COOKIE:LEVEL:ID:ID:ID": the recorder's seccomp level, and a System V segment for each pool,
 * which unlike a descriptor the program cannot close.
 */
#define PRELOAD_VARIABLE "DATATYPE_PROF_ALLOCS"

#define SHARED_POOLS 3
#define SHARED_RINGS 1024 /* in the largest pool */
#define SHARED_NOTICES 1024
#define SHARED_NAMESPACES 2
#define LARGEST_PAGE 65536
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
	/* The serial of the thread that has it, or 0.  */
	_Alignas(64) _Atomic uint64_t owner;
	uint64_t space; /* the serial of the address space, which fork and exec make anew */
	_Atomic int32_t pid, tid; /* @tid is set last, and is 0 in a free ring */
	_Atomic uint64_t retired; /* equal to @owner once its process has become another program */
	_Atomic uint64_t head;	  /* words written */
	_Alignas(64) _Atomic uint64_t tail; /* words read */
	/* CPUs were short at the last read, and the thread had no seccomp filter of its own. */
	_Atomic bool may_sleep;
};

struct ring_storage {
	uint64_t stack_hashes[RING_STACKS]; /* the writer's: what each slot was last defined as */
	uint64_t words[RING_WORDS];
};

enum notice_state {
	NOTICE_FREE,
	NOTICE_TAKEN,
	NOTICE_POSTED
};

/* Each program sends one as it starts, and another if it has to give up. */
struct notice {
	_Atomic uint8_t state;
	uint8_t miss; /* enum alloc_miss */
	int32_t pid;
	uint64_t time;
	char name[ALLOC_NAME_SIZE]; /* if not empty, it is about a program that @pid is starting */
};

/* The head of a pool. The storage of its rings follows, each at its pool_offset(). */
struct shared {
	uint64_t cookie; /* random, as in another IPC namespace the id is some other segment's */
	uint64_t namespaces[SHARED_NAMESPACES]; /* the inodes of the recorder's, or 0 */
	uint32_t ring_count;
	clockid_t clock;
	/* Robust, and held while recording, so that nobody waits for a recorder that has died. */
	pthread_mutex_t recorder_lock;
	_Atomic bool is_closed;

	_Alignas(64) _Atomic uint64_t serial;
	_Atomic uint32_t rings_used; /* those from here on have never been claimed */
	_Atomic bool needs_rings;    /* the recorder clears it once it has freed what it can */
	_Atomic bool is_stalled;     /* one has waited in vain, so others need not; cleared too */
	_Atomic uint64_t lost;	     /* events of threads that found no ring */
	_Atomic uint64_t strangers;  /* forks left out since their ids are not known */

	struct notice notices[SHARED_NOTICES];
	struct shared_ring rings[SHARED_RINGS];
};

_Static_assert(sizeof(struct ring_storage) % LARGEST_PAGE == 0, "rings are mapped one by one");

/*
 * A segment can only be attached whole, if just for a moment. So a process takes the first pool
 * that its limit on address space allows: 576 MiB, 72 MiB or 9 MiB.
 */
static inline uint32_t pool_ring_count(size_t pool)
{
	return SHARED_RINGS >> 3 * pool;
}

static inline size_t pool_offset(uint32_t ring)
{
	return (sizeof(struct shared) / LARGEST_PAGE + 1) * LARGEST_PAGE +
	       ring * sizeof(struct ring_storage);
}

/* In another of these, a process's ids or times would be taken for the recorder's. */
static inline const char *namespace_file(size_t index)
{
	return index ? "/proc/self/ns/time" : "/proc/self/ns/pid";
}

#define SECCOMP_STATUS_FILE "/proc/thread-self/status"

/* The level is the sum of the lines Seccomp and Seccomp_filters. Each new filter raises it. */
struct seccomp_reader {
	uint64_t level, number;
	size_t column;
	bool is_other_line;
};

static inline void seccomp_read(struct seccomp_reader *reader, const char *bytes, size_t size)
{
	static const char key[] = "Seccomp";

	for (const char *at = bytes; at < bytes + size; at++) {
		if (*at == '\n') {
			reader->level += reader->is_other_line ? 0 : reader->number;
			*reader = (struct seccomp_reader){ reader->level };
		} else if (reader->column < sizeof(key) - 1) {
			reader->is_other_line |= *at != key[reader->column++];
		} else if (*at >= '0' && *at <= '9') {
			reader->number = reader->number * 10 + (*at - '0');
		}
	}
}
