// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/image/scopes.h"

#include <dwarf.h>

#include "util/base/sorted.h"

#define MAX_DEPTH 256

struct scope_range {
	u64 start, end;
	struct code_scope *scope;
	const struct scope_range *outer; /* the last one that was open where this starts */
};

struct scope_index {
	GPtrArray *scopes;
	GArray *ranges; /* by start, and then from the outside in */
	Dwarf_Off last_visited;
};

static struct code_scope *add_scope(struct scope_index *index, Dwarf_Die *die,
				    struct code_scope *caller)
{
	struct scope_range range = {};
	Dwarf_Addr base;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &range.start, &range.end)) > 0;) {
		if (!range.scope) {
			range.scope = g_new(struct code_scope, 1);
			*range.scope = (struct code_scope){ *die, caller };
			g_ptr_array_add(index->scopes, range.scope);
		}
		/* At 0 is what the linker has dropped. */
		if (!range.start && !caller)
			return NULL;
		if (range.start < range.end)
			g_array_append_val(index->ranges, range);
	}
	return range.scope;
}

static void add_children(struct scope_index *index, Dwarf_Die *parent, struct code_scope *scope,
			 int depth)
{
	Dwarf_Die die;

	for (int status = dwarf_child(parent, &die); !status && depth < MAX_DEPTH;
	     status = dwarf_siblingof(&die, &die)) {
		/* Damaged links between siblings could take us through a subtree many times. */
		if (dwarf_dieoffset(&die) <= index->last_visited)
			return;
		index->last_visited = dwarf_dieoffset(&die);
		switch (dwarf_tag(&die)) {
		case DW_TAG_subprogram:
			add_children(index, &die, add_scope(index, &die, NULL), depth + 1);
			break;
		case DW_TAG_inlined_subroutine:
			if (scope)
				add_children(index, &die, add_scope(index, &die, scope) ?: scope,
					     depth + 1);
			break;
		case DW_TAG_lexical_block:
		case DW_TAG_try_block:
		case DW_TAG_catch_block:
		case DW_TAG_namespace:
		case DW_TAG_module:
		case DW_TAG_class_type:
		case DW_TAG_structure_type:
		case DW_TAG_union_type:
			add_children(index, &die, scope, depth + 1);
		}
	}
}

static const struct scope_range *open_range(const struct scope_range *range, u64 address)
{
	while (range && range->end <= address)
		range = range->outer;
	return range;
}

struct scope_index *scope_index_create(Dwarf_Die *unit)
{
	struct scope_index *index = g_new0(struct scope_index, 1);

	index->scopes = g_ptr_array_new_with_free_func(g_free);
	index->ranges = array_of(struct scope_range);
	add_children(index, unit, NULL, 0);
	sort_by(index->ranges, struct scope_range, start);
	for (size_t i = 1; i < index->ranges->len; i++) {
		struct scope_range *range = &g_array_index(index->ranges, struct scope_range, i);

		range->outer = open_range(range - 1, range->start);
	}
	return index;
}

void scope_index_destroy(struct scope_index *index)
{
	g_ptr_array_unref(index->scopes);
	g_array_unref(index->ranges);
	g_free(index);
}

struct code_scope *scope_index_at(const struct scope_index *index, u64 address)
{
	const struct scope_range *range =
		open_range(last_up_to(index->ranges, struct scope_range, start, address), address);

	return range ? range->scope : NULL;
}
