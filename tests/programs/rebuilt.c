// SPDX-License-Identifier: GPL-2.0-or-later
/* Builds that differ only in the member that they use, or only in the names of the members. */
#include <sys/mman.h>

#ifndef MEMBERS
#define MEMBERS hot, cold
#endif
#ifndef USED
#define USED hot
#endif

struct page {
	long pad, MEMBERS;
	char rest[65536];
};

__attribute__((noinline)) void touch(volatile struct page *page)
{
	page->USED = 1;
}

int main(void)
{
	struct page *pages = mmap(0, 20 * sizeof(*pages), PROT_READ | PROT_WRITE,
				  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	for (int i = 0; i < 20; i++)
		touch(&pages[i]);
	return 0;
}
