// SPDX-License-Identifier: GPL-2.0-or-later
/* The members of records and the parameters of functions, from DWARF. */
#include "util/types/dwarf_info.h"

static bool constant_of(const Dwarf_Op *op, s64 *constant)
{
	if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
		*constant = op->atom - DW_OP_lit0;
	else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
		*constant = op->number;
	else
		return false;
	return true;
}

/* The Itanium ABI's expression: dup, deref, constant, minus, deref, plus. */
static void add_virtual_base(struct dwarf_info *info, struct type *record, struct type *base,
			     const Dwarf_Op *ops, size_t count)
{
	s64 distance;

	if (count != 6 || !constant_of(&ops[2], &distance) || ops[3].atom != DW_OP_minus ||
	    record->virtual_base_count == UINT8_MAX)
		return;
	size_t size = record->virtual_base_count * sizeof(struct virtual_base);
	struct virtual_base *bases = arena_zeroed(&info->source.arena, size + sizeof(*bases));

	if (size)
		memcpy(bases, record->virtual_bases, size);
	bases[record->virtual_base_count++] = (struct virtual_base){ base, -(u64)distance };
	record->virtual_bases = bases;
	record->is_nontrivial = true;
}

static bool read_member(struct dwarf_info *info, struct type *record, struct die *die,
			struct member *member)
{
	u64 bit_size = die_number(die, DW_AT_bit_size, 0), offset = 0;
	u64 alignment = die_number(die, DW_AT_alignment, 0);
	struct die_attribute attribute;
	Dwarf_Sword high_bit;
	Dwarf_Op *ops;
	size_t count;

	if (die_has(die, DW_AT_declaration) || !die_has(die, DW_AT_type) || bit_size > UINT16_MAX)
		return false;
	*member = (struct member){
		.name = die_name(die),
		.type = dwarf_type_of(info, die),
		.alignment = alignment <= BIT(28) ? alignment : 0,
		.bit_size = bit_size,
		.is_base = die_tag(die) == DW_TAG_inheritance,
	};
	if (die_own(die, DW_AT_data_member_location, &attribute) &&
	    !die_constant(&attribute, &offset)) {
		if (dwarf_getlocation(&attribute.value, &ops, &count))
			return false;
		if (count != 1 || ops->atom != DW_OP_plus_uconst) {
			add_virtual_base(info, record, member->type, ops, count);
			return false;
		}
		offset = ops->number;
	}

	u64 bit = offset * 8 + die_number(die, DW_AT_data_bit_offset, 0);

	/* Before DWARF 4, bits count from the most significant of a storage unit. */
	if (bit_size && !dwarf_formsdata(die_own(die, DW_AT_bit_offset, &attribute), &high_bit))
		bit += die_number(die, DW_AT_byte_size, type_size(member->type)) * 8 - high_bit -
		       bit_size;
	member->offset = bit / 8;
	member->bit_offset = bit % 8;
	if (member->name && *member->name == '_' && g_str_has_prefix(member->name, "_vptr") &&
	    strchr(".$", member->name[5])) {
		member->name = "_vptr";
		member->is_vptr = record->is_nontrivial = true;
	}
	return true;
}

static void append_member(struct dwarf_info *info, struct type *record, struct die *die,
			  GArray *members)
{
	struct member member;

	if (read_member(info, record, die, &member))
		g_array_append_val(members, member);
}

/* A Rust enum is its variants, which overlap, and a discriminant, which may overlap them too. */
static void load_variants(struct dwarf_info *info, struct type *record, struct die *part,
			  GArray *members)
{
	for_each_child(child, part) {
		struct member tag;

		if (die_tag(&child) == DW_TAG_variant) {
			for_each_child(variant, &child)
				append_member(info, record, &variant, members);
		} else if (read_member(info, record, &child, &tag)) {
			tag.name = tag.name ?: "discriminant";
			tag.is_tag = true;
			g_array_append_val(members, tag);
		}
	}
}

static void append_variant_part(struct dwarf_info *info, struct type *record, struct die *part,
				GArray *members)
{
	struct member member = { .type = type_source_new(&info->source, TYPE_UNION) };

	member.type->size = record->size;
	member.type->language = record->language;
	member.type->origin[0] = (void *)part->addr;
	member.type->origin[1] = part->unit;
	g_array_append_val(members, member);
}

/* Whether @method is a destructor or a copy or move constructor that the programmer wrote. */
static bool makes_nontrivial(struct dwarf_info *info, struct type *record, struct die *method)
{
	const char *name = die_name(method);
	size_t count;

	if (!name || !record->name || die_has(method, DW_AT_artificial) ||
	    die_has(method, DW_AT_deleted) ||
	    die_number(method, DW_AT_defaulted, 0) == DW_DEFAULTED_in_class)
		return false;
	if (name[0] == '~')
		return true;
	if (strlen(name) != strcspn(record->name, "<") || !g_str_has_prefix(record->name, name))
		return false;
	const struct member *parameters = type_members(dwarf_type(info, method), &count);

	return count == 2 && type_strip(parameters[1].type)->is_reference &&
	       type_pointee(parameters[1].type) == record;
}

/* Whether @type holds nothing but one buffer of @size bytes, and what aligns it. */
static bool is_only_bytes(struct type *type, u64 size)
{
	size_t count;
	bool has_buffer = false;

	type = type_strip(type);
	if (type->kind == TYPE_ARRAY)
		return type->size == size && type_element(type)->size == 1 &&
		       !type_is_record(type_element(type));
	if (!type_is_record(type) || type->size != size)
		return false;
	const struct member *members = type_members(type, &count);

	for (size_t i = 0; i < count; i++)
		has_buffer |= is_only_bytes(members[i].type, size);
	return has_buffer;
}

/*
 * A container builds its element in a buffer, so that it can choose when:
 *
 *	template <class T> struct slot { alignas(T) unsigned char bytes[sizeof(T)]; };
 *
 * The bytes of such a template are given its argument's type.
 */
static void reveal_payload(struct dwarf_info *info, struct type *record, struct die *argument,
			   GArray *members)
{
	struct member *storage =
		members->len ? &g_array_index(members, struct member, members->len - 1) : NULL;

	if (!storage || storage->offset || storage->is_base ||
	    !is_only_bytes(storage->type, record->size))
		return;
	struct type *payload = dwarf_type_of(info, argument);

	/* An array of one byte is no storage for a char. */
	if (record->size < 2 || type_size(payload) != record->size ||
	    is_only_bytes(payload, record->size))
		return;
	*storage = (struct member){ .name = storage->name, .type = payload, .is_payload = true };
}

static void load_record(struct dwarf_info *info, struct type *record, struct die *die,
			GArray *members)
{
	u64 convention = die_number(die, DW_AT_calling_convention, 0);
	const u8 *first_typedef = g_hash_table_lookup(dwarf_unit(info, die)->typedefs, die->addr);
	struct die alias, argument = { 0 };

	if (first_typedef && die_at(die->unit, first_typedef, &alias))
		record->typedef_name = die_name(&alias);
	record->is_nontrivial = convention == DW_CC_pass_by_reference;
	for_each_child(child, die) {
		switch (die_tag(&child)) {
		case DW_TAG_member:
		case DW_TAG_inheritance:
			append_member(info, record, &child, members);
			break;
		case DW_TAG_template_type_parameter:
			argument = argument.addr ? argument : child;
			break;
		case DW_TAG_variant_part:
			append_variant_part(info, record, &child, members);
			break;
		case DW_TAG_subprogram:
			if (!convention && !record->is_nontrivial &&
			    record->language == LANGUAGE_CXX)
				record->is_nontrivial = makes_nontrivial(info, record, &child);
			break;
		}
	}
	if (argument.addr && record->language == LANGUAGE_CXX)
		reveal_payload(info, record, &argument, members);
	/* To save code, the buffer of a Vec<T> is declared as bytes whatever T is. */
	if (argument.addr && record->language == LANGUAGE_RUST && record->name &&
	    g_str_has_prefix(record->name, "RawVec<"))
		record->erased = dwarf_type_of(info, &argument);
}

static bool append_parameter(struct dwarf_info *info, struct die *die, GArray *members)
{
	struct member parameter = { .name = die_name(die), .type = dwarf_type_of(info, die) };

	/*
	 * gcc lists hidden parameters that only some variants of a constructor have: a number,
	 * which none has, and a table pointer, which leaves the places of the rest in doubt.
	 */
	if (members->len && die_inherits(die, DW_AT_artificial))
		return !type_pointee(parameter.type);
	g_array_append_val(members, parameter);
	return true;
}

static void load_parameters(struct dwarf_info *info, struct type *function, struct die *die,
			    GArray *members)
{
	struct die_attribute attribute;

	/* An instance may reorder or drop parameters; its origin has them as declared. */
	for (int i = 0; i < 4; i++) {
		if (!die_own(die, DW_AT_abstract_origin, &attribute) ||
		    !die_follow(&attribute, die))
			break;
	}
	for_each_child(child, die) {
		switch (die_tag(&child)) {
		case DW_TAG_formal_parameter:
			if (!append_parameter(info, &child, members))
				return;
			break;
		case DW_TAG_GNU_formal_parameter_pack:
			for_each_child(packed, &child)
				append_parameter(info, &packed, members);
			break;
		case DW_TAG_unspecified_parameters:
			function->is_variadic = true;
			break;
		}
	}
}

void dwarf_load_members(struct dwarf_info *info, struct type *type, GArray *members)
{
	struct die die;

	if (!dwarf_type_die(type, &die))
		return;
	if (type->kind == TYPE_FUNCTION)
		load_parameters(info, type, &die, members);
	else if (die_tag(&die) == DW_TAG_variant_part)
		load_variants(info, type, &die, members);
	else if (!type->is_declaration)
		load_record(info, type, &die, members);
}

struct type *dwarf_virtual_method(struct dwarf_info *info, struct type *type, u64 slot)
{
	struct die die;

	if (!dwarf_type_die(type, &die))
		return NULL;
	for_each_child(child, &die) {
		struct die_attribute attribute;
		Dwarf_Op *ops;
		size_t count;
		s64 index;

		/* clang says that every destructor is in slot 0. */
		if (die_own(&child, DW_AT_vtable_elem_location, &attribute) &&
		    !dwarf_getlocation(&attribute.value, &ops, &count) && count == 1 &&
		    constant_of(ops, &index) && (u64)index == slot &&
		    *(die_name(&child) ?: "") != '~')
			return dwarf_type(info, &child);
	}
	return NULL;
}
