// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/session/sites.h"

#include "util/base/hash.h"
#include "util/session/by_address.h"
#include "util/session/rebuilt.h"

static guint site_hash(const void *key)
{
	const struct site *site = key;

	return hash_mix((uintptr_t)site->image << 16, site->sampled);
}

static gboolean site_equal(const void *left, const void *right)
{
	const struct site *a = left, *b = right;

	return a->sampled == b->sampled && a->image == b->image && a->landing == b->landing &&
	       a->reported_op == b->reported_op && a->has_data_address == b->has_data_address;
}

GHashTable *site_set_create(void)
{
	return g_hash_table_new(site_hash, site_equal);
}

struct site *site_find(struct session *session, const struct site *key)
{
	struct site *site = g_hash_table_lookup(session->sites, key);

	if (site)
		return site;
	site = g_memdup2(key, sizeof(*key));
	site->address = site->sampled;
	g_hash_table_add(session->sites, site);
	g_ptr_array_add(session->site_list, site);

	const struct symbol *symbol =
		site->image ? image_extent_at(site->image, site->sampled) : NULL;

	session->new_functions += symbol && g_hash_table_add(session->symbols, (void *)symbol);
	return site;
}

static bool passes_filters(struct session *session, struct site *site)
{
	const struct filter *filter = &session->filter;

	if (filter->dsos && !filter_accepts_name(filter->dsos, site_dso(site)) &&
	    !(site->image && filter_accepts_name(filter->dsos, image_path(site->image))))
		return false;
	for (char **name = filter->symbols; name && *name; name++) {
		if (session_symbol_is(session, site, *name))
			return true;
	}
	return !filter->symbols;
}

void sites_locate_new(struct session *session)
{
	struct site **sites = (struct site **)session->site_list->pdata;
	guint first = session->located_sites, end = session->site_list->len;
	g_autofree struct code_address *addresses = g_new(struct code_address, end - first);
	size_t count = 0;

	for (guint i = first; i < end; i++) {
		struct site *site = sites[i];

		site->is_excluded = !passes_filters(session, site);
		if (site->image && !site->is_excluded && site->landing < LANDING_NO_DATA)
			addresses[count++] = (struct code_address){ site->image, site->sampled };
	}
	if (count)
		engine_prepare(session->resolver.engine, addresses, count);
	for (guint i = first; i < end; i++) {
		if (sites[i]->is_excluded)
			continue;
		site_locate(sites[i], &session->resolver);
		build_check_add_site(session->builds, sites[i]);
	}
	session->located_sites = end;
	session->new_functions = 0;
}

void sites_resolve(struct session *session, struct site *site)
{
	site_resolve(site, &session->resolver);
	build_check_apply(session->builds, site);
	session_note_type(session, site->target.type);
	site->depends_on_addresses = site_checks_addresses(site) || site_needs_addresses(site);
}
