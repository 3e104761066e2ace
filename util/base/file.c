// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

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
