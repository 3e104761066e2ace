// SPDX-License-Identifier: GPL-2.0-or-later
/* The namespaces, classes and functions around a DIE. */
#include "util/types/dwarf_info.h"

/* There is no way up the tree, but a DIE lies inside the last child that starts before it. */
static bool child_towards(struct dwarf_info *info, struct die *parent, const struct die *goal)
{
	GArray *children = g_hash_table_lookup(info->children, parent->addr);

	if (!children) {
		bool is_open = false;

		children = g_array_new(FALSE, FALSE, sizeof(struct placed_die));
		for_each_child(child, parent) {
			struct placed_die placed = { (uintptr_t)child.addr, UINT64_MAX, child };

			if (is_open)
				g_array_index(children, struct placed_die, children->len - 1).end =
					placed.start;
			is_open = child.abbreviation->has_children;
			if (is_open)
				g_array_append_val(children, placed);
		}
		g_hash_table_insert(info->children, (void *)parent->addr, children);
	}
	struct placed_die *child = placed_die_before(children, (uintptr_t)goal->addr - 1);

	if (!child || child->end <= (uintptr_t)goal->addr)
		return false;
	*parent = child->die;
	return true;
}

static void append_scope(struct dwarf_info *info, struct die die, GString *name, int references)
{
	struct die scope, other;
	size_t start = name->len;

	/* A definition outside its namespace points to the declaration inside. */
	if (die_reference(&die, DW_AT_specification, &other))
		die = other;
	if (!die_at(die.unit, die.unit->root, &scope))
		return;
	for (int i = 0; i < DWARF_MAX_NESTING && child_towards(info, &scope, &die); i++) {
		int tag = die_tag(&scope);

		other = scope;
		if (is_record_tag(tag) && !die_name(&scope))
			die_reference(&scope, DW_AT_signature, &other);
		if (references && die_has(&other, DW_AT_specification)) {
			g_string_truncate(name, start);
			append_scope(info, other, name, references - 1);
		}
		if (is_record_tag(tag) && die_name(&other))
			g_string_append_printf(name, "%s::", dwarf_type(info, &other)->name ?: "");
		else if (tag == DW_TAG_namespace || tag == DW_TAG_subprogram || is_record_tag(tag))
			g_string_append_printf(name, "%s::", die_name(&other) ?: "{anonymous}");
	}
}

void dwarf_append_scope(struct dwarf_info *info, struct die *die, GString *name)
{
	append_scope(info, *die, name, 2);
}
