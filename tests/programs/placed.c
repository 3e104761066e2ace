// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * placed HOW [LIBRARY]: chase link.after in code that is not where the loader put it, until
 * standard input is closed.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#define PAGE 4096
#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)
#define ALL_RIGHTS (PROT_READ | PROT_WRITE | PROT_EXEC)

struct link {
	long padding[3];
	struct link *after;
};

typedef struct link *chaser(struct link *link, long steps);

#ifdef LIBRARY
#define chase chase_in_library
#endif

/* It has a page to itself, which can be replaced while other code runs. */
__attribute__((noipa, aligned(PAGE), section("alone"))) struct link *chase(struct link *link,
									   long steps)
{
	while (steps--)
		link = link->after;
	return link;
}
__asm__(".pushsection alone, \"ax\"; .subsection 1; .balign 4096; .popsection");

static int copy_to_memfd(const char *path)
{
	int fd = memfd_create("payload", 0);

	if (sendfile(fd, open(path, O_RDONLY), NULL, 1 << 24) < 0 || unlink(path))
		err(1, "%s", path);
	return fd;
}

/* All from the headers up to @page, as linkers lay it out at the start of a file. */
static void move_with_headers(char *page)
{
	extern char headers[] __asm__("__ehdr_start");
	int fd = memfd_create("huge", 0);
	ssize_t size = page + PAGE - headers;

	if (write(fd, headers, size) != size ||
	    mmap(headers, size, PROT_READ | PROT_EXEC, MAP_SHARED | MAP_FIXED, fd, 0) != headers)
		err(1, "mmap");
}

static void move(void *page, const char *how)
{
	char *copy = memcpy(mmap(NULL, PAGE, ALL_RIGHTS, ANONYMOUS, -1, 0), page, PAGE);

	/* Bytes that the file does not have make it other code, whatever its address. */
	if (!strcmp(how, "altered"))
		copy[PAGE - 1] ^= 1;
	if (!strcmp(how, "mremap")) {
		mremap(copy, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, page);
		return;
	}
	bool is_protected = strcmp(how, "writable") != 0;

	if (mmap(page, PAGE, is_protected ? PROT_READ | PROT_WRITE : ALL_RIGHTS,
		 ANONYMOUS | MAP_FIXED, -1, 0) != page)
		err(1, "mmap");
	madvise(page, PAGE, MADV_HUGEPAGE);
	memcpy(page, copy, PAGE);
	__builtin___clear_cache(page, (char *)page + PAGE);
	if (is_protected)
		mprotect(page, PAGE, PROT_READ | PROT_EXEC);
}

int main(int argc, char **argv)
{
	static struct link ring = { .after = &ring };
	struct pollfd input = { STDIN_FILENO, POLLIN };
	const char *how = argv[1], *library = argv[2];
	chaser *function = chase;
	char path[32];

	if (!strcmp(how, "memfd") && !library)
		return fexecve(copy_to_memfd(argv[0]), (char *[]){ "payload", "stay", NULL },
			       environ);
	if (!strcmp(how, "memfd")) {
		sprintf(path, "/proc/self/fd/%d", copy_to_memfd(library));
		library = path;
	}
	if (library)
		function = dlsym(dlopen(library, RTLD_NOW), "chase_in_library");
	if (!strcmp(how, "headers"))
		move_with_headers((char *)function);
	else if (strcmp(how, "memfd") != 0 && strcmp(how, "stay") != 0)
		move(function, how);
	puts("ready");
	fflush(stdout);
	while (!poll(&input, 1, 0))
		function(&ring, 1000000);
}
