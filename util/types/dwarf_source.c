// SPDX-License-Identifier: GPL-2.0-or-later
/* The source file that a type or a variable comes from. */
#include "util/types/dwarf_info.h"
#include "util/types/line_table.h"

const char *die_file(struct die *die)
{
	return die_has(die, DW_AT_decl_file)
		       ? unit_file_name(die->unit, die_number(die, DW_AT_decl_file, -1))
		       : NULL;
}

static const char *first_function_file(struct die *scope, int depth)
{
	const char *file = NULL;

	for_each_child(child, scope) {
		int tag = die_tag(&child);

		if (tag == DW_TAG_subprogram)
			file = die_file(&child);
		else if (tag == DW_TAG_namespace && depth < DWARF_MAX_NESTING)
			file = first_function_file(&child, depth + 1);
		if (file)
			break;
	}
	return file;
}

/* rustc gives a type no file, but the functions of its crate have one. */
static const char *crate_file(struct die *die)
{
	struct die root, crate = { 0 };

	if (!die_at(die->unit, die->unit->root, &root))
		return NULL;
	for_each_child(child, &root) {
		if (child.addr > die->addr)
			break;
		crate = child;
	}
	return crate.addr && die_tag(&crate) == DW_TAG_namespace ? first_function_file(&crate, 0)
								 : NULL;
}

const char *dwarf_source_file(struct type_source *source, void *const origin[2])
{
	struct die die;

	if (!origin[0] || !die_at(origin[1], origin[0], &die))
		return NULL;
	for (int i = 0; i < 4 && !die_has(&die, DW_AT_decl_file); i++) {
		if (!die_reference(&die, DW_AT_abstract_origin, &die) &&
		    !die_reference(&die, DW_AT_specification, &die))
			break;
	}
	if (!die_has(&die, DW_AT_decl_file) &&
	    die_language(dwarf_info_of(source, source), &die) == LANGUAGE_RUST)
		return crate_file(&die);
	return die_file(&die);
}
