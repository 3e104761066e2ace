// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/session/tally.h"

#include "util/base/hash.h"

struct tally {
	/* What every hit touches comes first, to share a cache line. */
	struct amounts amounts;

	struct target *target;
	u32 event, input, pid, tid, cpu;
	u64 bias, data_source, line;
	const struct alloc_site *origin;
	const struct code_address *own_call;
	const char *comm, *global, *cgroup;
	struct site *site;
};

struct tallies {
	unsigned int fields;
	GPtrArray *list;
	/* Most sites have only one tally, so each points to its latest before this is asked. */
	GHashTable *all;
};

static guint tally_hash(const void *key)
{
	const struct tally *tally = key;
	u64 hash = hash_mix((uintptr_t)tally->site, (u64)tally->tid << 32 | tally->cpu);

	hash = hash_mix(hash_mix(hash, tally->bias + ((u64)tally->input << 32 | tally->event)),
			tally->data_source);
	hash = hash_mix(hash_mix(hash, (uintptr_t)tally->origin),
			(uintptr_t)tally->global + tally->line);
	hash = hash_mix(hash, (uintptr_t)tally->own_call + (uintptr_t)tally->cgroup);
	return hash_mix(hash_mix(hash, (uintptr_t)tally->target), (uintptr_t)tally->comm);
}

static gboolean tally_equal(const void *left, const void *right)
{
	const struct tally *a = left, *b = right;

	return a->site == b->site && a->target == b->target && a->bias == b->bias &&
	       a->data_source == b->data_source && a->comm == b->comm && a->pid == b->pid &&
	       a->tid == b->tid && a->cpu == b->cpu && a->event == b->event &&
	       a->origin == b->origin && a->global == b->global && a->line == b->line &&
	       a->own_call == b->own_call && a->input == b->input && a->cgroup == b->cgroup;
}

static void tally_free(void *data)
{
	struct tally *tally = data;

	tally->site->tally = NULL;
	g_free(tally);
}

struct tallies *tallies_create(unsigned int fields)
{
	struct tallies *tallies = g_new(struct tallies, 1);

	*tallies = (struct tallies){
		.fields = fields,
		.list = g_ptr_array_new_with_free_func(tally_free),
		.all = g_hash_table_new(tally_hash, tally_equal),
	};
	return tallies;
}

void tallies_destroy(struct tallies *tallies)
{
	g_hash_table_unref(tallies->all);
	g_ptr_array_unref(tallies->list);
	g_free(tallies);
}

/* The last byte of the line, since 0 is no address. */
static u64 line_of(const struct hit *hit)
{
	return hit->data_address ? hit->data_address | (CACHE_LINE_SIZE - 1) : 0;
}

static struct tally key_of(const struct hit *hit, unsigned int fields)
{
	struct tally key = { .site = hit->site, .target = hit->target, .event = hit->event };

	if (fields & HIT_IP)
		key.bias = hit->bias;
	if (fields & HIT_INPUT)
		key.input = hit->input;
	if (fields & HIT_CGROUP)
		key.cgroup = hit->cgroup;
	if (fields & HIT_CPU)
		key.cpu = hit->cpu;
	if (fields & HIT_DATA_SOURCE)
		key.data_source = hit->data_source;
	if (fields & HIT_ORIGIN)
		key.origin = hit->origin;
	if (fields & HIT_GLOBAL)
		key.global = hit->global;
	if (fields & HIT_OWN_CALL)
		key.own_call = hit->own_call;
	if (fields & HIT_DATA_LINE)
		key.line = line_of(hit);
	if (fields & HIT_THREAD) {
		key.pid = hit->pid;
		key.tid = hit->tid;
		key.comm = hit->comm;
	}
	return key;
}

/* Whether a tally of the hit's site has the hit's key, without the cost of making that. */
static bool fits(const struct tally *tally, const struct hit *hit, unsigned int fields)
{
	return tally->target == hit->target && tally->event == hit->event &&
	       (!(fields & HIT_IP) || tally->bias == hit->bias) &&
	       (!(fields & HIT_INPUT) || tally->input == hit->input) &&
	       (!(fields & HIT_CGROUP) || tally->cgroup == hit->cgroup) &&
	       (!(fields & HIT_CPU) || tally->cpu == hit->cpu) &&
	       (!(fields & HIT_DATA_SOURCE) || tally->data_source == hit->data_source) &&
	       (!(fields & HIT_ORIGIN) || tally->origin == hit->origin) &&
	       (!(fields & HIT_GLOBAL) || tally->global == hit->global) &&
	       (!(fields & HIT_OWN_CALL) || tally->own_call == hit->own_call) &&
	       (!(fields & HIT_DATA_LINE) || tally->line == line_of(hit)) &&
	       (!(fields & HIT_THREAD) ||
		(tally->tid == hit->tid && tally->pid == hit->pid && tally->comm == hit->comm));
}

static struct tally *find_other(struct tallies *tallies, const struct hit *hit)
{
	struct tally key = key_of(hit, tallies->fields);
	struct tally *tally = g_hash_table_lookup(tallies->all, &key);

	if (!tally) {
		tally = g_memdup2(&key, sizeof(key));
		g_ptr_array_add(tallies->list, tally);
		g_hash_table_add(tallies->all, tally);
	}
	return tally;
}

void tallies_add(struct tallies *tallies, const struct hit *hit)
{
	struct tally *tally = hit->site->tally;

	if (!tally || !fits(tally, hit, tallies->fields))
		tally = hit->site->tally = find_other(tallies, hit);
	amounts_add(&tally->amounts, &hit->amounts);
}

void tallies_visit(const struct tallies *tallies, hit_visitor *visit, void *context)
{
	for (guint i = 0; i < tallies->list->len; i++) {
		const struct tally *tally = tallies->list->pdata[i];
		struct hit hit = {
			.site = tally->site,
			.target = tally->target,
			.bias = tally->bias,
			.data_source = tally->data_source,
			.origin = tally->origin,
			.global = tally->global,
			.own_call = tally->own_call,
			.data_address = tally->line,
			.comm = tally->comm,
			.cgroup = tally->cgroup,
			.pid = tally->pid,
			.tid = tally->tid,
			.cpu = tally->cpu,
			.event = tally->event,
			.input = tally->input,
			.amounts = tally->amounts,
		};

		visit(&hit, context);
	}
}

void tallies_rewrite(struct tallies *tallies, tally_rewriter *rewrite, void *context)
{
	void **list = tallies->list->pdata;
	guint kept = 0;

	for (guint i = 0; i < tallies->list->len; i++) {
		struct tally *tally = list[i];

		rewrite(tally->site, tally->event, &tally->amounts, context);
		if (!tally->amounts.samples) {
			g_hash_table_remove(tallies->all, tally);
			continue;
		}
		list[i] = list[kept];
		list[kept++] = tally;
	}
	g_ptr_array_set_size(tallies->list, (gint)kept);
}
