// SPDX-License-Identifier: GPL-2.0-or-later
/* Debug info from DWARF: the handle, and the look-ups of types. */
#include "util/types/dwarf_info.h"

#include "util/base/sorted.h"
#include "util/types/authorship.h"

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

static void find_local_structs(struct debug_info *debug, bool (*is_wanted)(const char *tag),
			       GPtrArray *types)
{
	struct dwarf_info *info = dwarf_info_of(debug, debug);
	struct die die;

	for (u32 i = 0; info->unit && i < info->unit->records->len; i++) {
		die_at(info->unit->die.unit, info->unit->records->pdata[i], &die);
		const char *tag = die_name(&die);

		if (tag && is_record_tag(die_tag(&die)) && is_wanted(tag))
			g_ptr_array_add(types, dwarf_type(info, &die));
	}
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
			break;
	}
	if (!is_record_tag(tag))
		return false;
	/* It may be a stand-in for a type that has a unit of its own. */
	die_reference(record, DW_AT_signature, record);
	return true;
}

/* A place where one record holds another. */
struct holding {
	u64 inner;		  /* the address of its DIE */
	const u8 *outer, *member; /* both NULL for an array */
};

static GArray *index_holdings(struct unit *unit)
{
	GArray *holdings = array_of(struct holding);

	for (u32 i = 0; i < unit->records->len; i++) {
		struct die outer, inner;

		die_at(unit->die.unit, unit->records->pdata[i], &outer);
		if (member_record(&outer, &inner))
			g_array_append_val(holdings, ((struct holding){ (uintptr_t)inner.addr }));
		for_each_child(member, &outer) {
			if (member_record(&member, &inner))
				g_array_append_val(holdings,
						   ((struct holding){ (uintptr_t)inner.addr,
								      outer.addr, member.addr }));
		}
	}
	return holdings;
}

static void add_containers(struct dwarf_info *info, struct unit *unit, struct type *inner)
{
	for (u32 i = 0; i < unit->holdings->len; i++) {
		const struct holding *holding = &g_array_index(unit->holdings, struct holding, i);
		struct die outer, member;

		if (holding->inner != (uintptr_t)inner->origin[0])
			continue;
		if (die_at(unit->die.unit, holding->outer, &outer) &&
		    die_at(unit->die.unit, holding->member, &member))
			container_table_add(unit->containers, inner, dwarf_type(info, &outer),
					    die_number(&member, DW_AT_data_member_location, 0));
		else
			container_table_add(unit->containers, inner, NULL, 0);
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

	if (!unit->containers) {
		unit->containers = container_table_new();
		unit->holdings = index_holdings(unit);
	}
	if (!g_hash_table_contains(unit->containers, inner))
		add_containers(info, unit, inner);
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
	g_autoptr(GArray) dies = dwarf_find_records(info, without_scope(name));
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
	g_hash_table_destroy(info->classes);
	g_hash_table_destroy(info->foreign_types);
	g_clear_pointer(&info->companions, g_ptr_array_unref);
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
	.global = dwarf_find_global,
	.thread_local = dwarf_find_thread_local,
	.cfa = find_cfa,
	.local_struct = find_local_struct,
	.local_structs = find_local_structs,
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
		.classes = g_hash_table_new(g_str_hash, g_str_equal),
		.foreign_types = g_hash_table_new(g_str_hash, g_str_equal),
		.unit_dies = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die)),
		.callees = g_array_new(FALSE, FALSE, sizeof(struct placed_die)),
	};
	die_reader_init(&info->reader, file);
	type_source_init(&info->source, &dwarf_type_ops);
	info->source.is_runtime = image_is_runtime(image);
	info->source.is_all_own = image_kind(image) != IMAGE_USER;
	return &info->debug;
}
