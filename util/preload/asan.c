// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * AddressSanitizer's shared library ends the program unless it is the first that dl_iterate_phdr()
 * lists. An option turns that off, but the program has the last word on its options. So ours is
 * left off the list, and the check comes out as it would without us.
 */
#include "util/preload/hooks.h"
#include "util/preload/symbols.h"

extern OPTIONAL void asan_start(void) __asm__("__asan_init");

struct visitor {
	int (*visit)(struct dl_phdr_info *object, size_t size, void *context);
	void *context;
};

static int visit_others(struct dl_phdr_info *object, size_t size, void *context)
{
	const struct visitor *visitor = context;

	if (object->dlpi_addr == own_object()->l_addr)
		return 0;
	return visitor->visit(object, size, visitor->context);
}

/* It is not inlined, so that the other way is a tail call: glibc lists its caller's namespace. */
__attribute__((noinline)) static int iterate_others(struct visitor visitor)
{
	return NEXT(dl_iterate_phdr)(visit_others, &visitor);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the names are reserved. */
EXPORT int dl_iterate_phdr(int (*visit)(struct dl_phdr_info *, size_t, void *), void *context)
{
	hooks_find_next();
	if (asan_start)
		return iterate_others((struct visitor){ visit, context });
	return NEXT(dl_iterate_phdr)(visit, context);
}
