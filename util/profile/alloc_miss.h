/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Why a program's allocations are not in a recording. The numbers are part of the stream. */
#pragma once

/* A program's name, as the kernel keeps it, with its terminator. */
#define ALLOC_NAME_SIZE 16

enum alloc_miss {
	ALLOC_MISS_NONE,
	ALLOC_MISS_NOT_LOADED,
	ALLOC_MISS_CUT_OFF,
	ALLOC_MISS_PRIVILEGED,
	ALLOC_MISS_NAMESPACE,
	ALLOC_MISS_LIBC,
	ALLOC_MISS_SANITIZER,
	ALLOC_MISS_OWN_MALLOC,
	ALLOC_MISS_PROTECTED,
	/* These end the recording of a process that may have objects. */
	ALLOC_MISS_SECCOMP,
	ALLOC_MISS_ADDRESS_SPACE,
	ALLOC_MISS_STALLED,
	ALLOC_MISS_COUNT,
};

#define ALLOC_MISS_IS_MIDWAY(miss) ((miss) >= ALLOC_MISS_SECCOMP)
