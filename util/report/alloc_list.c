// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/report/alloc_list.h"

#include "util/base/cxx_name.h"
#include "util/base/error.h"
#include "util/base/near_names.h"
#include "util/heap/heap.h"
#include "util/session/type_search.h"

struct survey {
	struct session *session;
	struct type *type;
	const char *type_name;
	GHashTable *by_site; /* of struct alloc_entry */
	struct alloc_list *list;
};

static bool is_wanted(const struct survey *survey, struct type *type)
{
	const char *name = survey->type_name;

	if (!name)
		return !survey->type || type == survey->type;
	return type && (g_str_equal(name, type_name(type)) ||
			g_str_equal(name, type_name_without_keyword(type_name(type))) ||
			!g_strcmp0(name, type->name) || !g_strcmp0(name, type->typedef_name) ||
			cxx_name_matches(type_name(type), name, ""));
}

static struct alloc_entry *entry_of(struct survey *survey, const struct alloc_site *site)
{
	struct alloc_entry *entry = g_hash_table_lookup(survey->by_site, site);

	if (!entry) {
		entry = g_new0(struct alloc_entry, 1);
		entry->site = site;
		entry->is_wanted = is_wanted(survey, site->type);
		g_hash_table_insert(survey->by_site, (void *)site, entry);
	}
	return entry;
}

static void add_hit(const struct hit *hit, void *context)
{
	struct survey *survey = context;
	struct alloc_entry *entry = entry_of(survey, hit->origin);

	entry->samples += hit_amount(&survey->session->metrics, hit, COUNTER_SAMPLES);
	entry->weight += hit_amount(&survey->session->metrics, hit, COUNTER_WEIGHT);
	entry->is_wanted = entry->is_wanted || is_wanted(survey, hit->target->type);
}

static void add_counts(struct alloc_counts *sum, const struct alloc_counts *more)
{
	sum->allocations += more->allocations;
	sum->bytes += more->bytes;
	sum->live_objects += more->live_objects;
	sum->live_bytes += more->live_bytes;
	sum->unsure_objects += more->unsure_objects;
	sum->unsure_bytes += more->unsure_bytes;
}

static void add_stack(void *key, void *value, void *context)
{
	const struct alloc_stack *stack = key;
	struct survey *survey = context;
	struct alloc_list *list = survey->list;

	for (guint i = 0; i < stack->trails->len; i++) {
		const struct alloc_trail *trail =
			&g_array_index(stack->trails, struct alloc_trail, i);
		struct alloc_entry *sum = entry_of(survey, trail->site);
		struct alloc_entry own = { trail->site, stack,
					   alloc_trail_counts(survey->session->allocs, trail) };

		if (!sum->is_wanted)
			continue;
		sum->peak_bytes = trail->site->peak_bytes;
		add_counts(&sum->counts, &own.counts);
		add_counts(&list->total, &own.counts);
		if (own.counts.live_objects)
			g_ptr_array_add(list->leaks, g_memdup2(&own, sizeof(own)));
	}
}

static void add_site(void *site, void *value, void *context)
{
	const struct alloc_entry *entry = value;
	struct alloc_list *list = context;

	if (entry->counts.allocations)
		g_ptr_array_add(list->sites, g_memdup2(entry, sizeof(*entry)));
}

static void add_type_name(void *key, void *value, void *names)
{
	const struct alloc_site *site = key;

	if (site->type)
		g_ptr_array_add(names, (char *)type_name_without_keyword(type_name(site->type)));
}

static void explain_missing_type(const struct survey *survey, GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	g_hash_table_foreach(survey->by_site, add_type_name, names);
	g_autofree char *hint = near_names_hint(survey->type_name, names);

	error_set(error, "no recorded allocation is known to be a '%s'%s", survey->type_name,
		  hint ?: "; leave out --data-type to see them all");
}

struct alloc_list *alloc_list_create(struct session *session, struct type *type,
				     const char *type_name, GError **error)
{
	g_autoptr(GHashTable) by_site = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(alloc_list_t) list = g_new0(struct alloc_list, 1);
	struct survey survey = { session, type, type_name, by_site, list };

	list->sites = g_ptr_array_new_with_free_func(g_free);
	list->leaks = g_ptr_array_new_with_free_func(g_free);
	if (!(session->gives & GIVES_ALLOCATIONS)) {
		error_set(
			error,
			"%s has no allocations; record them with --allocs, and -a for the kernel's",
			profile_info(session->inputs[0].profile)->name);
		return NULL;
	}
	session_visit(session, add_hit, &survey);
	g_hash_table_foreach(session->allocs->stacks, add_stack, &survey);
	g_hash_table_foreach(by_site, add_site, list);
	if (type_name && !list->sites->len) {
		explain_missing_type(&survey, error);
		return NULL;
	}
	return g_steal_pointer(&list);
}

void alloc_list_destroy(struct alloc_list *list)
{
	if (!list)
		return;
	g_ptr_array_unref(list->sites);
	g_ptr_array_unref(list->leaks);
	g_free(list);
}
