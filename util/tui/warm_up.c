// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/tui/warm_up.h"

#define STEP_US 5000

bool warm_up_is_done(const struct browser *browser)
{
	return browser->warm_sites == browser->session->site_list->len;
}

void warm_up_step(struct browser *browser)
{
	gint64 end = g_get_monotonic_time() + STEP_US;

	while (!warm_up_is_done(browser) && g_get_monotonic_time() < end) {
		struct site *site = browser->session->site_list->pdata[browser->warm_sites++];

		if (!site->is_excluded && site->target.type)
			session_source_line(browser->session, site);
	}
}
