// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/session/kept_builds.h"

#include "util/session/rebuilt.h"
#include <sys/stat.h>

#include "util/base/log.h"
#include "util/image/build_id_cache.h"
#include "util/image/cache_ledger.h"

/* In a note, each binary's group has the path that callgrind gives and that of the copy. */
#define KEY_PATH "path"
#define KEY_COPY "copy"

static u64 modified(const struct stat *file)
{
	return (u64)file->st_mtim.tv_sec * 1000000000 + file->st_mtim.tv_nsec;
}

/* It is named so that it survives a renaming of the input, but not a new run. NULL if none fits. */
static char *note_path(const struct session_input *input, struct stat *file)
{
	const struct profile_info *info = profile_info(input->profile);

	if ((info->gives & GIVES_BUILD_IDS) || info->bundle || stat(info->name, file) ||
	    !S_ISREG(file->st_mode))
		return NULL;
	return g_strdup_printf("%s/datatype-prof/callgrind/%" PRIu64 "-%" PRIu64 "-%" PRIu64,
			       g_get_user_cache_dir(), (u64)file->st_ino, (u64)file->st_size,
			       modified(file));
}

static bool keep_image(struct image *image, const char *note, u64 run_time, GError **error)
{
	const char *path = image_path(image);
	g_autofree char *folder = g_path_get_dirname(note);
	g_autoptr(GKeyFile) builds = g_key_file_new();
	char group[BUILD_ID_TEXT_SIZE];
	struct build_id id;
	struct stat binary;

	/* Only a binary that has not changed since is known to be the one that ran. */
	if (stat(path, &binary) || modified(&binary) > run_time || !build_id_of_file(path, &id) ||
	    !build_id_equal(&id, image_build_id(image)))
		return true;
	g_autofree char *copy = build_id_cache_path(&id, "elf");

	g_key_file_load_from_file(builds, note, G_KEY_FILE_NONE, NULL);
	g_key_file_set_string(builds, build_id_format(&id, group), KEY_PATH, path);
	g_key_file_set_string(builds, group, KEY_COPY, copy);
	g_mkdir_with_parents(folder, 0700);
	return build_id_cache_add(path, path, &id, error) &&
	       g_key_file_save_to_file(builds, note, error);
}

void keep_builds(struct session *session)
{
	g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);

	for (guint i = 0; i < session->site_list->len; i++) {
		const struct site *site = session->site_list->pdata[i];

		if (!site->target.type || !type_is_record(site->target.type) ||
		    g_str_has_prefix(image_path(site->image), "/usr/lib") ||
		    !g_hash_table_add(done, site->image))
			continue;
		for (u32 j = 0; j < session->input_count; j++) {
			g_autoptr(GError) error = NULL;
			struct stat run;
			g_autofree char *note = note_path(&session->inputs[j], &run);

			if (note && !keep_image(site->image, note, modified(&run), &error))
				log_note("%s; for diff, copy %s before you rebuild it",
					 error->message, image_path(site->image));
		}
	}
	if (!(session->gives & GIVES_BUILD_IDS))
		cache_ledger_prune();
}

void recall_builds(struct session *session)
{
	for (u32 i = 0; i < session->input_count; i++) {
		g_autofree char *note = note_path(&session->inputs[i], &(struct stat){ 0 });
		g_autoptr(GKeyFile) builds = g_key_file_new();

		if (!note || !g_key_file_load_from_file(builds, note, G_KEY_FILE_NONE, NULL))
			continue;
		g_auto(GStrv) groups = g_key_file_get_groups(builds, NULL);

		for (char **group = groups; *group; group++) {
			g_autofree char *path =
				g_key_file_get_string(builds, *group, KEY_PATH, NULL);
			g_autofree char *copy =
				g_key_file_get_string(builds, *group, KEY_COPY, NULL);
			struct build_id id;

			if (!path || !copy || !build_id_of_file(copy, &id))
				continue;
			image_set_expect_build_id(session->images, path, false, &id);
			/* With no recording to doubt it for, it counts as identified. */
			build_check_add_unidentified(session->builds, path, NULL);
		}
	}
}
