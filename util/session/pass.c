// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/session/pass.h"

#include <string.h>

#include "util/base/hash.h"
#include "util/profile/data_source.h"
#include "util/session/by_address.h"
#include "util/session/wanted_sites.h"

#define RECENT_SITES 65536
#define BATCH_SIZE 32

/* A sample whose place in the code is known, but not yet its site. */
struct landed {
	struct hit hit;
	struct image *image;
	u64 address;
	struct site **recent; /* where its site is, if it was seen lately */
	u8 landing, op;
	bool has_registers;
};

/* What a later pass needs of a sample after the reader has gone on. */
struct held_sample {
	struct profile_sample sample;
	u64 registers[64];
};

struct pass {
	struct session *session;
	const struct pass_options *options;
	u32 input_index;
	const struct input *input;
	const struct profile_info *info;
	struct machine *machine;
	struct heap *heap;
	bool needs_comm;
	bool has_filters; /* on threads, CPUs or time */
	struct landed batch[BATCH_SIZE];
	struct held_sample held[BATCH_SIZE];
	u32 batch_size;
	bool replays;		     /* the allocations, which change between any two samples */
	struct wanted_sites *wanted; /* NULL if all are */
	struct site **recent_sites;  /* by their hash, in front of the session's slower set */
	/* Callgrind's last object, and its image. */
	const char *object;
	struct image *image;
};

static guint site_hash(const void *key)
{
	const struct site *site = key;

	return hash_mix((uintptr_t)site->image << 16, site->sampled);
}

static gboolean site_equal(const void *left, const void *right)
{
	const struct site *a = left, *b = right;

	return a->sampled == b->sampled && a->image == b->image && a->landing == b->landing &&
	       a->reported_op == b->reported_op && a->has_data_address == b->has_data_address;
}

GHashTable *site_set_create(void)
{
	return g_hash_table_new(site_hash, site_equal);
}

struct site *site_find(struct session *session, const struct site *key)
{
	struct site *site = g_hash_table_lookup(session->sites, key);

	if (!site) {
		site = g_memdup2(key, sizeof(*key));
		g_hash_table_add(session->sites, site);
		g_ptr_array_add(session->site_list, site);
	}
	return site;
}

static void add_to_totals(struct pass *pass, const struct hit *hit)
{
	if (pass->options->is_first)
		metrics_count(&pass->session->metrics, hit);
}

/* Name the hit's thread, and say whether the filters let it pass. */
static bool admit(struct pass *pass, struct hit *hit, u64 time)
{
	const struct filter *filter = &pass->session->filter;

	if (pass->needs_comm)
		hit->comm = machine_comm(pass->machine, hit->pid, hit->tid);
	return !pass->has_filters || (filter_accepts_moment(filter, hit->cpu, time) &&
				      filter_accepts_thread(filter, hit->pid, hit->tid, hit->comm));
}

/* The part of resolving that differs between the samples of one site. */
static void examine_address(struct pass *pass, struct hit *hit)
{
	bool may_change = hit->site->depends_on_addresses;

	if (may_change && hit->sample && site_contradicts(hit->site, hit->sample, hit->bias))
		hit->target = &pass->session->resolver.rejected;
	else if (!hit->data_address && hit->sample) /* callgrind does not tell where images lay */
		hit->is_address_inferred =
			site_data_address(hit->site, hit->sample, hit->bias, &hit->data_address);
	if (hit->data_address && hit->site->landing != LANDING_WATCHED)
		hit->data_address += hit->site->target.access->skipped;
	if (may_change && hit->site->landing == LANDING_WATCHED && hit->site->has_data_address)
		hit_type_by_watchpoint(pass->session, pass->heap, hit,
				       pass->info->events[hit->sample->event].attr.bp_len);
	else if (may_change)
		hit_type_by_address(pass->session, pass->heap, hit);
	if (pass->options->needs_origin)
		hit_find_origin(pass->session, pass->heap, hit);
}

static void deliver(struct pass *pass, struct hit *hit)
{
	hit->target = &hit->site->target;
	hit->input = pass->input_index;
	hit->machine = pass->machine;
	if (!pass->options->is_first) {
		/* It has no access if it is new: the file has grown since the first pass. */
		if (hit->site->is_excluded || !hit->target->access)
			return;
		if (pass->wanted && !wanted_sites_has(pass->wanted, hit->site))
			return;
		examine_address(pass, hit);
	}
	pass->options->visit(hit, pass->options->context);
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

static struct site *site_of_sample(struct pass *pass, const struct landed *landed)
{
	struct site *site = *landed->recent;
	u16 ip_bits = landed->address + landed->hit.bias;

	if (!site || site->sampled != landed->address || site->image != landed->image ||
	    site->landing != landed->landing || site->reported_op != landed->op ||
	    site->has_data_address != !!landed->hit.data_address) {
		struct site key = {
			.image = landed->image,
			.sampled = landed->address,
			.landing = landed->landing,
			.reported_op = landed->op,
			.has_data_address = landed->hit.data_address,
			.ip_bits = ip_bits,
		};

		site = *landed->recent = site_find(pass->session, &key);
	}
	if (landed->has_registers)
		site->has_registers = true;
	if (pass->options->is_first) {
		site->varying_ip_bits |= site->ip_bits ^ ip_bits;
		site->sample_count++;
	}
	return site;
}

/*
 * Each loop starts the loads that the next one needs, so that their cache misses overlap. Visitors
 * see the mappings, so this comes before any change to them.
 */
static void deliver_batch(struct pass *pass)
{
	struct landed *end = pass->batch + pass->batch_size;

	for (struct landed *landed = pass->batch; landed < end; landed++)
		__builtin_prefetch(*landed->recent);
	for (struct landed *landed = pass->batch; landed < end; landed++) {
		landed->hit.site = site_of_sample(pass, landed);
		if (pass->options->is_first)
			__builtin_prefetch(landed->hit.site->tally);
		else
			__builtin_prefetch(landed->hit.site->target.access);
	}
	for (struct landed *landed = pass->batch; landed < end; landed++)
		deliver(pass, &landed->hit);
	pass->batch_size = 0;
}

static void land(struct pass *pass, const struct profile_sample *sample, struct landed *landed)
{
	const struct profile_event *event = &pass->info->events[sample->event];
	struct image_place place;

	if (!find_code(pass, sample, &place))
		place = (struct image_place){ .address = sample->ip };
	landed->hit.bias = place.bias;
	landed->image = place.image;
	landed->address = place.address;
	landed->landing =
		pass->input->is_foreign ? LANDING_FOREIGN : landing_of_sample(event, sample);
	landed->op = sample->data_source ? data_source_op(sample->data_source) : 0;
	landed->has_registers = sample->regs.mask && sample->regs.are_current;
	u64 hash = hash_mix((uintptr_t)place.image + landed->op, place.address << 8);

	landed->recent = &pass->recent_sites[hash % RECENT_SITES];
	__builtin_prefetch(landed->recent);
}

static const struct profile_sample *hold(struct held_sample *held,
					 const struct profile_sample *sample)
{
	held->sample = *sample;
	if (sample->regs.mask)
		held->sample.regs.values =
			memcpy(held->registers, sample->regs.values,
			       __builtin_popcountll(sample->regs.mask) * sizeof(u64));
	return &held->sample;
}

static void on_sample(void *context, const struct profile_sample *sample)
{
	struct pass *pass = context;
	struct landed *landed = &pass->batch[pass->batch_size];
	struct hit *hit = &landed->hit;
	const struct profile_event *event = &pass->info->events[sample->event];

	/* The leader that perf lets sample on Sapphire Rapids, mem-loads-aux, means nothing. */
	if (heap_take_sample(pass->heap, sample) || event->kind == EVENT_SIDE_BAND)
		return;
	/* Field by field: clearing the whole hit would take a tenth of the time. */
	hit->data_source = sample->data_source;
	hit->pid = sample->pid;
	hit->tid = sample->tid;
	hit->cpu = sample->cpu;
	hit->event = pass->input->events[sample->event];
	hit->amounts = weigh_sample(event, metrics_event(&pass->session->metrics, hit->event)->unit,
				    sample);
	hit->data_address = sample->data_address;
	/* perf records a watchpoint's address in each sample only with -d. */
	if (event->kind == EVENT_WATCHPOINT && !hit->data_address)
		hit->data_address = event->attr.bp_addr;
	hit->is_address_inferred = false;
	hit->sample = pass->options->is_first ? NULL : sample;
	add_to_totals(pass, hit);
	if (!admit(pass, hit, sample->time))
		return;
	land(pass, sample, landed);
	bool can_wait = !hit->sample || !(pass->replays || sample->callchain || sample->raw);

	if (hit->sample && can_wait)
		hit->sample = hold(&pass->held[pass->batch_size], sample);
	if (++pass->batch_size == BATCH_SIZE || !can_wait)
		deliver_batch(pass);
}

static void note_unidentified(struct pass *pass, const char *path)
{
	if (pass->options->is_first && path && path[0] != '[' &&
	    !g_hash_table_contains(pass->session->unidentified, path))
		g_hash_table_insert(pass->session->unidentified,
				    (char *)session_intern(pass->session, path),
				    (void *)pass->info);
}

static struct site *site_of_place(struct pass *pass, const struct code_place *place)
{
	struct session *session = pass->session;

	if (place->object != pass->object) {
		note_unidentified(pass, place->object);
		pass->object = place->object;
		pass->image = place->object ? image_set_get(session->images, place->object, NULL,
							    IMAGE_USER)
					    : NULL;
	}
	struct site key = { .image = pass->image, .sampled = place->address };
	struct site *site = site_find(session, &key);

	/* Callgrind's own name serves where the binary is gone. */
	if (!site->symbol && place->function &&
	    !(site->image && image_symbol_at(site->image, site->sampled)))
		site->symbol = session_callgrind_name(session, place->function);
	return site;
}

static void on_cost(void *context, const struct profile_cost *cost)
{
	struct pass *pass = context;
	struct hit common = {
		.pid = cost->pid, .tid = cost->tid, .cpu = PROFILE_NO_ID, .cost = cost
	};

	if (admit(pass, &common, 0))
		common.site = site_of_place(pass, &cost->place);
	for (u32 i = 0; i < pass->info->event_count; i++) {
		struct hit hit = common;

		hit.event = pass->input->events[i];
		hit.amounts = amounts_of_count(cost->values[i]);
		add_to_totals(pass, &hit);
		if (hit.site && hit.amounts.samples)
			deliver(pass, &hit);
	}
}

static void on_mmap(void *context, const struct profile_mmap *map)
{
	struct pass *pass = context;
	struct mmap_event event = {
		.pid = map->pid,
		.in_kernel = map->mode == CPU_MODE_KERNEL,
		.is_data = !map->is_executable,
		.start = map->start,
		.size = map->size,
		.file_offset = map->file_offset,
		.path = map->path,
		.build_id = &map->build_id,
	};

	deliver_batch(pass);
	heap_mmap(pass->heap, map);
	if (map->mode == CPU_MODE_USER && map->is_executable && !map->build_id.size)
		note_unidentified(pass, map->path);
	if (map->is_generated)
		machine_add_kernel_symbol(pass->machine, map->start, map->size, map->path);
	else if (map->mode <= CPU_MODE_USER)
		machine_mmap(pass->machine, &event);
}

static void on_comm(void *context, const struct profile_comm *comm)
{
	struct pass *pass = context;

	deliver_batch(pass);
	heap_comm(pass->heap, comm);
	machine_set_comm(pass->machine, comm->pid, comm->tid, comm->name, comm->is_exec);
}

static void on_fork(void *context, const struct profile_task *task)
{
	struct pass *pass = context;

	deliver_batch(pass);
	heap_fork(pass->heap, task);
	machine_fork(pass->machine, task->pid, task->tid, task->parent_pid, task->parent_tid,
		     !task->is_synthesized);
}

static void on_exit_task(void *context, const struct profile_task *task)
{
	struct pass *pass = context;

	deliver_batch(pass);
	heap_exit(pass->heap, task);
	machine_exit(pass->machine, task->pid, task->tid);
}

static void on_lost(void *context, const struct profile_lost *lost)
{
	struct pass *pass = context;

	heap_lost(pass->heap, lost);
}

static bool wants_ip(void *context, u64 ip)
{
	const struct pass *pass = context;

	return wanted_sites_may_have(pass->wanted, ip);
}

static bool replays_allocations(const struct session *session, const struct pass_options *options)
{
	return !options->is_first && (options->needs_origin || session->address_targets);
}

static void expect_machine(struct image_set *images, const struct profile_info *info)
{
	const struct build_id *kernel =
		info->build_ids ? g_hash_table_lookup(info->build_ids, KERNEL_IMAGE_NAME) : NULL;

	/* Other mappings come with their ids, but the kernel's goes by several names. */
	if (kernel)
		image_set_expect_build_id(images, KERNEL_IMAGE_NAME, true, kernel);
	if (info->kernel_release)
		image_set_expect_release(images, info->kernel_release);
}

static bool read_input(struct pass *pass, GError **error)
{
	const struct profile_visitor visitor = {
		.sample = on_sample,
		.mmap = on_mmap,
		.comm = on_comm,
		.fork = on_fork,
		.exit = on_exit_task,
		.lost = on_lost,
		.cost = on_cost,
		.wants_ip = pass->wanted ? wants_ip : NULL,
	};
	struct session *session = pass->session;
	struct profile *profile = pass->input->profile;

	if (session->filter.time_shares) {
		if (pass->options->is_first &&
		    !profile_read(profile, &(struct profile_visitor){ 0 }, NULL, error))
			return false;
		filter_set_duration(&session->filter, pass->info->counts.first_time,
				    pass->info->counts.last_time);
	}
	expect_machine(session->images, pass->info);
	pass->machine = machine_create(session->images);
	pass->replays =
		replays_allocations(session, pass->options) && session_has_allocations(session);
	pass->heap = heap_create(session, profile, pass->machine, pass->replays);
	bool ok = profile_read(profile, &visitor, pass, error);

	deliver_batch(pass);
	heap_finish(pass->heap);
	machine_destroy(pass->machine);
	return ok;
}

bool pass_run(struct session *session, const struct pass_options *options, GError **error)
{
	g_autofree struct site **recent_sites = g_new0(struct site *, RECENT_SITES);
	g_autofree struct wanted_sites *wanted =
		options->wants_site ? wanted_sites_create(session->site_list, options->wants_site,
							  options->context)
				    : NULL;
	const struct filter *filter = &session->filter;

	if (replays_allocations(session, options))
		alloc_catalog_reset(session->allocs);
	for (u32 i = 0; i < session->input_count; i++) {
		struct pass pass = {
			.session = session,
			.options = options,
			.input_index = i,
			.input = &session->inputs[i],
			.info = profile_info(session->inputs[i].profile),
			.needs_comm = options->needs_comm || filter->comms,
			.has_filters = filter->comms || filter->pids || filter->tids ||
				       filter->cpus || filter->times || filter->time_shares,
			.recent_sites = recent_sites,
			.wanted = wanted,
		};

		if (!read_input(&pass, error))
			return false;
	}
	return true;
}
