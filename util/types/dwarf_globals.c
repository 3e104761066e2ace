// SPDX-License-Identifier: GPL-2.0-or-later
/* The types of global and thread-local variables, from the nearest unit that describes them. */
#include "util/image/demangle.h"
#include "util/types/dwarf_info.h"
#include "util/types/name_tables.h"

static bool describe_global(struct dwarf_info *info, struct die *die, u64 address,
			    struct global *global)
{
	*global = (struct global){ die_name(die), dwarf_type_of(info, die), address };
	return die_tag(die) == DW_TAG_variable && type_strip(global->type)->kind != TYPE_VOID;
}

static bool global_declared_here(struct dwarf_info *info, const char *name, u64 address,
				 struct global *global)
{
	struct die die;

	return dwarf_unit_symbol(info->unit, DW_TAG_variable, name, &die) &&
	       describe_global(info, &die, address, global);
}

/* As jiffies is for jiffies_64. The size tells an alias from a marker such as _sdata[]. */
static bool global_aliased_here(struct dwarf_info *info, const struct symbol *symbol,
				struct global *global)
{
	struct die die;

	return dwarf_unit_alias(info->unit, info->debug.image, symbol->address, &die) &&
	       describe_global(info, &die, symbol->address, global) &&
	       type_strip(global->type)->size == symbol->size;
}

static bool global_defined_in(struct dwarf_info *info, const struct unit *unit, u64 address,
			      struct global *global)
{
	struct placed_die *placed = placed_die_before(unit->variables, address);

	return placed && placed->start == address &&
	       describe_global(info, &placed->die, address, global);
}

static bool global_found_by_index(struct dwarf_info *info, const char *name, u64 address,
				  struct global *global)
{
	g_autofree char *scoped = demangle(name, false);
	g_autoptr(GArray) units = units_by_name(info->file, name, scoped);
	struct die root;

	if (!units->len)
		units_by_address(info->file, address, units);
	for (u32 i = 0; i < units->len; i++) {
		if (die_unit(&info->reader, g_array_index(units, u64, i), &root) &&
		    global_defined_in(info, dwarf_unit(info, &root), address, global))
			return true;
	}
	return false;
}

static bool global_defined_anywhere(struct dwarf_info *info, const struct symbol *symbol,
				    struct global *global)
{
	/* A suffix tells statics of one name apart. */
	g_autofree char *name = g_strndup(symbol->name, strcspn(symbol->name, "."));

	if (dwarf_is_large(info) && global_found_by_index(info, name, symbol->address, global))
		return true;
	g_autoptr(GArray) dies = dwarf_find_name(info, NAME_SYMBOL, name);

	for (u32 i = 0; i < dies->len; i++) {
		struct die *die = &g_array_index(dies, struct die, i);
		bool is_thread_local;
		u64 address;

		if (dwarf_static_address(die, &address, &is_thread_local) && !is_thread_local &&
		    address == symbol->address)
			return describe_global(info, die, address, global);
	}
	return false;
}

bool dwarf_find_global(struct debug_info *debug, const struct symbol *symbol, struct global *global)
{
	struct dwarf_info *info = dwarf_info_of(debug, debug);

	if (info->unit) {
		do {
			if (global_defined_in(info, info->unit, symbol->address, global) ||
			    global_declared_here(info, symbol->name, symbol->address, global) ||
			    (symbol->kind == SYMBOL_OBJECT && !symbol->is_local &&
			     global_aliased_here(info, symbol, global)))
				return true;
		} while (dwarf_unit_deepen(info->unit));
		/* What the compiler made up for itself is described nowhere. */
		if ((strchr(symbol->name, '.') && !strstr(symbol->name, ".lto_priv.")) ||
		    !dwarf_is_worth_searching(info, info->unit->die.unit, NAME_SYMBOL))
			return false;
	}
	return symbol->kind == SYMBOL_OBJECT && global_defined_anywhere(info, symbol, global);
}

/* On arm64 and in split DWARF, only the symbol table says where they are. */
static bool thread_local_declared_here(struct dwarf_info *info, u64 offset, struct global *global)
{
	const struct symbol *symbol;

	for (size_t i = 0; (symbol = image_thread_local_at(info->debug.image, offset, i)); i++) {
		if (global_declared_here(info, symbol->name, symbol->address, global))
			return true;
	}
	return false;
}

bool dwarf_find_thread_local(struct debug_info *debug, const char *name, u64 offset,
			     struct global *global)
{
	struct dwarf_info *info = dwarf_info_of(debug, debug);

	while (info->unit) {
		struct placed_die *placed = placed_die_before(info->unit->thread_locals, offset);

		if (!name && placed && describe_global(info, &placed->die, placed->start, global) &&
		    offset - placed->start < type_size(global->type))
			return true;
		if (name ? global_declared_here(info, name, 0, global)
			 : thread_local_declared_here(info, offset, global))
			return true;
		if (!dwarf_unit_deepen(info->unit))
			break;
	}
	if (name)
		return false;

	g_autoptr(GArray) dies = dwarf_find_name(info, NAME_THREAD_LOCAL, "");

	for (u32 i = 0; i < dies->len; i++) {
		struct die *die = &g_array_index(dies, struct die, i);
		bool is_thread_local;
		u64 start;

		if (dwarf_static_address(die, &start, &is_thread_local) && start <= offset &&
		    describe_global(info, die, start, global) &&
		    offset - start < type_size(global->type))
			return true;
	}
	return false;
}
