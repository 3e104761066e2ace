// SPDX-License-Identifier: GPL-2.0-or-later
/* Debug info from DWARF: the handle, and the look-ups of globals and of types. */
#include "util/types/dwarf_info.h"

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

static bool global_defined_here(struct dwarf_info *info, u64 address, struct global *global)
{
	struct placed_die *placed = placed_die_before(info->unit->variables, address);

	return placed && placed->start == address &&
	       describe_global(info, &placed->die, address, global);
}

static bool global_defined_anywhere(struct dwarf_info *info, const struct symbol *symbol,
				    struct global *global)
{
	/* A suffix tells statics of one name apart. */
	g_autofree char *name = g_strndup(symbol->name, strcspn(symbol->name, "."));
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

static bool find_global(struct debug_info *debug, const struct symbol *symbol,
			struct global *global)
{
	struct dwarf_info *info = dwarf_info_of(debug, debug);

	if (info->unit) {
		do {
			if (global_defined_here(info, symbol->address, global) ||
			    global_declared_here(info, symbol->name, symbol->address, global) ||
			    (symbol->kind == SYMBOL_OBJECT && !symbol->is_local &&
			     global_aliased_here(info, symbol, global)))
				return true;
		} while (dwarf_unit_deepen(info->unit));
		/* What the compiler made up for itself is described nowhere. */
		if ((strchr(symbol->name, '.') && !strstr(symbol->name, ".lto_priv.")) ||
		    !dwarf_is_worth_searching(info, info->unit->die.unit))
			return false;
	}
	return symbol->kind == SYMBOL_OBJECT && global_defined_anywhere(info, symbol, global);
}

static bool find_thread_local(struct debug_info *debug, const char *name, u64 offset,
			      struct global *global)
{
	struct dwarf_info *info = dwarf_info_of(debug, debug);
	/* On arm64 and in split DWARF, only the symbol table says where they are. */
	const struct symbol *symbol = name ? NULL : image_thread_local_at(debug->image, offset);

	while (info->unit) {
		struct placed_die *placed = placed_die_before(info->unit->thread_locals, offset);

		if (!name && placed && describe_global(info, &placed->die, placed->start, global) &&
		    offset - placed->start < type_size(global->type))
			return true;
		if ((name || symbol) && global_declared_here(info, name ?: symbol->name,
							     name ? 0 : symbol->address, global))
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

static bool find_cfa(struct debug_info *debug, u64 address, u64 *reg, s64 *offset)
{
	return dwarf_file_cfa(dwarf_info_of(debug, debug)->file, address, reg, offset);
}

static struct type *find_local_struct(struct debug_info *debug, const char *tag)
{
	struct dwarf_info *info = dwarf_info_of(debug, debug);
	struct die die;

	return info->unit && dwarf_unit_record(info->unit, tag, &die) ? dwarf_type(info, &die)
								      : NULL;
}

/* The record that a member is or an array is of, without loading either. */
static bool member_record(struct die *member, struct die *record)
{
	int tag = die_tag(member);

	if (tag != DW_TAG_member && tag != DW_TAG_inheritance && tag != DW_TAG_array_type)
		return false;
	*record = *member;
	for (int i = 0; i < DWARF_MAX_NESTING && die_reference(record, DW_AT_type, record); i++) {
		tag = die_tag(record);
		if (tag != DW_TAG_typedef && tag != DW_TAG_const_type &&
		    tag != DW_TAG_volatile_type)
			return is_record_tag(tag);
	}
	return false;
}

static void index_containers(struct dwarf_info *info, struct unit *unit)
{
	unit->containers = container_table_new();
	for (u32 i = 0; i < unit->records->len; i++) {
		struct die record, *outer = &record, inner;

		die_at(unit->die.unit, unit->records->pdata[i], outer);

		if (member_record(outer, &inner))
			container_table_add(unit->containers, dwarf_type(info, &inner), NULL, 0);
		for_each_child(member, outer) {
			if (member_record(&member, &inner))
				container_table_add(
					unit->containers, dwarf_type(info, &inner),
					dwarf_type(info, outer),
					die_number(&member, DW_AT_data_member_location, 0));
		}
	}
}

static const GArray *find_containers(struct debug_info *debug, struct type *inner)
{
	struct dwarf_info *info = dwarf_info_of(debug, debug);
	struct die die;

	if (inner->source != &info->source || !dwarf_type_die(inner, &die))
		return NULL;
	/* With LTO the function's own unit has no types. */
	struct unit *unit = dwarf_unit(info, &die);

	if (!unit->containers)
		index_containers(info, unit);
	return g_hash_table_lookup(unit->containers, inner);
}

static bool is_of_this_unit(struct debug_info *debug, struct type *type)
{
	struct dwarf_info *info = dwarf_info_of(debug, debug);
	struct die die;

	return info->unit && type->source == &info->source && dwarf_type_die(type, &die) &&
	       die.unit == info->unit->die.unit;
}

/* "point" in "struct point" and "Box<a::b>" in "geo::Box<a::b>". */
static const char *without_scope(const char *name)
{
	for (const char *at = name; *at && *at != '<'; at++) {
		if (*at == ':' || *at == ' ')
			name = at + 1;
	}
	return name;
}

static void find_types(struct debug_info *debug, const char *name, GPtrArray *types)
{
	struct dwarf_info *info = dwarf_info_of(debug, debug);
	g_autoptr(GArray) dies = dwarf_find_name(info, NAME_RECORD, without_scope(name));
	g_autoptr(GArray) typedefs = dwarf_find_name(info, NAME_TYPEDEF, without_scope(name));

	g_array_append_vals(dies, typedefs->data, typedefs->len);

	for (u32 i = 0; i < dies->len; i++) {
		struct type *named = dwarf_type(info, &g_array_index(dies, struct die, i));
		struct type *type = type_complete(type_strip(named));

		if (type_is_record(type) && !type->is_declaration &&
		    g_str_has_suffix(type_name(named), name))
			g_ptr_array_add(types, type);
	}
}

static void close_info(struct debug_info *debug)
{
	struct dwarf_info *info = dwarf_info_of(debug, debug);

	g_ptr_array_unref(info->units);
	die_reader_deinit(&info->reader);
	g_hash_table_destroy(info->children);
	g_hash_table_destroy(info->signatures);
	g_array_unref(info->unit_dies);
	g_array_unref(info->callees);
	type_source_deinit(&info->source);
	dwarf_file_close(info->file);
	g_free(info);
}

static const struct debug_info_ops dwarf_ops = {
	.close = close_info,
	.function = dwarf_describe_function,
	.signature = dwarf_signature,
	.global = find_global,
	.thread_local = find_thread_local,
	.cfa = find_cfa,
	.local_struct = find_local_struct,
	.containers = find_containers,
	.is_of_this_unit = is_of_this_unit,
	.find_types = find_types,
};

struct debug_info *dwarf_info_open(struct image *image, struct name_index *names)
{
	struct dwarf_file *file = dwarf_file_open(image);

	if (!file)
		return NULL;
	struct dwarf_info *info = g_new(struct dwarf_info, 1);

	*info = (struct dwarf_info){
		.debug = { &dwarf_ops, image },
		.file = file,
		.names = names,
		.units = g_ptr_array_new_with_free_func(dwarf_unit_destroy),
		.children = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
		.signatures = g_hash_table_new(NULL, NULL),
		.unit_dies = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die)),
		.callees = g_array_new(FALSE, FALSE, sizeof(struct placed_die)),
	};
	die_reader_init(&info->reader);
	type_source_init(&info->source, &dwarf_type_ops);
	return &info->debug;
}
