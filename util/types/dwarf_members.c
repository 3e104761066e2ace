// SPDX-License-Identifier: GPL-2.0-or-later
/* The members of records and the parameters of functions, from DWARF. */
#include "util/types/dwarf_info.h"

/* A member's attributes, which are read in one pass because there are so many members. */
struct member_attributes {
	const char *name;
	Dwarf_Die type;
	Dwarf_Attribute location;
	Dwarf_Word bit_size, data_bit_offset, storage_size, alignment;
	Dwarf_Sword bit_offset;
	bool has_bit_offset, is_static;
};

static int read_attribute(Dwarf_Attribute *attribute, void *argument)
{
	struct member_attributes *member = argument;

	switch (attribute->code) {
	case DW_AT_name:
		member->name = dwarf_formstring(attribute);
		break;
	case DW_AT_type:
		if (!dwarf_formref_die(attribute, &member->type))
			member->type.addr = NULL;
		break;
	case DW_AT_data_member_location:
		member->location = *attribute;
		break;
	case DW_AT_bit_size:
		dwarf_formudata(attribute, &member->bit_size);
		break;
	case DW_AT_data_bit_offset:
		dwarf_formudata(attribute, &member->data_bit_offset);
		break;
	case DW_AT_bit_offset:
		member->has_bit_offset = !dwarf_formsdata(attribute, &member->bit_offset);
		break;
	case DW_AT_byte_size:
		dwarf_formudata(attribute, &member->storage_size);
		break;
	case DW_AT_alignment:
		dwarf_formudata(attribute, &member->alignment);
		break;
	case DW_AT_declaration:
		member->is_static = true;
		break;
	}
	return DWARF_CB_OK;
}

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

static bool read_member(struct dwarf_info *info, struct type *record, Dwarf_Die *die,
			struct member *member)
{
	struct member_attributes read = { 0 };
	Dwarf_Word offset = 0;
	Dwarf_Op *ops;
	size_t count;

	dwarf_getattrs(die, read_attribute, &read, 0);
	if (read.is_static || !read.type.addr || read.bit_size > UINT16_MAX)
		return false;
	*member = (struct member){
		.name = read.name,
		.type = dwarf_type(info, &read.type),
		.alignment = read.alignment <= BIT(28) ? read.alignment : 0,
		.bit_size = read.bit_size,
		.is_base = dwarf_tag(die) == DW_TAG_inheritance,
	};
	if (read.location.valp && dwarf_formudata(&read.location, &offset)) {
		if (dwarf_getlocation(&read.location, &ops, &count))
			return false;
		if (count != 1 || ops->atom != DW_OP_plus_uconst) {
			add_virtual_base(info, record, member->type, ops, count);
			return false;
		}
		offset = ops->number;
	}

	u64 bit = offset * 8 + read.data_bit_offset;

	/* Before DWARF 4, bits count from the most significant of a storage unit. */
	if (read.has_bit_offset)
		bit += (read.storage_size ?: type_size(member->type)) * 8 - read.bit_offset -
		       read.bit_size;
	member->offset = bit / 8;
	member->bit_offset = bit % 8;
	if (read.name && g_str_has_prefix(read.name, "_vptr") && strchr(".$", read.name[5])) {
		member->name = "_vptr";
		member->is_vptr = record->is_nontrivial = true;
	}
	return true;
}

static void append_member(struct dwarf_info *info, struct type *record, Dwarf_Die *die,
			  GArray *members)
{
	struct member member;

	if (read_member(info, record, die, &member))
		g_array_append_val(members, member);
}

/* A Rust enum is its variants, which overlap, and a discriminant, which may overlap them too. */
static void load_variants(struct dwarf_info *info, struct type *record, Dwarf_Die *part,
			  GArray *members)
{
	for_each_child(child, part) {
		struct member tag;

		if (dwarf_tag(&child) == DW_TAG_variant) {
			for_each_child(variant, &child)
				append_member(info, record, &variant, members);
		} else if (read_member(info, record, &child, &tag)) {
			tag.name = tag.name ?: "discriminant";
			g_array_append_val(members, tag);
		}
	}
}

static void append_variant_part(struct dwarf_info *info, struct type *record, Dwarf_Die *part,
				GArray *members)
{
	struct member member = { .type = type_source_new(&info->source, TYPE_UNION) };

	member.type->size = record->size;
	member.type->language = record->language;
	member.type->origin[0] = part->addr;
	member.type->origin[1] = part->cu;
	g_array_append_val(members, member);
}

/* Whether @method is a destructor or a copy or move constructor that the programmer wrote. */
static bool makes_nontrivial(struct dwarf_info *info, struct type *record, Dwarf_Die *method)
{
	const char *name = dwarf_diename(method);
	size_t count;

	if (!name || !record->name || dwarf_hasattr(method, DW_AT_artificial) ||
	    dwarf_hasattr(method, DW_AT_deleted) ||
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

static void load_record(struct dwarf_info *info, struct type *record, Dwarf_Die *die,
			GArray *members)
{
	u64 convention = die_number(die, DW_AT_calling_convention, 0);
	const char *typedef_name = g_hash_table_lookup(dwarf_unit(info, die)->typedefs, die->addr);

	record->typedef_name = typedef_name ?: record->typedef_name;
	record->is_nontrivial = convention == DW_CC_pass_by_reference;
	for_each_child(child, die) {
		switch (dwarf_tag(&child)) {
		case DW_TAG_member:
		case DW_TAG_inheritance:
			append_member(info, record, &child, members);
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
}

static bool append_parameter(struct dwarf_info *info, Dwarf_Die *die, GArray *members)
{
	struct member parameter = { .name = dwarf_diename(die), .type = dwarf_type_of(info, die) };

	/*
	 * gcc lists hidden parameters that only some variants of a constructor have: a number,
	 * which none has, and a table pointer, which leaves the places of the rest in doubt.
	 */
	if (members->len && dwarf_hasattr_integrate(die, DW_AT_artificial))
		return !type_pointee(parameter.type);
	g_array_append_val(members, parameter);
	return true;
}

static void load_parameters(struct dwarf_info *info, struct type *function, Dwarf_Die *die,
			    GArray *members)
{
	Dwarf_Attribute attribute;

	/* An instance may reorder or drop parameters; its origin has them as declared. */
	for (int i = 0; i < 4; i++) {
		if (!dwarf_formref_die(dwarf_attr(die, DW_AT_abstract_origin, &attribute), die))
			break;
	}
	for_each_child(child, die) {
		switch (dwarf_tag(&child)) {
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
	Dwarf_Die die = dwarf_type_die(type);

	if (type->kind == TYPE_FUNCTION)
		load_parameters(info, type, &die, members);
	else if (dwarf_tag(&die) == DW_TAG_variant_part)
		load_variants(info, type, &die, members);
	else if (!type->is_declaration)
		load_record(info, type, &die, members);
}

struct type *dwarf_virtual_method(struct dwarf_info *info, struct type *type, u64 slot)
{
	Dwarf_Die die = dwarf_type_die(type);

	for_each_child(child, &die) {
		Dwarf_Attribute attribute;
		Dwarf_Op *ops;
		size_t count;
		s64 index;

		/* clang says that every destructor is in slot 0. */
		if (dwarf_attr(&child, DW_AT_vtable_elem_location, &attribute) &&
		    !dwarf_getlocation(&attribute, &ops, &count) && count == 1 &&
		    constant_of(ops, &index) && (u64)index == slot &&
		    *(dwarf_diename(&child) ?: "") != '~')
			return dwarf_type(info, &child);
	}
	return NULL;
}
