/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the library has in place of a C library. It links to none, since it is loaded into programs
 * built for any: musl, an older glibc, or one that a sanitizer has taken over. Calling the kernel
 * directly also leaves errno alone, and makes no cancellation point.
 *
 * A seccomp filter can be installed unseen, and may kill for any call. So once the program runs,
 * malloc and fork make only calls that glibc's allocator makes too: mremap and munmap for a new
 * thread or child, and futex. The first thread needs none while it is alone on its own stack.
 */
#pragma once

#include <linux/futex.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>

#define EXPORT __attribute__((visibility("default")))
/* NULL in a process that does not have it. */
#define OPTIONAL __attribute__((weak, visibility("default")))
/* Other models may call malloc on a thread's first access. */
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
#define COUNT_OF(array) (sizeof(array) / sizeof(*(array)))

/* Returns the result, or an errno negated. Arguments that are left out are 0. */
#define SYSTEM_CALL(name, ...) system_call(SYS_##name, (const long[6]){ __VA_ARGS__ })

long system_call(long number, const long arguments[6]);

/* Sleep for up to @nanoseconds if *@word is @value. Returns -EFAULT if it cannot be read. */
static inline long futex_wait(const void *word, uint32_t value, long nanoseconds)
{
	return SYSTEM_CALL(futex, (long)word, FUTEX_WAIT_PRIVATE, value,
			   (long)&(struct timespec){ .tv_nsec = nanoseconds });
}

/* What follows @prefix in @text, or NULL if it does not start so. */
const char *text_after(const char *text, const char *prefix);
bool text_equal(const char *a, const char *b);

/* The process's environment; NULL until the C library has started. */
char **own_environment(void);
/* The value of a variable, or NULL. @prefix is its name and "=". */
const char *environment_value(char *const *environment, const char *prefix);
