// SPDX-License-Identifier: GPL-2.0-or-later
/* An index of one unit, and the way from a DIE to the scopes around it. */
#include "util/types/dwarf_info.h"

const char *die_linkage_name(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute)) ?:
		       dwarf_formstring(dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &attribute)) ?:
		       dwarf_diename(die);
}

static enum language language_of_unit(struct dwarf_info *info, Dwarf_Die *unit)
{
	switch (dwarf_srclang(unit)) {
	case DW_LANG_C_plus_plus:
	case DW_LANG_C_plus_plus_03:
	case DW_LANG_C_plus_plus_11:
	case DW_LANG_C_plus_plus_14:
	case 0x2a: /* C++17 and C++20, which libdw 0.188 does not name */
	case 0x2b:
		return LANGUAGE_CXX;
	case DW_LANG_Rust:
		return LANGUAGE_RUST;
	case -1:
		/* dwz's partial units have no language but that of the units that import them. */
		return info->unit ? info->unit->language : LANGUAGE_C;
	default:
		return LANGUAGE_C;
	}
}

enum language dwarf_language(struct dwarf_info *info, Dwarf_Die *die)
{
	Dwarf_Die unit;

	if (info->unit && info->unit->die.cu == die->cu)
		return info->unit->language;
	return dwarf_diecu(die, &unit, NULL, NULL) ? language_of_unit(info, &unit) : LANGUAGE_C;
}

static void index_symbol(struct unit *unit, Dwarf_Die *die)
{
	const char *name =
		unit->language == LANGUAGE_C ? dwarf_diename(die) : die_linkage_name(die);

	/* A later DIE completes an earlier one, as with an array that is declared without a size.
	 */
	if (name && die->cu == unit->die.cu)
		g_hash_table_insert(unit->symbols, (void *)name, die->addr);
}

static void index_function(struct unit *unit, Dwarf_Die *die)
{
	struct placed_die placed = { .die = *die };
	Dwarf_Addr base;

	if (!dwarf_hasattr(die, DW_AT_low_pc) && !dwarf_hasattr(die, DW_AT_ranges))
		return;
	for (ptrdiff_t at = 0;
	     (at = dwarf_ranges(die, at, &base, &placed.start, &placed.end)) > 0;) {
		if (placed.start < placed.end)
			g_array_append_val(unit->functions, placed);
	}
}

static void index_variable(struct unit *unit, Dwarf_Die *die)
{
	struct placed_die placed = { .die = *die };
	bool is_thread_local;

	if (dwarf_static_address(die, &placed.start, &is_thread_local))
		g_array_append_val(is_thread_local ? unit->thread_locals : unit->variables, placed);
}

static void index_typedef(struct unit *unit, Dwarf_Die *die)
{
	Dwarf_Die target;

	if (die_reference(die, DW_AT_type, &target) && is_record_tag(dwarf_tag(&target)) &&
	    !g_hash_table_contains(unit->typedefs, target.addr))
		g_hash_table_insert(unit->typedefs, target.addr, (void *)dwarf_diename(die));
}

/* @is_local: inside a function or class, where names are not those of symbols or of plain types. */
static void index_children(struct unit *unit, Dwarf_Die *parent, bool is_local, int depth)
{
	if (depth > DWARF_MAX_NESTING)
		return;
	for_each_child(child, parent) {
		int tag = dwarf_tag(&child);

		switch (tag) {
		case DW_TAG_namespace:
			index_children(unit, &child, is_local, depth + 1);
			continue;
		case DW_TAG_subprogram:
			index_function(unit, &child);
			if (!is_local)
				index_symbol(unit, &child);
			break;
		case DW_TAG_variable:
			index_variable(unit, &child);
			if (!is_local || dwarf_hasattr(&child, DW_AT_external))
				index_symbol(unit, &child);
			continue;
		case DW_TAG_typedef:
			if (!is_local)
				index_typedef(unit, &child);
			continue;
		case DW_TAG_array_type:
			g_array_append_val(unit->records, child);
			continue;
		case DW_TAG_lexical_block:
		case DW_TAG_inlined_subroutine:
			break;
		default:
			if (!is_record_tag(tag))
				continue;
			if (!is_local)
				g_array_append_val(unit->records, child);
			if (unit->language == LANGUAGE_C)
				continue;
		}
		if (unit->is_deep)
			index_children(unit, &child, true, depth + 1);
	}
}

static int compare_placed(const void *left, const void *right)
{
	const struct placed_die *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

void placed_dies_sort(GArray *placed)
{
	g_array_sort(placed, compare_placed);
}

static void index_unit(struct unit *unit)
{
	GArray *by_address[] = { unit->functions, unit->variables, unit->thread_locals };

	g_array_set_size(unit->records, 0);
	for (size_t i = 0; i < G_N_ELEMENTS(by_address); i++)
		g_array_set_size(by_address[i], 0);
	index_children(unit, &unit->die, false, 0);
	for (size_t i = 0; i < G_N_ELEMENTS(by_address); i++)
		placed_dies_sort(by_address[i]);
}

struct unit *dwarf_unit(struct dwarf_info *info, Dwarf_Die *die)
{
	struct unit *unit = g_hash_table_lookup(info->units, die->cu);

	if (unit)
		return unit;
	unit = g_new(struct unit, 1);
	*unit = (struct unit){
		.die = *die,
		.functions = g_array_new(FALSE, FALSE, sizeof(struct placed_die)),
		.variables = g_array_new(FALSE, FALSE, sizeof(struct placed_die)),
		.thread_locals = g_array_new(FALSE, FALSE, sizeof(struct placed_die)),
		.records = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die)),
		.symbols = g_hash_table_new(g_str_hash, g_str_equal),
		.typedefs = g_hash_table_new(NULL, NULL),
	};
	g_hash_table_insert(info->units, die->cu, unit);
	dwarf_diecu(die, &unit->die, NULL, NULL);
	unit->language = language_of_unit(info, &unit->die);
	index_unit(unit);
	return unit;
}

void dwarf_unit_destroy(void *pointer)
{
	struct unit *unit = pointer;

	g_array_unref(unit->functions);
	g_array_unref(unit->variables);
	g_array_unref(unit->thread_locals);
	g_array_unref(unit->records);
	g_hash_table_destroy(unit->symbols);
	g_hash_table_destroy(unit->typedefs);
	g_clear_pointer(&unit->containers, g_hash_table_destroy);
	g_free(unit);
}

bool dwarf_unit_deepen(struct unit *unit)
{
	if (unit->is_deep)
		return false;
	unit->is_deep = true;
	index_unit(unit);
	return true;
}

struct placed_die *placed_die_before(GArray *placed, u64 address)
{
	u32 low = 0, high = placed->len;

	while (low < high) {
		u32 middle = low + (high - low) / 2;

		if (g_array_index(placed, struct placed_die, middle).start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? &g_array_index(placed, struct placed_die, low - 1) : NULL;
}

/* libdw has no way up the tree, but a DIE lies inside the last child that starts before it. */
static bool child_towards(struct dwarf_info *info, Dwarf_Die *parent, const Dwarf_Die *goal)
{
	GArray *children = g_hash_table_lookup(info->children, parent->addr);

	if (!children) {
		children = g_array_new(FALSE, FALSE, sizeof(struct placed_die));
		for_each_child(child, parent) {
			struct placed_die placed = { .start = (uintptr_t)child.addr, .die = child };

			if (dwarf_haschildren(&child) > 0)
				g_array_append_val(children, placed);
		}
		g_hash_table_insert(info->children, parent->addr, children);
	}
	struct placed_die *child = placed_die_before(children, (uintptr_t)goal->addr - 1);
	Dwarf_Die next;

	if (!child || (!dwarf_siblingof(&child->die, &next) && next.addr <= goal->addr))
		return false;
	*parent = child->die;
	return true;
}

static void append_scope(struct dwarf_info *info, Dwarf_Die die, GString *name, int references)
{
	Dwarf_Die scope, other;
	size_t start = name->len;

	/* A definition outside its namespace points to the declaration inside. */
	if (die_reference(&die, DW_AT_specification, &other))
		die = other;
	if (!dwarf_diecu(&die, &scope, NULL, NULL))
		return;
	for (int i = 0; i < DWARF_MAX_NESTING && child_towards(info, &scope, &die); i++) {
		int tag = dwarf_tag(&scope);

		other = scope;
		if (is_record_tag(tag) && !dwarf_diename(&scope))
			die_reference(&scope, DW_AT_signature, &other);
		if (references && dwarf_hasattr(&other, DW_AT_specification)) {
			g_string_truncate(name, start);
			append_scope(info, other, name, references - 1);
		}
		if (tag == DW_TAG_namespace || tag == DW_TAG_subprogram || is_record_tag(tag))
			g_string_append_printf(name,
					       "%s::", dwarf_diename(&other) ?: "{anonymous}");
	}
}

void dwarf_append_scope(struct dwarf_info *info, Dwarf_Die *die, GString *name)
{
	append_scope(info, *die, name, 2);
}
