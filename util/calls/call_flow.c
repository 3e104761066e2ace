// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/calls/call_flow.h"

#include "util/base/hash.h"

/* Stacks are cut at this many calls. */
#define MAX_DEPTH 1024
/* After this many, a cycle is left by the shortest way, as recursion may go on without end. */
#define MAX_WANDER 768

/* Calls that an amount is shared between. */
struct choice {
	GPtrArray *calls;
	unsigned __int128 *rooms; /* for each event, the sum of what the calls have left */
};

struct routine {
	struct choice callers; /* but for itself */
	GPtrArray *callees;
	/* One of the routines that it is in a cycle with, the same for all; or itself. */
	struct routine *leader;
	struct choice entries; /* of a leader: the calls into its cycle from outside */
	/* For each routine of the cycle, the last call on the shortest way there from this one. */
	GHashTable *ways;
	guint next_callee;
	guint last_place; /* on the path that is being visited */
	bool is_reached;
};

struct call {
	struct routine *caller, *callee;
	void *site;
	struct account {
		u64 cost, left;
	} events[];
};

struct call_flow {
	u32 event_count;
	GPtrArray *routines;
	GHashTable *calls;
	bool has_leaders;
	u64 lots; /* the state of a fixed sequence of random numbers */
};

static guint call_hash(const void *key)
{
	const struct call *call = key;

	return hash_mix((uintptr_t)call->site << 16, (uintptr_t)call->callee);
}

static gboolean call_equal(const void *left, const void *right)
{
	const struct call *a = left, *b = right;

	return a->site == b->site && a->caller == b->caller && a->callee == b->callee;
}

static void choice_deinit(struct choice *choice)
{
	g_ptr_array_unref(choice->calls);
	g_free(choice->rooms);
}

static void routine_free(void *data)
{
	struct routine *routine = data;

	choice_deinit(&routine->callers);
	g_ptr_array_unref(routine->callees);
	choice_deinit(&routine->entries);
	g_clear_pointer(&routine->ways, g_hash_table_unref);
	g_free(routine);
}

struct call_flow *call_flow_create(u32 event_count)
{
	struct call_flow *flow = g_new(struct call_flow, 1);

	*flow = (struct call_flow){
		.event_count = event_count,
		.routines = g_ptr_array_new_with_free_func(routine_free),
		.calls = g_hash_table_new_full(call_hash, call_equal, g_free, NULL),
	};
	return flow;
}

void call_flow_destroy(struct call_flow *flow)
{
	if (!flow)
		return;
	g_ptr_array_unref(flow->routines);
	g_hash_table_unref(flow->calls);
	g_free(flow);
}

static struct routine *routine_numbered(struct call_flow *flow, u32 number)
{
	while (flow->routines->len <= number) {
		struct routine *routine = g_new0(struct routine, 1);

		routine->callers.calls = g_ptr_array_new();
		routine->callees = g_ptr_array_new();
		routine->entries.calls = g_ptr_array_new();
		g_ptr_array_add(flow->routines, routine);
	}
	return flow->routines->pdata[number];
}

void call_flow_add(struct call_flow *flow, u32 caller, u32 callee, void *site, const u64 *costs)
{
	struct call key = { routine_numbered(flow, caller), routine_numbered(flow, callee), site };
	struct call *call = g_hash_table_lookup(flow->calls, &key);

	if (caller == callee)
		return;
	if (!call) {
		call = g_malloc0(sizeof(*call) + flow->event_count * sizeof(struct account));
		*call = key;
		g_hash_table_add(flow->calls, call);
		g_ptr_array_add(call->caller->callees, call);
		g_ptr_array_add(call->callee->callers.calls, call);
	}
	for (u32 i = 0; i < flow->event_count; i++)
		call->events[i].cost += costs[i];
}

/* Append what @start reaches to @finished, callees first. A file may be too deep for recursion. */
static void search_callees(struct routine *start, GPtrArray *finished)
{
	g_autoptr(GPtrArray) path = g_ptr_array_new();

	start->is_reached = true;
	g_ptr_array_add(path, start);
	while (path->len) {
		struct routine *routine = path->pdata[path->len - 1];

		if (routine->next_callee == routine->callees->len) {
			g_ptr_array_add(finished, g_ptr_array_steal_index(path, path->len - 1));
			continue;
		}
		struct call *call = routine->callees->pdata[routine->next_callee++];

		if (!call->callee->is_reached)
			g_ptr_array_add(path, call->callee);
		call->callee->is_reached = true;
	}
}

static void gather_cycle(struct routine *leader)
{
	g_autoptr(GPtrArray) members = g_ptr_array_new();

	leader->leader = leader;
	g_ptr_array_add(members, leader);
	for (guint i = 0; i < members->len; i++) {
		const struct routine *member = members->pdata[i];

		for (guint j = 0; j < member->callers.calls->len; j++) {
			struct call *call = member->callers.calls->pdata[j];

			if (!call->caller->leader) {
				call->caller->leader = leader;
				g_ptr_array_add(members, call->caller);
			} else if (call->caller->leader != leader) {
				g_ptr_array_add(leader->entries.calls, call);
			}
		}
	}
}

/* Kosaraju's algorithm for strongly connected components. */
static void find_leaders(struct call_flow *flow)
{
	g_autoptr(GPtrArray) finished = g_ptr_array_new();

	for (guint i = 0; i < flow->routines->len; i++) {
		struct routine *routine = flow->routines->pdata[i];

		if (!routine->is_reached)
			search_callees(routine, finished);
	}
	for (guint i = finished->len; i--;) {
		struct routine *routine = finished->pdata[i];

		if (!routine->leader)
			gather_cycle(routine);
	}
	flow->has_leaders = true;
}

static void refill(struct choice *choice, u32 event_count)
{
	g_free(choice->rooms);
	choice->rooms = g_new0(unsigned __int128, event_count);
	for (guint i = 0; i < choice->calls->len; i++) {
		struct call *call = choice->calls->pdata[i];

		for (u32 j = 0; j < event_count; j++)
			choice->rooms[j] += call->events[j].left = call->events[j].cost;
	}
}

void call_flow_restart(struct call_flow *flow)
{
	if (!flow->has_leaders)
		find_leaders(flow);
	flow->lots = 0;
	for (guint i = 0; i < flow->routines->len; i++) {
		struct routine *routine = flow->routines->pdata[i];

		refill(&routine->callers, flow->event_count);
		refill(&routine->entries, flow->event_count);
	}
}

static GHashTable *ways_from(struct routine *start)
{
	if (start->ways)
		return start->ways;
	g_autoptr(GPtrArray) queue = g_ptr_array_new();

	start->ways = g_hash_table_new(NULL, NULL);
	g_hash_table_insert(start->ways, start, NULL);
	g_ptr_array_add(queue, start);
	for (guint i = 0; i < queue->len; i++) {
		const struct routine *routine = queue->pdata[i];

		for (guint j = 0; j < routine->callees->len; j++) {
			struct call *call = routine->callees->pdata[j];

			if (call->callee->leader != start->leader ||
			    g_hash_table_contains(start->ways, call->callee))
				continue;
			g_hash_table_insert(start->ways, call->callee, call);
			g_ptr_array_add(queue, call->callee);
		}
	}
	return start->ways;
}

/* An amount on its way up from where it was spent. */
struct walk {
	const struct deal *deal;
	struct routine *start;
	GPtrArray *path; /* struct call, innermost first */
	u64 *lots;
};

/* The stack is the path without its loops. */
static void visit(struct walk *walk, u64 amount)
{
	const struct deal *deal = walk->deal;
	struct call **calls = (struct call **)walk->path->pdata;

	walk->start->last_place = 0;
	for (guint i = 0; i < walk->path->len; i++)
		calls[i]->caller->last_place = i + 1;
	for (guint i = walk->start->last_place; i < walk->path->len;
	     i = calls[i]->caller->last_place)
		g_ptr_array_add(deal->stack, calls[i]->site);
	deal->visit(amount, deal->context);
	g_ptr_array_set_size(deal->stack, 0);
}

static void climb(struct walk *walk, struct routine *routine, u64 amount);
static void leave_cycle(struct walk *walk, struct routine *routine, u64 amount);

static void use_room(struct call *call, u32 event, u64 amount)
{
	struct routine *leader = call->callee->leader;

	call->events[event].left -= amount;
	call->callee->callers.rooms[event] -= amount;
	if (call->caller->leader != leader)
		leader->entries.rooms[event] -= amount;
}

/* Pass @amount up from @routine through @call, which leads to it or to another of its cycle. */
static void pass_up(struct walk *walk, struct routine *routine, struct call *call, u64 amount)
{
	guint depth = walk->path->len;

	use_room(call, walk->deal->event, amount);
	while (routine != call->callee) {
		struct call *step = g_hash_table_lookup(ways_from(call->callee), routine);

		g_ptr_array_add(walk->path, step);
		routine = step->caller;
	}
	g_ptr_array_add(walk->path, call);
	if (depth >= MAX_DEPTH)
		visit(walk, amount);
	else if (depth >= MAX_WANDER && call->caller->leader == routine->leader)
		leave_cycle(walk, call->caller, amount);
	else
		climb(walk, call->caller, amount);
	g_ptr_array_set_size(walk->path, (int)depth);
}

/* A call drawn by lot, with a chance that follows its room; or NULL if none has any. */
static struct call *draw(struct walk *walk, const struct choice *choice)
{
	const GPtrArray *calls = choice->calls;
	u32 event = walk->deal->event;

	*walk->lots = hash_mix(*walk->lots, 1);
	unsigned __int128 lot = choice->rooms[event] * (u32)*walk->lots >> 32;

	for (guint i = 0; i < calls->len; i++) {
		struct call *call = calls->pdata[i];

		if (lot < call->events[event].left)
			return call;
		lot -= call->events[event].left;
	}
	return NULL;
}

/* Returns what @choice has no room for. */
static u64 share_out(struct walk *walk, struct routine *routine, const struct choice *choice,
		     u64 amount)
{
	const GPtrArray *calls = choice->calls;
	u32 event = walk->deal->event;
	u64 grain = MAX(walk->deal->grain, 1);
	unsigned __int128 room = amount >= grain ? choice->rooms[event] : 0,
			  whole = MIN(amount, room);
	struct call *call;

	/* In a cycle, passing one part up may use some of the room of the next. */
	for (guint i = 0; room && i < calls->len; i++) {
		call = calls->pdata[i];
		u64 part = whole * call->events[event].left / room;

		if (part < grain)
			continue;
		pass_up(walk, routine, call, part);
		amount -= part;
	}
	while (amount && (call = draw(walk, choice))) {
		u64 part = MIN(MIN(amount, grain), call->events[event].left);

		pass_up(walk, routine, call, part);
		amount -= part;
	}
	return amount;
}

static void leave_cycle(struct walk *walk, struct routine *routine, u64 amount)
{
	amount = share_out(walk, routine, &routine->leader->entries, amount);
	if (amount)
		visit(walk, amount);
}

static void climb(struct walk *walk, struct routine *routine, u64 amount)
{
	amount = share_out(walk, routine, &routine->callers, amount);
	if (amount)
		leave_cycle(walk, routine, amount);
}

void call_flow_deal(struct call_flow *flow, u32 function, u64 amount, const struct deal *deal)
{
	g_autoptr(GPtrArray) path = g_ptr_array_new();
	struct walk walk = { deal,
			     function < flow->routines->len ? flow->routines->pdata[function]
							    : NULL,
			     path, &flow->lots };

	if (walk.start)
		climb(&walk, walk.start, amount);
	else if (amount)
		deal->visit(amount, deal->context);
}
