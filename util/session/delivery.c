// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/session/delivery.h"

#include "util/profile/alloc_events.h"
#include "util/session/attribution.h"
#include "util/session/by_address.h"
#include "util/session/own_code.h"
#include "util/session/sites.h"

/* How many events ahead a site, and then what it points to, are fetched into the cache. */
#define PREFETCH_DISTANCE 16

static bool admits_allocation(void *context, const struct alloc_event *event)
{
	const struct delivery *delivery = context;
	const struct filter *filter = &delivery->session->filter;
	const char *comm =
		filter->comms ? machine_comm(delivery->machine, event->pid, event->tid) : NULL;

	return filter_accepts_moment(filter, event->cpu, event->time) &&
	       filter_accepts_thread(filter, event->pid, event->tid, comm) &&
	       filter_accepts_cgroup(filter, delivery->info, event->cgroup);
}

struct delivery *delivery_create(struct session *session, u32 input)
{
	const struct profile *profile = session->inputs[input].profile;
	struct delivery *delivery = g_new(struct delivery, 1);
	const struct profile_info *info = profile_info(profile);
	bool replays = (info->gives & GIVES_ADDRESSES) || (session->needs & HIT_ORIGIN);

	*delivery = (struct delivery){ session, input, info };
	if (session->needs_addresses ||
	    (info->gives & (GIVES_ADDRESSES | GIVES_CALL_CHAINS | GIVES_ALLOCATIONS)))
		delivery->machine = machine_create(session->images);
	delivery->heap = heap_create(session->allocs, profile, replays ? delivery->machine : NULL,
				     admits_allocation, delivery);
	return delivery;
}

void delivery_destroy(struct delivery *delivery)
{
	heap_finish(delivery->heap);
	machine_destroy(delivery->machine);
	g_free(delivery);
}

static void apply_mmap(struct machine *machine, const struct profile_mmap *map)
{
	struct mmap_event event = {
		.pid = map->pid,
		.in_kernel = map->mode == CPU_MODE_KERNEL,
		.is_data = !map->is_executable,
		.is_shared = map->is_shared,
		.device = map->device,
		.file = { map->inode, map->generation, map->time, map->has_late_id },
		.start = map->start,
		.size = map->size,
		.file_offset = map->file_offset,
		.path = map->path,
		.build_id = &map->build_id,
	};

	if (map->is_generated)
		machine_add_kernel_symbol(machine, map->start, map->size, map->path);
	else if (map->mode <= CPU_MODE_USER)
		machine_mmap(machine, &event);
}

void machine_apply(struct machine *machine, const struct held_event *event)
{
	const struct profile_task *task = &event->task;
	const struct profile_comm *name = &event->name;

	if (event->kind == HELD_MMAP)
		apply_mmap(machine, &event->map);
	else if (event->kind == HELD_COMM)
		machine_set_comm(machine, name->pid, name->tid, name->name, name->is_exec);
	else if (event->kind == HELD_FORK)
		machine_fork(machine, task->pid, task->tid, task->parent_pid, task->parent_tid,
			     !task->is_synthesized);
	else if (event->kind == HELD_EXIT)
		machine_exit(machine, task->pid, task->tid);
}

static void tell_heap(struct heap *heap, const struct held_event *event)
{
	if (event->kind == HELD_MMAP)
		heap_mmap(heap, &event->map);
	else if (event->kind == HELD_COMM)
		heap_comm(heap, &event->name);
	else if (event->kind == HELD_FORK)
		heap_fork(heap, &event->task);
	else if (event->kind == HELD_EXIT)
		heap_exit(heap, &event->task);
	else
		heap_lost(heap, &event->lost);
}

/* The part of resolving that differs between the samples of one site. */
static void examine_address(struct delivery *delivery, struct hit *hit)
{
	struct session *session = delivery->session;
	const struct site *site = hit->site;
	bool may_change = site->depends_on_addresses;

	if (may_change && site_contradicts(site, hit->sample, hit->bias))
		hit->target = &session->resolver.rejected;
	else if (!hit->data_address && (may_change || session->needs_addresses))
		hit->is_address_inferred =
			site_data_address(site, hit->sample, hit->bias, &hit->data_address);
	if (hit->data_address && site->landing != LANDING_WATCHED)
		hit->data_address += site->target.access->skipped;
	if (may_change && site->landing == LANDING_WATCHED && site->has_data_address)
		hit_type_by_watchpoint(session, delivery->heap, hit,
				       delivery->info->events[hit->sample->event].attr.bp_len);
	else if (may_change)
		hit_type_by_address(session, delivery->heap, hit);
}

static void push(struct delivery *delivery, struct hit *hit)
{
	struct session *session = delivery->session;

	if (session->needs & HIT_ORIGIN)
		hit_find_origin(session, delivery->heap, hit);
	if (session->needs & HIT_ALLOCATION)
		hit_find_allocation(delivery->heap, hit);
	if (session->needs & HIT_GLOBAL)
		hit_find_global(session, hit);
	if (session->needs & HIT_OWN_CALL)
		hit_find_own_call(session, hit);
	session_push(session, hit);
}

/* A cgroup's record may have been lost, or the recorder may have seen only a part of the tree. */
static const char *name_cgroup(struct delivery *delivery, u64 id)
{
	const char *path = profile_cgroup_path(delivery->info, id);

	if (path)
		return session_intern(delivery->session, path);
	return id ? session_printf(delivery->session, "[cgroup %" PRIu64 "]", id) : NULL;
}

/* @hit is reused, field by field: clearing the whole of it would take a tenth of the time. */
static void deliver_sample(struct delivery *delivery, const struct held_event *held,
			   struct hit *hit)
{
	struct session *session = delivery->session;
	const struct profile_sample *sample = &held->sample;

	hit->site = held->site;
	hit->target = &held->site->target;
	hit->bias = held->bias;
	hit->comm = held->comm;
	hit->data_source = sample->data_source;
	hit->pid = sample->pid;
	hit->tid = sample->tid;
	hit->cpu = sample->cpu;
	hit->event = session->inputs[delivery->input].events[sample->event];
	hit->amounts = weigh_sample(&delivery->info->events[sample->event],
				    metrics_event(&session->metrics, hit->event)->unit, sample);
	hit->data_address = sample->data_address;
	hit->is_address_inferred = false;
	hit->sample = sample;
	if (session->needs & HIT_CGROUP)
		hit->cgroup = name_cgroup(delivery, sample->cgroup);

	struct target *by_code = hit->site->is_attributed
					 ? hit->target
					 : attribute_hit(session->attributions, hit,
							 &delivery->info->events[sample->event]);

	if (hit->site->depends_on_addresses || session->needs_addresses)
		examine_address(delivery, hit);
	if (hit->target == &hit->site->target)
		hit->target = by_code;
	else
		hit->target = attribute_address(session->attributions, hit->target, by_code);
	push(delivery, hit);
}

static void deliver_cost(struct delivery *delivery, const struct held_event *held)
{
	const struct profile_cost *cost = &held->cost;

	for (u32 i = 0; i < delivery->info->event_count; i++) {
		struct hit hit = {
			.site = held->site,
			.target = &held->site->target,
			.comm = held->comm,
			.pid = cost->pid,
			.tid = cost->tid,
			.cpu = PROFILE_NO_ID,
			.event = delivery->session->inputs[delivery->input].events[i],
			.amounts = amounts_of_count(cost->values[i]),
			.input = delivery->input,
			.place = &cost->place,
		};

		if (!hit.amounts.samples)
			continue;
		if (!hit.site->is_attributed)
			hit.target = attribute_hit(delivery->session->attributions, &hit, NULL);
		push(delivery, &hit);
	}
}

void delivery_resolve(struct delivery *delivery, const struct held_events *held)
{
	struct session *session = delivery->session;

	for (size_t i = 0; i < held->count && session->resolved_sites < session->site_list->len;
	     i++) {
		/* Sites are listed in the order of their first samples. */
		struct site *next = session->site_list->pdata[session->resolved_sites];

		if (held->events[i].site != next)
			continue;
		if (!next->is_excluded)
			sites_resolve(session, next);
		session->resolved_sites++;
	}
	session_match_types(session);
}

/* Inlined by force, or else gcc drops the call as one without effect. */
static inline __attribute__((always_inline)) void prefetch_sites(const struct session *session,
								 const struct held_event *event)
{
	const struct site *far = event[PREFETCH_DISTANCE].site;
	const struct site *near = event[PREFETCH_DISTANCE / 2].site;

	if (far) {
		__builtin_prefetch(far);
		__builtin_prefetch(&far->target);
		__builtin_prefetch(&far->tally);
	}
	if (!near)
		return;
	__builtin_prefetch(near->tally);
	if (session->consumers->len && near->target.access) {
		__builtin_prefetch(&near->target.access->operand.direction);
		__builtin_prefetch(&near->target.access->reason);
	}
}

void delivery_run(struct delivery *delivery, const struct held_events *held)
{
	const struct held_event *end = held->events + held->count;
	struct hit hit = { .input = delivery->input, .machine = delivery->machine };
	bool replays = heap_replays(delivery->heap);

	for (const struct held_event *event = held->events; event < end; event++) {
		if (end - event > PREFETCH_DISTANCE)
			prefetch_sites(delivery->session, event);
		if (event->kind > HELD_COST) {
			tell_heap(delivery->heap, event);
			machine_apply(delivery->machine, event);
			continue;
		}
		if (replays && event->kind == HELD_SAMPLE)
			heap_take_sample(delivery->heap, &event->sample);
		if (!event->site || event->site->is_excluded)
			continue;
		if (event->kind == HELD_SAMPLE)
			deliver_sample(delivery, event, &hit);
		else
			deliver_cost(delivery, event);
	}
}
