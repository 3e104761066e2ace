// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/advise/intent.h"

#include <string.h>

static struct spot *spot_at(const struct demand *demand, u32 index)
{
	return &g_array_index(demand->spots, struct spot, index);
}

static struct chunk_demand *chunk_of(const struct demand *demand, const struct spot *spot)
{
	return &demand->chunks[demand->rules->slots[spot->member].chunk];
}

static bool share_a_line(const struct demand *demand, const struct spot *a, const struct spot *b)
{
	u64 x = demand->rules->members[a->member].offset + a->offset;
	u64 y = demand->rules->members[b->member].offset + b->offset;
	u32 line = demand->line_size;

	return x / line <= (y + MAX(b->width, 1) - 1) / line &&
	       y / line <= (x + MAX(a->width, 1) - 1) / line;
}

/* Such a count is changed by whoever takes hold of the object, whether or not that drew samples. */
static bool is_reference_count(const struct member *member)
{
	static const char *const types[] = { "refcount_t", "rcuref_t", "struct kref",
					     "file_ref_t" };
	const char *type = type_name(member->type);

	for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
		if (g_str_equal(type, types[i]))
			return true;
	}
	return member->name && type_strip(member->type)->kind != TYPE_POINTER &&
	       (strstr(type, "atomic") || strstr(type, "_Atomic")) &&
	       (strstr(member->name, "ref") || strstr(member->name, "users"));
}

/* As in `char __pad1[56]`. Less than a word only fills a hole. */
static bool is_padding(const struct demand *demand, u32 index)
{
	const struct member *member = &demand->rules->members[index];
	const char *name = member->name ? member->name + strspn(member->name, "_") : "";

	return member->size >= sizeof(u64) && demand->members[index].weight == 0 &&
	       (g_str_has_prefix(name, "pad") || strstr(name, "_pad"));
}

static bool has_padding_between(const struct demand *demand, u32 a, u32 b)
{
	for (u32 i = MIN(a, b) + 1; i < MAX(a, b); i++) {
		if (is_padding(demand, i))
			return true;
	}
	return false;
}

static bool is_read_mostly(const struct demand *demand, const struct spot *spot)
{
	return spot->is_hot && !(spot->writes && demand->members[spot->member].is_written);
}

static bool has_reader_beside(const struct demand *demand, const struct spot *spot)
{
	for (guint i = 0; i < demand->spots->len; i++) {
		if (is_read_mostly(demand, spot_at(demand, i)) &&
		    share_a_line(demand, spot_at(demand, i), spot))
			return true;
	}
	return false;
}

/*
 * An atomic instruction says that several threads are meant to write the member, even if only one
 * was recorded. Gathering the hot members here would make each lookup on one CPU take the line from
 * the readers on all others:
 *
 *	struct route { void *ops; long mtu; char name[48]; atomic_int users; };
 *
 * A lock is different, as it belongs with its data. So is a member whose rivals were seen.
 */
static bool is_loner(const struct demand *demand, const struct spot *spot)
{
	const struct usage *usage = demand->usage;
	bool has_one_thread = !usage->in_kernel && usage->seen_by && !usage->has_several_threads;

	return spot->is_atomic && spot->width && !chunk_of(demand, spot)->is_lock &&
	       !chunk_of(demand, spot)->group &&
	       !(has_one_thread && has_reader_beside(demand, spot));
}

static void add_reference_counts(struct demand *demand)
{
	for (u32 i = 0; i < demand->rules->count; i++) {
		const struct member *member = &demand->rules->members[i];
		struct spot spot = { i, 0, member->size, .writes = true, .is_atomic = true };

		if (demand->members[i].weight == 0 && is_reference_count(member))
			g_array_append_val(demand->spots, spot);
	}
}

static bool must_stay_apart(const struct demand *demand, const bool *loners, u32 first, u32 second)
{
	const struct spot *a = spot_at(demand, first), *b = spot_at(demand, second);

	if (!b->is_hot || !b->width || chunk_of(demand, a) == chunk_of(demand, b) ||
	    share_a_line(demand, a, b))
		return false;
	if (loners[first] && (is_read_mostly(demand, b) || (a->is_hot && loners[second])))
		return true;
	return a->is_hot && a->width && !is_read_mostly(demand, a) &&
	       has_padding_between(demand, a->member, b->member);
}

/* Whether a busy atomic member is on a line that no other thread's hot member is on. */
static bool has_quiet_line(const struct demand *demand, const struct spot *spot, bool is_loner)
{
	u32 group = chunk_of(demand, spot)->group;

	if (!spot->is_hot || !spot->is_atomic || !spot->width || !(is_loner || group))
		return false;
	for (guint i = 0; i < demand->spots->len; i++) {
		const struct spot *other = spot_at(demand, i);

		if (other->is_hot && share_a_line(demand, spot, other) &&
		    (group ? chunk_of(demand, other)->group != group
			   : is_read_mostly(demand, other)))
			return false;
	}
	return true;
}

/* Text and padding that no code was seen to touch can fill any line. */
static bool is_ballast(const struct demand *demand, u32 index)
{
	struct type *type = demand->rules->members[index].type;

	return !demand->members[index].is_mentioned &&
	       (is_padding(demand, index) ||
		(type_strip(type)->kind == TYPE_ARRAY && type_size(type_element(type)) == 1));
}

/*
 * A member with few samples may still be read all the time, as `output` is here for each packet.
 * So it must not be pushed on to the count's line to make room on the first:
 *
 *	struct dst_entry { ...; int (*output)(struct sk_buff *); ...; rcuref_t __rcuref; ... };
 */
static void keep_lines_quiet(struct demand *demand, const bool *loners)
{
	g_autoptr(GArray) guarded = g_array_new(FALSE, FALSE, sizeof(u32));

	for (u32 i = 0; i < demand->spots->len; i++) {
		if (has_quiet_line(demand, spot_at(demand, i), loners[i]))
			g_array_append_val(guarded, i);
	}
	for (u32 i = 0; guarded->len && i < demand->rules->count; i++) {
		struct spot whole = { i, 0, MIN(demand->rules->members[i].size, UINT32_MAX) };

		if (!whole.width || demand->members[i].is_hot || is_ballast(demand, i))
			continue;
		g_array_append_val(demand->spots, whole);
		for (guint j = 0; j < guarded->len; j++) {
			struct spot_pair pair = { g_array_index(guarded, u32, j),
						  demand->spots->len - 1 };

			if (!share_a_line(demand, spot_at(demand, pair.first), &whole))
				g_array_append_val(demand->apart, pair);
		}
	}
}

void demand_respect_intent(struct demand *demand)
{
	add_reference_counts(demand);
	u32 count = demand->spots->len, own_group = demand->group_count;
	g_autofree bool *loners = g_new(bool, count);
	g_autofree bool *is_sociable = g_new0(bool, demand->rules->chunk_count);

	for (u32 i = 0; i < count; i++) {
		loners[i] = is_loner(demand, spot_at(demand, i));
		is_sociable[chunk_of(demand, spot_at(demand, i)) - demand->chunks] |=
			spot_at(demand, i)->is_hot && !loners[i];
	}
	for (u32 i = 0; i < count; i++) {
		for (u32 j = 0; j < count; j++) {
			if (must_stay_apart(demand, loners, i, j))
				g_array_append_val(demand->apart, ((struct spot_pair){ i, j }));
		}
	}
	keep_lines_quiet(demand, loners);
	for (guint i = 0; i < demand->apart->len; i++) {
		u32 first = g_array_index(demand->apart, struct spot_pair, i).first;
		struct chunk_demand *chunk = chunk_of(demand, spot_at(demand, first));

		if (!loners[first] || !chunk->is_hot || is_sociable[chunk - demand->chunks])
			continue;
		/* Where a fight has lines handed out anyway, these get one too. */
		if (own_group > 1) {
			chunk->group = own_group;
			demand->group_count = own_group + 1;
		} else {
			chunk->is_hot = false;
		}
	}
}
