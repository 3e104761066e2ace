// SPDX-License-Identifier: GPL-2.0-or-later
/* An index of what one unit declares and defines. */
#include "util/types/dwarf_info.h"

enum language die_language(struct dwarf_info *info, struct die *die)
{
	struct die root;

	if (die->unit->index)
		return die->unit->index->language;
	if (!die_at(die->unit, die->unit->root, &root))
		return LANGUAGE_C;
	switch (die_number(&root, DW_AT_language, 0)) {
	case DW_LANG_C_plus_plus:
	case DW_LANG_C_plus_plus_03:
	case DW_LANG_C_plus_plus_11:
	case DW_LANG_C_plus_plus_14:
	case 0x2a: /* C++17 and C++20, which libdw 0.188 does not name */
	case 0x2b:
		return LANGUAGE_CXX;
	case DW_LANG_Rust:
		return LANGUAGE_RUST;
	case 0:
		/* dwz's partial units have no language but that of the units that import them. */
		return info->unit ? info->unit->language : info->usual_language;
	default:
		return LANGUAGE_C;
	}
}

static void index_function(struct unit *unit, struct die *die)
{
	for_each_range(range, die) {
		struct placed_die placed = { range.start, range.end, *die };

		if (placed.start < placed.end)
			g_array_append_val(unit->functions, placed);
	}
}

static void index_variable(struct unit *unit, struct die *die)
{
	struct placed_die placed = { .die = *die };
	bool is_thread_local;

	if (dwarf_static_address(die, &placed.start, &is_thread_local))
		g_array_append_val(is_thread_local ? unit->thread_locals : unit->variables, placed);
}

static void index_typedef(struct unit *unit, struct die *die)
{
	struct die target;

	if (die_reference(die, DW_AT_type, &target) && is_record_tag(die_tag(&target)) &&
	    !g_hash_table_contains(unit->typedefs, target.addr))
		g_hash_table_insert(unit->typedefs, (void *)target.addr, (void *)die->addr);
}

/* @is_local: inside a function or class, where names are not those of symbols or of plain types. */
static void index_children(struct unit *unit, struct die *parent, bool is_local, int depth)
{
	if (depth > DWARF_MAX_NESTING)
		return;
	for_each_child(child, parent) {
		int tag = die_tag(&child);

		switch (tag) {
		case DW_TAG_namespace:
			index_children(unit, &child, is_local, depth + 1);
			continue;
		case DW_TAG_subprogram:
			index_function(unit, &child);
			if (!is_local)
				g_ptr_array_add(unit->declared_functions, (void *)child.addr);
			break;
		case DW_TAG_variable:
			index_variable(unit, &child);
			if (!is_local || die_has(&child, DW_AT_external))
				g_ptr_array_add(unit->declared_variables, (void *)child.addr);
			continue;
		case DW_TAG_typedef:
			if (!is_local)
				index_typedef(unit, &child);
			continue;
		case DW_TAG_array_type:
			g_ptr_array_add(unit->records, (void *)child.addr);
			continue;
		case DW_TAG_lexical_block:
		case DW_TAG_inlined_subroutine:
			break;
		default:
			if (!is_record_tag(tag))
				continue;
			if (!is_local)
				g_ptr_array_add(unit->records, (void *)child.addr);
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

	g_ptr_array_set_size(unit->records, 0);
	g_ptr_array_set_size(unit->declared_variables, 0);
	g_ptr_array_set_size(unit->declared_functions, 0);
	g_clear_pointer(&unit->variable_names, g_hash_table_destroy);
	g_clear_pointer(&unit->aliases, g_hash_table_destroy);
	for (size_t i = 0; i < G_N_ELEMENTS(by_address); i++)
		g_array_set_size(by_address[i], 0);
	index_children(unit, &unit->die, false, 0);
	for (size_t i = 0; i < G_N_ELEMENTS(by_address); i++)
		placed_dies_sort(by_address[i]);
}

struct unit *dwarf_unit(struct dwarf_info *info, struct die *die)
{
	struct unit *unit = die->unit->index;

	if (unit)
		return unit;
	unit = g_new(struct unit, 1);
	*unit = (struct unit){
		.die = *die,
		.language = die_language(info, die),
		.functions = g_array_new(FALSE, FALSE, sizeof(struct placed_die)),
		.variables = g_array_new(FALSE, FALSE, sizeof(struct placed_die)),
		.thread_locals = g_array_new(FALSE, FALSE, sizeof(struct placed_die)),
		.records = g_ptr_array_new(),
		.declared_variables = g_ptr_array_new(),
		.declared_functions = g_ptr_array_new(),
		.typedefs = g_hash_table_new(NULL, NULL),
	};
	g_ptr_array_add(info->units, unit);
	die->unit->index = unit;
	die_at(die->unit, die->unit->root, &unit->die);
	index_unit(unit);
	return unit;
}

void dwarf_unit_destroy(void *pointer)
{
	struct unit *unit = pointer;

	g_array_unref(unit->functions);
	g_array_unref(unit->variables);
	g_array_unref(unit->thread_locals);
	g_ptr_array_unref(unit->records);
	g_ptr_array_unref(unit->declared_variables);
	g_ptr_array_unref(unit->declared_functions);
	g_clear_pointer(&unit->variable_names, g_hash_table_destroy);
	g_clear_pointer(&unit->function_names, g_hash_table_destroy);
	g_clear_pointer(&unit->aliases, g_hash_table_destroy);
	g_clear_pointer(&unit->tags, g_hash_table_destroy);
	g_hash_table_destroy(unit->typedefs);
	g_clear_pointer(&unit->containers, g_hash_table_destroy);
	g_clear_pointer(&unit->holdings, g_array_unref);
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

/* A later DIE completes an earlier one, as with an array that is declared without a size. */
static bool find_named(struct unit *unit, GHashTable **names, const GPtrArray *dies,
		       bool by_linkage, const char *name, struct die *die)
{
	if (!*names) {
		*names = g_hash_table_new(g_str_hash, g_str_equal);
		for (u32 i = 0; i < dies->len; i++) {
			die_at(unit->die.unit, dies->pdata[i], die);
			const char *own = by_linkage ? die_linkage_name(die) : die_name(die);

			if (own)
				g_hash_table_insert(*names, (void *)own, dies->pdata[i]);
		}
	}
	const u8 *addr = g_hash_table_lookup(*names, name);

	return addr && die_at(unit->die.unit, addr, die);
}

bool dwarf_unit_symbol(struct unit *unit, int tag, const char *name, struct die *die)
{
	bool is_variable = tag == DW_TAG_variable;

	return find_named(unit, is_variable ? &unit->variable_names : &unit->function_names,
			  is_variable ? unit->declared_variables : unit->declared_functions,
			  unit->language != LANGUAGE_C, name, die);
}

bool dwarf_unit_record(struct unit *unit, const char *name, struct die *die)
{
	return find_named(unit, &unit->tags, unit->records, false, name, die);
}

bool dwarf_unit_alias(struct unit *unit, struct image *image, u64 address, struct die *die)
{
	if (!unit->aliases) {
		unit->aliases = g_hash_table_new(NULL, NULL);
		for (u32 i = 0; i < unit->declared_variables->len; i++) {
			die_at(unit->die.unit, unit->declared_variables->pdata[i], die);
			const char *name =
				die_has(die, DW_AT_external) ? die_linkage_name(die) : NULL;
			const struct symbol *symbol = name ? image_symbol_named(image, name) : NULL;

			if (symbol)
				g_hash_table_insert(unit->aliases,
						    GSIZE_TO_POINTER(symbol->address),
						    (void *)die->addr);
		}
	}
	const u8 *addr = g_hash_table_lookup(unit->aliases, GSIZE_TO_POINTER(address));

	return addr && die_at(unit->die.unit, addr, die);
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
