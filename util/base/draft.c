// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/base/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "util/base/file.h"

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

bool draft_publish_new(struct draft *draft, const char *path)
{
	/* AT_EMPTY_PATH would take a privilege, and linkat() never replaces a file. */
	g_autofree char *self = file_path_of_descriptor(draft->fd);

	if (!linkat(AT_FDCWD, self, AT_FDCWD, path, AT_SYMLINK_FOLLOW))
		return true;
	/* Some file systems have no links. */
	return errno != EEXIST && draft->hidden_path && draft_publish(draft, path);
}

bool draft_publish(struct draft *draft, const char *path)
{
	if (draft->hidden_path) {
		if (rename(draft->hidden_path, path))
			return false;
		g_clear_pointer(&draft->hidden_path, g_free);
		return true;
	}
	while (!draft_publish_new(draft, path)) {
		if (errno != EEXIST || (unlink(path) && errno != ENOENT))
			return false;
	}
	return true;
}

bool draft_replace(struct draft *draft, const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path);

	while (!draft->hidden_path) {
		g_autofree char *hidden =
			g_strdup_printf("%s/.datatype-prof-%08x", folder, g_random_int());

		if (draft_publish_new(draft, hidden))
			draft->hidden_path = g_steal_pointer(&hidden);
		else if (errno != EEXIST)
			return false;
	}
	return draft_publish(draft, path);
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

int draft_open_scratch(void)
{
	struct draft draft;

	if (draft_open(&draft, g_get_tmp_dir()) && draft.hidden_path)
		unlink(draft.hidden_path);
	g_free(draft.hidden_path);
	return draft.fd;
}
