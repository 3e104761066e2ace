// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/advise/advice_notes.h"

#include "util/advise/definition.h"
#include "util/advise/reorder.h"

#define MAX_LISTED_NAMES 5
#define MALLOC_ALIGNMENT 16
#define MALLOC_MIN_CHUNK 32
/* Fewer objects than this stay in the cache, unless other work throws them out. */
#define MANY_OBJECTS 64
#define FEW_SAMPLES 300

#define warn(advice, ...) g_ptr_array_add((advice)->warnings, g_strdup_printf(__VA_ARGS__))
#define note(advice, ...) g_ptr_array_add((advice)->notes, g_strdup_printf(__VA_ARGS__))

void name_list_add(GString *list, u32 index, const char *name)
{
	if (index <= MAX_LISTED_NAMES)
		g_string_append_printf(list, "%s%s", index ? ", " : "",
				       index < MAX_LISTED_NAMES ? name : "...");
}

u64 allocated_size(u64 size, bool in_kernel)
{
	u64 class = sizeof(u64);

	/* malloc() puts a word of header before it. */
	if (!in_kernel)
		return MAX(round_up_to(size + sizeof(u64), MALLOC_ALIGNMENT), MALLOC_MIN_CHUNK);
	while (class < size)
		class *= 2;
	/* There are caches of 96 and 192 bytes between the powers of two. */
	return (class == 128 || class == 256) && size <= class / 4 * 3 ? class / 4 * 3 : class;
}

static void check_size(struct advice *advice, bool in_kernel)
{
	u64 before = advice->before.size, after = advice->after.size;
	u64 old_class = allocated_size(before, in_kernel),
	    new_class = allocated_size(after, in_kernel);

	if (old_class != new_class)
		g_ptr_array_add(
			after > before ? advice->warnings : advice->notes,
			g_strdup_printf(
				"the size crosses an allocator size class: %s gives it %" PRIu64
				" bytes in place of %" PRIu64 "%s",
				in_kernel ? "kmalloc" : "glibc's malloc", new_class, old_class,
				after > before
					? "; with many objects, that can cost more than the order gains"
					: ""));
	else if (after > before)
		warn(advice,
		     "it grows by %" PRIu64
		     " bytes: within its %s size class, but arrays of it, %s grow too",
		     after - before, in_kernel ? "kmalloc" : "malloc",
		     in_kernel ? "a slab cache of its own and structs that embed it"
			       : "and structs that embed it,");
}

static void check_alignment(struct advice *advice, const struct usage *usage)
{
	u64 total = 0;

	for (int i = 0; i < MAX_PHASES; i++)
		total += usage->phases[i];
	if (advice->after.alignment > MAX(advice->before.alignment, MALLOC_ALIGNMENT))
		warn(advice, "it now needs %u-byte alignment: %s", advice->after.alignment,
		     usage->in_kernel
			     ? "write ____cacheline_aligned_in_smp for the attribute, and check that its allocator honours it"
			     : "malloc does not give that, aligned_alloc does");
	else if (usage->phases[0] * 2 < total && advice->after.size > advice->line_size)
		note(advice,
		     "lines are counted for an object that starts on one, but %.0f%% of those sampled do not: align the allocation to %u bytes too",
		     100 - percent_of((double)usage->phases[0], (double)total), advice->line_size);
}

static void check_locks(struct advice *advice, const struct demand *demand)
{
	g_autoptr(GString) names = g_string_new(NULL);

	for (u32 i = 0, count = 0; i < demand->rules->count; i++) {
		const struct member *member = &demand->rules->members[i];

		if (!demand->members[i].is_hot &&
		    demand->chunks[demand->rules->slots[i].chunk].is_lock)
			name_list_add(names, count++, member->name);
	}
	if (names->len)
		warn(advice,
		     "locks (%s) are taken in other functions, and may only seem cold: keep each with the members that it guards",
		     names->str);
}

static void check_ends(struct advice *advice, const struct advice_grounds *grounds)
{
	const struct layout_rules *rules = grounds->demand->rules;
	g_autofree char *first = member_label(&rules->members[0]);
	g_autofree char *last = member_label(&rules->members[rules->count - 1]);

	if (grounds->after->order[0])
		warn(advice,
		     "%s is no longer the first member: if it is a header, and code casts between it and the struct, it must stay first",
		     first);
	for (u32 i = 0; i < grounds->lookalike_members; i++) {
		if (grounds->after->bits[i] == grounds->before->bits[i])
			continue;
		warn(advice,
		     "%s starts the same way: if code casts between the two, make the same moves in both, or none",
		     type_name(grounds->lookalike));
		break;
	}
	if (chunk_may_be_tail(grounds->demand) &&
	    grounds->after->order[rules->chunk_count - 1] != rules->chunk_count - 1)
		warn(advice,
		     "%s is no longer the last member: if objects are allocated with more or less room for it, it must stay last",
		     last);
}

static void check_origin(struct advice *advice, const struct advice_grounds *grounds)
{
	const struct layout_rules *rules = grounds->demand->rules;
	const char *file;
	int line;

	if (type_location(rules->type, &file, &line) && strstr(file, "/asm/"))
		warn(advice, "it is defined in %s, so hardware or assembly code may fix its layout",
		     file);
	if (rules->pack)
		warn(advice,
		     "it is packed, which often means that a file format, a protocol or hardware fixes its order");
	if (rules->has_guessed_alignment)
		warn(advice,
		     "it has gaps that the debug info does not explain, which were taken for alignment: compare with the source");
	if (rules->type->language == LANGUAGE_CXX)
		warn(advice,
		     "members are constructed in their new order, and other code may list them by position: advise --patch checks that");
	else if (grounds->demand->usage->in_kernel)
		warn(advice,
		     "the debug info has only this configuration's members, and no annotations such as __rcu: make the moves in the source by hand");
	else
		warn(advice,
		     "initializers without member names, and code built against the old layout, depend on the order");
}

/* A recording can show that threads fight, but not that they never would. */
static void check_new_neighbours(struct advice *advice, const struct advice_grounds *grounds)
{
	const struct demand *demand = grounds->demand;
	const u64 *old = grounds->before->bits, *new = grounds->after->bits;
	g_autoptr(GString) names = g_string_new(NULL);
	u64 line_bits = (u64)advice->line_size * 8;
	u32 count = 0;

	if (grounds->sharing->addressed && !demand->usage->in_kernel &&
	    !demand->usage->has_several_threads)
		return;
	for (u32 i = 0; i < demand->rules->count; i++) {
		const struct member_demand *writer = &demand->members[i];
		bool meets_reader = false;

		for (u32 j = 0; writer->is_written && j < demand->rules->count; j++) {
			const struct member_demand *other = &demand->members[j];

			meets_reader |= other->is_hot && !other->is_written &&
					new[i] / line_bits ==
						new[j] / line_bits &&old[i] / line_bits !=
						old[j] / line_bits;
		}
		g_autofree char *name = member_label(&demand->rules->members[i]);

		if (meets_reader)
			name_list_add(names, count++, name);
	}
	if (count)
		warn(advice, "written members (%s) now share a line with read-mostly ones: %s",
		     names->str,
		     grounds->sharing->addressed
			     ? "no threads were seen to fight over them, but more CPUs or another load might"
			     : "without addresses, the recording cannot show whether threads would fight over them");
}

static void explain_what_stays(struct advice *advice, const struct advice_grounds *grounds)
{
	const struct layout_rules *rules = grounds->demand->rules;
	g_autoptr(GString) names = g_string_new(NULL);
	u32 count = 0;

	for (u32 i = 1; i + rules->has_tail < rules->chunk_count; i++) {
		g_autofree char *name = member_label(&rules->members[rules->chunks[i].first]);

		if (chunk_is_marker(rules, i) || rules->chunks[i].alignment >= CACHE_LINE_SIZE)
			name_list_add(names, count++, name);
	}
	if (count)
		note(advice, "no member was moved across the boundaries that the source sets at %s",
		     names->str);
	g_string_truncate(names, 0);
	for (u32 i = 0;
	     grounds->twin && i < rules->count && rules->slots[i].chunk < grounds->header_chunks;
	     i++) {
		g_autofree char *name = member_label(&rules->members[i]);

		name_list_add(names, i, name);
	}
	if (grounds->twin)
		note(advice, "its header (%s) stays, as %s starts the same way", names->str,
		     type_name(grounds->twin));
}

static void suggest_split(struct advice *advice, const struct advice_grounds *grounds)
{
	const struct demand *demand = grounds->demand;
	const struct layout_rules *rules = demand->rules;
	u32 objects = g_hash_table_size(demand->usage->objects);
	u64 size = advice->after.size, kept = 0, cold = 0;

	if ((objects && objects < MANY_OBJECTS) || demand->group_count > 1 || demand->apart->len ||
	    rules->pack || rules->alignment >= CACHE_LINE_SIZE)
		return;
	for (u32 i = 0; i < rules->chunk_count; i++) {
		bool is_used = demand->chunks[i].is_hot ||
			       demand->chunks[i].weight * 100 > demand->usage->samples ||
			       demand->chunks[i].is_lock;

		*(is_used || i < MAX(grounds->header_chunks, rules->fixed_count) ? &kept : &cold) +=
			rules->chunks[i].size;
	}
	kept = round_up_to(round_up_to(kept, sizeof(u64)) + sizeof(u64), rules->alignment);
	if (kept * 2 > size || cold <= advice->line_size / 2)
		return;
	advice->split_size = kept;
	note(advice,
	     "a hot/cold split would win%s: with its %" PRIu64
	     " bytes of members not seen in use behind a pointer, it takes %" PRIu64
	     " bytes, and a page holds %.1f times as many",
	     objects ? "" : " if there are many objects", cold, kept, (double)size / (double)kept);
}

/* A struct within it moves as a whole, however its own hot members are strewn. */
static void report_scattered_parts(struct advice *advice, const struct demand *demand)
{
	for (u32 i = 0; i < demand->rules->count; i++) {
		const struct member *member = &demand->rules->members[i];
		u32 first = UINT32_MAX, last = 0, words = 0;

		for (guint j = 0; j < demand->spots->len; j++) {
			const struct spot *spot = &g_array_index(demand->spots, struct spot, j);

			if (spot->member == i && spot->is_hot && spot->width) {
				first = MIN(first, spot->offset);
				last = MAX(last, spot->offset);
				words++;
			}
		}
		if (!words || type_strip(member->type)->kind != TYPE_STRUCT ||
		    last - first < round_up_to(words * sizeof(u64), advice->line_size))
			continue;
		g_autofree char *name = member_label(member);

		note(advice,
		     "the hot members within %s lie up to %u bytes apart, which only an order of %s can change",
		     name, last - first, type_name(member->type));
	}
}

/* What no order of the members can cure. */
static void report_inner_fights(struct advice *advice, const struct sharing *sharing)
{
	for (guint i = 0, count = 0; i < sharing->pairs->len && count < 2; i++) {
		const struct sharing_pair *pair = sharing->pairs->pdata[i];
		const struct sharing_side *side = &pair->sides[0];

		if (side->type != advice->type || pair->sides[1].type != advice->type ||
		    pair->counters[COUNTER_SAMPLES] * 20 < advice->samples)
			continue;
		if (pair->is_true)
			note(advice,
			     "%s is truly shared, which no order cures: give each %s its own, or write it less often",
			     side->member, pair->in_kernel ? "CPU" : "thread");
		else if (pair->scope == SHARING_ELEMENTS)
			warn(advice,
			     "the elements of %s fight over a line, which no order cures: align each element to %u bytes",
			     side->member, advice->line_size);
		count += pair->is_true || pair->scope == SHARING_ELEMENTS;
	}
}

static void explain_what_is_apart(struct advice *advice, const struct demand *demand)
{
	g_autofree bool *is_listed = g_new0(bool, demand->rules->count);
	g_autoptr(GString) names = g_string_new(NULL);

	for (guint i = 0, count = 0; i < demand->apart->len; i++) {
		u32 spot = g_array_index(demand->apart, struct spot_pair, i).first;
		u32 member = g_array_index(demand->spots, struct spot, spot).member;
		g_autofree char *name = member_label(&demand->rules->members[member]);

		if (!is_listed[member])
			name_list_add(names, count++, name);
		is_listed[member] = true;
	}
	if (names->len)
		note(advice,
		     "what is changed atomically or set off by padding (%s) gets no new hot neighbours: other threads may write it, even if none did here",
		     names->str);
}

static void doubt_the_cold(struct advice *advice)
{
	g_autoptr(GString) names = g_string_new(NULL);
	u32 unseen = 0, mentioned = 0;

	for (guint i = 0; i < advice->members->len; i++) {
		const struct advised_member *member =
			&g_array_index(advice->members, struct advised_member, i);
		g_autofree char *name = member_label(member->member);

		unseen += member->basis <= BASIS_BRANCH && member->member->size;
		if (member->basis == BASIS_BRANCH)
			name_list_add(names, mentioned++, name);
	}
	if (!unseen)
		return;
	note(advice,
	     "%u member%s drew no samples, as a cheap access may not%s%s; for counts, record with -e cpu-clock --watch='%s'",
	     unseen, unseen == 1 ? "" : "s", mentioned ? ", and sampled code has a branch to " : "",
	     names->str, type_display_name(advice->type));
}

void advice_add_notes(struct advice *advice, const struct advice_grounds *grounds)
{
	const struct usage *usage = grounds->demand->usage;
	u32 objects = g_hash_table_size(usage->objects);

	if (advice->verdict == VERDICT_TOO_FEW_SAMPLES)
		return;
	report_inner_fights(advice, grounds->sharing);
	if (advice->verdict == VERDICT_FIXED)
		return;
	char *blind_spot = sharing_blind_spot(grounds->sharing, advice->type, advice->samples);
	char *in_turns = sharing_turns_note(grounds->sharing, advice->type);

	if (in_turns)
		g_ptr_array_add(advice->warnings, in_turns);
	if (blind_spot)
		g_ptr_array_add(advice->warnings, blind_spot);
	if (advice->verdict == VERDICT_REORDER) {
		check_ends(advice, grounds);
		check_locks(advice, grounds->demand);
		check_size(advice, usage->in_kernel);
		check_new_neighbours(advice, grounds);
	}
	check_alignment(advice, usage);
	if (advice->after.false_pairs && advice->verdict == VERDICT_REORDER)
		warn(advice,
		     "some contended members still share a line with others, as packing or a header holds them");
	report_scattered_parts(advice, grounds->demand);
	suggest_split(advice, grounds);
	explain_what_is_apart(advice, grounds->demand);
	if (advice->verdict == VERDICT_REORDER || advice->split_size)
		doubt_the_cold(advice);
	explain_what_stays(advice, grounds);
	if (advice->verdict != VERDICT_REORDER)
		return;
	check_origin(advice, grounds);
	if (objects && objects < MANY_OBJECTS && advice->after.hot_lines < advice->before.hot_lines)
		note(advice,
		     "only %u object%s sampled: fewer lines help only if other work pushes %s out of the cache",
		     objects, objects == 1 ? " was" : "s were", objects == 1 ? "it" : "them");
	if (advice->samples < FEW_SAMPLES)
		note(advice,
		     "with so few samples, a member that is used now and then may pass for cold");
}
