// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/advise/layout_rules.h"

#include "arch/bit_int.h"
#include "util/session/hit.h"
#include "util/types/type_origin.h"

#define MAX_MEMBERS 4096
#define MAX_PACK 8
/* The table of alignments has this bit too, for a record that could not be written out exactly. */
#define NOT_UNDERSTOOD (1u << 31)
#define MAX_ATOMIC_SIZE 16
#define MAX_GUESSED_ALIGNMENT 4096

static struct layout_rules *create(struct type *record, GHashTable *alignments);

static bool is_power_of_two(u64 value)
{
	return value && !(value & (value - 1));
}

static u32 bit_int_alignment(struct type *type)
{
	struct image *image = type_image(type);

	return MIN(type_alignment(type),
		   arch_wide_bit_int_alignment(image ? image_machine(image) : 0));
}

/* Unlike type_alignment(), this knows of #pragma pack, _Atomic and what gaps give away. */
static u32 alignment_of(struct type *type, GHashTable *alignments)
{
	struct type *bare = type_complete(type_strip(type));
	u32 least = 1;

	for (; type != type_strip(type); type = type_target(type)) {
		if (is_power_of_two(type->alignment))
			return MAX(least, type->alignment);
		if (type->kind == TYPE_QUALIFIED && !g_strcmp0(type->name, "_Atomic") &&
		    is_power_of_two(bare->size) && bare->size <= MAX_ATOMIC_SIZE)
			least = bare->size;
	}
	if (bare->kind == TYPE_ARRAY && !bare->is_vector && type_element(bare)->kind != TYPE_VOID)
		return MAX(bare->alignment, alignment_of(type_target(bare), alignments));
	if (type_is_bit_int(bare))
		return MAX(least, bit_int_alignment(bare));
	if (!type_is_record(bare) || bare->is_declaration)
		return MAX(least, type_alignment(bare));
	if (!g_hash_table_contains(alignments, bare)) {
		/* Completing a declaration can lead back here. */
		g_hash_table_insert(alignments, bare, GUINT_TO_POINTER(1));
		g_autoptr(layout_rules_t) rules = create(bare, alignments);

		g_hash_table_insert(alignments, bare,
				    GUINT_TO_POINTER(rules->alignment |
						     (rules->is_understood ? 0 : NOT_UNDERSTOOD)));
	}
	return MAX(least,
		   GPOINTER_TO_UINT(g_hash_table_lookup(alignments, bare)) & ~NOT_UNDERSTOOD);
}

static u64 first_bit(const struct member *member)
{
	return member->offset * 8 + member->bit_offset;
}

static u64 bit_count(const struct member *member)
{
	return member->bit_size ?: member->size * 8;
}

static u64 unit_bits(const struct member *member)
{
	return MAX(type_size(member->type), 1) * 8;
}

static bool straddles(const struct member *member, u64 bit, u64 width)
{
	return bit % unit_bits(member) + width > unit_bits(member);
}

/* Where a member starts if what comes before it ends at @bit, with an @added alignment or 0. */
static u64 place_aligned(const struct layout_rules *rules, u32 index, u64 bit, u32 added)
{
	const struct member *member = &rules->members[index];
	const struct slot *slot = &rules->slots[index];

	if (!member->bit_size)
		return round_up_to(bit, (u64)MAX(slot->alignment, added) * 8);
	if (slot->gap_unit)
		bit = round_up_to(bit, (u64)slot->gap_unit * 8);
	if (!rules->pack && straddles(member, bit, slot->gap_bits))
		bit = round_up_to(bit, unit_bits(member));
	bit += slot->gap_bits;
	if (added || slot->requested)
		bit = round_up_to(bit, (u64)MAX(slot->requested, added) * 8);
	if (!rules->pack && straddles(member, bit, member->bit_size))
		return round_up_to(bit, unit_bits(member));
	return bit;
}

static u64 place_member(const struct layout_rules *rules, u32 index, u64 bit)
{
	return place_aligned(rules, index, bit, 0);
}

/* Set the alignments for @pack, and say whether the members are where those allow. */
static bool try_pack(struct layout_rules *rules, const u32 *natural, u32 pack)
{
	bool is_allowed = true;

	rules->pack = pack;
	rules->member_alignment = 1;
	for (u32 i = 0; i < rules->count; i++) {
		const struct member *member = &rules->members[i];
		u32 implied = pack ? MIN(natural[i], pack) : natural[i];
		u32 asked = is_power_of_two(member->alignment) ? member->alignment : 1;
		struct slot *slot = &rules->slots[i];

		/* The pragma overrides what a member asks for; the attribute does not. */
		if (pack > 1 || (pack && member->offset % asked))
			asked = 1;
		*slot = (struct slot){ .alignment = MAX(implied, asked) };
		if (asked > (member->bit_size ? 1 : implied))
			slot->requested = slot->alignment;
		rules->member_alignment = MAX(rules->member_alignment, slot->alignment);
		if (member->bit_size)
			is_allowed &=
				pack || !straddles(member, first_bit(member), member->bit_size);
		else
			is_allowed &= member->offset % slot->alignment == 0;
	}
	rules->alignment =
		MAX(rules->member_alignment,
		    is_power_of_two(rules->type->alignment) ? rules->type->alignment : 1);
	return is_allowed && rules->type->size % rules->alignment == 0;
}

/* The alignment that takes @from to @to, a cache line if that does; or 0. */
static u32 guess_alignment(u64 from, u64 to)
{
	if (round_up_to(from, CACHE_LINE_SIZE) == to)
		return CACHE_LINE_SIZE;
	for (u32 alignment = 2; alignment <= MAX_GUESSED_ALIGNMENT; alignment *= 2) {
		if (round_up_to(from, alignment) == to)
			return alignment;
	}
	return 0;
}

/* Debug info leaves out unnamed bit-fields. Prefer `:0` alone, then `:N` alone, then both. */
static void explain_bit_gap(struct layout_rules *rules, u32 index, u64 end)
{
	static const u8 units[] = { 4, 8, 2, 1, 0, 4, 8, 2, 1 };
	const struct member *member = &rules->members[index];
	struct slot *slot = &rules->slots[index];

	for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
		u64 from = units[i] ? round_up_to(end, (u64)units[i] * 8) : end;
		u64 bits = i < 4 ? 0 : first_bit(member) - from;

		slot->gap_unit = units[i];
		slot->gap_bits = bits <= MIN(unit_bits(member), 64) ? bits : 0;
		if (place_member(rules, index, end) == first_bit(member))
			return;
	}
}

static void explain_gap(struct layout_rules *rules, u32 index, u64 end)
{
	const struct member *member = &rules->members[index];
	struct slot *slot = &rules->slots[index];
	if (member->bit_size) {
		explain_bit_gap(rules, index, end);
		return;
	}
	u32 alignment = guess_alignment((end + 7) / 8, member->offset);

	if (alignment && rules->type->size % alignment == 0) {
		slot->alignment = slot->requested = alignment;
		rules->member_alignment = MAX(rules->member_alignment, alignment);
		rules->alignment = MAX(rules->alignment, alignment);
		rules->has_guessed_alignment = true;
	}
}

/* Whether the rules put every member where it is. With @explains, gaps may add to the rules. */
static bool reproduces(struct layout_rules *rules, bool explains)
{
	u64 end = rules->start * 8, size = rules->type->size;

	for (u32 i = rules->fixed_count; i < rules->count; i++) {
		const struct member *member = &rules->members[i];
		u64 before = rules->type->kind == TYPE_UNION ? 0 : end;

		if (explains && place_member(rules, i, before) < first_bit(member))
			explain_gap(rules, i, before);
		if (place_member(rules, i, before) != first_bit(member))
			return false;
		end = MAX(end, first_bit(member) + bit_count(member));
	}
	end = (end + 7) / 8;
	if (explains && end && round_up_to(end, rules->alignment) < size &&
	    !rules->type->virtual_base_count && guess_alignment(end, size)) {
		rules->alignment = guess_alignment(end, size);
		rules->has_guessed_alignment = true;
	}
	return round_up_to(end, rules->alignment) == size;
}

static bool find_rules(struct layout_rules *rules, const u32 *natural)
{
	if (try_pack(rules, natural, 0))
		return reproduces(rules, true);
	for (u32 pack = 1; pack <= MAX_PACK; pack *= 2) {
		if (try_pack(rules, natural, pack) && reproduces(rules, false))
			return true;
	}
	return try_pack(rules, natural, 1) && reproduces(rules, true) &&
	       !rules->has_guessed_alignment;
}

/* The bytes of a base class without the padding at its end. */
static u64 data_size(const struct member *member)
{
	struct type *record = type_element(member->type);
	size_t count;

	if (!member->is_base || !type_is_record(record) || record->is_declaration)
		return member->size;
	const struct member *members = type_members(record, &count);

	return count ? members[count - 1].offset + data_size(&members[count - 1]) : 0;
}

static void find_start(struct layout_rules *rules, const u32 *natural)
{
	u32 i = 0;

	for (; i < rules->count && (rules->members[i].is_base || rules->members[i].is_vptr); i++) {
		const struct member *member = &rules->members[i];
		u64 used = data_size(member);

		rules->earliest_start = MAX(rules->earliest_start, member->offset + used);
		rules->start = MAX(rules->start, member->offset + (used ? member->size : 0));
	}
	rules->fixed_count = i;
	if (i == rules->count)
		return;
	if (rules->members[i].offset < rules->start)
		rules->start = rules->earliest_start;
	else if (round_up_to(rules->earliest_start, natural[i]) < rules->members[i].offset)
		rules->earliest_start = rules->start;
}

static void find_chunks(struct layout_rules *rules)
{
	struct chunk *chunk = NULL;

	for (u32 i = 0; i < rules->count; i++) {
		const struct member *member = &rules->members[i];

		if (!chunk || !member->bit_size || !member[-1].bit_size) {
			chunk = &rules->chunks[rules->chunk_count++];
			*chunk = (struct chunk){ .first = i, .alignment = 1 };
		}
		chunk->count++;
		chunk->alignment = MAX(chunk->alignment, rules->slots[i].alignment);
		chunk->size = member->offset + member->size - rules->members[chunk->first].offset;
		rules->slots[i].chunk = rules->chunk_count - 1;
	}
}

/* Clang rounds the size and alignment of a small _Atomic up to a power of two, and GCC does not. */
static bool is_odd_atomic(struct type *type)
{
	u64 size = type_element(type)->size;

	for (; type != type_element(type) && type->kind != TYPE_VOID; type = type_target(type)) {
		if (type->kind == TYPE_QUALIFIED && !g_strcmp0(type->name, "_Atomic"))
			return size < MAX_ATOMIC_SIZE && !is_power_of_two(size);
	}
	return false;
}

static const char *find_obstacle(const struct layout_rules *rules)
{
	bool is_understood = rules->is_understood;

	if (rules->type->kind == TYPE_UNION)
		return "it is a union, whose members all start at its first byte";
	if (rules->type->language == LANGUAGE_RUST)
		return "rustc chooses the order of its fields";
	if (rules->type->virtual_base_count)
		return "it has virtual bases, whose places debug info does not give";
	if (rules->count > MAX_MEMBERS)
		return "it has more than " G_STRINGIFY(MAX_MEMBERS) " members";
	for (u32 i = 0; i < rules->count; i++) {
		if (type_element(rules->members[i].type)->is_declaration)
			return "the debug info does not define the type of one of its members";
		if (is_odd_atomic(rules->members[i].type))
			return "compilers differ on the size of its _Atomic member, and debug info does not give it";
		if (i >= rules->fixed_count && rules->members[i].is_base)
			is_understood = false;
	}
	return is_understood
		       ? NULL
		       : "its members overlap or have gaps that alignment does not explain, as a layout fixed from outside has";
}

static struct layout_rules *create(struct type *record, GHashTable *alignments)
{
	struct layout_rules *rules = g_new0(struct layout_rules, 1);
	size_t count;

	rules->type = record;
	rules->members = type_members(record, &count);
	rules->count = count;
	rules->slots = g_new0(struct slot, count);
	rules->chunks = g_new(struct chunk, count);
	g_autofree u32 *natural = g_new0(u32, count + 1);

	for (u32 i = 0; i < count; i++)
		natural[i] = alignment_of(rules->members[i].type, alignments);
	find_start(rules, natural);
	rules->is_understood = find_rules(rules, natural);
	for (u32 i = 0; i < count; i++) {
		struct type *inner = type_element(rules->members[i].type);

		if (!inner->name && !inner->typedef_name &&
		    (GPOINTER_TO_UINT(g_hash_table_lookup(alignments, inner)) & NOT_UNDERSTOOD))
			rules->is_understood = false;
	}
	rules->obstacle = find_obstacle(rules);
	rules->has_tail = type_is_open_ended(record);
	find_chunks(rules);
	return rules;
}

struct layout_rules *layout_rules_create(struct type *record)
{
	g_autoptr(GHashTable) alignments = g_hash_table_new(NULL, NULL);

	return create(record, alignments);
}

void layout_rules_destroy(struct layout_rules *rules)
{
	if (!rules)
		return;
	g_free(rules->slots);
	g_free(rules->chunks);
	g_free(rules);
}

struct arrangement *arrangement_create(const struct layout_rules *rules)
{
	struct arrangement *arrangement = g_new(struct arrangement, 1);

	*arrangement = (struct arrangement){
		.rules = rules,
		.order = g_new(u32, rules->chunk_count),
		.requested = g_new0(u32, rules->chunk_count),
		.bits = g_new(u64, rules->count),
		.end = rules->start * 8,
		.alignment = rules->alignment,
	};
	for (u32 i = 0; i < rules->count; i++)
		arrangement->bits[i] = first_bit(&rules->members[i]);
	for (u32 i = 0; i < rules->fixed_count; i++)
		arrangement->order[arrangement->count++] = i;
	return arrangement;
}

struct arrangement *arrangement_as_declared(const struct layout_rules *rules)
{
	struct arrangement *arrangement = arrangement_create(rules);

	for (; arrangement->count < rules->chunk_count; arrangement->count++)
		arrangement->order[arrangement->count] = arrangement->count;
	arrangement->end = rules->type->size * 8;
	return arrangement;
}

void arrangement_destroy(struct arrangement *arrangement)
{
	if (!arrangement)
		return;
	g_free(arrangement->order);
	g_free(arrangement->requested);
	g_free(arrangement->bits);
	g_free(arrangement);
}

void arrangement_add(struct arrangement *arrangement, u32 index, u32 alignment)
{
	const struct layout_rules *rules = arrangement->rules;
	const struct chunk *chunk = &rules->chunks[index];
	/* Runs of bit-fields that come to touch are kept in bytes of their own. */
	u64 bit = arrangement_end(arrangement) * 8;

	/* Make the place the same whether or not the compiler uses a base's padding. */
	if (arrangement->count == rules->fixed_count &&
	    place_member(rules, chunk->first, rules->earliest_start * 8) !=
		    place_member(rules, chunk->first, bit))
		alignment = MAX(alignment, rules->slots[rules->fixed_count - 1].alignment);
	if (alignment > chunk->alignment || (alignment && rules->members[chunk->first].bit_size)) {
		arrangement->requested[index] = alignment;
		arrangement->alignment = MAX(arrangement->alignment, alignment);
	}
	for (u32 i = chunk->first; i < chunk->first + chunk->count; i++) {
		arrangement->bits[i] = place_aligned(
			rules, i, bit, i == chunk->first ? arrangement->requested[index] : 0);
		bit = arrangement->bits[i] + bit_count(&rules->members[i]);
	}
	arrangement->end = bit;
	arrangement->order[arrangement->count++] = index;
}

u64 arrangement_size(const struct arrangement *arrangement)
{
	return round_up_to(arrangement_end(arrangement), arrangement->alignment);
}

u64 arrangement_hole_bytes(const struct arrangement *arrangement)
{
	const struct layout_rules *rules = arrangement->rules;
	u64 end = 0, holes = 0;

	for (u32 i = 0; i < arrangement->count; i++) {
		const struct chunk *chunk = &rules->chunks[arrangement->order[i]];

		for (u32 j = chunk->first; j < chunk->first + chunk->count; j++) {
			const struct member *member = &rules->members[j];
			u64 bit = arrangement->bits[j];

			holes += bit / 8 > end ? bit / 8 - end : 0;
			end = MAX(end, (bit + (member->bit_size ?: data_size(member) * 8) + 7) / 8);
		}
	}
	return holes + MAX(arrangement_size(arrangement), end) - end;
}
