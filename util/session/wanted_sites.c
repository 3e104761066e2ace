// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/session/wanted_sites.h"

/* Mappings start on a page, so there are seldom more than 16 patterns of the varying bits. */
static void count_site(struct wanted_sites *wanted, const struct site *site, int change)
{
	u16 pattern = 0;

	do {
		wanted->counts[site->ip_bits ^ pattern] += change;
		pattern = (pattern - site->varying_ip_bits) & site->varying_ip_bits;
	} while (pattern);
}

struct wanted_sites *wanted_sites_create(const GPtrArray *sites, site_chooser *chooser,
					 void *context)
{
	struct wanted_sites *wanted = g_new0(struct wanted_sites, 1);

	wanted->chooser = chooser;
	wanted->context = context;
	for (guint i = 0; i < sites->len; i++) {
		struct site *site = sites->pdata[i];

		site->is_wanted =
			!site->is_excluded && site->target.access && chooser(site, context);
		if (site->is_wanted)
			count_site(wanted, site, 1);
	}
	return wanted;
}

bool wanted_sites_has(struct wanted_sites *wanted, struct site *site)
{
	if (site->is_wanted && !wanted->chooser(site, wanted->context)) {
		site->is_wanted = false;
		count_site(wanted, site, -1);
	}
	return site->is_wanted;
}
