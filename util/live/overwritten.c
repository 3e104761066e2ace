// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/live/overwritten.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/image/internal.h"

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

void overwritten_watch(void)
{
	struct sigaction before;

	page_size = getpagesize();
	has_filled = false;
	sigaction(SIGBUS, &(struct sigaction){ .sa_sigaction = fill, .sa_flags = SA_SIGINFO },
		  &before);
	if (before.sa_sigaction != fill)
		earlier = before;
}

static bool has_changed(const struct elf_file *file)
{
	struct stat now;

	/* Another file under its name does no harm, since the mapping keeps the old one. */
	if (!file || !file->opened.st_nlink || stat(file->path, &now) ||
	    now.st_dev != file->opened.st_dev || now.st_ino != file->opened.st_ino)
		return false;
	return now.st_size != file->opened.st_size ||
	       now.st_mtim.tv_sec != file->opened.st_mtim.tv_sec ||
	       now.st_mtim.tv_nsec != file->opened.st_mtim.tv_nsec;
}

bool overwritten_any(const struct image_set *set)
{
	for (guint i = 0; i < set->images->len; i++) {
		const struct image *image = set->images->pdata[i];

		if (has_changed(image->binary) ||
		    (image->debug != image->binary && has_changed(image->debug)))
			return true;
	}
	return has_filled;
}
