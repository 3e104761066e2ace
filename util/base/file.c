// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/base/error.h"

int file_open_regular(const char *path, GError **error)
{
	struct stat status;

	if (!stat(path, &status) && !S_ISREG(status.st_mode)) {
		error_set(error, "%s is not a regular file", path);
		return -1;
	}
	/* O_NONBLOCK, in case it has become a FIFO since. */
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	if (fd < 0)
		error_set(error, "cannot open %s: %s", path, g_strerror(errno));
	return fd;
}

char *file_path_of_descriptor(int fd)
{
	return g_strdup_printf("/proc/self/fd/%d", fd);
}

struct mapped {
	void *bytes;
	size_t size;
};

static void unmap(void *pointer)
{
	g_autofree struct mapped *mapped = pointer;

	munmap(mapped->bytes, mapped->size);
}

GBytes *file_map(int fd, u64 offset, u64 size)
{
	if (!size)
		return g_bytes_new_static("", 0);
	struct mapped mapped = { mmap(NULL, size, PROT_READ | PROT_WRITE,
				      MAP_PRIVATE | MAP_NORESERVE, fd, offset),
				 size };

	if (mapped.bytes == MAP_FAILED)
		return NULL;
	return g_bytes_new_with_free_func(mapped.bytes, size, unmap,
					  g_memdup2(&mapped, sizeof(mapped)));
}

GBytes *file_map_path(const char *path)
{
	int fd = file_open_regular(path, NULL);
	struct stat status;

	if (fd < 0)
		return NULL;
	GBytes *content = fstat(fd, &status) ? NULL : file_map(fd, 0, status.st_size);

	close(fd);
	return content;
}

bool file_write_at(int fd, u64 offset, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t count = TEMP_FAILURE_RETRY(
			pwrite(fd, (const u8 *)bytes + done, size - done, offset + done));

		if (count < 0)
			return false;
		done += count;
	}
	return true;
}
