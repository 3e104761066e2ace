// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/session/session.h"

#include "util/base/error.h"
#include "util/base/log.h"
#include "util/image/bundled.h"
#include "util/kernel/kernel.h"
#include "util/profile/alloc_events.h"
#include "util/session/attribution.h"
#include "util/session/by_address.h"
#include "util/session/kept_builds.h"
#include "util/session/own_code.h"
#include "util/session/pass.h"
#include "util/session/rebuilt.h"
#include "util/session/sites.h"
#include "util/session/tally.h"
#include "util/session/type_search.h"

const char *const *session_input_paths(const struct session_options *options)
{
	static const char *const default_paths[] = { "perf.data", NULL };

	return options->inputs ? (const char *const *)options->inputs : default_paths;
}

static bool check_cgroups(const struct profile_info *info, GError **error)
{
	if (!(info->gives & GIVES_CGROUPS))
		return error_set(error,
				 "%s does not tell the samples' cgroups; record with --all-cgroups",
				 info->name);
	for (u32 i = 0; i < info->event_count; i++) {
		const struct profile_event *event = &info->events[i];

		if (!(event->fields & PERF_SAMPLE_CGROUP) &&
		    (event->kind != EVENT_SIDE_BAND || event_tells_of_allocations(event)))
			log_warning("%s does not tell the cgroup, so --cgroup leaves it out",
				    event->name);
	}
	return true;
}

static bool open_inputs(struct session *session, const char *const *paths, GError **error)
{
	session->inputs = g_new0(struct session_input, g_strv_length((char **)paths));
	for (; *paths; paths++) {
		struct profile *profile = profile_open(*paths, error);

		if (!profile)
			return false;
		const struct profile_info *info = profile_info(profile);

		session->inputs[session->input_count++] = (struct session_input){
			.profile = profile,
			.events = metrics_add_events(&session->metrics, info),
			.is_foreign = info->arch && !arch_for_name(info->arch),
		};
		const struct profile_info *first = profile_info(session->inputs[0].profile);

		if ((info->gives ^ first->gives) & GIVES_EXACT_COUNTS)
			return error_usage(
				error,
				"cannot merge %s with %s: samples and callgrind's counts do not add up",
				info->name, first->name);
		if (session->filter.cgroups && !check_cgroups(info, error))
			return false;
		session->gives |= info->gives;
	}
	return true;
}

static void add_bundles(struct session *session)
{
	for (u32 i = 0; i < session->input_count; i++) {
		const struct bundle *bundle = profile_info(session->inputs[i].profile)->bundle;

		if (bundle)
			image_set_add_bundle(session->images, bundle);
	}
}

static const char *name_frame(void *session, struct code_address frame)
{
	return session_frame_name(session, frame);
}

struct session *session_open(const struct session_options *options, GError **error)
{
	struct image_options image_options = { options->symfs, options->vmlinux };
	g_autoptr(session_t) session = g_new0(struct session, 1);

	session->is_relative = options->is_relative;
	session->sites = site_set_create();
	session->site_list = g_ptr_array_new_with_free_func(g_free);
	session->symbols = g_hash_table_new(NULL, NULL);
	session->builds = build_check_create(session, options->symfs);
	session->address_targets = address_targets_create();
	session->code_places = code_places_create();
	session->tallies = tallies_create(0);
	session->consumers = g_array_new(FALSE, FALSE, sizeof(struct consumer));
	session->strings = g_string_chunk_new(1 << 16);
	session->sources = source_map_create();
	metrics_init(&session->metrics);
	resolver_init(&session->resolver, options->jobs, options->no_skid);
	session->allocs = alloc_catalog_create(&(struct alloc_resolver){
		session->resolver.engine, session->resolver.types, name_frame, session });
	session->attributions = attributions_create(session);
	if (!filter_init(&session->filter, &options->filter, error) ||
	    !open_inputs(session, session_input_paths(options), error))
		return NULL;
	session->images = image_set_create(&image_options, error);
	if (!session->images)
		return NULL;
	add_bundles(session);
	if (session->filter.data_types) {
		session->only_types = g_hash_table_new(NULL, NULL);
		session->sampled_types = sampled_types_create(session);
	}
	session->needs =
		(session->filter.owners ? HIT_OWNER : 0) | (session->filter.paths ? HIT_PATH : 0);
	metrics_prepare(&session->metrics);
	recall_builds(session);
	return g_steal_pointer(&session);
}

void session_destroy(struct session *session)
{
	if (!session)
		return;
	g_clear_pointer(&session->only_types, g_hash_table_unref);
	g_clear_pointer(&session->sampled_types, sampled_types_destroy);
	g_array_unref(session->consumers);
	tallies_destroy(session->tallies);
	attributions_destroy(session->attributions);
	g_hash_table_unref(session->address_targets);
	g_hash_table_unref(session->code_places);
	alloc_catalog_destroy(session->allocs);
	g_hash_table_unref(session->sites);
	g_hash_table_unref(session->symbols);
	g_ptr_array_unref(session->site_list);
	build_check_destroy(session->builds);
	g_string_chunk_free(session->strings);
	filter_deinit(&session->filter);
	metrics_deinit(&session->metrics);
	resolver_deinit(&session->resolver);
	source_map_destroy(session->sources);
	image_set_destroy(session->images);
	for (u32 i = 0; i < session->input_count; i++) {
		profile_destroy(session->inputs[i].profile);
		g_free(session->inputs[i].events);
	}
	g_free(session->inputs);
	g_free(session);
}

static void need(struct session *session, unsigned int fields)
{
	session->needs |= fields;
	session->needs_addresses = session->needs & (HIT_DATA_LINE | HIT_ORIGIN | HIT_GLOBAL);
}

void session_keep(struct session *session, unsigned int fields)
{
	session->kept |= fields;
	need(session, fields);
	tallies_destroy(session->tallies);
	session->tallies = tallies_create(session->kept);
}

void session_subscribe(struct session *session, const struct consumer *consumer)
{
	g_array_append_vals(session->consumers, consumer, 1);
	need(session, consumer->fields);
}

static const struct consumer *consumer_at(const struct session *session, guint index)
{
	return &g_array_index(session->consumers, struct consumer, index);
}

static bool accepts_target(const struct session *session, const struct target *target)
{
	if (!filter_accepts_owner(&session->filter, target_owner(target), target->path ?: ""))
		return false;
	if (!session->only_types)
		return true;
	if (target->type)
		return g_hash_table_contains(session->only_types, target->type);
	return filter_accepts_name(session->filter.data_types, target_type_name(target));
}

/* An event of only loads or only stores may be of the instruction's other access. */
static bool admit(struct session *session, struct hit *hit)
{
	u8 op = metrics_event(&session->metrics, hit->event)->op;

	/* A binary may be refused after some of its samples were given other targets. */
	if (hit->site->target.access->reason == REASON_WRONG_BUILD)
		hit->target = &hit->site->target;
	if (op)
		hit->target = site_second_target(hit->site, &session->resolver, op) ?: hit->target;
	return accepts_target(session, hit->target);
}

void session_push(struct session *session, struct hit *hit)
{
	tallies_add(session->tallies, hit);
	if (!session->consumers->len || !admit(session, hit))
		return;
	for (guint i = 0; i < session->consumers->len; i++)
		consumer_at(session, i)->hit(hit, consumer_at(session, i)->context);
}

void session_push_call(struct session *session, u32 input, const struct profile_call *call)
{
	for (guint i = 0; i < session->consumers->len; i++) {
		if (consumer_at(session, i)->call)
			consumer_at(session, i)
				->call(input, call, consumer_at(session, i)->context);
	}
}

void session_weigh(struct session *session)
{
	if (!metrics_weigh(&session->metrics))
		return;
	for (guint i = 0; i < session->consumers->len; i++) {
		if (consumer_at(session, i)->unweigh)
			consumer_at(session, i)->unweigh(consumer_at(session, i)->context);
	}
}

/* An outcome, such as "(unknown)", is matched by its name. */
static bool names_a_type(const char *name)
{
	return *name != '(';
}

void session_note_type(struct session *session, struct type *type)
{
	if (session->sampled_types && type)
		session->has_new_types |= sampled_types_add(session->sampled_types, type);
}

void session_match_types(struct session *session)
{
	if (!session->has_new_types)
		return;
	session->has_new_types = false;
	g_hash_table_remove_all(session->only_types);
	for (char **name = session->filter.data_types; *name; name++) {
		g_autoptr(GPtrArray) types = sampled_types_named(session->sampled_types, *name);

		for (guint i = 0; i < types->len; i++)
			g_hash_table_add(session->only_types, types->pdata[i]);
	}
}

/* Unlike the match during the pass, this also looks in the images, and tells of a wrong name. */
static bool choose_types(struct session *session, GError **error)
{
	g_autoptr(GHashTable) chosen = g_steal_pointer(&session->only_types);

	if (!chosen)
		return true;
	g_hash_table_remove_all(chosen);
	for (char **name = session->filter.data_types; *name; name++) {
		g_autoptr(GPtrArray) types = names_a_type(*name)
						     ? type_search(session, *name, error)
						     : g_ptr_array_new();

		if (!types)
			return false;
		for (guint i = 0; i < types->len; i++)
			g_hash_table_add(chosen, types->pdata[i]);
	}
	session->only_types = g_steal_pointer(&chosen);
	return true;
}

static void add_to_totals(const struct hit *hit, void *context)
{
	struct metrics *metrics = context;

	counters_add_hit(metrics, metrics->totals, hit);
}

bool session_settle(struct session *session, GError **error)
{
	struct metrics *metrics = &session->metrics;

	metrics_finish(metrics);
	if (!choose_types(session, error))
		return false;
	if (session->is_relative) {
		memset(metrics->totals, 0, metrics->counter_count * sizeof(*metrics->totals));
		session_visit(session, add_to_totals, metrics);
	}
	return true;
}

/* A filter on a share of the time needs the input's duration, which only its end can tell. */
static bool find_duration(struct session *session, struct profile *profile, GError **error)
{
	const struct profile_counts *counts = &profile_info(profile)->counts;

	if (!session->filter.time_shares)
		return true;
	if (!profile_read(profile, &(struct profile_visitor){ 0 }, NULL, error))
		return false;
	filter_set_duration(&session->filter, counts->first_time, counts->last_time);
	return true;
}

bool session_read(struct session *session, GError **error)
{
	bool ok = true;

	for (u32 i = 0; ok && i < session->input_count; i++) {
		struct profile *profile = session->inputs[i].profile;
		struct pass *pass = pass_create(session, i);
		bool is_last = i + 1 == session->input_count;

		build_check_begin(session->builds, profile_info(profile));
		ok = find_duration(session, profile, error) &&
		     profile_read(profile, &pass_visitor, pass, error) &&
		     (!is_last || image_set_check_vmlinux(session->images, error));
		if (ok)
			pass_flush(pass, is_last);
		pass_destroy(pass);
	}
	return ok && session_settle(session, error);
}

struct visit {
	struct session *session;
	hit_visitor *visit;
	void *context;
};

static void visit_if_admitted(const struct hit *tallied, void *context)
{
	const struct visit *visit = context;
	struct hit hit = *tallied;

	if (admit(visit->session, &hit))
		visit->visit(&hit, visit->context);
}

void session_visit(struct session *session, hit_visitor *visit, void *context)
{
	tallies_visit(session->tallies, visit_if_admitted,
		      &(struct visit){ session, visit, context });
}

struct site *session_site_at(struct session *session, struct image *image, u64 address)
{
	struct site *site =
		site_find(session, &(struct site){ .image = image, .sampled = address });

	if (!site->target.access) {
		site_locate(site, &session->resolver);
		site_resolve(site, &session->resolver);
	}
	return site;
}
