// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/advise/traversals.h"

#include "util/types/authorship.h"

/* A way from one node to the next has no more links than this. */
#define MAX_CYCLE_STEPS 64

struct survey {
	struct session *session;
	GHashTable *scatters, *walks;
	GHashTable *far_types; /* the set of those that some instruction reaches far over */
};

struct cycle_search {
	const struct function_paths *paths;
	u32 start, steps_left;
	u32 route[MAX_CYCLE_STEPS], depth;
	const struct path_link *load; /* the last before the start, once it is found */
};

static bool leads_to_start(struct cycle_search *search, u32 index, const struct path_link *load)
{
	const struct path_link *link = &search->paths->links[index];
	bool leads = false;

	if (load && index == search->start) {
		search->load = load;
		return true;
	}
	for (u32 i = 0; i < search->depth; i++) {
		if (search->route[i] == index)
			return false;
	}
	if (!search->steps_left)
		return false;
	search->steps_left--;
	search->route[search->depth++] = index;
	for (u32 i = 0; !leads && i < link->input_count; i++)
		leads = leads_to_start(search, link_input(search->paths, link, i).link,
				       link->kind == LINK_LOAD ? link : load);
	search->depth--;
	return leads;
}

/* The load by which a loop gets the next value of a link from its last: `node = node->next`. */
static const struct path_link *find_loop_step(const struct function_paths *paths, u32 link)
{
	struct cycle_search search = { paths, link, MAX_CYCLE_STEPS };

	leads_to_start(&search, link, NULL);
	return search.load;
}

/* The same for a function that calls itself: `sum(node->left)`. */
static const struct path_link *find_recursive_step(const struct function *function, u32 link)
{
	const struct function_paths *paths = function->paths;

	for (u32 i = 0; paths->links[link].kind == LINK_ARGUMENT && i < paths->call_count; i++) {
		const struct path_call *call = &paths->calls[i];
		const struct path_link *passed =
			&paths->links[paths_argument(paths, call, paths->links[link].reg).link];

		if (function->instructions[call->at].target == function->entry &&
		    passed->kind == LINK_LOAD && link_input(paths, passed, 0).link == link)
			return passed;
	}
	return NULL;
}

static enum reach reach_of(const struct survey *survey, const struct site *site)
{
	return scatter_reach(g_hash_table_lookup(survey->scatters, site->instruction));
}

/* A cursor such as `vm->top` also leads far, but from one object that stays in the cache. */
static bool is_hop(const struct survey *survey, const struct function_paths *paths,
		   struct path path, bool is_far)
{
	const struct path_link *link = &paths->links[path.link];

	if (link->kind != LINK_LOAD || path.stride || !link->span || !link->span->type ||
	    !type_is_record(link->span->type) ||
	    type_has_array_at(link->span->type, link->span->offset, 0))
		return false;
	return (is_far && link_input(paths, link, 0).stride) ||
	       g_hash_table_contains(
		       survey->far_types,
		       type_table_intern(survey->session->resolver.types, link->span->type));
}

/* The outermost struct of the access that @stride steps over whole, or NULL. */
static struct type *find_element(const struct survey *survey, const struct target *target,
				 u32 stride)
{
	g_autoptr(GArray) places =
		target->type && stride ? span_places(&target->access->span) : NULL;

	for (guint i = 0; places && i < places->len; i++) {
		struct type *record = g_array_index(places, struct place, i).record;

		if (record->size && stride % record->size == 0)
			return type_table_intern(survey->session->resolver.types, record);
	}
	return NULL;
}

static const char *subject_of(struct session *session, const struct hit *hit)
{
	const char *owner = target_owner(hit->target);

	return *owner ? session_intern(session, owner)
		      : session_printf(session, "data of %s", session_symbol(session, hit->site));
}

static void add_to_traversal(struct survey *survey, const struct hit *hit, struct type *type,
			     enum traversal_kind kind, const struct path_link *step)
{
	const struct metrics *metrics = &survey->session->metrics;
	const char *subject = type ? NULL : subject_of(survey->session, hit);
	void *key = type ?: (void *)subject;
	struct traversals *walks = g_hash_table_lookup(survey->walks, key);
	struct cost_sums cost = cost_sums_of(metrics, hit);
	double percent = percent_of((double)cost.weight, (double)metrics->totals[COUNTER_WEIGHT]);

	if (!walks) {
		walks = g_new(struct traversals, 1);
		*walks = (struct traversals){ type, subject };
		g_hash_table_insert(survey->walks, key, walks);
	}
	struct traversal *walk = &walks->by_kind[kind];

	walk->percent += percent;
	walk->samples += cost.samples;
	if (reach_of(survey, hit->site) == REACH_FAR && (!walk->scatter || percent > walk->most))
		walk->scatter = g_hash_table_lookup(survey->scatters, hit->site->instruction);
	if (percent > walk->most) {
		walk->most = percent;
		walk->site = hit->site;
		walk->via = step && step->span && step->span->type && type_is_own(step->span->type)
				    ? step->span
				    : NULL;
	}
}

static void classify(const struct hit *hit, void *context)
{
	struct survey *survey = context;
	const struct site *site = hit->site;
	const struct mem_operand *operand = &hit->target->access->operand;
	struct type *type = hit->target->type, *element;

	if (!site->instruction || !site->function->paths || !operand->direction ||
	    operand->is_stack || operand->is_repeated || reach_of(survey, site) == REACH_NEAR ||
	    !hit_amount(&survey->session->metrics, hit, COUNTER_WEIGHT))
		return;
	const struct function_paths *paths = site->function->paths;
	struct path path = function_access_path(site->function, site->instruction);
	const struct path_link *step =
		find_loop_step(paths, path.link) ?: find_recursive_step(site->function, path.link);
	bool is_far = reach_of(survey, site) == REACH_FAR;

	/* The nodes of a std::map are not the program's to change, but its choice of one is. */
	type = type && type_is_record(type) && type_is_own(type) ? type : NULL;
	if (image_is_runtime(site->image) && !*target_owner(hit->target))
		return;
	if (!step && is_hop(survey, paths, path, is_far)) {
		step = &paths->links[path.link];
		if (type_is_own(step->span->type)) {
			add_to_traversal(survey, hit, type, TRAVERSAL_HOP, step);
			return;
		}
	}
	if (step)
		add_to_traversal(survey, hit, type, TRAVERSAL_LINKS, step);
	else if (site->instruction->loop_depth &&
		 (element = find_element(survey, hit->target, path.stride)))
		add_to_traversal(survey, hit, element, TRAVERSAL_ARRAY, NULL);
	else if (is_far && type)
		add_to_traversal(survey, hit, type, TRAVERSAL_OTHER, NULL);
}

static void note_far_type(const struct hit *hit, void *context)
{
	struct survey *survey = context;

	if (hit->target->type && reach_of(survey, hit->site) == REACH_FAR)
		g_hash_table_add(survey->far_types, hit->target->type);
}

GHashTable *traversals_create(const struct meetings *meetings)
{
	g_autoptr(GHashTable) far_types = g_hash_table_new(NULL, NULL);
	struct survey survey = { meetings->routes.session, meetings->scatters,
				 g_hash_table_new_full(NULL, NULL, NULL, g_free), far_types };

	session_visit(survey.session, note_far_type, &survey);
	session_visit(survey.session, classify, &survey);
	return survey.walks;
}
