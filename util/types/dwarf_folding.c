// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Linkers and compilers fold functions that have the same code into one, and leave several symbols
 * at its address. The debug info of only one of them describes that code.
 */
#include "util/image/demangle.h"
#include "util/types/dwarf_info.h"

/* A parameter or variable that is or leads to memory. */
struct typed_name {
	struct type *type; /* under any pointers and arrays */
	bool is_parameter;
};

static void list_mentions(struct dwarf_info *info, struct die *die, GArray *mentions, int depth)
{
	struct die origin;

	/* A concrete instance may leave out the variables that have no place. */
	if (!depth && die_reference(die, DW_AT_abstract_origin, &origin))
		die = &origin;
	for_each_child(child, die) {
		int tag = die_tag(&child);

		if (tag == DW_TAG_lexical_block && depth < DWARF_MAX_NESTING)
			list_mentions(info, &child, mentions, depth + 1);
		if (tag != DW_TAG_formal_parameter && tag != DW_TAG_variable)
			continue;
		struct typed_name mention = { type_element(dwarf_type_of(info, &child)),
					      tag == DW_TAG_formal_parameter };

		if (mention.type->kind != TYPE_POINTER && !type_is_record(mention.type))
			continue;
		for (int i = 0; i < TYPE_MAX_DEPTH && mention.type->kind == TYPE_POINTER; i++)
			mention.type = type_element(type_pointee(mention.type));
		g_array_append_val(mentions, mention);
	}
}

static void compare(struct dwarf_info *info, struct die *own, struct die *rival,
		    struct function_info *function)
{
	g_autoptr(GArray) ours = g_array_new(FALSE, FALSE, sizeof(struct typed_name));
	g_autoptr(GArray) theirs = g_array_new(FALSE, FALSE, sizeof(struct typed_name));
	u64 entry = dwarf_described_entry(rival);

	/* A static function elsewhere may have the same name. Linkers move a dropped one to 0. */
	if (entry && entry != dwarf_described_entry(own) &&
	    image_section_at(info->debug.image, entry))
		return;
	list_mentions(info, own, ours, 0);
	list_mentions(info, rival, theirs, 0);
	if (ours->len != theirs->len)
		function->folding = FOLDED_WITH_OTHER_VARIABLES;
	for (u32 i = 0; i < MIN(ours->len, theirs->len); i++) {
		const struct typed_name *our = &g_array_index(ours, struct typed_name, i);

		if (!strcmp(type_name(our->type),
			    type_name(g_array_index(theirs, struct typed_name, i).type)))
			continue;
		g_ptr_array_add(function->disputed_types, our->type);
		function->folding =
			MAX(function->folding, our->is_parameter ? FOLDED_WITH_OTHER_PARAMETERS
								 : FOLDED_WITH_OTHER_VARIABLES);
	}
}

/* free and __libc_free, or a constructor's two entries. This saves a search of the whole image. */
static bool are_synonyms(const char *a, const char *b)
{
	g_autofree char *plain_a = demangle(a, true), *plain_b = demangle(b, true);

	if (strcmp(a, plain_a) != 0 || strcmp(b, plain_b) != 0)
		return strcmp(a, b) != 0 && !strcmp(plain_a, plain_b);
	return (a[0] == '_' && g_str_has_suffix(a, b + strspn(b, "_"))) ||
	       (b[0] == '_' && g_str_has_suffix(b, a + strspn(a, "_")));
}

/* Only a linker does, and neither a kernel nor the C library is linked so. They have many aliases.
 */
static bool may_fold_across_units(const struct dwarf_info *info)
{
	return !info->source.is_runtime && !info->source.is_all_own;
}

static void compare_with_alias(struct dwarf_info *info, struct die *own, const char *alias,
			       struct function_info *function)
{
	/* A compiler's copy, such as walk.isra.0, is described under the plain name. */
	g_autofree char *name = g_strndup(alias, strcspn(alias, "."));
	const char *own_name = die_linkage_name(own) ?: "";
	struct die rival;

	if (strcmp(name, own_name) != 0 &&
	    dwarf_unit_symbol(info->unit, DW_TAG_subprogram, name, &rival) &&
	    !die_has(&rival, DW_AT_declaration)) {
		compare(info, own, &rival, function);
	} else if (may_fold_across_units(info) && !are_synonyms(name, own_name) &&
		   dwarf_is_worth_searching(info, own->unit, NAME_FUNCTION)) {
		g_autoptr(GArray) rivals = dwarf_find_name(info, NAME_FUNCTION, name);

		for (u32 i = 0; i < rivals->len; i++)
			compare(info, own, &g_array_index(rivals, struct die, i), function);
	}
}

void dwarf_find_folding(struct dwarf_info *info, struct die *die, struct function_info *function)
{
	size_t count;
	g_autofree const char **names = image_names_at(info->debug.image, function->entry, &count);
	const char *own_name = die_linkage_name(die);
	bool has_seen_own = false;

	for (size_t i = 0; count > 1 && i < count; i++) {
		/* A second symbol of its own name is that of a static function of another unit. */
		if (!has_seen_own && !g_strcmp0(names[i], own_name))
			has_seen_own = true;
		else
			compare_with_alias(info, die, names[i], function);
	}
}
