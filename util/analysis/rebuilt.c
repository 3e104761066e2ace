// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/analysis/rebuilt.h"

#include <sys/stat.h>

#include "util/base/log.h"

/* Hand-written code may jump into an instruction, but not at more than one place in so many. */
#define SITES_PER_MISFIT 20
/* Samples may be few, so it takes more: in another x86 build, most of them miss. */
#define SAMPLED_SITES_PER_MISFIT 3
#define MIN_SAMPLED_MISFITS 3

struct agreement {
	const struct profile_info *recording; /* NULL if the image has a build id */
	u64 sites, misfits;
};

static bool is_another_build(const struct agreement *fit)
{
	if (!fit->recording)
		return false;
	if (fit->recording->format == PROFILE_CALLGRIND)
		return fit->misfits * SITES_PER_MISFIT > fit->sites;
	return fit->misfits >= MIN_SAMPLED_MISFITS &&
	       fit->misfits * SAMPLED_SITES_PER_MISFIT > fit->sites;
}

static bool is_newer(const char *path, const char *other_path)
{
	struct stat file, other;

	return !stat(path, &file) && !stat(other_path, &other) && S_ISREG(other.st_mode) &&
	       file.st_mtime > other.st_mtime;
}

static void warn_of_doubt(const struct agreement *fit, const char *binary, bool has_symfs)
{
	const struct profile_info *recording = fit->recording;

	if (is_another_build(fit))
		log_warning("%s is not the build that %s, so it gives no types; %s again, or put "
			    "that build under --symfs",
			    binary,
			    recording->format == PROFILE_CALLGRIND ? "callgrind ran"
								   : "was recorded",
			    recording->format == PROFILE_CALLGRIND ? "run callgrind" : "record");
	else if (!has_symfs && is_newer(binary, recording->name))
		log_warning("%s is newer than %s; if it was rebuilt, its members may be wrong",
			    binary, recording->name);
	else if (!has_symfs && recording->host && !g_str_equal(recording->host, g_get_host_name()))
		log_warning("%s was recorded on %s without a build id; if this machine has another "
			    "build, its members are wrong: give that machine's files with --symfs",
			    binary, recording->host);
}

void refuse_rebuilt_images(struct session *session, bool has_symfs)
{
	size_t image_count = image_set_count(session->images);
	g_autofree struct agreement *fits = g_new0(struct agreement, image_count);

	for (guint i = 0; i < session->site_list->len; i++) {
		const struct site *site = session->site_list->pdata[i];

		if (!site->function)
			continue;
		struct agreement *fit = &fits[image_index(site->image)];

		if (!fit->sites++)
			fit->recording =
				g_hash_table_lookup(session->unidentified, image_path(site->image));
		if (fit->recording)
			fit->misfits += !function_instruction_at(site->function, site->sampled);
	}
	for (guint i = 0; i < session->site_list->len; i++) {
		struct site *site = session->site_list->pdata[i];

		if (site->function && is_another_build(&fits[image_index(site->image)]))
			site_refuse(site, &session->resolver, REASON_WRONG_BUILD);
	}
	for (size_t i = 0; i < image_count; i++) {
		if (fits[i].recording)
			warn_of_doubt(&fits[i], image_path(image_set_at(session->images, i)),
				      has_symfs);
	}
}
