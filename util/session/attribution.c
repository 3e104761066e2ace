// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A walk asks for as few return addresses as it can. Its answer is kept in a tree under just those,
 * so that most samples cost a look-up or two.
 */
#include "util/session/attribution.h"

#include "util/base/hash.h"
#include "util/owner/own_member.h"
#include "util/owner/typing.h"

/* A node of the tree: all the samples of one site whose chains start alike. */
struct fork {
	const void *parent; /* the site, or the fork before; or a target that an address gave */
	struct code_address frame;
	struct target *target; /* NULL if it depends on the next frame */
};

struct made_target {
	const struct access *original;
	struct access access;
	struct target target;
};

struct attributions {
	struct session *session;
	struct walker walker;
	GHashTable *forks, *targets; /* sets */
};

/* The return addresses of a sample, in the one context that it was taken in. */
struct sampled_chain {
	struct return_chain chain;
	const struct hit *hit;
	const u64 *addresses;
	u32 count;
};

static guint fork_hash(const void *key)
{
	const struct fork *fork = key;

	return hash_mix(hash_mix((uintptr_t)fork->parent, fork->frame.address),
			(uintptr_t)fork->frame.image);
}

static gboolean fork_equal(const void *left, const void *right)
{
	return !memcmp(left, right, offsetof(struct fork, target));
}

static guint target_hash(const void *key)
{
	const struct made_target *made = key;

	return hash_mix(hash_mix((uintptr_t)made->original, (uintptr_t)made->target.owner.name),
			(uintptr_t)made->target.path + made->access.span.offset);
}

static gboolean target_equal(const void *left, const void *right)
{
	const struct made_target *a = left, *b = right;

	return a->original == b->original && a->target.type == b->target.type &&
	       a->access.span.offset == b->access.span.offset &&
	       a->access.reason == b->access.reason &&
	       a->target.owner.name == b->target.owner.name &&
	       a->target.owner.relation == b->target.owner.relation &&
	       a->target.path == b->target.path;
}

struct attributions *attributions_create(struct session *session)
{
	struct attributions *attributions = g_new(struct attributions, 1);

	attributions->session = session;
	attributions->forks = g_hash_table_new_full(fork_hash, fork_equal, g_free, NULL);
	attributions->targets = g_hash_table_new_full(target_hash, target_equal, g_free, NULL);
	walker_init(&attributions->walker, session->resolver.engine);
	return attributions;
}

void attributions_destroy(struct attributions *attributions)
{
	walker_deinit(&attributions->walker);
	g_hash_table_unref(attributions->forks);
	g_hash_table_unref(attributions->targets);
	g_free(attributions);
}

void attributions_forget_chains(struct attributions *attributions)
{
	g_hash_table_remove_all(attributions->forks);
}

static bool find_frame(void *context, u32 index, struct code_address *frame)
{
	const struct sampled_chain *sampled = context;
	const struct hit *hit = sampled->hit;
	struct image_place place;

	/* A call that never returns may end its mapping. */
	if (index >= sampled->count ||
	    !machine_find_code(hit->machine, hit->pid, hit->sample->mode == CPU_MODE_KERNEL,
			       sampled->addresses[index] - 1, &place))
		return false;
	*frame = (struct code_address){ place.image, place.address + 1 };
	return true;
}

/*
 * A chain that is taken after the sample, as with PEBS and IBS, is not used: by then the function
 * may have returned and been called again with another object, and nothing would show it.
 */
static void find_chain(struct sampled_chain *sampled, const struct hit *hit,
		       const struct profile_event *event)
{
	const struct profile_sample *sample = hit->sample;

	*sampled = (struct sampled_chain){ { find_frame, sampled }, hit };
	if (!sample || !sample->callchain_length || event->has_late_callchain)
		return;
	const u64 *at = sample->callchain, *end = at + sample->callchain_length;

	at += *at >= PERF_CONTEXT_MAX;
	if (at == end || *at++ != sample->ip)
		return;
	for (sampled->addresses = at; at < end && *at < PERF_CONTEXT_MAX; at++)
		sampled->count++;
	/* A kernel has a table or frame pointers, but a leaf hides a return address in a register.
	 */
	sampled->chain.is_exact = sample->mode == CPU_MODE_KERNEL
					  ? hit->site->function->arch->entry_stack_bytes
					  : event->has_exact_user_chains;
}

static struct target *keep(struct attributions *attributions, struct made_target *key,
			   bool is_retyped)
{
	struct session *session = attributions->session;
	struct owner *owner = &key->target.owner;

	key->target.type = resolver_target(&session->resolver, &key->access).type;
	struct made_target *made = g_hash_table_lookup(attributions->targets, key);

	if (made)
		return &made->target;
	if (owner->record)
		owner->record = type_table_intern(session->resolver.types, owner->record);
	made = g_memdup2(key, sizeof(*key));
	made->target.access = is_retyped ? &made->access : made->original;
	g_hash_table_add(attributions->targets, made);
	session_note_type(session, made->target.type);
	session_match_types(session);
	return &made->target;
}

static struct target *walk_site(struct attributions *attributions, struct site *site,
				struct return_chain *chain)
{
	struct session *session = attributions->session;
	struct made_target key = { site->target.access, *site->target.access };
	struct path path = function_access_path(site->function, site->instruction);
	struct walk walk;
	struct activation *activation =
		walk_begin(&walk, &attributions->walker, chain, site->function);
	bool is_retyped = access_type_by_callers(&walk, activation, path, &key.access);

	if (key.access.outcome == OUTCOME_TYPED)
		is_retyped |= span_enter_own(&key.access.span);
	if (session->needs & HIT_OWNER)
		key.target.owner = owner_of(walk_afresh(&walk), activation, path, &key.access,
					    session->strings);
	if (session->needs & HIT_PATH) {
		g_autofree char *text =
			path_text(walk_afresh(&walk), activation, path, &key.access);

		key.target.path = session_intern(session, text);
	}
	walk_end(&walk);
	if (!is_retyped && !(session->needs & (HIT_OWNER | HIT_PATH)))
		return &site->target;
	return keep(attributions, &key, is_retyped);
}

static bool has_path(const struct site *site)
{
	const struct access *access = site->target.access;

	return site->instruction && access == site->instruction->access &&
	       (access->outcome == OUTCOME_TYPED ||
		(access->outcome == OUTCOME_UNKNOWN && access->operand.direction &&
		 access->reason != REASON_COMPILER_DATA && access->reason != REASON_UNUSED_BYTES));
}

static struct fork *fork_at(struct attributions *attributions, struct fork key, bool makes)
{
	struct fork *fork = g_hash_table_lookup(attributions->forks, &key);

	if (!fork && makes) {
		fork = g_memdup2(&key, sizeof(key));
		g_hash_table_add(attributions->forks, fork);
	}
	return fork;
}

/* The fork for frame @index of the chain. The first also tells the two kinds of chain apart. */
static struct fork *fork_after(struct attributions *attributions, const void *parent,
			       struct sampled_chain *sampled, u32 index, bool makes)
{
	struct fork key = { parent };

	if (find_frame(sampled, index, &key.frame) && !index && sampled->chain.is_exact)
		key.frame.address = ~key.frame.address;
	return fork_at(attributions, key, makes);
}

struct target *attribute_hit(struct attributions *attributions, const struct hit *hit,
			     const struct profile_event *event)
{
	struct site *site = hit->site;
	struct sampled_chain sampled;
	const void *parent = site;
	struct fork *fork;

	if (!has_path(site)) {
		site->is_attributed = true;
		return &site->target;
	}
	find_chain(&sampled, hit, event);
	for (u32 i = 0; (fork = fork_after(attributions, parent, &sampled, i, false)); i++) {
		if (fork->target)
			return fork->target;
		parent = fork;
	}
	struct target *target = walk_site(attributions, site, &sampled.chain);

	if (!sampled.chain.used) {
		site->target = *target;
		site->is_attributed = true;
		return &site->target;
	}
	parent = site;
	for (u32 i = 0; i < sampled.chain.used; i++)
		parent = fork = fork_after(attributions, parent, &sampled, i, true);
	return fork->target = target;
}

struct target *attribute_address(struct attributions *attributions, struct target *by_address,
				 const struct target *by_code)
{
	struct session *session = attributions->session;
	const struct access *access = by_address->access;

	if (!by_address->type || !(session->needs & (HIT_OWNER | HIT_PATH)))
		return by_address;
	struct fork *fork = fork_at(
		attributions, (struct fork){ by_address, { .address = (uintptr_t)by_code } }, true);

	if (fork->target)
		return fork->target;
	struct made_target key = { access,
				   *access,
				   { .owner = owner_of_bytes(access, session->strings),
				     .path = by_code->path } };

	if (!*key.target.owner.name && by_code->owner.name)
		key.target.owner = by_code->owner;
	return fork->target = keep(attributions, &key, false);
}
