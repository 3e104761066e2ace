// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/tui/warm_up.h"

#include "util/base/progress.h"

void warm_up(struct session *session)
{
	struct progress *progress = progress_create("Reading lines", session->site_list->len);

	for (guint i = 0; i < session->site_list->len; i++) {
		struct site *site = session->site_list->pdata[i];

		if (!site->is_excluded && site->target.type)
			session_source_line(session, site);
		progress_advance(progress, 1);
	}
	progress_destroy(progress);
}
