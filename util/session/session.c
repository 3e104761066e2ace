// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/session/session.h"

#include "util/base/error.h"
#include "util/image/demangle.h"
#include "util/kernel/kernel.h"
#include "util/session/by_address.h"
#include "util/session/kept_builds.h"
#include "util/session/pass.h"
#include "util/session/rebuilt.h"
#include "util/session/tally.h"
#include "util/session/type_search.h"

#define UNKNOWN_NAME "[unknown]"

const char *const *session_input_paths(const struct session_options *options)
{
	static const char *const default_paths[] = { "perf.data", NULL };

	return options->inputs ? (const char *const *)options->inputs : default_paths;
}

static bool open_inputs(struct session *session, const char *const *paths, GError **error)
{
	session->inputs = g_new0(struct input, g_strv_length((char **)paths));
	for (; *paths; paths++) {
		struct profile *profile = profile_open(*paths, error);

		if (!profile)
			return false;
		const struct profile_info *info = profile_info(profile);

		session->inputs[session->input_count++] = (struct input){
			.profile = profile,
			.events = metrics_add_events(&session->metrics, info),
			.is_foreign = info->arch && !arch_for_name(info->arch),
		};
		const struct profile_info *first = profile_info(session->inputs[0].profile);

		if (info->format != first->format)
			return error_usage(
				error,
				"cannot merge %s with %s: samples and callgrind's counts do not add up",
				info->name, first->name);
	}
	return true;
}

static void keep_hit(const struct hit *hit, void *context)
{
	tallies_add(context, hit);
}

static bool depends_on_addresses(struct site *site, void *context)
{
	return site->depends_on_addresses;
}

/* After the first time, only the sites that need it are counted again. */
static bool count_samples(struct session *session, bool is_first, GError **error)
{
	bool is_whole = is_first || (session->kept & HIT_ORIGIN);

	if (is_whole) {
		g_clear_pointer(&session->tallies, tallies_destroy);
		session->tallies = tallies_create(session->kept);
	} else {
		tallies_clear_sites(session->tallies, depends_on_addresses, NULL);
	}
	struct pass_options options = {
		.is_first = is_first,
		.wants_site = is_whole ? NULL : depends_on_addresses,
		.needs_comm = session->kept & HIT_THREAD,
		.needs_origin = session->kept & HIT_ORIGIN,
		.visit = keep_hit,
		.context = session->tallies,
	};

	return pass_run(session, &options, error);
}

static bool accepts_site(struct session *session, struct site *site)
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

static void prepare_sites(struct session *session)
{
	g_autofree struct code_address *addresses =
		g_new(struct code_address, session->site_list->len);
	size_t count = 0;

	for (guint i = 0; i < session->site_list->len; i++) {
		struct site *site = session->site_list->pdata[i];

		site->address = site->sampled;
		site->is_excluded = !accepts_site(session, site);
		if (site->image && !site->is_excluded && site->landing < LANDING_NO_DATA)
			addresses[count++] = (struct code_address){ site->image, site->sampled };
	}
	engine_prepare(session->resolver.engine, addresses, count);
	for (guint i = 0; i < session->site_list->len; i++) {
		const struct site *site = session->site_list->pdata[i];

		if (!site->is_excluded)
			site_note_landings(site, &session->resolver);
	}
}

static bool resolve_sites(struct session *session, bool has_symfs, GError **error)
{
	bool needs_each_sample = session->kept & HIT_ORIGIN;

	prepare_sites(session);
	for (guint i = 0; i < session->site_list->len; i++) {
		struct site *site = session->site_list->pdata[i];

		if (!site->is_excluded)
			site_resolve(site, &session->resolver);
	}
	refuse_rebuilt_images(session, has_symfs);
	for (guint i = 0; i < session->site_list->len; i++) {
		struct site *site = session->site_list->pdata[i];

		if (site->is_excluded)
			continue;
		site->depends_on_addresses =
			site_checks_addresses(site) || site_needs_addresses(site);
		needs_each_sample |= site->depends_on_addresses;
		if (!session->address_targets && site_needs_addresses(site))
			session->address_targets = address_targets_create();
	}
	return !needs_each_sample || count_samples(session, false, error);
}

static bool choose_types(struct session *session, GError **error)
{
	g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL);

	if (!session->filter.data_types)
		return true;
	for (char **name = session->filter.data_types; *name; name++) {
		/* An outcome, such as "(unknown)", is matched by its name. */
		if (**name == '(')
			continue;
		g_autoptr(GPtrArray) types = type_search(session, *name, error);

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

static void total_what_passes(struct session *session)
{
	struct metrics *metrics = &session->metrics;

	memset(metrics->totals, 0, metrics->counter_count * sizeof(*metrics->totals));
	session_visit(session, 0, add_to_totals, metrics, NULL);
}

struct session *session_open(const struct session_options *options, unsigned int keep,
			     GError **error)
{
	struct image_options image_options = { options->symfs, options->vmlinux };
	g_autoptr(session_t) session = g_new0(struct session, 1);

	session->kept = keep & HIT_EACH_SAMPLE ? 0 : keep;
	session->sites = site_set_create();
	session->site_list = g_ptr_array_new_with_free_func(g_free);
	session->unidentified = g_hash_table_new(g_str_hash, g_str_equal);
	session->strings = g_string_chunk_new(1 << 16);
	session->sources = source_map_create();
	session->allocs = alloc_catalog_create(session);
	metrics_init(&session->metrics);
	resolver_init(&session->resolver, options->jobs, options->no_skid);
	if (!filter_init(&session->filter, &options->filter, error) ||
	    !open_inputs(session, session_input_paths(options), error))
		return NULL;
	session->images = image_set_create(&image_options, error);
	if (!session->images)
		return NULL;
	recall_builds(session);
	if (!count_samples(session, true, error) ||
	    !image_set_check_vmlinux(session->images, error))
		return NULL;
	metrics_finish(&session->metrics);
	if (!resolve_sites(session, options->symfs, error) || !choose_types(session, error))
		return NULL;
	if (options->is_relative)
		total_what_passes(session);
	return g_steal_pointer(&session);
}

void session_destroy(struct session *session)
{
	if (!session)
		return;
	g_clear_pointer(&session->only_types, g_hash_table_unref);
	g_clear_pointer(&session->tallies, tallies_destroy);
	g_clear_pointer(&session->address_targets, g_hash_table_unref);
	alloc_catalog_destroy(session->allocs);
	g_hash_table_unref(session->sites);
	g_ptr_array_unref(session->site_list);
	g_hash_table_unref(session->unidentified);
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

struct visit {
	struct session *session;
	hit_visitor *visit;
	void *context;
	site_chooser *wants_site;
};

static bool accepts_target(const struct session *session, const struct target *target)
{
	if (!session->only_types)
		return true;
	if (target->type)
		return g_hash_table_contains(session->only_types, target->type);
	return filter_accepts_name(session->filter.data_types, target_type_name(target));
}

static void visit_if_accepted(const struct hit *hit, void *context)
{
	const struct visit *visit = context;
	struct session *session = visit->session;
	u8 op = metrics_event(&session->metrics, hit->event)->op;
	struct target *second = op ? site_second_target(hit->site, &session->resolver, op) : NULL;
	struct hit changed;

	if (second) {
		changed = *hit;
		changed.target = second;
		hit = &changed;
	}
	if (!hit->site->is_excluded && accepts_target(session, hit->target))
		visit->visit(hit, visit->context);
}

bool session_visit(struct session *session, unsigned int fields, hit_visitor *visit, void *context,
		   GError **error)
{
	struct visit filtered = { session, visit, context };
	struct pass_options options = {
		.needs_comm = true,
		.needs_origin = fields & HIT_ORIGIN,
		.visit = visit_if_accepted,
		.context = &filtered,
	};

	if (fields & ~session->kept)
		return pass_run(session, &options, error);
	tallies_visit(session->tallies, visit_if_accepted, &filtered);
	return true;
}

static bool ask_chooser(struct site *site, void *context)
{
	const struct visit *visit = context;

	return visit->wants_site(site, visit->context);
}

bool session_visit_sites(struct session *session, site_chooser *wants_site, hit_visitor *visit,
			 void *context, GError **error)
{
	struct visit filtered = { session, visit, context, wants_site };
	struct pass_options options = {
		.needs_comm = true,
		.wants_site = ask_chooser,
		.visit = visit_if_accepted,
		.context = &filtered,
	};

	return pass_run(session, &options, error);
}

struct site *session_site_at(struct session *session, struct image *image, u64 address)
{
	struct site *site =
		site_find(session, &(struct site){ .image = image, .sampled = address });

	if (!site->target.access)
		site_resolve(site, &session->resolver);
	return site;
}

const char *session_intern(struct session *session, const char *text)
{
	return g_string_chunk_insert_const(session->strings, text);
}

/* Intern @text and free it. */
static const char *adopt(struct session *session, char *text)
{
	const char *interned = session_intern(session, text);

	g_free(text);
	return interned;
}

const char *session_printf(struct session *session, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = g_strdup_vprintf(format, arguments);

	va_end(arguments);
	return adopt(session, text);
}

const char *session_symbol_at(struct session *session, struct image *image, u64 address)
{
	const struct symbol *symbol = image ? image_symbol_at(image, address) : NULL;

	if (!symbol)
		return session_intern(session, UNKNOWN_NAME);
	g_autofree char *name = demangle(symbol->name, false);

	return symbol->kind == SYMBOL_PLT ? session_printf(session, "%s@plt", name)
					  : session_intern(session, name);
}

const char *session_symbol(struct session *session, struct site *site)
{
	if (!site->symbol)
		site->symbol = session_symbol_at(session, site->image, site->address);
	return site->symbol;
}

const char *session_callgrind_name(struct session *session, const char *name)
{
	const char *mark = strrchr(name, '\'');

	if (!mark || !g_ascii_string_to_unsigned(mark + 1, 10, 2, G_MAXUINT, NULL, NULL))
		return session_intern(session, name);
	return adopt(session, g_strndup(name, mark - name));
}

bool function_name_is(const char *function, const char *name)
{
	/* strchr() finds the end of the string too. */
	return g_str_has_prefix(function, name) && strchr(".<", function[strlen(name)]);
}

bool session_symbol_is(struct session *session, struct site *site, const char *name)
{
	if (function_name_is(session_symbol(session, site), name))
		return true;
	const struct symbol *symbol =
		site->image ? image_symbol_at(site->image, site->address) : NULL;
	g_autofree char *with_parameters =
		symbol && strchr(name, '(') ? demangle(symbol->name, true) : NULL;

	return symbol && g_str_equal(with_parameters ?: symbol->name, name);
}

const char *session_line_name(struct session *session, const struct source_line *line)
{
	if (!line->path)
		return session_intern(session, "");
	const char *slash = strrchr(line->path, '/');

	return session_printf(session, "%s:%u", slash ? slash + 1 : line->path, line->number);
}

const char *session_source_line(struct session *session, struct site *site)
{
	struct source_line line;

	if (site->line)
		return site->line;
	if (!site->image || !source_line_at(session->sources, site->image, site->address, &line))
		line = (struct source_line){ 0 };
	site->line = session_line_name(session, &line);
	return site->line;
}

const char *session_member(struct session *session, struct target *target)
{
	if (!target->member)
		target->member = target->type
					 ? adopt(session, span_member_name(&target->access->span))
					 : session_intern(session, "");
	return target->member;
}

const char *session_variable(struct session *session, struct target *target)
{
	if (!target->variable)
		target->variable = adopt(session, access_variable_name(target->access));
	return target->variable;
}

const char *target_type_name(const struct target *target)
{
	return target->type ? type_name(target->type) : outcome_name(target->access->outcome);
}

const char *site_dso(const struct site *site)
{
	return site->image ? image_name(site->image) : UNKNOWN_NAME;
}
