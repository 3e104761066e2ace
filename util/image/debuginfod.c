// SPDX-License-Identifier: GPL-2.0-or-later
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/base/log.h"
#include "util/image/build_id_cache.h"
#include "util/image/search.h"

#define SILENT_WAIT_US (2 * G_USEC_PER_SEC)

struct query {
	const char *name;
	gint64 started_at;
	bool has_said_waiting, has_said_downloading;
};

bool debuginfod_is_asked(void)
{
	const char *servers = getenv(DEBUGINFOD_URLS_ENV_VAR);

	return servers && *servers;
}

/* Runs again and again during a query, and never for a file that is in the client's cache. */
static int announce(debuginfod_client *client, long done, long total)
{
	struct query *query = debuginfod_get_user_data(client);
	const char *url = debuginfod_get_url(client);

	if (query->has_said_downloading)
		return 0;
	if (url && done > 0) {
		log_note("downloading a file for %s from %s", query->name, url);
		query->has_said_downloading = true;
	} else if (!query->has_said_waiting &&
		   g_get_monotonic_time() - query->started_at > SILENT_WAIT_US) {
		log_note(
			"waiting for debuginfod to send a file for %s; with an empty DEBUGINFOD_URLS no server is asked",
			query->name);
		query->has_said_waiting = true;
	}
	return 0;
}

/*
 * The library has no way to look only in its cache: it notes a query that is cancelled as a file
 * that no server has. If it ever keeps its files elsewhere, this finds none.
 */
static char *find_downloaded(enum download what, const struct build_id *id)
{
	g_autofree char *old = g_build_filename(g_get_home_dir(), ".debuginfod_client_cache", NULL);
	g_autofree char *usual =
		g_build_filename(g_get_user_cache_dir(), "debuginfod_client", NULL);
	const char *folder = getenv(DEBUGINFOD_CACHE_PATH_ENV_VAR)
				     ?: g_file_test(old, G_FILE_TEST_EXISTS) ? old
									     : usual;
	char text[BUILD_ID_TEXT_SIZE];
	g_autofree char *path =
		g_build_filename(folder, build_id_format(id, text),
				 what == DOWNLOAD_DEBUG_INFO ? "debuginfo" : "executable", NULL);
	struct stat status;

	/* An empty file stands for a miss. */
	return !stat(path, &status) && status.st_size ? g_steal_pointer(&path) : NULL;
}

/* A server that does not answer takes minutes to give up on, and would for every file. */
static void note_failure(struct image *image, int code)
{
	struct image_set *set = image->set;

	if (code == ENOENT) {
		log_debug("debuginfod has nothing for %s", image->name);
	} else if (code == ETIME) {
		if (g_atomic_int_compare_and_exchange(&set->debuginfod_is_silent, 0, 1))
			log_warning(
				"a debuginfod server did not answer in time for %s, so no more is asked for; check DEBUGINFOD_URLS, or raise DEBUGINFOD_TIMEOUT",
				image->name);
	} else if (g_atomic_int_compare_and_exchange(&set->debuginfod_has_failed, 0, 1)) {
		log_warning("cannot get a file for %s from debuginfod: %s; check DEBUGINFOD_URLS",
			    image->name, g_strerror(code));
	}
}

char *debuginfod_fetch(struct image *image, enum download what, const struct build_id *id)
{
	struct query query = { image->name, g_get_monotonic_time() };
	char *path = NULL;

	if (!debuginfod_is_asked() || !id->size)
		return NULL;
	if (g_atomic_int_get(&image->set->debuginfod_is_silent))
		return find_downloaded(what, id);
	debuginfod_client *client = debuginfod_begin();

	if (!client)
		return NULL;
	debuginfod_set_user_data(client, &query);
	debuginfod_set_progressfn(client, announce);
	int fd = (what == DOWNLOAD_DEBUG_INFO
			  ? debuginfod_find_debuginfo
			  : debuginfod_find_executable)(client, id->bytes, id->size, &path);

	debuginfod_end(client);
	if (fd < 0) {
		note_failure(image, -fd);
		return NULL;
	}
	close(fd);
	return path;
}

void debuginfod_reject(const struct image *image, const char *path)
{
	log_warning("debuginfod sent a wrong or damaged file for %s; check DEBUGINFOD_URLS",
		    image->name);
	unlink(path);
}
