// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/advise/layout_rules.h"

#include "util/session/hit.h"

#define MAX_MEMBERS 4096
#define MAX_PACK 8
/* The table of alignments has this bit too, for a record that could not be written out exactly. */
#define NOT_UNDERSTOOD (1u << 31)
#define MAX_ATOMIC_SIZE 16
#define MAX_GUESSED_ALIGNMENT 4096

static struct shape *create(struct type *record, GHashTable *alignments);

static bool is_power_of_two(u64 value)
{
	return value && !(value & (value - 1));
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
	if (!type_is_record(bare) || bare->is_declaration)
		return MAX(least, type_alignment(bare));
	if (!g_hash_table_contains(alignments, bare)) {
		/* Completing a declaration can lead back here. */
		g_hash_table_insert(alignments, bare, GUINT_TO_POINTER(1));
		g_autoptr(shape_t) shape = create(bare, alignments);

		g_hash_table_insert(alignments, bare,
				    GUINT_TO_POINTER(shape->alignment |
						     (shape->is_understood ? 0 : NOT_UNDERSTOOD)));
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
static u64 place_aligned(const struct shape *shape, u32 index, u64 bit, u32 added)
{
	const struct member *member = &shape->members[index];
	const struct slot *slot = &shape->slots[index];

	if (!member->bit_size)
		return round_up_to(bit, (u64)MAX(slot->alignment, added) * 8);
	if (slot->gap_unit)
		bit = round_up_to(bit, (u64)slot->gap_unit * 8);
	if (!shape->pack && straddles(member, bit, slot->gap_bits))
		bit = round_up_to(bit, unit_bits(member));
	bit += slot->gap_bits;
	if (added || slot->requested)
		bit = round_up_to(bit, (u64)MAX(slot->requested, added) * 8);
	if (!shape->pack && straddles(member, bit, member->bit_size))
		return round_up_to(bit, unit_bits(member));
	return bit;
}

static u64 place_member(const struct shape *shape, u32 index, u64 bit)
{
	return place_aligned(shape, index, bit, 0);
}

/* Set the alignments for @pack, and say whether the members are where those allow. */
static bool try_pack(struct shape *shape, const u32 *natural, u32 pack)
{
	bool is_allowed = true;

	shape->pack = pack;
	shape->member_alignment = 1;
	for (u32 i = 0; i < shape->count; i++) {
		const struct member *member = &shape->members[i];
		u32 implied = pack ? MIN(natural[i], pack) : natural[i];
		u32 asked = is_power_of_two(member->alignment) ? member->alignment : 1;
		struct slot *slot = &shape->slots[i];

		/* The pragma overrides what a member asks for; the attribute does not. */
		if (pack > 1 || (pack && member->offset % asked))
			asked = 1;
		*slot = (struct slot){ .alignment = MAX(implied, asked) };
		if (asked > (member->bit_size ? 1 : implied))
			slot->requested = slot->alignment;
		shape->member_alignment = MAX(shape->member_alignment, slot->alignment);
		if (member->bit_size)
			is_allowed &=
				pack || !straddles(member, first_bit(member), member->bit_size);
		else
			is_allowed &= member->offset % slot->alignment == 0;
	}
	shape->alignment =
		MAX(shape->member_alignment,
		    is_power_of_two(shape->type->alignment) ? shape->type->alignment : 1);
	return is_allowed && shape->type->size % shape->alignment == 0;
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
static void explain_bit_gap(struct shape *shape, u32 index, u64 end)
{
	static const u8 units[] = { 4, 8, 2, 1, 0, 4, 8, 2, 1 };
	const struct member *member = &shape->members[index];
	struct slot *slot = &shape->slots[index];

	for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
		u64 from = units[i] ? round_up_to(end, (u64)units[i] * 8) : end;
		u64 bits = i < 4 ? 0 : first_bit(member) - from;

		slot->gap_unit = units[i];
		slot->gap_bits = bits <= MIN(unit_bits(member), 64) ? bits : 0;
		if (place_member(shape, index, end) == first_bit(member))
			return;
	}
}

static void explain_gap(struct shape *shape, u32 index, u64 end)
{
	const struct member *member = &shape->members[index];
	struct slot *slot = &shape->slots[index];
	if (member->bit_size) {
		explain_bit_gap(shape, index, end);
		return;
	}
	u32 alignment = guess_alignment((end + 7) / 8, member->offset);

	if (alignment && shape->type->size % alignment == 0) {
		slot->alignment = slot->requested = alignment;
		shape->member_alignment = MAX(shape->member_alignment, alignment);
		shape->alignment = MAX(shape->alignment, alignment);
		shape->has_guessed_alignment = true;
	}
}

/* Whether the rules put every member where it is. With @explains, gaps may add to the rules. */
static bool reproduces(struct shape *shape, bool explains)
{
	u64 end = shape->start * 8, size = shape->type->size;

	for (u32 i = shape->fixed_count; i < shape->count; i++) {
		const struct member *member = &shape->members[i];
		u64 before = shape->type->kind == TYPE_UNION ? 0 : end;

		if (explains && place_member(shape, i, before) < first_bit(member))
			explain_gap(shape, i, before);
		if (place_member(shape, i, before) != first_bit(member))
			return false;
		end = MAX(end, first_bit(member) + bit_count(member));
	}
	end = (end + 7) / 8;
	if (explains && end && round_up_to(end, shape->alignment) < size &&
	    !shape->type->virtual_base_count && guess_alignment(end, size)) {
		shape->alignment = guess_alignment(end, size);
		shape->has_guessed_alignment = true;
	}
	return round_up_to(end, shape->alignment) == size;
}

static bool find_rules(struct shape *shape, const u32 *natural)
{
	if (try_pack(shape, natural, 0))
		return reproduces(shape, true);
	for (u32 pack = 1; pack <= MAX_PACK; pack *= 2) {
		if (try_pack(shape, natural, pack) && reproduces(shape, false))
			return true;
	}
	return try_pack(shape, natural, 1) && reproduces(shape, true) &&
	       !shape->has_guessed_alignment;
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

static void find_start(struct shape *shape, const u32 *natural)
{
	u32 i = 0;

	for (; i < shape->count && (shape->members[i].is_base || shape->members[i].is_vptr); i++) {
		const struct member *member = &shape->members[i];
		u64 used = data_size(member);

		shape->earliest_start = MAX(shape->earliest_start, member->offset + used);
		shape->start = MAX(shape->start, member->offset + (used ? member->size : 0));
	}
	shape->fixed_count = i;
	if (i == shape->count)
		return;
	if (shape->members[i].offset < shape->start)
		shape->start = shape->earliest_start;
	else if (round_up_to(shape->earliest_start, natural[i]) < shape->members[i].offset)
		shape->earliest_start = shape->start;
}

static void find_blocks(struct shape *shape)
{
	struct block *block = NULL;

	for (u32 i = 0; i < shape->count; i++) {
		const struct member *member = &shape->members[i];

		if (!block || !member->bit_size || !member[-1].bit_size) {
			block = &shape->blocks[shape->block_count++];
			*block = (struct block){ .first = i, .alignment = 1 };
		}
		block->count++;
		block->alignment = MAX(block->alignment, shape->slots[i].alignment);
		block->size = member->offset + member->size - shape->members[block->first].offset;
		shape->slots[i].block = shape->block_count - 1;
	}
}

static const char *find_obstacle(const struct shape *shape)
{
	bool is_understood = shape->is_understood;

	if (shape->type->kind == TYPE_UNION)
		return "it is a union, whose members all start at its first byte";
	if (shape->type->language == LANGUAGE_RUST)
		return "rustc chooses the order of its fields";
	if (shape->type->virtual_base_count)
		return "it has virtual bases, whose places debug info does not give";
	if (shape->count > MAX_MEMBERS)
		return "it has more than " G_STRINGIFY(MAX_MEMBERS) " members";
	for (u32 i = 0; i < shape->count; i++) {
		if (type_element(shape->members[i].type)->is_declaration)
			return "the debug info does not define the type of one of its members";
		if (i >= shape->fixed_count && shape->members[i].is_base)
			is_understood = false;
	}
	return is_understood
		       ? NULL
		       : "its members overlap or have gaps that alignment does not explain, as a layout fixed from outside has";
}

static struct shape *create(struct type *record, GHashTable *alignments)
{
	struct shape *shape = g_new0(struct shape, 1);
	size_t count;

	shape->type = record;
	shape->members = type_members(record, &count);
	shape->count = count;
	shape->slots = g_new0(struct slot, count);
	shape->blocks = g_new(struct block, count);
	g_autofree u32 *natural = g_new0(u32, count + 1);

	for (u32 i = 0; i < count; i++)
		natural[i] = alignment_of(shape->members[i].type, alignments);
	find_start(shape, natural);
	shape->is_understood = find_rules(shape, natural);
	for (u32 i = 0; i < count; i++) {
		struct type *inner = type_element(shape->members[i].type);

		if (!inner->name && !inner->typedef_name &&
		    (GPOINTER_TO_UINT(g_hash_table_lookup(alignments, inner)) & NOT_UNDERSTOOD))
			shape->is_understood = false;
	}
	shape->obstacle = find_obstacle(shape);
	shape->has_tail = type_is_open_ended(record);
	find_blocks(shape);
	return shape;
}

struct shape *shape_create(struct type *record)
{
	g_autoptr(GHashTable) alignments = g_hash_table_new(NULL, NULL);

	return create(record, alignments);
}

void shape_destroy(struct shape *shape)
{
	if (!shape)
		return;
	g_free(shape->slots);
	g_free(shape->blocks);
	g_free(shape);
}

struct arrangement *arrangement_create(const struct shape *shape)
{
	struct arrangement *arrangement = g_new(struct arrangement, 1);

	*arrangement = (struct arrangement){
		.shape = shape,
		.order = g_new(u32, shape->block_count),
		.requested = g_new0(u32, shape->block_count),
		.bits = g_new(u64, shape->count),
		.end = shape->start * 8,
		.alignment = shape->alignment,
	};
	for (u32 i = 0; i < shape->count; i++)
		arrangement->bits[i] = first_bit(&shape->members[i]);
	for (u32 i = 0; i < shape->fixed_count; i++)
		arrangement->order[arrangement->count++] = i;
	return arrangement;
}

struct arrangement *arrangement_of_shape(const struct shape *shape)
{
	struct arrangement *arrangement = arrangement_create(shape);

	for (; arrangement->count < shape->block_count; arrangement->count++)
		arrangement->order[arrangement->count] = arrangement->count;
	arrangement->end = shape->type->size * 8;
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
	const struct shape *shape = arrangement->shape;
	const struct block *block = &shape->blocks[index];
	/* Runs of bit-fields that come to touch are kept in bytes of their own. */
	u64 bit = arrangement_end(arrangement) * 8;

	/* Make the place the same whether or not the compiler uses a base's padding. */
	if (arrangement->count == shape->fixed_count &&
	    place_member(shape, block->first, shape->earliest_start * 8) !=
		    place_member(shape, block->first, bit))
		alignment = MAX(alignment, shape->slots[shape->fixed_count - 1].alignment);
	if (alignment > block->alignment || (alignment && shape->members[block->first].bit_size)) {
		arrangement->requested[index] = alignment;
		arrangement->alignment = MAX(arrangement->alignment, alignment);
	}
	for (u32 i = block->first; i < block->first + block->count; i++) {
		arrangement->bits[i] = place_aligned(
			shape, i, bit, i == block->first ? arrangement->requested[index] : 0);
		bit = arrangement->bits[i] + bit_count(&shape->members[i]);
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
	const struct shape *shape = arrangement->shape;
	u64 end = 0, holes = 0;

	for (u32 i = 0; i < arrangement->count; i++) {
		const struct block *block = &shape->blocks[arrangement->order[i]];

		for (u32 j = block->first; j < block->first + block->count; j++) {
			const struct member *member = &shape->members[j];
			u64 bit = arrangement->bits[j];

			holes += bit / 8 > end ? bit / 8 - end : 0;
			end = MAX(end, (bit + (member->bit_size ?: data_size(member) * 8) + 7) / 8);
		}
	}
	return holes + MAX(arrangement_size(arrangement), end) - end;
}
