// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/analysis/rebuilt.h"

#include <sys/stat.h>

#include "util/base/log.h"

/* Hand-written code may jump into an instruction, but not at more than one place in so many. */
#define SITES_PER_MISFIT 20

struct agreement {
	u64 sites, misfits;
};

static bool is_another_build(const struct agreement *fit)
{
	return fit->misfits * SITES_PER_MISFIT > fit->sites;
}

static bool is_newer(const char *path, const char *other_path)
{
	struct stat file, other;

	return !stat(path, &file) && !stat(other_path, &other) && S_ISREG(other.st_mode) &&
	       file.st_mtime > other.st_mtime;
}

void refuse_rebuilt_images(struct session *session, const char *path)
{
	size_t image_count = image_set_count(session->images);
	g_autofree struct agreement *fits = g_new0(struct agreement, image_count);

	for (guint i = 0; i < session->site_list->len; i++) {
		const struct site *site = session->site_list->pdata[i];

		if (site->function) {
			fits[image_index(site->image)].sites++;
			fits[image_index(site->image)].misfits += !site->instruction;
		}
	}
	for (guint i = 0; i < session->site_list->len; i++) {
		struct site *site = session->site_list->pdata[i];

		if (site->function && is_another_build(&fits[image_index(site->image)]))
			site_refuse(site, &session->resolver, REASON_WRONG_BUILD);
	}
	for (size_t i = 0; i < image_count; i++) {
		const char *binary = image_path(image_set_at(session->images, i));

		if (is_another_build(&fits[i]))
			log_warning(
				"%s is not the build that callgrind ran, so it gives no types; run callgrind again, or put that build under --symfs",
				binary);
		else if (fits[i].sites && is_newer(binary, path))
			log_warning(
				"%s is newer than %s; if it was rebuilt, its members may be wrong",
				binary, path);
	}
}
