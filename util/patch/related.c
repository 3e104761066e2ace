// SPDX-License-Identifier: GPL-2.0-or-later
/* The names that stand for a struct or for what holds one, and the files that can see it. */
#include "util/base/error.h"
#include "util/patch/inspection.h"

#define MAX_RELATED_NAMES 300

struct finder {
	struct inspection *inspection;
	GHashTable *unread; /* the paths of files that have a name which they were not read for */
};

static void add_name(struct finder *finder, GHashTable *table, const char *name,
		     enum kinship kinship)
{
	enum kinship known = GPOINTER_TO_INT(g_hash_table_lookup(table, name));

	finder->inspection->has_namesake |= known && (known == KIN_SELF) != (kinship == KIN_SELF);
	/* Where a name has two meanings, a holder's checks are the stricter ones. */
	if (known == kinship || known == KIN_HOLDER || (known && kinship == KIN_POINTER))
		return;
	g_hash_table_insert(table, (void *)name, GINT_TO_POINTER(kinship));
	source_tree_find(finder->inspection->tree, name, NULL, finder->unread);
}

static void add_declarators(struct finder *finder, const struct source *source, int type,
			    enum kinship kinship);

static void add_record(struct finder *finder, const struct source *source, int brace,
		       enum kinship kinship)
{
	struct inspection *inspection = finder->inspection;
	int tag, outer = token_at(source, brace)->parent;

	record_keyword_of(source, brace, &tag);
	if (tag)
		add_name(finder, inspection->tags, token_text(source, tag), kinship);
	else
		add_declarators(finder, source, token_at(source, brace)->partner, kinship);
	if (!tag && token_is(source, token_after(source, brace), ";") &&
	    record_keyword_of(source, outer, &tag))
		add_record(finder, source, outer, KIN_HOLDER);
}

static void add_field(struct finder *finder, const struct source *source, int brace,
		      const struct declarator *declarator, enum kinship kinship)
{
	struct inspection *inspection = finder->inspection;
	const char *name = token_text(source, declarator->name);
	int tag;

	if (declarator->is_pointer || kinship == KIN_POINTER) {
		if (kinship != KIN_HOLDER)
			g_hash_table_insert(inspection->pointing_fields, (void *)name,
					    GINT_TO_POINTER(KIN_SELF));
		return;
	}
	if (is_the_definition(inspection, source, brace))
		return;
	if (kinship == KIN_SELF || !g_hash_table_contains(inspection->holding_fields, name))
		g_hash_table_insert(inspection->holding_fields, (void *)name,
				    GINT_TO_POINTER(kinship));
	if (kinship == KIN_SELF &&
	    token_is(source, record_keyword_of(source, brace, &tag), "union"))
		refuse(inspection,
		       reason_at(inspection, source, declarator->name,
				 "as %s it is in a union, whose other members may read its bytes",
				 name));
	add_record(finder, source, brace, KIN_HOLDER);
}

static void add_declarators(struct finder *finder, const struct source *source, int type,
			    enum kinship kinship)
{
	int start = statement_start(
		source, token_is(source, type, "}") ? token_at(source, type)->partner : type);
	bool is_typedef = token_find_outer(source, start, type, "typedef");
	int parent = token_at(source, type)->parent, tag;

	for_each_declarator(declarator, source, type)
	{
		if (!declarator.name || token_is(source, declarator.value, "("))
			continue;
		if (is_typedef && !(declarator.is_pointer && kinship != KIN_SELF))
			add_name(finder, finder->inspection->names,
				 token_text(source, declarator.name),
				 declarator.is_pointer	 ? KIN_POINTER
				 : declarator.dimensions ? KIN_HOLDER
							 : kinship);
		else if (!is_typedef && record_keyword_of(source, parent, &tag))
			add_field(finder, source, parent, &declarator, kinship);
		else if (token_find_outer(source, start, type, "extern"))
			add_name(finder, finder->inspection->globals,
				 token_text(source, declarator.name),
				 kinship == KIN_POINTER ? KIN_SELF : kinship);
	}
}

/* using alias = ns::name;  #define alias struct name;  struct derived : name { */
static void add_other_forms(struct finder *finder, const struct source *source, int type,
			    enum kinship kinship)
{
	int start = statement_start(source, type), after = token_after_angles(source, type + 1),
	    tag;
	int using = token_find_outer(source, start, type, "using");
	int directive = token_at(source, type)->parent;

	if (using && token_is(source, using + 2, "="))
		add_name(finder, finder->inspection->names, token_text(source, using + 1),
			 token_is(source, after, "* &") ? KIN_POINTER
			 : token_is(source, after, ";") ? kinship
							: KIN_HOLDER);
	/* typedef std::array<name, 2> alias; */
	if (token_is(source, start, "typedef") && token_is(source, after, ", >") &&
	    token_find_outer(source, start, type, "<")) {
		int name = token_find_outer(source, after, source->count + 1, ";") - 1;

		if (token_is_name(source, name) && token_is(source, name - 1, ">"))
			add_name(finder, finder->inspection->names, token_text(source, name),
				 KIN_HOLDER);
	}
	if (token_is_directive(source, directive) && token_is(source, directive + 1, "define") &&
	    token_at(source, directive)->partner == after && type > directive + 2)
		add_name(finder, finder->inspection->names, token_text(source, directive + 2),
			 kinship);
	if (!token_is(source, type - 1, ": , :: public protected private virtual") ||
	    !token_is(source, after, ", {"))
		return;
	int brace = token_find_outer(source, after, source->count, "{ ; ) }");

	if (record_keyword_of(source, brace, &tag) && tag != type)
		add_record(finder, source, brace, KIN_HOLDER);
}

static void read_names(struct finder *finder, const struct source *source)
{
	struct inspection *inspection = finder->inspection;

	inspection->is_seen_by_cxx |= is_cxx_source(inspection, source);
	for (int at = 1; at <= source->count; at++) {
		enum kinship kinship = kinship_at(inspection, source, at);

		if (!kinship)
			continue;
		add_declarators(finder, source, at, kinship);
		add_other_forms(finder, source, at, kinship);
	}
}

static void add_all(GHashTable *set, GHashTable *others)
{
	GHashTableIter iterator;
	void *path;

	g_hash_table_iter_init(&iterator, others);
	while (g_hash_table_iter_next(&iterator, &path, NULL)) {
		if (!is_system_path(path))
			g_hash_table_add(set, path);
	}
}

/* C++ can make and take apart an object without naming its type: take({ 1, 2 }); */
static void add_includers(struct inspection *inspection, const char *header)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) pending = g_ptr_array_new();

	g_ptr_array_add(pending, (void *)header);
	for (guint i = 0; i < pending->len; i++) {
		const GSList *path = source_tree_includers(inspection->tree, pending->pdata[i]);

		for (; path; path = path->next) {
			if (is_system_path(path->data) || !g_hash_table_add(seen, path->data))
				continue;
			g_ptr_array_add(pending, path->data);
			if (is_cxx_path(inspection, path->data))
				g_hash_table_add(inspection->paths, path->data);
		}
	}
}

bool find_related(struct inspection *inspection, GError **error)
{
	g_autoptr(GHashTable) unread = g_hash_table_new(NULL, NULL);
	struct finder finder = { inspection, unread };
	const struct source *home = inspection->body->source;

	add_record(&finder, home, inspection->body->open, KIN_SELF);
	while (g_hash_table_size(unread) && !inspection->refusal) {
		g_autoptr(GList) paths =
			g_list_sort(g_hash_table_get_keys(unread), (GCompareFunc)strcmp);

		add_all(inspection->paths, unread);
		for (const GList *path = paths; path; path = path->next) {
			g_hash_table_remove(unread, path->data);
			if (is_system_path(path->data) || source_path_is_assembly(path->data))
				continue;
			g_autoptr(source_t) source = source_read(path->data, error);

			if (!source)
				return false;
			read_names(&finder, source);
			if (g_hash_table_size(inspection->tags) > MAX_RELATED_NAMES)
				return error_set(
					error,
					"more than %d other types hold one, too many to check",
					MAX_RELATED_NAMES);
		}
	}
	add_all(inspection->paths, inspection->compiled);
	g_hash_table_add(inspection->paths, (void *)g_intern_string(home->path));
	if (inspection->is_seen_by_cxx)
		add_includers(inspection, home->path);
	return true;
}
