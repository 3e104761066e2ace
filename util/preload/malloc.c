// SPDX-License-Identifier: GPL-2.0-or-later
/* The malloc family, passed on to whichever allocator the program would have had. */
#include <dlfcn.h>
#include <malloc.h>
#include <stdlib.h>

#include "util/preload/hooks.h"
#include "util/preload/symbols.h"
#include "util/preload/unwind.h"

/* The parameters cannot have the reserved names that libc's headers give them. */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

/* NOLINTBEGIN(bugprone-macro-parentheses): the lists come with theirs. */
#define ALLOCATOR(name, parameters, arguments, bytes)                                              \
	EXPORT void *name parameters                                                               \
	{                                                                                          \
		if (!hook_enter())                                                                 \
			return NEXT(name) arguments;                                               \
		return hook_leave(NEXT(name) arguments, bytes);                                    \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

ALLOCATOR(malloc, (size_t size), (size), size)
ALLOCATOR(calloc, (size_t count, size_t size), (count, size), (count * size))
ALLOCATOR(aligned_alloc, (size_t alignment, size_t size), (alignment, size), size)
ALLOCATOR(memalign, (size_t alignment, size_t size), (alignment, size), size)
ALLOCATOR(valloc, (size_t size), (size), size)
ALLOCATOR(pvalloc, (size_t size), (size), size)

EXPORT int posix_memalign(void **result, size_t alignment, size_t size)
{
	if (!hook_enter())
		return NEXT(posix_memalign)(result, alignment, size);
	int code = NEXT(posix_memalign)(result, alignment, size);

	hook_leave(code ? NULL : *result, size);
	return code;
}

/* libc's reallocarray() comes here too. */
EXPORT void *realloc(void *old, size_t size)
{
	if (!hook_enter())
		return NEXT(realloc)(old, size);
	uint64_t time = channel_time();

	return hook_leave_realloc(old, time, NEXT(realloc)(old, size), size);
}

EXPORT void free(void *address)
{
	if (!hook_enter()) {
		NEXT(free)(address);
		return;
	}
	events_free(address);
	NEXT(free)(address);
	hook_leave(NULL, 0);
}

/* Other code may now be loaded at the same addresses. */
EXPORT int dlclose(void *handle)
{
	hooks_prepare();
	/* Before glibc 2.34 it is in libdl, which may have come with a plugin. */
	if (!next_functions.dlclose)
		next_functions.dlclose = next_function("dlclose");
	int result = NEXT(dlclose)(handle);

	unwind_forget();
	return result;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
