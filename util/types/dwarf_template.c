// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * With -gsimple-template-names, clang calls `Slot<long>` just `Slot`, and the arguments are only in
 * the children of its DIE. This spells them as clang does without that flag.
 */
#include "util/types/dwarf_info.h"

/* Each level of `Pair<T, T>` doubles a name, so a few DIEs could ask for any length. */
#define MAX_ARGUMENT_BYTES (16 << 10)

static void append_type(GString *text, struct dwarf_info *info, struct die *parameter)
{
	struct die die, containing;
	bool has_die = die_reference(parameter, DW_AT_type, &die);
	g_autofree char *declarator = NULL;

	if (has_die && die_tag(&die) == DW_TAG_unspecified_type) {
		g_string_append(text, "std::nullptr_t");
		return;
	}
	if (has_die && die_tag(&die) == DW_TAG_ptr_to_member_type &&
	    die_reference(&die, DW_AT_containing_type, &containing)) {
		declarator = g_strconcat(type_name(dwarf_type(info, &containing)), "::*", NULL);
		parameter = &die;
	}
	g_autofree char *declaration = type_declare(dwarf_type_of(info, parameter), declarator);
	g_autoptr(GString) name = g_string_new(declaration);

	g_string_replace(name, "{anonymous}", "(anonymous namespace)", 0);
	g_string_replace(name, "(void)", "()", 0);
	g_string_append(text, name->str);
}

/* What follows a literal of the integer type @name; NULL if such a literal needs a cast. */
static const char *literal_suffix(const char *name)
{
	static const char *const suffixes[][2] = {
		{ "int", "" },	       { "unsigned int", "U" },
		{ "long", "L" },       { "unsigned long", "UL" },
		{ "long long", "LL" }, { "unsigned long long", "ULL" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
		if (g_str_equal(name, suffixes[i][0]))
			return suffixes[i][1];
	}
	return NULL;
}

static void append_value(GString *text, struct dwarf_info *info, struct die *parameter)
{
	const char *type = type_name(type_strip(dwarf_type_of(info, parameter)));
	const char *suffix = literal_suffix(type);
	struct die_attribute attribute;
	Dwarf_Attribute *constant = die_own(parameter, DW_AT_const_value, &attribute);
	Dwarf_Word value;

	if (dwarf_formudata(constant, &value)) {
		g_string_append_c(text, '?');
	} else if (g_str_equal(type, "bool")) {
		g_string_append(text, value ? "true" : "false");
	} else if (g_str_equal(type, "char") && value <= '~' && g_ascii_isprint(value)) {
		g_string_append_printf(text, strchr("'\\", value) ? "'\\%c'" : "'%c'", (int)value);
	} else {
		if (!suffix)
			g_string_append_printf(text, "(%s)", type);
		if (dwarf_whatform(constant) == DW_FORM_sdata)
			g_string_append_printf(text, "%" PRId64, (s64)value);
		else
			g_string_append_printf(text, "%" PRIu64, value);
		g_string_append(text, suffix ?: "");
	}
}

/* False if @die is no parameter of a template. */
static bool append_argument(GString *text, struct dwarf_info *info, struct die *die)
{
	int tag = die_tag(die);

	if (tag != DW_TAG_template_type_parameter && tag != DW_TAG_template_value_parameter &&
	    tag != DW_TAG_GNU_template_template_param)
		return false;
	if (text->len > MAX_ARGUMENT_BYTES)
		return true;
	if (text->len)
		g_string_append(text, ", ");
	if (tag == DW_TAG_template_type_parameter)
		append_type(text, info, die);
	else if (tag == DW_TAG_template_value_parameter)
		append_value(text, info, die);
	else
		g_string_append(text, die_string(die, DW_AT_GNU_template_name) ?: "?");
	return true;
}

void dwarf_name_template(struct dwarf_info *info, struct type *type, struct die *die)
{
	if (!type_is_record(type) || type->language != LANGUAGE_CXX || !type->name ||
	    strchr(type->name, '<'))
		return;
	g_autoptr(GString) text = g_string_new(NULL);
	bool is_template = false;

	for_each_child(child, die) {
		if (die_tag(&child) != DW_TAG_GNU_template_parameter_pack) {
			is_template |= append_argument(text, info, &child);
			continue;
		}
		is_template = true;
		for_each_child(packed, &child)
			append_argument(text, info, &packed);
	}
	if (!is_template)
		return;
	if (text->len > MAX_ARGUMENT_BYTES)
		g_string_append(g_string_truncate(text, MAX_ARGUMENT_BYTES), "...");
	g_autofree char *name = g_strdup_printf("%s<%s%s>", type->name, text->str,
						g_str_has_suffix(text->str, ">") ? " " : "");

	type->name = arena_string(&info->source.arena, name);
	type->full_name = NULL;
}
