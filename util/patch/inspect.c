// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/patch/inspect.h"

#include "util/base/error.h"
#include "util/types/type_origin.h"

#define MAX_PIECES 2048

struct source_trees {
	GHashTable *by_top;   /* an interned folder -> struct source_tree */
	GHashTable *failures; /* the same -> GError */
	u64 max_bytes;
};

struct source_trees *source_trees_create(u64 max_bytes)
{
	struct source_trees *trees = g_new(struct source_trees, 1);

	trees->by_top =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)source_tree_destroy);
	trees->failures = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_error_free);
	trees->max_bytes = max_bytes;
	return trees;
}

void source_trees_destroy(struct source_trees *trees)
{
	if (!trees)
		return;
	g_hash_table_unref(trees->by_top);
	g_hash_table_unref(trees->failures);
	g_free(trees);
}

static struct source_tree *tree_at(struct source_trees *trees, const char *top, GError **error)
{
	struct source_tree *tree = g_hash_table_lookup(trees->by_top, top);
	GError *failure = g_hash_table_lookup(trees->failures, top);

	if (!tree && !failure) {
		tree = source_tree_create(top, trees->max_bytes, &failure);
		g_hash_table_insert(tree ? trees->by_top : trees->failures, (void *)top,
				    tree ? (void *)tree : failure);
	}
	if (!tree)
		g_propagate_error(error, g_error_copy(failure));
	return tree;
}

/* A parser's generator names its input in #line, from any folder. The code is in its output. */
static bool is_named_by_line_directive(const struct inspection *inspection, const char *path)
{
	g_autofree char *name = g_path_get_basename(path);
	g_autofree char *escaped = g_regex_escape_string(name, -1);
	g_autofree char *pattern = g_strdup_printf("^# *line +\\d+ +\"(.*/)?%s\"", escaped);
	g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL);
	GHashTableIter iterator;
	void *other;

	source_tree_find(inspection->tree, name, "line", found);
	g_hash_table_iter_init(&iterator, found);
	while (g_hash_table_iter_next(&iterator, &other, NULL)) {
		g_autoptr(source_t) source = g_hash_table_contains(inspection->compiled, other)
						     ? source_read(other, NULL)
						     : NULL;

		if (source &&
		    g_regex_match_simple(pattern, source->text, G_REGEX_MULTILINE | G_REGEX_RAW, 0))
			return true;
	}
	return false;
}

static bool add_compiled_files(struct inspection *inspection, GError **error)
{
	g_autoptr(GHashTable) names = type_compiled_with(inspection->type);
	g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(names), (GCompareFunc)strcmp);
	g_autoptr(GPtrArray) missing = g_ptr_array_new();

	for (const GList *name = sorted; name; name = name->next) {
		g_autofree char *path = source_tree_locate(name->data);

		if (!path && !is_system_path(name->data))
			g_ptr_array_add(missing, name->data);
		if (!path)
			continue;
		if (!source_tree_add(inspection->tree, path, error))
			return false;
		g_hash_table_add(inspection->compiled, (void *)g_intern_string(path));
	}
	for (guint i = 0; i < missing->len; i++) {
		if (!is_named_by_line_directive(inspection, missing->pdata[i]))
			return error_set(error,
					 "%s was compiled with it, and is not there to be checked",
					 (char *)missing->pdata[i]);
	}
	return true;
}

static char *find_definition(struct type *type, int *line, GError **error)
{
	g_autofree char *name = type_source_path(type, line);
	char *path = name && type_source_name(type) ? source_tree_locate(name) : NULL;

	if (!name || !type_source_name(type))
		error_set(error,
			  "the debug info does not say where it is defined; that takes DWARF");
	else if (!path)
		error_set(error, "cannot find %s; run this at the top of the sources", name);
	return path;
}

static bool open_tree(struct inspection *inspection, struct source_trees *trees, const char *path,
		      GError **error)
{
	g_autofree char *top = source_tree_top_of(path);

	inspection->top = g_intern_string(top);
	if (path_below(top, path) == path)
		return error_set(
			error,
			"%s is in no git tree, and not below the current folder; run this at the top of the sources",
			path);
	inspection->tree = tree_at(trees, inspection->top, error);
	return inspection->tree && add_compiled_files(inspection, error);
}

static bool open_body(struct inspection *inspection, const char *path, int line, GError **error)
{
	g_autoptr(source_t) source = source_read(path, error);

	inspection->body =
		source ? body_match(inspection->tree, source, line, inspection->type, error) : NULL;
	if (!inspection->body)
		return false;
	if (!inspection->body->fields->len || inspection->body->pieces->len > MAX_PIECES)
		return error_set(error, "it has no members of its own, or more than %d",
				 MAX_PIECES);
	inspection->restraints = restraints_create(inspection->body->pieces->len);
	inspection->constructions = g_new0(struct construction, inspection->body->fields->len);
	return true;
}

static bool check_files(struct inspection *inspection, GError **error)
{
	g_autoptr(GList) paths =
		g_list_sort(g_hash_table_get_keys(inspection->paths), (GCompareFunc)strcmp);

	for (const GList *path = paths; path && !inspection->refusal; path = path->next) {
		if (source_path_is_assembly(path->data))
			continue;
		g_autoptr(source_t) source = source_read(path->data, error);

		if (!source)
			return false;
		check_initialisers(inspection, source);
		check_offsets(inspection, source);
		check_bytes(inspection, source);
		if (is_cxx_source(inspection, source)) {
			check_aggregates(inspection, source);
			check_constructors(inspection, source);
		}
	}
	return true;
}

static bool check(struct inspection *inspection, GError **error)
{
	if (!find_related(inspection, error))
		return false;
	check_interface(inspection);
	check_definition(inspection);
	if (!inspection->refusal &&
	    (!check_lookalikes(inspection, error) || !check_files(inspection, error)))
		return false;
	if (inspection->body->is_cxx)
		check_construction(inspection);
	return true;
}

static void mend_clear(void *data)
{
	struct mend *mend = data;

	source_destroy(mend->source);
	g_array_unref(mend->listed);
}

static struct inspection *create_empty(struct type *type)
{
	struct inspection *inspection = g_new(struct inspection, 1);

	*inspection = (struct inspection){
		.type = type,
		.mends = g_array_new(FALSE, FALSE, sizeof(struct mend)),
		.tags = g_hash_table_new(g_str_hash, g_str_equal),
		.names = g_hash_table_new(g_str_hash, g_str_equal),
		.holding_fields = g_hash_table_new(g_str_hash, g_str_equal),
		.pointing_fields = g_hash_table_new(g_str_hash, g_str_equal),
		.globals = g_hash_table_new(g_str_hash, g_str_equal),
		.compiled = g_hash_table_new(NULL, NULL),
		.paths = g_hash_table_new(NULL, NULL),
	};
	g_array_set_clear_func(inspection->mends, mend_clear);
	return inspection;
}

struct inspection *inspection_create(struct source_trees *trees, struct type *type, GError **error)
{
	g_autoptr(inspection_t) inspection = create_empty(type);
	int line;
	g_autofree char *path = find_definition(type, &line, error);

	if (!path || !open_tree(inspection, trees, path, error) ||
	    !open_body(inspection, path, line, error) || !check(inspection, error))
		return NULL;
	return g_steal_pointer(&inspection);
}

struct inspection *inspection_of_definition(struct source_trees *trees, struct type *type)
{
	g_autoptr(inspection_t) inspection = create_empty(type);
	int line;
	g_autofree char *path = find_definition(type, &line, NULL);

	inspection->top = "/";
	inspection->tree = tree_at(trees, NULL, NULL);
	if (!path || !source_tree_add(inspection->tree, path, NULL) ||
	    !open_body(inspection, path, line, NULL) || inspection->body->has_distant_constructor)
		return NULL;
	g_hash_table_insert(inspection->tags, (void *)type_source_name(type),
			    GINT_TO_POINTER(KIN_SELF));
	check_pieces(inspection);
	check_constructors(inspection, inspection->body->source);
	check_construction(inspection);
	return inspection->refusal ? NULL : g_steal_pointer(&inspection);
}

void inspection_destroy(struct inspection *inspection)
{
	if (!inspection)
		return;
	body_destroy(inspection->body);
	restraints_destroy(inspection->restraints);
	g_array_unref(inspection->mends);
	g_hash_table_unref(inspection->tags);
	g_hash_table_unref(inspection->names);
	g_hash_table_unref(inspection->holding_fields);
	g_hash_table_unref(inspection->pointing_fields);
	g_hash_table_unref(inspection->globals);
	g_hash_table_unref(inspection->compiled);
	g_hash_table_unref(inspection->paths);
	g_free(inspection->constructions);
	g_free(inspection);
}
