// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/live/holes.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

static struct sigaction earlier;
static uintptr_t page_size;
static atomic_bool has_filled;

static void fill(int number, siginfo_t *info, void *context)
{
	void *page = (void *)((uintptr_t)info->si_addr & -page_size);
	int saved_errno = errno;

	if (info->si_code == BUS_ADRERR &&
	    mmap(page, page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
		 -1, 0) != MAP_FAILED) {
		has_filled = true;
	} else {
		sigaction(number, &earlier, NULL);
		raise(number);
	}
	errno = saved_errno;
}

void holes_fill(void)
{
	struct sigaction before;

	page_size = getpagesize();
	has_filled = false;
	sigaction(SIGBUS, &(struct sigaction){ .sa_sigaction = fill, .sa_flags = SA_SIGINFO },
		  &before);
	if (before.sa_sigaction != fill)
		earlier = before;
}

bool holes_were_filled(void)
{
	return has_filled;
}
