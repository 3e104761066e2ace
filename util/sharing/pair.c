// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/sharing/pair.h"

#include "util/base/hash.h"

#define MIN_OBSERVED 3

int side_compare(const struct sharing_side *a, const struct sharing_side *b)
{
	int order = !a->type - !b->type;

	order = order ?: strcmp(a->type_text, b->type_text);
	order = order ?: strcmp(a->member, b->member);
	order = order ?: strcmp(a->variable, b->variable);
	if (order || a->type == b->type)
		return order;
	return type_id(a->type) < type_id(b->type) ? -1 : 1;
}

int pair_compare_identities(const struct sharing_pair *a, const struct sharing_pair *b)
{
	int order = side_compare(&a->sides[0], &b->sides[0]);

	order = order ?: side_compare(&a->sides[1], &b->sides[1]);
	order = order ?: a->is_true - b->is_true;
	order = order ?: (int)a->scope - (int)b->scope;
	order = order ?: !a->element - !b->element;
	return order ?: a->in_kernel - b->in_kernel;
}

static guint pair_hash(const void *key)
{
	const struct sharing_side *sides = ((const struct sharing_pair *)key)->sides;

	return hash_mix(hash_mix((uintptr_t)sides[0].type, (uintptr_t)sides[0].member),
			(uintptr_t)sides[1].member);
}

static gboolean pair_equal(const void *left, const void *right)
{
	return !pair_compare_identities(left, right);
}

static void pair_destroy(void *data)
{
	struct sharing_pair *pair = data;

	for (int i = 0; i < 2; i++) {
		g_ptr_array_unref(pair->sides[i].users);
		g_hash_table_unref(pair->sides[i].threads);
	}
	g_free(pair->counters);
	g_free(pair);
}

GHashTable *pairs_create(void)
{
	return g_hash_table_new_full(pair_hash, pair_equal, pair_destroy, NULL);
}

struct sharing_side side_of_target(struct session *session, struct target *target)
{
	bool is_scalar = target->type && !type_is_record(target->type);

	return (struct sharing_side){
		.type = target->type,
		.type_text = session_intern(session, target->type ? type_name(target->type)
								  : outcome_name(OUTCOME_UNKNOWN)),
		.member = session_member(session, target),
		.variable =
			is_scalar ? session_variable(session, target) : session_intern(session, ""),
	};
}

bool side_name_as_part(struct session *session, struct sharing_side *side,
		       const struct sighting *part, const struct sighting *whole)
{
	const struct type_span *own = &part->target->access->span;
	const struct type_span *outer = &whole->target->access->span;
	struct type *type = whole->target->type;
	struct type_span span = { type, part->address - whole->address + outer->offset,
				  .width = part->width, .inner = part->target->type };

	if (!type || type == part->target->type || !type_is_record(type) || outer->is_indexed ||
	    span_is_choice(outer) || span.offset >= type->size ||
	    (part->target->type && !type_embeds(type, span.offset, own->type, own->offset)))
		return false;
	g_autofree char *member = span_member_name(&span);

	*side = side_of_target(session, whole->target);
	side->member = session_intern(session, member);
	return true;
}

struct sharing_pair *pairs_find(GHashTable *pairs, const struct metrics *metrics,
				const struct sharing_pair *key)
{
	struct sharing_pair *pair = g_hash_table_lookup(pairs, key);

	if (pair)
		return pair;
	pair = g_memdup2(key, sizeof(*key));
	pair->counters = counters_create(metrics);
	for (int i = 0; i < 2; i++) {
		pair->sides[i].users = g_ptr_array_new_with_free_func(g_free);
		pair->sides[i].threads = g_hash_table_new(NULL, NULL);
	}
	g_hash_table_add(pairs, pair);
	return pair;
}

struct sharing_user *side_find_user(struct sharing_side *side, const struct sighting *sighting)
{
	struct sharing_user user = { sighting->site, sighting->target };

	for (u32 i = 0; i < side->users->len; i++) {
		if (sharing_user_at(side, i)->target == user.target)
			return side->users->pdata[i];
	}
	g_ptr_array_add(side->users, g_memdup2(&user, sizeof(user)));
	return side->users->pdata[side->users->len - 1];
}

static bool side_is_in(const struct sharing_side *side, struct type *type)
{
	if (!side->type || side->type == type)
		return side->type;
	const struct target *target = sharing_user_at(side, 0)->target;

	if (!target->type)
		return false;
	g_autoptr(GArray) paths = span_members(&target->access->span);
	const struct member_path *path = (const struct member_path *)paths->data;

	for (u32 i = 0; paths->len && i < path->depth; i++) {
		if (type_same(path->steps[i].record, type))
			return true;
	}
	return false;
}

bool sharing_pair_is_observed(const struct sharing_pair *pair)
{
	return pair->hitm || (pair->close_calls >= MIN_OBSERVED && turns_recur(&pair->turns));
}

bool sharing_pair_involves(const struct sharing_pair *pair, struct type *type)
{
	return side_is_in(&pair->sides[0], type) || side_is_in(&pair->sides[1], type);
}
