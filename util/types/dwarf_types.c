// SPDX-License-Identifier: GPL-2.0-or-later
/* From DIEs to types. */
#include "util/types/dwarf_info.h"

#define MAX_DIMENSIONS 16

static struct dwarf_info *info_of(struct type *type)
{
	return dwarf_info_of(type->source, source);
}

Dwarf_Die dwarf_type_die(struct type *type)
{
	return (Dwarf_Die){ .addr = type->origin[0], .cu = type->origin[1] };
}

static u64 dimension_count(Dwarf_Die *subrange)
{
	u64 count = die_number(subrange, DW_AT_count, 0);

	/* A bound that is missing or computed at run time leaves the array open. */
	return count ?: die_number(subrange, DW_AT_upper_bound, -1) + 1;
}

static struct type *new_array(struct dwarf_info *info, Dwarf_Die *die)
{
	u64 counts[MAX_DIMENSIONS] = { 0 };
	int dimensions = 0;

	for_each_child(child, die) {
		if (dwarf_tag(&child) == DW_TAG_subrange_type && dimensions < MAX_DIMENSIONS)
			counts[dimensions++] = dimension_count(&child);
	}
	struct type *type = dwarf_type_of(info, die);

	for (int i = MAX(dimensions, 1) - 1; i >= 0; i--)
		type = type_source_new_array(&info->source, type, counts[i]);
	type->is_vector = dwarf_hasattr(die, DW_AT_GNU_vector);
	return type;
}

static const char *qualifier_name(int tag)
{
	switch (tag) {
	case DW_TAG_const_type:
		return "const";
	case DW_TAG_volatile_type:
		return "volatile";
	case DW_TAG_restrict_type:
		return "__restrict";
	case DW_TAG_atomic_type:
		return "_Atomic";
	default:
		return NULL;
	}
}

static enum type_kind kind_of(int tag)
{
	switch (tag) {
	case DW_TAG_base_type:
	case DW_TAG_ptr_to_member_type:
		return TYPE_INTEGER;
	case DW_TAG_enumeration_type:
		return TYPE_ENUM;
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		return TYPE_POINTER;
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
		return TYPE_STRUCT;
	case DW_TAG_union_type:
		return TYPE_UNION;
	case DW_TAG_subroutine_type:
	case DW_TAG_subprogram:
		return TYPE_FUNCTION;
	case DW_TAG_typedef:
		return TYPE_TYPEDEF;
	default:
		return qualifier_name(tag) ? TYPE_QUALIFIED : TYPE_VOID;
	}
}

static int read_attribute(Dwarf_Attribute *attribute, void *argument)
{
	struct type *type = argument;
	Dwarf_Word number = 0;

	switch (attribute->code) {
	case DW_AT_name:
		type->name = dwarf_formstring(attribute);
		break;
	case DW_AT_byte_size:
		if (!dwarf_formudata(attribute, &number) && number <= TYPE_MAX_SIZE)
			type->size = number;
		break;
	case DW_AT_alignment:
		if (!dwarf_formudata(attribute, &number) && number <= BIT(28))
			type->alignment = number;
		break;
	case DW_AT_declaration:
		type->is_declaration = type_is_record(type);
		break;
	case DW_AT_encoding:
		dwarf_formudata(attribute, &number);
		type->is_signed = number == DW_ATE_signed || number == DW_ATE_signed_char;
		type->is_complex = number == DW_ATE_complex_float;
		if (type->kind == TYPE_INTEGER && (number == DW_ATE_float || type->is_complex))
			type->kind = TYPE_FLOAT;
		break;
	}
	return DWARF_CB_OK;
}

static struct type *new_type(struct dwarf_info *info, Dwarf_Die *die)
{
	int tag = dwarf_tag(die);
	Dwarf_Die other;

	if (tag == DW_TAG_array_type)
		return new_array(info, die);
	if (kind_of(tag) == TYPE_VOID)
		return info->source.void_type;
	/* A stand-in for a type that has a unit of its own. */
	if (dwarf_hasattr(die, DW_AT_signature) && die_reference(die, DW_AT_signature, &other))
		return dwarf_type(info, &other);

	struct type *type = type_source_new(&info->source, kind_of(tag));

	type->origin[0] = die->addr;
	type->origin[1] = die->cu;
	type->language = dwarf_language(info, die);
	type->name = qualifier_name(tag);
	if (type->kind == TYPE_FUNCTION)
		type->is_noreturn = dwarf_hasattr_integrate(die, DW_AT_noreturn);
	else if (type->kind != TYPE_QUALIFIED)
		dwarf_getattrs(die, read_attribute, type, 0);
	if (type_is_record(type) && !type->name)
		type->name = dwarf_diename(die);
	type->is_class = tag == DW_TAG_class_type;
	type->is_rvalue_reference = tag == DW_TAG_rvalue_reference_type;
	type->is_reference = tag == DW_TAG_reference_type || type->is_rvalue_reference;
	if (type->kind == TYPE_POINTER)
		type->size = sizeof(u64);
	if (tag == DW_TAG_ptr_to_member_type) {
		bool to_method = type_strip(dwarf_type_of(info, die))->kind == TYPE_FUNCTION;

		type->name = "member pointer";
		type->size = (to_method ? 2 : 1) * sizeof(u64);
		type->alignment = sizeof(u64);
	}
	return type;
}

struct type *dwarf_type(struct dwarf_info *info, Dwarf_Die *die)
{
	struct type *type = g_hash_table_lookup(info->types, die->addr);

	if (type || info->source.nesting > DWARF_MAX_NESTING)
		return type ?: info->source.void_type;
	info->source.nesting++;
	type = new_type(info, die);
	info->source.nesting--;
	g_hash_table_insert(info->types, die->addr, type);
	return type;
}

struct type *dwarf_type_of(struct dwarf_info *info, Dwarf_Die *die)
{
	Dwarf_Die type;

	return die_reference(die, DW_AT_type, &type) ? dwarf_type(info, &type)
						     : info->source.void_type;
}

static struct type *load_target(struct type *type)
{
	Dwarf_Die die = dwarf_type_die(type);
	struct type *target = dwarf_type_of(info_of(type), &die);

	/* dwz and type units can part a struct without a tag from the typedef that names it. */
	if (type->kind == TYPE_TYPEDEF && !target->name && !target->typedef_name &&
	    (type_is_record(target) || target->kind == TYPE_ENUM))
		target->typedef_name = type->name;
	return target;
}

static void load_members(struct type *type, GArray *members)
{
	dwarf_load_members(info_of(type), type, members);
}

static void append_scope(struct type *type, GString *name)
{
	Dwarf_Die die = dwarf_type_die(type);

	if (type_is_record(type) || type->kind == TYPE_ENUM || type->kind == TYPE_TYPEDEF)
		dwarf_append_scope(info_of(type), &die, name);
}

/* Units may define different structs under one tag; then nothing says which is meant. */
static struct type *find_definition(struct type *type)
{
	struct dwarf_info *info = info_of(type);
	struct type *found = NULL;

	if (!type->name)
		return NULL;
	g_autoptr(GArray) dies = dwarf_find_name(info, NAME_TYPE, type->name);

	for (u32 i = 0; i < dies->len; i++) {
		Dwarf_Die *die = &g_array_index(dies, Dwarf_Die, i), first;
		struct type *other = dwarf_type(info, die);

		if (other->kind != type->kind || other->is_declaration ||
		    (type->language != LANGUAGE_C &&
		     strcmp(type_name(other), type_name(type)) != 0))
			continue;
		if (!found) {
			found = other;
			continue;
		}
		first = dwarf_type_die(found);
		if (other->size != found->size)
			return NULL;
		/* Copies from one header need no closer look. */
		if ((dies->len < 16 || die_number(die, DW_AT_decl_line, 0) !=
					       die_number(&first, DW_AT_decl_line, 0)) &&
		    !info->source.nesting && !type_same(other, found))
			return NULL;
	}
	return found;
}

static struct type *virtual_method(struct type *type, u64 slot)
{
	return dwarf_virtual_method(info_of(type), type, slot);
}

static bool find_location(struct type *type, const char **file, int *line)
{
	Dwarf_Die die = dwarf_type_die(type), unit;
	Dwarf_Files *files;
	size_t count;

	/* Not dwarf_decl_file(): up to libdw 0.188 it takes DWARF 5's file 0 for none. */
	if (!die.addr || dwarf_decl_line(&die, line) || !dwarf_diecu(&die, &unit, NULL, NULL) ||
	    dwarf_getsrcfiles(&unit, &files, &count))
		return false;
	*file = dwarf_filesrc(files, die_number(&die, DW_AT_decl_file, -1), NULL, NULL);
	return *file;
}

const struct type_source_ops dwarf_type_ops = {
	.target = load_target,
	.members = load_members,
	.append_scope = append_scope,
	.definition = find_definition,
	.virtual_method = virtual_method,
	.location = find_location,
};
