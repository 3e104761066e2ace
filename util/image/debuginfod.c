// SPDX-License-Identifier: GPL-2.0-or-later
#include <elfutils/debuginfod.h>
#include <stdlib.h>
#include <unistd.h>

#include "util/base/log.h"
#include "util/image/search.h"

/* Runs again and again during a download, and never for a file that is in the client's cache. */
static int announce_download(debuginfod_client *client, long done, long total)
{
	const char *name = debuginfod_get_user_data(client);

	if (name && done > 0 && debuginfod_get_url(client)) {
		log_note("downloading a file for %s from %s", name, debuginfod_get_url(client));
		debuginfod_set_user_data(client, NULL);
	}
	return 0;
}

char *debuginfod_fetch(enum download what, const struct build_id *id, const char *name)
{
	const char *servers = getenv(DEBUGINFOD_URLS_ENV_VAR);
	debuginfod_client *client = servers && servers[0] && id->size ? debuginfod_begin() : NULL;
	char *path = NULL;

	if (!client)
		return NULL;
	debuginfod_set_user_data(client, (void *)name);
	debuginfod_set_progressfn(client, announce_download);
	int fd = (what == DOWNLOAD_DEBUG_INFO
			  ? debuginfod_find_debuginfo
			  : debuginfod_find_executable)(client, id->bytes, id->size, &path);

	debuginfod_end(client);
	if (fd < 0) {
		log_debug("debuginfod has nothing for %s: %s", name, g_strerror(-fd));
		return NULL;
	}
	close(fd);
	return path;
}
