// SPDX-License-Identifier: GPL-2.0-or-later
/* The malloc family, passed on to whichever allocator the program would have had. */
#include <dlfcn.h>
#include <malloc.h>
#include <stdlib.h>

#include "util/preload/events.h"
#include "util/preload/unwind.h"

/* Since glibc 2.34, a dlsym() that succeeds does not allocate. */
#define NEXT(name)                                                                                 \
	({                                                                                         \
		static __typeof__(name) *_Atomic next;                                             \
		__typeof__(name) *found = next;                                                    \
                                                                                                   \
		if (!found)                                                                        \
			next = found = (__typeof__(name) *)dlsym(RTLD_NEXT, #name);                \
		found;                                                                             \
	})

/* Returns whether this is the program's own call, and not one nested in another. */
static bool enter(void)
{
	bool was_busy = hook_state.is_busy;

	hook_state.is_busy = true;
	return !was_busy;
}

static void *leave(bool is_outermost, void *address, size_t size)
{
	if (is_outermost) {
		events_alloc(address, size);
		hook_state.is_busy = false;
	}
	return address;
}

/* The parameters cannot have the reserved names that libc's headers give them. */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

/* NOLINTBEGIN(bugprone-macro-parentheses): the lists come with theirs. */
#define ALLOCATOR(name, parameters, arguments, bytes)                                              \
	EXPORT void *name parameters                                                               \
	{                                                                                          \
		bool is_outermost = enter();                                                       \
                                                                                                   \
		return leave(is_outermost, NEXT(name) arguments, bytes);                           \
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
	bool is_outermost = enter();
	int code = NEXT(posix_memalign)(result, alignment, size);

	leave(is_outermost, code ? NULL : *result, size);
	return code;
}

/* libc's reallocarray() comes here too. */
EXPORT void *realloc(void *old, size_t size)
{
	bool is_outermost = enter();
	uint64_t time = events_time();
	void *address = NEXT(realloc)(old, size);

	/* With a size of 0, NULL is no failure. */
	if (is_outermost && (address || !size))
		events_free_at(old, time);
	return leave(is_outermost, address, size);
}

EXPORT void free(void *address)
{
	bool is_outermost = enter();

	if (is_outermost && address != hook_state.announced)
		events_free(address);
	NEXT(free)(address);
	leave(is_outermost, NULL, 0);
}

/* Other code may now be loaded at the same addresses. */
EXPORT int dlclose(void *handle)
{
	int result = NEXT(dlclose)(handle);

	unwind_forget();
	return result;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
