// SPDX-License-Identifier: GPL-2.0-or-later
/* Which cgroups each event is confined to, by the rules of perf's -G. */
#include "util/base/error.h"
#include "util/record/plan.h"

static bool add_cgroup(struct plan *plan, struct event *event, const char *name, GError **error)
{
	g_autofree char *folder = cgroup_tree_find(&plan->cgroups, name, error);

	if (!folder)
		return false;
	/* A cgroup includes those below it, whose samples must not be taken twice. */
	for (guint i = event->cgroups->len; i--;) {
		if (g_str_has_prefix(folder, event->cgroups->pdata[i]))
			return true;
		if (g_str_has_prefix(event->cgroups->pdata[i], folder))
			g_ptr_array_remove_index(event->cgroups, i);
	}
	if (event->cgroups->len && event_has_trace(event))
		return error_usage(error,
				   "%s traces one cgroup at a time; name one that holds them all",
				   event->sampler->name);
	g_ptr_array_add(event->cgroups, g_steal_pointer(&folder));
	return true;
}

static bool add_all_cgroups(struct plan *plan, struct event *event, char **names, GError **error)
{
	for (char **name = names; *name; name++) {
		if (!**name)
			return error_usage(error, "-G has an empty name, and no event for it");
		if (!add_cgroup(plan, event, *name, error))
			return false;
	}
	return true;
}

static bool have_same_cgroups(const struct event *a, const struct event *b)
{
	bool same = a->cgroups->len == b->cgroups->len;

	for (guint i = 0; same && i < a->cgroups->len; i++)
		same = g_str_equal(a->cgroups->pdata[i], b->cgroups->pdata[i]);
	return same;
}

/* A leader that only counts was not named, and goes where its group does. */
static bool settle_groups(const struct plan *plan, GError **error)
{
	for (guint i = 0; i < plan->events->len; i++) {
		struct event *event = plan->events->pdata[i], *leader = event->leader;

		if (leader && !leader->attr.sample_period && plan->events->pdata[i - 1] == leader) {
			g_ptr_array_unref(leader->cgroups);
			leader->cgroups = g_ptr_array_ref(event->cgroups);
		}
		if (leader && !have_same_cgroups(event, leader))
			return error_usage(error, "-G must give the events of a group one cgroup");
	}
	return true;
}

bool plan_confine_to_cgroups(struct plan *plan, GError **error)
{
	const struct plan_options *options = &plan->options;
	g_auto(GStrv) names = g_strsplit(options->cgroups, ",", -1);
	g_autoptr(GPtrArray) sampling = g_ptr_array_new();
	guint count = g_strv_length(names);

	if (!options->cgroups[strspn(options->cgroups, ",")])
		return error_usage(error, "-G was given no cgroup");
	for (guint i = 0; i < plan->events->len; i++) {
		if (((struct event *)plan->events->pdata[i])->attr.sample_period)
			g_ptr_array_add(sampling, plan->events->pdata[i]);
	}
	bool is_in_pairs = options->events && count > 1 && sampling->len > 1;

	if (is_in_pairs && count > sampling->len)
		return error_usage(error,
				   "-G has %u cgroups for %u events; give one for each event",
				   count, sampling->len);
	for (guint i = 0; i < sampling->len; i++) {
		struct event *event = sampling->pdata[i];
		bool ok = true;

		if (is_in_pairs)
			ok = i >= count || !*names[i] || add_cgroup(plan, event, names[i], error);
		else if (!options->events_before_cgroups ||
			 event->list_index < options->events_before_cgroups)
			ok = add_all_cgroups(plan, event, names, error);
		if (!ok)
			return false;
	}
	return settle_groups(plan, error);
}
