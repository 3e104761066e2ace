// SPDX-License-Identifier: GPL-2.0-or-later
/* From DIEs to types. */
#include "util/types/dwarf_info.h"

#define MAX_DIMENSIONS 16

static struct dwarf_info *info_of(struct type *type)
{
	return dwarf_info_of(type->source, source);
}

bool dwarf_type_die(struct type *type, struct die *die)
{
	return type->origin[0] && die_at(type->origin[1], type->origin[0], die);
}

static u64 dimension_count(struct die *subrange)
{
	u64 count = die_number(subrange, DW_AT_count, 0);

	/* A bound that is missing or computed at run time leaves the array open. */
	return count ?: die_number(subrange, DW_AT_upper_bound, -1) + 1;
}

static struct type *new_array(struct dwarf_info *info, struct die *die)
{
	u64 counts[MAX_DIMENSIONS] = { 0 };
	int dimensions = 0;

	for_each_child(child, die) {
		if (die_tag(&child) == DW_TAG_subrange_type && dimensions < MAX_DIMENSIONS)
			counts[dimensions++] = dimension_count(&child);
	}
	struct type *type = dwarf_type_of(info, die);

	for (int i = MAX(dimensions, 1) - 1; i >= 0; i--)
		type = type_source_new_array(&info->source, type, counts[i]);
	type->is_vector = die_has(die, DW_AT_GNU_vector);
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

static void read_attributes(struct type *type, struct die *die)
{
	u64 size = die_number(die, DW_AT_byte_size, 0);
	u64 alignment = die_number(die, DW_AT_alignment, 0);
	u64 encoding = die_number(die, DW_AT_encoding, 0);

	type->name = die_name(die);
	type->size = size <= TYPE_MAX_SIZE ? size : 0;
	type->alignment = alignment <= BIT(28) ? alignment : 0;
	type->is_declaration = type_is_record(type) && die_has(die, DW_AT_declaration);
	type->is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
	type->is_complex = encoding == DW_ATE_complex_float;
	if (type->kind == TYPE_INTEGER && (encoding == DW_ATE_float || type->is_complex))
		type->kind = TYPE_FLOAT;
}

static struct type *new_type(struct dwarf_info *info, struct die *die)
{
	int tag = die_tag(die);
	struct die other;

	if (tag == DW_TAG_array_type)
		return new_array(info, die);
	if (kind_of(tag) == TYPE_VOID)
		return info->source.void_type;
	/* A stand-in for a type that has a unit of its own. */
	if (die_has(die, DW_AT_signature) && die_reference(die, DW_AT_signature, &other))
		return dwarf_type(info, &other);

	struct type *type = type_source_new(&info->source, kind_of(tag));

	type->origin[0] = (void *)die->addr;
	type->origin[1] = die->unit;
	type->language = die_language(info, die);
	type->name = qualifier_name(tag);
	if (type->kind == TYPE_FUNCTION)
		type->is_noreturn = die_inherits(die, DW_AT_noreturn);
	else if (type->kind != TYPE_QUALIFIED)
		read_attributes(type, die);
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

struct type *dwarf_type(struct dwarf_info *info, struct die *die)
{
	GHashTable *types = die->unit->types ?: (die->unit->types = g_hash_table_new(NULL, NULL));
	void *key = GSIZE_TO_POINTER(die->addr - die->unit->start);
	struct type *type = g_hash_table_lookup(types, key);

	if (type || info->source.nesting > DWARF_MAX_NESTING)
		return type ?: info->source.void_type;
	info->source.nesting++;
	type = new_type(info, die);
	g_hash_table_insert(types, key, type);
	/* Only now, so that an argument which leads back to the type finds it. */
	if (type->origin[0] == die->addr)
		dwarf_name_template(info, type, die);
	info->source.nesting--;
	return type;
}

struct type *dwarf_type_of(struct dwarf_info *info, struct die *die)
{
	struct die type;

	return die_reference(die, DW_AT_type, &type) ? dwarf_type(info, &type)
						     : info->source.void_type;
}

static struct type *load_target(struct type *type)
{
	struct die die;

	if (!dwarf_type_die(type, &die))
		return NULL;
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
	struct die die;

	if ((type_is_record(type) || type->kind == TYPE_ENUM || type->kind == TYPE_TYPEDEF) &&
	    dwarf_type_die(type, &die))
		dwarf_append_scope(info_of(type), &die, name);
}

static struct type *virtual_method(struct type *type, u64 slot)
{
	return dwarf_virtual_method(info_of(type), type, slot);
}

static void load_enumerators(struct type *type, GArray *enumerators)
{
	struct die die;

	if (!dwarf_type_die(type, &die))
		return;
	for_each_child(child, &die) {
		struct enumerator enumerator = { die_name(&child),
						 (s64)die_number(&child, DW_AT_const_value, 0) };

		if (die_tag(&child) == DW_TAG_enumerator && enumerator.name)
			g_array_append_val(enumerators, enumerator);
	}
}

static bool find_location(struct type *type, const char **file, int *line)
{
	struct die die;

	if (!dwarf_type_die(type, &die))
		return false;
	Dwarf_Word number;

	if (dwarf_formudata(die_inherited(&die, DW_AT_decl_line, &(struct die_attribute){ 0 }),
			    &number))
		return false;
	*line = (int)number;
	*file = die_file(&die);
	return *file;
}

const struct type_source_ops dwarf_type_ops = {
	.target = load_target,
	.members = load_members,
	.append_scope = append_scope,
	.definition = dwarf_find_definition,
	.virtual_method = virtual_method,
	.convention = dwarf_type_convention,
	.enumerators = load_enumerators,
	.source_file = dwarf_source_file,
	.location = find_location,
};
