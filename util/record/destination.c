// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/record/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/base/error.h"

static bool open_standard_output(struct destination *destination, GError **error)
{
	destination->name = g_strdup("standard output");
	destination->is_stream = true;
	if (isatty(STDOUT_FILENO))
		return error_usage(
			error, "-o - would write binary data to the terminal; pipe or redirect it");
	destination->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	return destination->fd >= 0 ||
	       error_set(error, "cannot write to standard output: %s", g_strerror(errno));
}

/* A link is followed, as for any other output, and the file that it leads to is replaced. */
static int open_draft(struct destination *destination, const char *path)
{
	destination->path = realpath(path, NULL) ?: g_strdup(path);

	g_autofree char *folder = g_path_get_dirname(destination->path);

	draft_open(&destination->draft, folder);
	return destination->draft.fd;
}

bool destination_open(struct destination *destination, const char *path, GError **error)
{
	struct stat status;

	*destination = (struct destination){ .fd = -1 };
	if (g_str_equal(path, "-"))
		return open_standard_output(destination, error);

	bool exists = !stat(path, &status);

	destination->name = g_strdup(path);
	destination->is_stream = exists && !S_ISREG(status.st_mode);
	if (destination->is_stream)
		destination->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	else if (exists || (errno == ENOENT && *path))
		destination->fd = open_draft(destination, path);
	return destination->fd >= 0 ||
	       error_set(error, "cannot create %s: %s; name another file with -o", path,
			 g_strerror(errno));
}

bool destination_publish(struct destination *destination, GError **error)
{
	struct stat status;

	if (destination->is_stream)
		return true;
	g_autofree char *old = g_strconcat(destination->path, ".old", NULL);

	if (!stat(destination->path, &status) && status.st_size && rename(destination->path, old))
		return error_set(
			error,
			"cannot keep the last recording as %s: %s; name another file with -o", old,
			g_strerror(errno));
	if (!draft_publish(&destination->draft, destination->path))
		return error_set(error, "cannot create %s: %s", destination->name,
				 g_strerror(errno));
	return true;
}

void destination_close(struct destination *destination)
{
	if (destination->path)
		draft_close(&destination->draft);
	else if (destination->fd >= 0)
		close(destination->fd);
	g_free(destination->path);
	g_free(destination->name);
}
