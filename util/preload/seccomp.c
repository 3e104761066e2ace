// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A seccomp filter may kill the process for a system call that only this library makes. So the
 * recording ends just before a filter is installed, and also before the clock is forbidden.
 */
#include <linux/prctl.h>
#include <linux/seccomp.h>

#include "util/preload/hooks.h"

/* Both are variadic, which on x86-64 and arm64 passes words in the same places. */
EXPORT int prctl(int option, long a, long b, long c, long d);
EXPORT long syscall(long number, long a, long b, long c, long d, long e, long f);

/* libseccomp finds out what the kernel offers with calls that must fail, such as for no filter. */
static bool confines(long number, int operation, long a, long b)
{
	if (number == SYS_seccomp)
		return (operation == SECCOMP_SET_MODE_STRICT && !(int)a) ||
		       (operation == SECCOMP_SET_MODE_FILTER && b);
	if (number == SYS_prctl && operation == PR_SET_SECCOMP)
		return (int)a == SECCOMP_MODE_STRICT || b;
	return number == SYS_prctl && operation == PR_SET_TSC && (int)a == PR_TSC_SIGSEGV;
}

static void before_call(long number, int operation, long a, long b)
{
	hooks_prepare();
	if (!confines(number, operation, a, b))
		return;
	/* A child of vfork ends its parent's recording too, as they share the library's state. */
	if (channel_is_own_process() || channel_is_open())
		channel_give_up(ALLOC_MISS_SECCOMP);
}

int prctl(int option, long a, long b, long c, long d)
{
	before_call(SYS_prctl, option, a, b);
	return NEXT(prctl)(option, a, b, c, d);
}

long syscall(long number, long a, long b, long c, long d, long e, long f)
{
	before_call(number, (int)a, b, c);
	return NEXT(syscall)(number, a, b, c, d, e, f);
}
