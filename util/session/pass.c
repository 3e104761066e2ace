// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A sample cannot be charged until its function is analysed, and functions are best analysed many
 * at a time. So the pass has a front, which finds each sample's site and holds a copy of the event,
 * and a back (delivery.c), which follows one to two stretches behind. That distance is also the
 * evidence for the skid at a join, and for whether a binary is the recorded one.
 */
#include "util/session/pass.h"

#include <string.h>

#include "util/base/hash.h"
#include "util/image/bundled.h"
#include "util/profile/data_source.h"
#include "util/session/delivery.h"
#include "util/session/rebuilt.h"
#include "util/session/sites.h"
#include "util/session/user_chains.h"
#include "util/session/watched.h"

#define RECENT_SITES 65536
#define BATCH_SIZE 32

/* A stretch grows with the functions that wait in it, each of which will cost more than this. */
#define STRETCH_BYTES (512 << 10)
#define STRETCH_BYTES_PER_FUNCTION (16 << 10)
#define MAX_STRETCH_BYTES (32 << 20)

/* A held sample whose place in the code is known, but not yet its site. */
struct landed {
	size_t index;
	struct image *image;
	u64 address;
	struct site **recent; /* where its site is, if it was seen lately */
	u8 landing, op;
	bool has_data_address, has_registers;
};

struct pass {
	struct session *session;
	u32 input_index;
	struct session_input *input;
	const struct profile_info *info;
	struct machine *machine; /* as of the front */
	struct user_chains *user_chains;
	struct delivery *delivery;
	struct held_events stretches[2], *older, *newer;
	bool needs_comm;
	bool has_filters; /* on threads, cgroups, CPUs or time */
	struct landed batch[BATCH_SIZE];
	u32 batch_size;
	struct site **recent_sites; /* by their hash, in front of the session's slower set */
	/* The last object that a cost named, and its image. */
	const char *object;
	struct image *image;
};

static struct site *site_of_sample(struct pass *pass, const struct landed *landed)
{
	struct site *site = *landed->recent;

	if (!site || site->sampled != landed->address || site->image != landed->image ||
	    site->landing != landed->landing || site->reported_op != landed->op ||
	    site->has_data_address != landed->has_data_address) {
		struct site key = {
			.image = landed->image,
			.sampled = landed->address,
			.landing = landed->landing,
			.reported_op = landed->op,
			.has_data_address = landed->has_data_address,
		};

		site = *landed->recent = site_find(pass->session, &key);
	}
	site->has_registers |= landed->has_registers;
	site->sample_count++;
	return site;
}

/* The first loop starts the loads that the second needs, so that their cache misses overlap. */
static void find_sites(struct pass *pass)
{
	struct landed *end = pass->batch + pass->batch_size;

	for (struct landed *landed = pass->batch; landed < end; landed++)
		__builtin_prefetch(*landed->recent);
	for (struct landed *landed = pass->batch; landed < end; landed++)
		pass->newer->events[landed->index].site = site_of_sample(pass, landed);
	pass->batch_size = 0;
}

static void prepare(struct pass *pass, bool is_last)
{
	find_sites(pass);
	sites_locate_new(pass->session);
	build_check_judge(pass->session->builds, is_last);
	session_weigh(pass->session);
}

static void deliver_older(struct pass *pass)
{
	struct held_events *emptied = pass->older;

	delivery_run(pass->delivery, emptied);
	held_events_clear(emptied);
	pass->older = pass->newer;
	pass->newer = emptied;
}

void pass_flush(struct pass *pass, bool is_last)
{
	prepare(pass, is_last);
	delivery_resolve(pass->delivery, pass->older);
	delivery_resolve(pass->delivery, pass->newer);
	deliver_older(pass);
	deliver_older(pass);
}

static void make_room(struct pass *pass)
{
	size_t limit = STRETCH_BYTES + pass->session->new_functions * STRETCH_BYTES_PER_FUNCTION;

	if (pass->newer->bytes < MIN(limit, MAX_STRETCH_BYTES))
		return;
	prepare(pass, false);
	delivery_resolve(pass->delivery, pass->older);
	deliver_older(pass);
}

static struct held_event *hold(struct pass *pass, enum held_kind kind)
{
	make_room(pass);
	return held_events_add(pass->newer, kind);
}

/* Name the thread in *@comm, and say whether the filters let it pass. */
static bool admit(struct pass *pass, u32 pid, u32 tid, u32 cpu, u64 time, const char **comm)
{
	const struct filter *filter = &pass->session->filter;

	*comm = pass->needs_comm ? machine_comm(pass->machine, pid, tid) : NULL;
	return !pass->has_filters || (filter_accepts_moment(filter, cpu, time) &&
				      filter_accepts_thread(filter, pid, tid, *comm));
}

static bool find_code(struct pass *pass, const struct profile_sample *sample,
		      struct image_place *place)
{
	if (sample->mode == CPU_MODE_UNKNOWN &&
	    machine_find_code(pass->machine, sample->pid, true, sample->ip, place))
		return true;
	return sample->mode <= CPU_MODE_USER &&
	       machine_find_code(pass->machine, sample->pid, sample->mode == CPU_MODE_KERNEL,
				 sample->ip, place);
}

static void land(struct pass *pass, struct held_event *held)
{
	const struct profile_sample *sample = &held->sample;
	const struct profile_event *event = &pass->info->events[sample->event];
	struct landed *landed = &pass->batch[pass->batch_size];
	struct image_place place;

	if (!find_code(pass, sample, &place))
		place = (struct image_place){ .address = sample->ip };
	held->bias = place.bias;
	landed->index = held - pass->newer->events;
	landed->image = place.image;
	landed->address = place.address;
	landed->landing =
		pass->input->is_foreign ? LANDING_FOREIGN : landing_of_sample(event, sample);
	if (landed->landing == LANDING_SKIDDED &&
	    sample_is_idle(sample, place.image, place.address))
		landed->landing = LANDING_IDLE;
	landed->op = sample->data_source ? data_source_op(sample->data_source) : 0;
	landed->has_data_address = sample->data_address;
	landed->has_registers = sample->regs.mask && sample->regs.are_current;
	u64 hash = hash_mix((uintptr_t)place.image + landed->op, place.address << 8);

	landed->recent = &pass->recent_sites[hash % RECENT_SITES];
	__builtin_prefetch(landed->recent);
	if (++pass->batch_size == BATCH_SIZE)
		find_sites(pass);
}

static void on_sample(void *context, const struct profile_sample *sample)
{
	struct pass *pass = context;
	struct metrics *metrics = &pass->session->metrics;
	const struct profile_event *event = &pass->info->events[sample->event];
	u32 index = pass->input->events[sample->event];
	const char *comm = NULL;
	/* The leader that perf lets sample on Sapphire Rapids, mem-loads-aux, means nothing. */
	bool is_charged =
		event->kind != EVENT_SIDE_BAND && !heap_hides(pass->delivery->heap, sample->event);
	struct profile_sample scaled;

	if (metrics_event(metrics, index)->is_estimated) {
		scaled = *sample;
		scaled.period = watched_period(pass->session, pass->input_index, sample);
		is_charged = scaled.period;
		sample = &scaled;
	}
	make_room(pass);
	if (is_charged) {
		struct amounts amounts =
			weigh_sample(event, metrics_event(metrics, index)->unit, sample);

		metrics_count(metrics, index, &amounts, sample->data_source);
		is_charged =
			admit(pass, sample->pid, sample->tid, sample->cpu, sample->time, &comm) &&
			(!pass->has_filters ||
			 filter_accepts_cgroup(&pass->session->filter, pass->info, sample->cgroup));
	}
	if (!is_charged && !heap_replays(pass->delivery->heap))
		return;
	if (sample->user_stack)
		sample = user_chains_complete(pass->user_chains, sample);
	struct held_event *held = held_events_add_sample(pass->newer, sample);

	held->comm = comm;
	/* perf records a watchpoint's address in each sample only with -d. */
	if (event->kind == EVENT_WATCHPOINT && !sample->data_address)
		held->sample.data_address = event->attr.bp_addr;
	if (is_charged)
		land(pass, held);
}

static struct site *site_of_place(struct pass *pass, const struct code_place *place)
{
	struct session *session = pass->session;

	if (place->object != pass->object) {
		build_check_add_unidentified(session->builds, place->object, pass->info);
		pass->object = place->object;
		pass->image = place->object ? image_set_get(session->images, place->object, NULL,
							    IMAGE_USER)
					    : NULL;
	}
	struct site key = {
		.image = pass->image,
		.sampled = place->address,
		.landing = pass->info->events[0].is_precise ? LANDING_EXACT : LANDING_SKIDDED,
	};
	struct site *site = site_find(session, &key);

	/* The source's own name serves where the binary is gone. */
	if (!site->symbol && place->function &&
	    !(site->image && image_symbol_at(site->image, site->sampled)))
		site->symbol = session_callgrind_name(session, place->function);
	return site;
}

static void on_cost(void *context, const struct profile_cost *cost)
{
	struct pass *pass = context;
	const char *comm;

	for (u32 i = 0; i < pass->info->event_count; i++) {
		struct amounts amounts = amounts_of_count(cost->values[i]);

		metrics_count(&pass->session->metrics, pass->input->events[i], &amounts, 0);
	}
	if (!admit(pass, cost->pid, cost->tid, PROFILE_NO_ID, 0, &comm))
		return;
	struct held_event *held = hold(pass, HELD_COST);

	held->site = site_of_place(pass, &cost->place);
	held->comm = comm;
	held->cost = *cost;
	held->cost.values =
		held_events_copy(pass->newer, cost->values, pass->info->event_count * sizeof(u64));
}

static void on_call(void *context, const struct profile_call *call)
{
	struct pass *pass = context;

	session_push_call(pass->session, pass->input_index, call);
}

/* The front learns of a change to the tasks or the mappings now, and the back when it gets there.
 */
static void on_side_band(struct pass *pass, struct held_event event)
{
	machine_apply(pass->machine, &event);
	if (!pass->delivery->machine)
		return;
	struct held_event *held = hold(pass, event.kind);

	if (event.kind == HELD_MMAP)
		event.map.path =
			held_events_copy(pass->newer, event.map.path, strlen(event.map.path) + 1);
	else if (event.kind == HELD_COMM)
		event.name.name =
			held_events_copy(pass->newer, event.name.name, strlen(event.name.name) + 1);
	*held = event;
}

static void on_mmap(void *context, const struct profile_mmap *map)
{
	struct pass *pass = context;

	if (map->mode == CPU_MODE_USER && map->is_executable && !map->build_id.size)
		build_check_add_unidentified(pass->session->builds, map->path, pass->info);
	on_side_band(pass, (struct held_event){ HELD_MMAP, .map = *map });
}

static void on_comm(void *context, const struct profile_comm *comm)
{
	struct pass *pass = context;

	command_life_see_comm(&pass->input->command, pass->info, comm);
	on_side_band(pass, (struct held_event){ HELD_COMM, .name = *comm });
}

static void on_fork(void *context, const struct profile_task *task)
{
	on_side_band(context, (struct held_event){ HELD_FORK, .task = *task });
}

static void on_exit_task(void *context, const struct profile_task *task)
{
	struct pass *pass = context;

	command_life_see_exit(&pass->input->command, task);
	on_side_band(pass, (struct held_event){ HELD_EXIT, .task = *task });
}

static void on_lost(void *context, const struct profile_lost *lost)
{
	on_side_band(context, (struct held_event){ HELD_LOST, .lost = *lost });
}

const struct profile_visitor pass_visitor = {
	.sample = on_sample,
	.mmap = on_mmap,
	.comm = on_comm,
	.fork = on_fork,
	.exit = on_exit_task,
	.lost = on_lost,
	.cost = on_cost,
	.call = on_call,
};

static void expect_machine(struct image_set *images, const struct profile_info *info)
{
	const struct build_id *kernel =
		info->build_ids ? g_hash_table_lookup(info->build_ids, KERNEL_IMAGE_NAME) : NULL;

	image_set_begin_recording(images, info->bundle);
	/* Other mappings come with their ids, but the kernel's goes by several names. */
	if (kernel)
		image_set_expect_build_id(images, KERNEL_IMAGE_NAME, true, kernel);
	if (info->kernel_release)
		image_set_expect_release(images, info->kernel_release);
}

struct pass *pass_create(struct session *session, u32 input)
{
	const struct filter *filter = &session->filter;
	struct pass *pass = g_new(struct pass, 1);

	*pass = (struct pass){
		.session = session,
		.input_index = input,
		.input = &session->inputs[input],
		.info = profile_info(session->inputs[input].profile),
		.machine = machine_create(session->images),
		.delivery = delivery_create(session, input),
		.older = &pass->stretches[0],
		.newer = &pass->stretches[1],
		.needs_comm = (session->needs & HIT_THREAD) || filter->comms,
		.has_filters = filter->comms || filter->pids || filter->tids || filter->cpus ||
			       filter->times || filter->time_shares || filter->cgroups,
		.recent_sites = g_new0(struct site *, RECENT_SITES),
	};
	pass->user_chains = user_chains_create(pass->info, pass->machine);
	held_events_init(pass->older);
	held_events_init(pass->newer);
	expect_machine(session->images, pass->info);
	watched_read(session, input);
	return pass;
}

void pass_destroy(struct pass *pass)
{
	held_events_deinit(pass->older);
	held_events_deinit(pass->newer);
	delivery_destroy(pass->delivery);
	user_chains_destroy(pass->user_chains);
	machine_destroy(pass->machine);
	g_free(pass->recent_sites);
	g_free(pass);
}
