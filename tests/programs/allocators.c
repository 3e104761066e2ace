// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The entry points of the allocator that it is linked with, as -DJEMALLOC, -DTCMALLOC or -DMIMALLOC
 * says. Sites named freed_* leave nothing; each one named kept_* leaves one parcel or more.
 */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

struct parcel {
	long id;
	char body[88];
};

#define SITE(name, allocation, release)                                                            \
	__attribute__((noipa, constructor)) static void name(void)                                 \
	{                                                                                          \
		struct parcel *p = allocation;                                                     \
                                                                                                   \
		KEEP(p);                                                                           \
		p->id = 1;                                                                         \
		release;                                                                           \
		KEEP(0);                                                                           \
	}

#if defined(JEMALLOC)
void *mallocx(size_t size, int flags);
void *rallocx(void *old, size_t size, int flags);
size_t xallocx(void *old, size_t size, size_t extra, int flags);
void dallocx(void *old, int flags);
void sdallocx(void *old, size_t size, int flags);
static void (*volatile in_a_table)(void *, int) = dallocx;

SITE(freed_sized, malloc(96), sdallocx(p, 96, 0))
SITE(freed_plainly, mallocx(96, 0), free(p))
SITE(freed_by_pointer, malloc(96), in_a_table(p, 0))
SITE(freed_by_lookup, malloc(96), ((void (*)(void *, int))dlsym(RTLD_DEFAULT, "dallocx"))(p, 0))
SITE(freed_after_resizing, mallocx(96, 0), (xallocx(p, 90, 0, 0), dallocx(p, 0)))
SITE(kept_one, mallocx(96, 0), )
SITE(kept_ten, rallocx(mallocx(96, 0), 960, 0), )
#elif defined(TCMALLOC)
void *tc_malloc(size_t size);
void *tc_new(size_t size);
void *tc_realloc(void *old, size_t size);
void tc_free_sized(void *old, size_t size);
void tc_delete(void *old);

SITE(freed_sized, malloc(96), tc_free_sized(p, 96))
SITE(freed_plainly, tc_malloc(96), free(p))
SITE(freed_by_delete, tc_new(96), tc_delete(p))
SITE(kept_one, tc_new(96), )
SITE(kept_ten, tc_realloc(tc_malloc(96), 960), )
#else
void *mi_zalloc_aligned(size_t size, size_t alignment);
void *mi_new(size_t size);
void *mi_malloc(size_t size);
void mi_free(void *old);
void mi_free_size(void *old, size_t size);

SITE(freed_sized, malloc(96), mi_free_size(p, 96))
SITE(freed_plainly, mi_malloc(96), free(p))
SITE(freed_own, mi_new(96), mi_free(p))
SITE(kept_one, mi_zalloc_aligned(96, 32), )
SITE(kept_ten, reallocarray(mi_malloc(96), 10, 96), )
#endif

int main(void)
{
	return 0;
}
