// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/preload/allocators.h"

#include <string.h>

#include "util/preload/hooks.h"
#include "util/preload/redirect.h"

/* Each takes up to five words in registers, and returns one or none. Here they are a to e. */
#define WORDS size_t a, size_t b, size_t c, size_t d, size_t e
#define CALL(name) ((void *(*)(WORDS))target_##name)(a, b, c, d, e)

#define HOOK(name)                                                                                 \
	static void *target_##name;                                                                \
	static void *hook_##name(WORDS)

#define RECORDED(name)                                                                             \
	static void *record_##name(WORDS);                                                         \
	HOOK(name)                                                                                 \
	{                                                                                          \
		return hook_enter() ? record_##name(a, b, c, d, e) : CALL(name);                   \
	}                                                                                          \
	static void *record_##name(WORDS)

#define ALLOCATES(name, bytes)                                                                     \
	RECORDED(name)                                                                             \
	{                                                                                          \
		return hook_leave(CALL(name), bytes);                                              \
	}

/* It returns a string, or NULL. It has allocated that if @is_new holds. */
#define COPIES(name, is_new)                                                                       \
	RECORDED(name)                                                                             \
	{                                                                                          \
		char *text = CALL(name);                                                           \
                                                                                                   \
		hook_leave((is_new) ? text : NULL, text ? strlen(text) + 1 : 0);                   \
		return text;                                                                       \
	}

/* As posix_memalign() does. */
#define STORES(name, bytes)                                                                        \
	RECORDED(name)                                                                             \
	{                                                                                          \
		void *code = CALL(name);                                                           \
                                                                                                   \
		hook_leave((int)(intptr_t)code ? NULL : *(void **)a, bytes);                       \
		return code;                                                                       \
	}

#define REALLOCATES(name, bytes)                                                                   \
	RECORDED(name)                                                                             \
	{                                                                                          \
		uint64_t time = channel_time();                                                    \
                                                                                                   \
		return hook_leave_realloc((void *)a, time, CALL(name), bytes);                     \
	}

/* As reallocf() does: it frees the old block even if it fails. */
#define REPLACES(name, bytes)                                                                      \
	RECORDED(name)                                                                             \
	{                                                                                          \
		events_free((void *)a);                                                            \
		return hook_leave(CALL(name), bytes);                                              \
	}

/* xallocx() resizes in place, to @least bytes or more, and returns the size that it came to. */
#define RESIZES(name, least)                                                                       \
	RECORDED(name)                                                                             \
	{                                                                                          \
		size_t size = (size_t)CALL(name);                                                  \
		void *resized = size >= (least) ? (void *)a : NULL;                                \
                                                                                                   \
		events_free(resized);                                                              \
		hook_leave(resized, size - (least) < c ? size : (least) + c);                      \
		return (void *)size;                                                               \
	}

#define FREES(name, unused)                                                                        \
	RECORDED(name)                                                                             \
	{                                                                                          \
		events_free((void *)a);                                                            \
		CALL(name);                                                                        \
		return hook_leave(NULL, 0);                                                        \
	}

/* It may throw, so no state is held across it. It is sent unless a hook beneath it has done so. */
#define THROWS(name, bytes)                                                                        \
	HOOK(name)                                                                                 \
	{                                                                                          \
		hook_state.latest = NULL;                                                          \
		void *address = CALL(name);                                                        \
                                                                                                   \
		if (address != hook_state.latest && hook_enter())                                  \
			hook_leave(address, bytes);                                                \
		return address;                                                                    \
	}

/* A product that overflows makes the call fail, which must not look like a request for 0 bytes. */
static size_t product(size_t count, size_t size)
{
	size_t bytes;

	return __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes;
}

/* The formatter would run these tables together. */
/* clang-format off */
#define MALLOC_FAMILY(X, prefix)                                                                   \
	X(ALLOCATES, prefix##malloc, a)                                                            \
	X(ALLOCATES, prefix##calloc, product(a, b))                                                \
	X(ALLOCATES, prefix##aligned_alloc, b)                                                     \
	X(ALLOCATES, prefix##memalign, b)                                                          \
	X(ALLOCATES, prefix##valloc, a)                                                            \
	X(ALLOCATES, prefix##pvalloc, a)                                                           \
	X(STORES, prefix##posix_memalign, c)                                                       \
	X(REALLOCATES, prefix##realloc, b)                                                         \
	X(FREES, prefix##free, 0)

/* libc's own call malloc and free, but an allocator's need not. */
#define LIBC_EXTRAS(X, prefix)                                                                     \
	X(REALLOCATES, prefix##reallocarray, product(b, c))                                        \
	X(REPLACES, prefix##reallocf, b)                                                           \
	X(COPIES, prefix##strdup, true)                                                            \
	X(COPIES, prefix##strndup, true)                                                           \
	X(COPIES, prefix##realpath, !b)                                                            \
	X(FREES, prefix##cfree, 0)                                                                 \
	X(FREES, prefix##free_sized, 0)                                                            \
	X(FREES, prefix##free_aligned_sized, 0)

/* The names are the Itanium ABI's: nw and dl are for one object, na and da for an array. */
#define OPERATORS(X, new, delete)                                                                  \
	X(THROWS, new##m, a)                                                                       \
	X(THROWS, new##mRKSt9nothrow_t, a)                                                         \
	X(THROWS, new##mSt11align_val_t, a)                                                        \
	X(THROWS, new##mSt11align_val_tRKSt9nothrow_t, a)                                          \
	X(FREES, delete##Pv, 0)                                                                    \
	X(FREES, delete##Pvm, 0)                                                                   \
	X(FREES, delete##PvRKSt9nothrow_t, 0)                                                      \
	X(FREES, delete##PvSt11align_val_t, 0)                                                     \
	X(FREES, delete##PvmSt11align_val_t, 0)                                                    \
	X(FREES, delete##PvSt11align_val_tRKSt9nothrow_t, 0)

#define JEMALLOC(X, prefix)                                                                        \
	X(ALLOCATES, prefix##mallocx, a)                                                           \
	X(REALLOCATES, prefix##rallocx, b)                                                         \
	X(RESIZES, prefix##xallocx, b)                                                             \
	X(FREES, prefix##dallocx, 0)                                                               \
	X(FREES, prefix##sdallocx, 0)

#define TCMALLOC_OPERATORS(X, new, delete)                                                         \
	X(THROWS, new, a)                                                                          \
	X(THROWS, new##_nothrow, a)                                                                \
	X(THROWS, new##_aligned, a)                                                                \
	X(THROWS, new##_aligned_nothrow, a)                                                        \
	X(FREES, delete, 0)                                                                        \
	X(FREES, delete##_sized, 0)                                                                \
	X(FREES, delete##_nothrow, 0)                                                              \
	X(FREES, delete##_aligned, 0)                                                              \
	X(FREES, delete##_sized_aligned, 0)                                                        \
	X(FREES, delete##_aligned_nothrow, 0)

#define TCMALLOC(X)                                                                                \
	MALLOC_FAMILY(X, tc_)                                                                      \
	TCMALLOC_OPERATORS(X, tc_new, tc_delete)                                                   \
	TCMALLOC_OPERATORS(X, tc_newarray, tc_deletearray)                                         \
	X(ALLOCATES, tc_malloc_skip_new_handler, a)                                                \
	X(FREES, tc_cfree, 0)                                                                      \
	X(FREES, tc_free_sized, 0)

#define MIMALLOC_ALIGNED(X, shape, name, bytes)                                                    \
	X(shape, name##_aligned, bytes)                                                            \
	X(shape, name##_aligned_at, bytes)

/* mi_heap_malloc() and its kin are left out, as mi_heap_destroy() frees their blocks unseen. */
#define MIMALLOC(X)                                                                                \
	MALLOC_FAMILY(X, mi_)                                                                      \
	LIBC_EXTRAS(X, mi_)                                                                        \
	MIMALLOC_ALIGNED(X, ALLOCATES, mi_malloc, a)                                               \
	MIMALLOC_ALIGNED(X, ALLOCATES, mi_zalloc, a)                                               \
	MIMALLOC_ALIGNED(X, ALLOCATES, mi_calloc, product(a, b))                                   \
	MIMALLOC_ALIGNED(X, REALLOCATES, mi_realloc, b)                                            \
	MIMALLOC_ALIGNED(X, REALLOCATES, mi_rezalloc, b)                                           \
	MIMALLOC_ALIGNED(X, REALLOCATES, mi_recalloc, product(b, c))                               \
	X(ALLOCATES, mi_zalloc, a)                                                                 \
	X(ALLOCATES, mi_malloc_small, a)                                                           \
	X(ALLOCATES, mi_zalloc_small, a)                                                           \
	X(ALLOCATES, mi_mallocn, product(a, b))                                                    \
	X(REALLOCATES, mi_rezalloc, b)                                                             \
	X(REALLOCATES, mi_recalloc, product(b, c))                                                 \
	X(REALLOCATES, mi_reallocn, product(b, c))                                                 \
	X(THROWS, mi_new, a)                                                                       \
	X(THROWS, mi_new_nothrow, a)                                                               \
	X(THROWS, mi_new_aligned, a)                                                               \
	X(THROWS, mi_new_aligned_nothrow, a)                                                       \
	X(THROWS, mi_new_n, product(a, b))                                                         \
	X(FREES, mi_free_size, 0)                                                                  \
	X(FREES, mi_free_aligned, 0)                                                               \
	X(FREES, mi_free_size_aligned, 0)

#define TBB(X)                                                                                     \
	MALLOC_FAMILY(X, scalable_)                                                                \
	X(ALLOCATES, scalable_aligned_malloc, a)                                                   \
	X(REALLOCATES, scalable_aligned_realloc, b)                                                \
	X(FREES, scalable_aligned_free, 0)

#define ENTRY_POINTS(X)                                                                            \
	LIBC_EXTRAS(X, )                                                                           \
	OPERATORS(X, _Znw, _Zdl)                                                                   \
	OPERATORS(X, _Zna, _Zda)                                                                   \
	JEMALLOC(X, )                                                                              \
	JEMALLOC(X, je_)                                                                           \
	MALLOC_FAMILY(X, je_)                                                                      \
	TCMALLOC(X)                                                                                \
	MIMALLOC(X)                                                                                \
	TBB(X)
/* clang-format on */

#define DEFINE_HOOK(shape, name, bytes) shape(name, bytes)
#define LIST_HOOK(shape, name, bytes) { #name, hook_##name, &target_##name },

ENTRY_POINTS(DEFINE_HOOK)

static const struct redirection entry_points[] = { ENTRY_POINTS(LIST_HOOK) };

static bool is_allocator(const struct link_map *object)
{
	static const char *const marks[] = { "mallocx", "je_mallocx", "tc_malloc", "mi_malloc",
					     "scalable_malloc" };

	for (size_t i = 0; i < COUNT_OF(marks); i++) {
		if (object_definition(object, marks[i]))
			return true;
	}
	/* The C++ library's operator new calls malloc, and is seen there. */
	return object_definition(object, "_Znwm") && !object_imports(object, "malloc");
}

/* An allocator inside the executable is left out: it is called directly, so only in part by name.
 */
bool allocators_redirect(void)
{
	for (const struct link_map *object = own_object(); object; object = object->l_next) {
		if (is_allocator(object) && !redirect(object, entry_points, COUNT_OF(entry_points)))
			return false;
	}
	return true;
}
