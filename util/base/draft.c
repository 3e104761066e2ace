// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/base/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

bool draft_open(struct draft *draft, const char *folder)
{
	*draft = (struct draft){ open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600) };
	if (draft->fd >= 0 || errno != EOPNOTSUPP)
		return draft->fd >= 0;
	g_autofree char *path = g_build_filename(folder, ".datatype-prof-XXXXXX", NULL);

	draft->fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
	if (draft->fd >= 0)
		draft->hidden_path = g_steal_pointer(&path);
	return draft->fd >= 0;
}

bool draft_publish(struct draft *draft, const char *path)
{
	if (draft->hidden_path) {
		if (rename(draft->hidden_path, path))
			return false;
		g_clear_pointer(&draft->hidden_path, g_free);
		return true;
	}
	/* AT_EMPTY_PATH would take a privilege, and linkat() never replaces a file. */
	g_autofree char *self = g_strdup_printf("/proc/self/fd/%d", draft->fd);

	while (linkat(AT_FDCWD, self, AT_FDCWD, path, AT_SYMLINK_FOLLOW)) {
		if (errno != EEXIST || (unlink(path) && errno != ENOENT))
			return false;
	}
	return true;
}

bool draft_close(struct draft *draft)
{
	int cause = errno, fd = draft->fd;

	if (draft->hidden_path)
		unlink(draft->hidden_path);
	g_free(draft->hidden_path);
	*draft = (struct draft){ -1 };
	errno = cause;
	return fd < 0 || !close(fd);
}
