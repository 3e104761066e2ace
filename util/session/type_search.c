// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/session/type_search.h"

#include "util/base/cxx_name.h"
#include "util/base/error.h"
#include "util/session/summary.h"

struct sampled_types {
	struct session *session;
	GHashTable *seen;  /* targets' types and the types embedded in them */
	GPtrArray *types;  /* the same, interned and in order */
	GPtrArray *images; /* those with samples */
};

struct type *type_record_within(struct type *type)
{
	struct type *element = type_element(type);

	return type_is_record(element) ? element : NULL;
}

static void add_type(struct sampled_types *search, struct type *type)
{
	size_t count = 0;

	type = type_table_intern(search->session->resolver.types, type);
	if (!g_hash_table_add(search->seen, type))
		return;
	g_ptr_array_add(search->types, type);
	const struct member *members = type_is_record(type) ? type_members(type, &count) : NULL;

	for (size_t i = 0; i < count; i++) {
		struct type *record = type_record_within(members[i].type);

		if (record)
			add_type(search, record);
	}
}

struct sampled_types *sampled_types_create(struct session *session)
{
	struct sampled_types *search = g_new(struct sampled_types, 1);

	*search = (struct sampled_types){ session, g_hash_table_new(NULL, NULL), g_ptr_array_new(),
					  g_ptr_array_new() };
	return search;
}

void sampled_types_destroy(struct sampled_types *search)
{
	g_hash_table_unref(search->seen);
	g_ptr_array_unref(search->types);
	g_ptr_array_unref(search->images);
	g_free(search);
}

bool sampled_types_add(struct sampled_types *search, struct type *type)
{
	if (g_hash_table_contains(search->seen, type))
		return false;
	add_type(search, type);
	return true;
}

static void note_hit(const struct hit *hit, void *context)
{
	struct sampled_types *search = context;

	if (hit->target->type)
		sampled_types_add(search, hit->target->type);
	if (hit->site->function && g_hash_table_add(search->seen, hit->site->image))
		g_ptr_array_add(search->images, hit->site->image);
}

const char *type_name_without_keyword(const char *name)
{
	static const char *const keywords[] = { "struct ", "union ", "class ", "enum " };

	for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++) {
		if (g_str_has_prefix(name, keywords[i]))
			return name + strlen(keywords[i]);
	}
	return name;
}

static bool has_exact_name(struct type *type, const char *name)
{
	return g_str_equal(type_name_without_keyword(type_name(type)), name);
}

static bool has_other_name(struct type *type, const char *name)
{
	return !g_strcmp0(type->name, name) || !g_strcmp0(type->typedef_name, name);
}

static bool starts_template(const char *text, const char *name)
{
	return text && g_str_has_prefix(text, name) && text[strlen(name)] == '<';
}

/* "vector" and "std::vector" stand for every instance of the template. */
static bool has_template_name(struct type *type, const char *name)
{
	return starts_template(type->name, name) || starts_template(type_name(type), name);
}

static bool has_shortened_name(struct type *type, const char *name)
{
	return cxx_name_matches(type_name_without_keyword(type_name(type)), name, "");
}

static bool (*const matchers[])(struct type *, const char *) = {
	has_exact_name,
	has_other_name,
	has_template_name,
	has_shortened_name,
};

bool type_answers_to(struct type *type, const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(matchers); i++) {
		if (matchers[i](type, type_name_without_keyword(name)))
			return true;
	}
	return false;
}

GPtrArray *sampled_types_named(const struct sampled_types *search, const char *name)
{
	GPtrArray *found = g_ptr_array_new();

	name = type_name_without_keyword(name);
	for (size_t i = 0; i < G_N_ELEMENTS(matchers) && !found->len; i++) {
		for (guint j = 0; j < search->types->len; j++) {
			if (matchers[i](search->types->pdata[j], name))
				g_ptr_array_add(found, search->types->pdata[j]);
		}
	}
	return found;
}

/* This reads every unit, so it is the last resort. */
static void match_in_images(const struct sampled_types *search, const char *name, GPtrArray *found)
{
	struct resolver *resolver = &search->session->resolver;
	g_autoptr(GPtrArray) types = g_ptr_array_new();

	for (guint i = 0; i < search->images->len; i++)
		engine_find_types(resolver->engine, search->images->pdata[i], name, types);
	for (guint i = 0; i < types->len; i++) {
		struct type *type = type_table_intern(resolver->types, types->pdata[i]);

		if (!g_ptr_array_find(found, type, NULL))
			g_ptr_array_add(found, type);
	}
}

static void report_missing(const struct sampled_types *search, const char *name, GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	for (guint i = 0; i < search->types->len; i++) {
		struct type *type = search->types->pdata[i];

		if (type->name && type_is_record(type))
			g_ptr_array_add(names, (char *)type->name);
		if (type->typedef_name && type_is_record(type))
			g_ptr_array_add(names, (char *)type->typedef_name);
	}
	g_autofree char *hint = missing_name_hint(search->session, name, names);

	error_set(error, "the sampled code has no struct or union named '%s'%s", name,
		  hint ?: "; 'datatype-prof report -s type' lists the types that have samples");
}

static GPtrArray *search_types(struct session *session, const char *name, bool only_sampled,
			       GError **error)
{
	g_autoptr(sampled_types_t) search = sampled_types_create(session);

	session_visit(session, note_hit, search);
	g_autoptr(GPtrArray) found = sampled_types_named(search, name);

	name = type_name_without_keyword(name);
	if (!found->len && !only_sampled)
		match_in_images(search, name, found);
	if (found->len || only_sampled)
		return g_steal_pointer(&found);
	report_missing(search, name, error);
	return NULL;
}

GPtrArray *type_search(struct session *session, const char *name, GError **error)
{
	return search_types(session, name, false, error);
}

GPtrArray *type_search_sampled(struct session *session, const char *name)
{
	return search_types(session, name, true, NULL);
}
