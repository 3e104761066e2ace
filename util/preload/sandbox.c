// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A seccomp filter may forbid even the few system calls that this library still makes. So the
 * recording ends just before a filter is installed, and also before the clock is forbidden.
 */
#include "util/preload/sandbox.h"

#include <linux/prctl.h>
#include <linux/seccomp.h>

#include "util/preload/hooks.h"
#include "util/preload/redirect.h"

/* Each with the system call that it makes, and that call's first three arguments. */
#define WATCHED_FUNCTIONS(X)                                                                       \
	X(prctl, SYS_prctl, a, b, c)                                                               \
	X(syscall, a, b, c, d)                                                                     \
	X(unshare, SYS_unshare, a, b, c)                                                           \
	X(setns, SYS_setns, a, b, c)

/* x86-64 and arm64 pass words in the same places, whatever the prototype. */
#define WORDS long a, long b, long c, long d, long e, long f, long g
typedef long word_function(WORDS);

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

static void before_call(long number, long operation, long a, long b)
{
	hooks_prepare();
	if (number == SYS_unshare || number == SYS_setns)
		channel.may_change_namespace = true;
	/* A child of vfork ends its parent's recording too, as they share the library's state. */
	if (confines(number, (int)operation, a, b) && channel_is_followed())
		channel_give_up(ALLOC_MISS_SECCOMP);
}

/* The second goes straight to the C library, since the next of the first may be what calls it. */
#define DEFINE_HOOKS(name, ...)                                                                    \
	static void *target_##name;                                                                \
	EXPORT word_function exported_##name __asm__(#name);                                       \
	long exported_##name(WORDS)                                                                \
	{                                                                                          \
		before_call(__VA_ARGS__);                                                          \
		return ((word_function *)next_functions.name)(a, b, c, d, e, f, g);                \
	}                                                                                          \
	static long by_handle_##name(WORDS)                                                        \
	{                                                                                          \
		before_call(__VA_ARGS__);                                                          \
		return ((word_function *)target_##name)(a, b, c, d, e, f, g);                      \
	}
#define LIST_HOOK(name, ...) { #name, by_handle_##name, &target_##name },

WATCHED_FUNCTIONS(DEFINE_HOOKS)

void sandbox_hook_handles(void)
{
	static const struct redirection list[] = { WATCHED_FUNCTIONS(LIST_HOOK) };
	const struct link_map *libc = find_definer(first_object(), "gnu_get_libc_version");

	for (size_t i = 0; libc && i < COUNT_OF(list); i++)
		redirect_symbol(libc, &list[i]);
}
