// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/archive/target.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/base/error.h"
#include "util/base/file.h"
#include "util/base/log.h"
#include "util/bundle/reader.h"
#include "util/bundle/writer.h"

static bool is_bundle(const char *path)
{
	g_autoptr(GBytes) content = file_map_path(path);

	return content &&
	       bundle_recognises(cursor_over(g_bytes_get_data(content, NULL),
					     MIN(g_bytes_get_size(content), BUNDLE_HEAD_SIZE)));
}

static bool cannot_create(const char *path, GError **error)
{
	return error_set(error, "cannot create %s: %s; name another file with -o", path,
			 g_strerror(errno));
}

/* An empty file is what mktemp leaves. *@old has no links if nothing is there. */
static bool may_write(const char *path, struct stat *old, GError **error)
{
	*old = (struct stat){};
	if (lstat(path, old))
		return (errno == ENOENT && *path) || cannot_create(path, error);
	if (!S_ISREG(old->st_mode))
		return error_set(
			error,
			"%s exists and is not a plain file; name one with -o, or - for standard output",
			path);
	if (old->st_uid == geteuid() && (!old->st_size || is_bundle(path)))
		return true;
	return error_set(
		error, "%s exists and is not a bundle of yours; remove it, or name another with -o",
		path);
}

bool bundle_target_open(struct bundle_target *target, const char *path, GError **error)
{
	g_autofree char *folder = g_path_get_dirname(path);
	struct stat old;

	*target = (struct bundle_target){ g_str_equal(path, "-") ? NULL : path, { -1 } };
	if (!target->path)
		return !isatty(STDOUT_FILENO) ||
		       error_usage(error, "-o - would write binary data to the terminal; pipe it");
	return may_write(path, &old, error) &&
	       (draft_open(&target->draft, folder) || cannot_create(path, error));
}

static bool write_to_standard_output(const struct bundle *bundle, u64 *size, GError **error)
{
	struct stat status;

	/* The shell has made it with the user's usual mode. */
	if (!fstat(STDOUT_FILENO, &status) && S_ISREG(status.st_mode) &&
	    fchmod(STDOUT_FILENO, 0600))
		return error_set(error, "cannot make the output private: %s; name a file with -o",
				 g_strerror(errno));
	return bundle_write(bundle, STDOUT_FILENO, size, error);
}

bool bundle_target_write(struct bundle_target *target, const struct bundle *bundle, u64 *size,
			 GError **error)
{
	struct draft *draft = &target->draft;
	struct stat old;

	if (!target->path)
		return write_to_standard_output(bundle, size, error);
	if (!bundle_write(bundle, draft->fd, size, error))
		return false;
	if (fsync(draft->fd))
		return cannot_create(target->path, error);
	if (!may_write(target->path, &old, error))
		return false;
	if (!(old.st_nlink ? draft_replace : draft_publish_new)(draft, target->path))
		return cannot_create(target->path, error);
	if (old.st_size)
		log_note("replaced the earlier bundle %s", target->path);
	return true;
}

void bundle_target_close(struct bundle_target *target)
{
	draft_close(&target->draft);
}
