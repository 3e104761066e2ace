// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/calls/call_graph.h"

#include "util/base/hash.h"
#include "util/base/progress.h"
#include "util/calls/call_chain.h"
#include "util/calls/callgrind_calls.h"

/* Callgrind's costs are split between callers down to this part of what a visit wants. */
#define GRAINS 2000

/* The numbers of the struct code_point of a sample's calls, innermost first. */
struct calls {
	u32 count;
	u32 points[];
};

static guint calls_hash(const void *key)
{
	const struct calls *calls = key;
	u64 hash = 0;

	for (u32 i = 0; i < calls->count; i++)
		hash = hash_mix(hash, calls->points[i]);
	return hash;
}

static gboolean calls_equal(const void *left, const void *right)
{
	const struct calls *a = left, *b = right;

	return a->count == b->count && !memcmp(a->points, b->points, a->count * sizeof(*a->points));
}

/* The hits that agree in all but their amounts. */
struct record {
	struct site *site;
	struct target *target;
	const struct histogram_row *group;
	const struct calls *calls;	   /* interned */
	struct counted_function *function; /* if calls are counted */
	u64 event;

	struct amounts amounts;
	u32 number; /* of @function; set by a visit */
};

#define RECORD_KEY_SIZE offsetof(struct record, amounts)

static guint record_hash(const void *key)
{
	const struct record *record = key;
	u64 hash = hash_mix(record->event, (uintptr_t)record->site);

	hash = hash_mix(hash_mix(hash, (uintptr_t)record->group), (uintptr_t)record->calls);
	return hash_mix(hash_mix(hash, (uintptr_t)record->target), (uintptr_t)record->function);
}

static gboolean record_equal(const void *left, const void *right)
{
	return !memcmp(left, right, RECORD_KEY_SIZE);
}

static const struct calls *intern_calls(GHashTable *stacks, const GPtrArray *chain)
{
	g_autofree struct calls *calls =
		g_malloc(sizeof(*calls) + chain->len * sizeof(*calls->points));

	calls->count = chain->len;
	for (u32 i = 0; i < chain->len; i++)
		calls->points[i] = code_point_number(chain->pdata[i]);

	const struct calls *known = g_hash_table_lookup(stacks, calls);

	if (known)
		return known;
	g_hash_table_add(stacks, calls);
	return g_steal_pointer(&calls);
}

static const struct calls *read_chain(struct call_graph *graph, const struct hit *hit)
{
	g_ptr_array_set_size(graph->chain, 0);
	graph->source = CALLS_SAMPLED;
	graph->samples++;

	const struct profile_info *info = profile_info(graph->session->inputs[hit->input].profile);
	enum chain_state state = chain_reader_read(
		graph->chains, hit, info->events[hit->sample->event].has_late_callchain,
		graph->chain);

	graph->cut_samples += state == CHAIN_CUT;
	graph->shallow_samples += state == CHAIN_SHALLOW;
	graph->unsure_samples += state == CHAIN_UNSURE;
	graph->late_samples += state == CHAIN_TOO_LATE;
	return intern_calls(graph->stacks, graph->chain);
}

static void add_hit(const struct hit *hit, void *context)
{
	struct call_graph *graph = context;
	struct record key = { hit->site, hit->target, .event = hit->event };

	if (graph->groups)
		key.group = histogram_add(graph->groups, hit);
	if (hit->place)
		key.function = callgrind_calls_function(graph->counted, hit);
	else if (hit->sample->callchain_length)
		key.calls = read_chain(graph, hit);
	struct record *record = g_hash_table_lookup(graph->index, &key);

	if (!record) {
		record = g_memdup2(&key, sizeof(key));
		g_hash_table_add(graph->index, record);
		g_ptr_array_add(graph->records, record);
	}
	amounts_add(&record->amounts, &hit->amounts);
}

static void add_call(u32 input, const struct profile_call *call, void *context)
{
	struct call_graph *graph = context;

	graph->source = CALLS_COUNTED;
	callgrind_calls_add(graph->counted, input, call);
}

static void unweigh(void *context)
{
	struct call_graph *graph = context;

	if (graph->groups)
		histogram_unweigh(graph->groups);
}

struct call_graph *call_graph_subscribe(struct session *session, struct histogram *groups)
{
	struct call_graph *graph = g_new(struct call_graph, 1);

	*graph = (struct call_graph){
		.session = session,
		.groups = groups,
		.points = code_points_create(session),
		.records = g_ptr_array_new_with_free_func(g_free),
		.index = g_hash_table_new(record_hash, record_equal),
		.stacks = g_hash_table_new_full(calls_hash, calls_equal, g_free, NULL),
		.chain = g_ptr_array_new(),
	};
	graph->chains = chain_reader_create(graph->points);
	if (session->gives & GIVES_CALL_COUNTS)
		graph->counted = callgrind_calls_create(session, graph->points);
	session_subscribe(session,
			  &(struct consumer){ add_hit, add_call, unweigh, graph,
					      groups ? sort_keys_fields(&groups->keys) : 0 });
	return graph;
}

void call_graph_destroy(struct call_graph *graph)
{
	if (!graph)
		return;
	chain_reader_destroy(graph->chains);
	g_ptr_array_unref(graph->chain);
	g_hash_table_unref(graph->index);
	g_ptr_array_unref(graph->records);
	g_hash_table_unref(graph->stacks);
	callgrind_calls_destroy(graph->counted);
	code_points_destroy(graph->points);
	g_free(graph);
}

struct visit {
	struct call_graph *graph;
	const struct stack_visitor *visitor;
	void *context;
	GPtrArray *calls, *frames;
	const struct record *const *at; /* the one being visited, among those that are wanted */
	u64 dealt;			/* of that one */
};

static struct hit hit_of(const struct record *record)
{
	return (struct hit){
		.site = record->site,
		.target = record->target,
		.event = record->event,
		.amounts = record->amounts,
	};
}

static void visit_stack(struct visit *visit, const struct hit *hit)
{
	struct code_points *points = visit->graph->points;
	struct site *site = hit->site;
	const char *name = visit->graph->counted ? site->symbol : NULL;
	struct call_stack stack;

	g_ptr_array_set_size(visit->frames, 0);
	code_point_frames(points, code_point_at(points, site->image, site->address, name),
			  visit->frames);
	stack.own_count = visit->frames->len;
	for (guint i = 0; i < visit->calls->len; i++)
		code_point_frames(points, visit->calls->pdata[i], visit->frames);
	stack.frames = (const struct call_frame *const *)visit->frames->pdata;
	stack.count = visit->frames->len;
	visit->visitor->visit(hit, (*visit->at)->group, &stack, visit->context);
}

/* Hand @amount to the records in their order. */
static void visit_dealt(u64 amount, void *context)
{
	struct visit *visit = context;

	while (amount) {
		struct hit hit = hit_of(*visit->at);
		u64 whole = hit.amounts.samples;

		hit.amounts = amounts_of_count(MIN(amount, whole - visit->dealt));
		visit_stack(visit, &hit);
		amount -= hit.amounts.samples;
		visit->dealt += hit.amounts.samples;
		if (visit->dealt == whole) {
			visit->at++;
			visit->dealt = 0;
		}
	}
}

static int compare_by_function(const void *left, const void *right)
{
	const struct record *a = *(struct record *const *)left, *b = *(struct record *const *)right;

	if (a->number != b->number)
		return a->number < b->number ? -1 : 1;
	return (a->event > b->event) - (a->event < b->event);
}

/*
 * Most records are tiny, and the way up through a cycle is long. So those of one function share a
 * way, up to a grain. Returns how many of the @count at @visit->at were visited.
 */
static guint deal_records(struct visit *visit, guint count, const u64 *totals)
{
	const struct record *const *records = visit->at;
	struct deal deal = { records[0]->event, totals[records[0]->event] / GRAINS, visit->calls,
			     visit_dealt, visit };
	u64 amount = records[0]->amounts.samples;
	guint taken = 1;

	while (taken < count && !compare_by_function(records, &records[taken]) &&
	       amount < deal.grain && records[taken]->amounts.samples <= deal.grain - amount)
		amount += records[taken++]->amounts.samples;
	call_flow_deal(visit->graph->counted->flow, records[0]->number, amount, &deal);
	return taken;
}

static void visit_whole(struct visit *visit)
{
	const struct record *record = *visit->at;
	struct hit hit = hit_of(record);
	u32 count = record->calls ? record->calls->count : 0;

	g_ptr_array_set_size(visit->calls, (int)count);
	for (u32 i = 0; i < count; i++)
		visit->calls->pdata[i] =
			code_point_numbered(visit->graph->points, record->calls->points[i]);
	visit_stack(visit, &hit);
}

void call_graph_visit(struct call_graph *graph, const struct stack_visitor *visitor, void *context)
{
	g_autoptr(GPtrArray) wanted = g_ptr_array_new();
	g_autoptr(GPtrArray) calls = g_ptr_array_new();
	g_autoptr(GPtrArray) frames = g_ptr_array_new();
	g_autofree u64 *totals = g_new0(u64, graph->session->metrics.events->len);
	struct visit visit = { graph, visitor, context, calls, frames };
	bool deals = graph->counted && !visitor->wants_only_names;

	for (guint i = 0; i < graph->records->len; i++) {
		struct record *record = graph->records->pdata[i];
		struct hit hit = hit_of(record);

		if (record->function)
			record->number = callgrind_calls_number(graph->counted, record->function);
		if (visitor->wants && !visitor->wants(&hit, context))
			continue;
		g_ptr_array_add(wanted, record);
		totals[hit.event] += hit.amounts.samples;
	}
	if (deals) {
		g_ptr_array_sort(wanted, compare_by_function);
		call_flow_restart(graph->counted->flow);
	}
	struct progress *progress = progress_create("Following calls", wanted->len);

	for (guint i = 0, taken = 1; i < wanted->len; i += taken) {
		visit.at = (const struct record *const *)&wanted->pdata[i];
		if (deals)
			taken = deal_records(&visit, wanted->len - i, totals);
		else
			visit_whole(&visit);
		progress_advance(progress, taken);
	}
	progress_destroy(progress);
}
