// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/calls/callers.h"

#include "util/base/cxx_name.h"
#include "util/base/error.h"
#include "util/image/demangle.h"
#include "util/session/summary.h"
#include "util/session/type_search.h"

struct query {
	struct callers *callers;
	/* Unless it is for a function: a member of any of the types, or an outcome such as
	 * "(unknown)". */
	const GPtrArray *types;
	char **paths; /* alternatives, without their "[]"; empty for a whole type */
	const char *outcome;
	const char *const *owners; /* or else these */

	GHashTable *verdicts; /* by target */
	u64 serial;
};

static struct callers *callers_create(struct call_graph *graph, const char *name)
{
	struct session *session = graph->session;
	struct callers *callers = g_new(struct callers, 1);
	struct sort_keys keys = { 0 };

	sort_keys_parse(&keys, "type,member", NULL);
	*callers = (struct callers){
		.graph = graph,
		.name = session_intern(session, name),
		.total = counters_create(&session->metrics),
		.own = counters_create(&session->metrics),
		.above = call_trees_create(session),
		.below = call_trees_create(session),
		.members = histogram_create(session, &keys),
	};
	return callers;
}

void callers_destroy(struct callers *callers)
{
	if (!callers)
		return;
	g_free(callers->total);
	g_free(callers->own);
	call_trees_destroy(callers->above);
	call_trees_destroy(callers->below);
	histogram_destroy(callers->members);
	g_free(callers);
}

static void count_hit(struct query *query, const struct hit *hit, bool is_own)
{
	struct callers *callers = query->callers;
	const struct metrics *metrics = &callers->graph->session->metrics;
	struct histogram_row *member = histogram_row_of(callers->members, hit);

	counters_add_hit(metrics, callers->total, hit);
	histogram_include(callers->members, member, hit, ++query->serial);
	if (is_own) {
		counters_add_hit(metrics, callers->own, hit);
		histogram_charge(callers->members, member, hit);
	}
}

static char *without_brackets(const char *path)
{
	GString *text = g_string_new(path);

	g_string_replace(text, "[]", "", 0);
	return g_string_free(text, FALSE);
}

/* Whether @path, from its step at @depth on, is or lies in one of the members asked for. */
static bool is_wanted_member(const struct query *query, const struct member_path *path, u32 depth)
{
	struct member_path rest = { path->depth - depth };

	memcpy(rest.steps, &path->steps[depth], rest.depth * sizeof(rest.steps[0]));
	g_autofree char *spelled = member_path_name(&rest);
	g_autofree char *name = without_brackets(spelled);

	for (char **wanted = query->paths; *wanted; wanted++) {
		if (g_str_has_prefix(name, *wanted) && strchr(".", name[strlen(*wanted)]))
			return true;
	}
	return !*query->paths;
}

/* As in a layout, it would be a guess to count an access of which only some alternatives fit. */
static bool touches(const struct query *query, const struct target *target, struct type *type)
{
	g_autoptr(GArray) paths = span_members(&target->access->span);
	bool is_wanted = true;

	for (guint i = 0; i < paths->len; i++) {
		const struct member_path *path = &g_array_index(paths, struct member_path, i);
		u32 depth = 0;

		while (depth < path->depth && !type_same(path->steps[depth].record, type))
			depth++;
		is_wanted &= depth < path->depth && is_wanted_member(query, path, depth);
		if (i + 1 < paths->len && path[1].group == path->group)
			continue;
		if (is_wanted)
			return true;
		is_wanted = true;
	}
	return target->type == type && !*query->paths;
}

static bool wants_data(const struct hit *hit, void *context)
{
	struct query *query = context;
	void *verdict;
	bool is_wanted = false;

	if (query->outcome || !hit->target->type)
		return !g_strcmp0(query->outcome, target_type_name(hit->target));
	if (g_hash_table_lookup_extended(query->verdicts, hit->target, NULL, &verdict))
		return verdict;
	for (guint i = 0; !is_wanted && i < query->types->len; i++)
		is_wanted = touches(query, hit->target, query->types->pdata[i]);
	g_hash_table_insert(query->verdicts, hit->target, GINT_TO_POINTER(is_wanted));
	return is_wanted;
}

static void visit_data(const struct hit *hit, const struct histogram_row *group,
		       const struct call_stack *stack, void *context)
{
	struct query *query = context;

	count_hit(query, hit, true);
	call_trees_add(query->callers->above, query->callers, hit, stack, 0);
}

/* With @types NULL, @name is an outcome. */
static struct callers *callers_of_data(struct call_graph *graph, const char *name,
				       const GPtrArray *types, const char *member)
{
	g_autofree char *whole_name = g_strconcat(name, *member ? "." : "", member, NULL);
	g_autofree char *plain = without_brackets(member);
	g_auto(GStrv) paths = g_strsplit(plain, "|", -1);
	g_autoptr(GHashTable) verdicts = g_hash_table_new(NULL, NULL);
	struct query query = { callers_create(graph, whole_name), .types = types, paths,
			       types ? NULL : name, .verdicts = verdicts };

	call_graph_visit(graph, &(struct stack_visitor){ wants_data, visit_data }, &query);
	return query.callers;
}

struct callers *callers_of_type(struct call_graph *graph, struct type *type, const char *member)
{
	g_autoptr(GPtrArray) types = g_ptr_array_new();

	g_ptr_array_add(types, type);
	return callers_of_data(graph, type_name(type), types, member ?: "");
}

static bool wants_owner(const struct hit *hit, void *context)
{
	const char *owner = target_owner(hit->target);

	return *owner && owner_is_among(owner, ((struct query *)context)->owners);
}

struct callers *callers_of_owners(struct call_graph *graph, const char *const *names)
{
	g_autofree char *name = g_strjoinv(", ", (char **)names);
	struct query query = { callers_create(graph, name), .owners = names };

	call_graph_visit(graph, &(struct stack_visitor){ wants_owner, visit_data }, &query);
	return query.callers;
}

/* The function's innermost frame is @at. */
static void count_call(struct query *query, const struct hit *hit, const struct call_stack *stack,
		       u32 at)
{
	struct callers *callers = query->callers;

	count_hit(query, hit, at < stack->own_count);
	call_trees_add(callers->above, callers, hit, stack, at + 1);
	if (at)
		call_trees_add(
			callers->below, callers, hit,
			&(struct call_stack){ &stack->frames[at - 1], 1, at <= stack->own_count },
			0);
}

struct function_search {
	struct query queries[CALLERS_AT_ONCE];
	u32 count;
	bool (*matches)(const char *function, const char *name);
	GHashTable *verdicts; /* for each function, a bit for each query that it answers to */
};

static u32 queries_of(struct function_search *search, const char *function)
{
	void *verdict;
	u32 bits = 0;

	if (g_hash_table_lookup_extended(search->verdicts, function, NULL, &verdict))
		return GPOINTER_TO_UINT(verdict);
	for (u32 i = 0; i < search->count; i++)
		bits |= (u32)search->matches(function, search->queries[i].callers->name) << i;
	g_hash_table_insert(search->verdicts, (char *)function, GUINT_TO_POINTER(bits));
	return bits;
}

static void visit_functions(const struct hit *hit, const struct histogram_row *group,
			    const struct call_stack *stack, void *context)
{
	struct function_search *search = context;
	u32 open = (1U << search->count) - 1;

	for (u32 at = 0; open && at < stack->count; at++) {
		u32 found = open & queries_of(search, stack->frames[at]->function);

		open &= ~found;
		for (; found; found &= found - 1)
			count_call(&search->queries[__builtin_ctz(found)], hit, stack, at);
	}
}

static void search_functions(struct call_graph *graph, const char *const *names, u32 count,
			     bool (*matches)(const char *, const char *), struct callers **results)
{
	g_autoptr(GHashTable) verdicts = g_hash_table_new(NULL, NULL);
	struct function_search search = { .count = count, matches, verdicts };

	for (u32 i = 0; i < count; i++) {
		results[i] = search.queries[i].callers = callers_create(graph, names[i]);
		results[i]->is_function = true;
	}
	call_graph_visit(graph, &(struct stack_visitor){ .visit = visit_functions }, &search);
}

void callers_of_functions(struct call_graph *graph, const char *const *names, u32 count,
			  struct callers **results)
{
	search_functions(graph, names, count, function_name_is, results);
}

static struct callers *callers_of_shortened(struct call_graph *graph, const char *name)
{
	struct callers *callers;

	search_functions(graph, &name, 1, function_shortens_to, &callers);
	return callers;
}

struct callers *callers_of_function(struct call_graph *graph, const char *name)
{
	struct callers *callers;

	callers_of_functions(graph, &name, 1, &callers);
	return callers;
}

static struct callers *keep_if_sampled(struct callers *callers)
{
	if (callers->members->rows->len)
		return callers;
	callers_destroy(callers);
	return NULL;
}

/* Where the type's name may next end in "Box<a.b>.size.x", from @length on. */
static size_t type_part(const char *name, size_t length)
{
	for (int depth = 0; name[length] && (depth || name[length] != '.' ||
					     g_str_has_prefix(name + length, CXX_GAP));
	     length++) {
		depth +=
			(strchr("<{", name[length]) != NULL) - (strchr(">}", name[length]) != NULL);
		length += g_str_has_prefix(name + length, CXX_GAP) ? strlen(CXX_GAP) - 1 : 0;
	}
	return length;
}

static struct callers *try_split(struct call_graph *graph, const char *name, size_t length)
{
	g_autofree char *type = g_strndup(name, length);
	g_autoptr(GPtrArray) types = type_search_sampled(graph->session, type);

	if (!types->len)
		return *name == '(' ? keep_if_sampled(callers_of_data(graph, name, NULL, ""))
				    : NULL;
	return keep_if_sampled(callers_of_data(graph,
					       types->len == 1 ? type_name(types->pdata[0]) : type,
					       types, name + length + (name[length] == '.')));
}

/* A type's name may have dots of its own, as Go's main.Order has. */
static struct callers *try_data(struct call_graph *graph, const char *name)
{
	for (size_t length = type_part(name, 0);; length = type_part(name, length + 1)) {
		struct callers *callers = try_split(graph, name, length);

		if (callers || !name[length])
			return callers;
	}
}

static struct callers *try_function(struct call_graph *graph, const char *name)
{
	g_autofree char *plain = demangle(name, false);

	if (g_str_has_suffix(plain, "()") && !g_str_has_suffix(plain, "operator()"))
		plain[strlen(plain) - strlen("()")] = '\0';
	if (!*plain)
		return NULL;
	return keep_if_sampled(callers_of_function(graph, plain))
		       ?: keep_if_sampled(callers_of_shortened(graph, plain));
}

struct vocabulary {
	struct session *session;
	const char *wanted;
	GHashTable *seen;
	GPtrArray *names;
	const char *full_name; /* "node.next", if "next" was asked for; or "node.next|prev" */
};

static void learn(struct vocabulary *vocabulary, const char *name)
{
	if (g_hash_table_add(vocabulary->seen, (char *)name))
		g_ptr_array_add(vocabulary->names, (char *)name);
}

/* Whether @wanted is "tree.left", and @type and @member are "tree" and "left|right". */
static bool names_an_alternative(const char *wanted, const char *type, const char *member)
{
	g_auto(GStrv) alternatives = g_strsplit(member, "|", 0);

	return g_str_has_prefix(wanted, type) && wanted[strlen(type)] == '.' &&
	       g_strv_contains((const char *const *)alternatives, wanted + strlen(type) + 1);
}

static void learn_names(const struct hit *hit, const struct histogram_row *group,
			const struct call_stack *stack, void *context)
{
	struct vocabulary *vocabulary = context;
	struct session *session = vocabulary->session;
	const char *member = session_member(session, hit->target);

	if (*member && g_hash_table_add(vocabulary->seen, hit->target)) {
		const char *type = type_name_without_keyword(target_type_name(hit->target));
		const char *whole = session_printf(session, "%s.%s", type, member);

		learn(vocabulary, session_intern(session, type));
		learn(vocabulary, whole);
		if (!vocabulary->full_name &&
		    (g_str_equal(member, vocabulary->wanted) ||
		     names_an_alternative(vocabulary->wanted, type, member)))
			vocabulary->full_name = whole;
	}
	if (*target_owner(hit->target))
		learn(vocabulary, target_owner(hit->target));
	for (u32 i = 0; i < stack->count; i++)
		learn(vocabulary, stack->frames[i]->function);
}

static void report_missing(struct call_graph *graph, const char *name, GError **error)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	struct vocabulary vocabulary = { graph->session, type_name_without_keyword(name), seen,
					 names };

	call_graph_visit(graph,
			 &(struct stack_visitor){ .visit = learn_names, .wants_only_names = true },
			 &vocabulary);
	g_autofree char *hint =
		vocabulary.full_name ? g_strdup_printf("; did you mean %s?", vocabulary.full_name)
				     : missing_name_hint(graph->session, vocabulary.wanted, names);

	error_set(error, "no sample reaches an owner, type, member or function named '%s'%s%s",
		  name,
		  graph->source == CALLS_NONE ? ", and the recording has no call chains (record -g)"
					      : "",
		  hint ?: "; 'datatype-prof report -s type,member,sym' lists what has samples");
}

struct callers *callers_of_name(struct call_graph *graph, const char *name, GError **error)
{
	struct callers *callers = try_data(graph, name) ?: try_function(graph, name) ?:
 keep_if_sampled(callers_of_owners(graph, (const char *[]){ name, NULL }));

	if (!callers)
		report_missing(graph, name, error);
	return callers;
}
