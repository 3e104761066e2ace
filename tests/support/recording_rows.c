// SPDX-License-Identifier: GPL-2.0-or-later
/* A file of its own, so that a fuzzer of a reader does not link the engine and scan its counters.
 */
#include "tests/support/recording_check.h"
#include "util/base/log.h"
#include "util/report/histogram_feed.h"

void recording_make_rows(char *path)
{
	/* Whatever paths the bytes name, nothing is found below this folder. */
	struct session_options options = { (char *[]){ path, NULL }, .symfs = "/proc/self/fdinfo",
					   .jobs = 1 };
	struct sort_keys keys = {};
	g_autoptr(GError) error = NULL;
	enum log_level level = log_set_level(LOG_LEVEL_ERROR);

	sort_keys_parse(&keys, "type,sym,dso,comm,cgroup,mem,snoop,tlb,page", &error);
	g_autoptr(session_t) session = session_open(&options, &error);

	g_assert_no_error(error);
	g_autoptr(histogram_feed_t) feed = histogram_feed_subscribe(session, &keys);

	session_read(session, &error);
	g_assert_no_error(error);
	histogram_destroy(histogram_feed_finish(feed));
	log_set_level(level);
}
