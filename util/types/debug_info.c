// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/types/debug_info.h"

#include "util/types/type_source.h"

#include "util/types/btf_info.h"
#include "util/types/dwarf_info.h"

void function_info_init(struct function_info *info)
{
	*info = (struct function_info){
		.disputed_types = g_ptr_array_new(),
		.ranges = g_array_new(FALSE, FALSE, sizeof(struct code_range)),
		.scopes = g_array_new(FALSE, FALSE, sizeof(struct scope)),
		.scope_ranges = g_array_new(FALSE, FALSE, sizeof(struct scope_range)),
		.variables = g_array_new(FALSE, FALSE, sizeof(struct variable)),
		.locations = g_array_new(FALSE, FALSE, sizeof(struct location)),
	};
}

enum convention type_convention(struct type *prototype)
{
	if (prototype->source && prototype->source->ops->convention)
		return prototype->source->ops->convention(prototype);
	return CONVENTION_C;
}

void function_info_clear(struct function_info *info)
{
	info->convention = CONVENTION_C;
	info->folding = FOLDED_HARMLESSLY;
	g_ptr_array_set_size(info->disputed_types, 0);
	g_array_set_size(info->ranges, 0);
	g_array_set_size(info->scopes, 0);
	g_array_set_size(info->scope_ranges, 0);
	g_array_set_size(info->variables, 0);
	g_array_set_size(info->locations, 0);
}

void function_info_deinit(struct function_info *info)
{
	g_ptr_array_unref(info->disputed_types);
	g_array_unref(info->ranges);
	g_array_unref(info->scopes);
	g_array_unref(info->scope_ranges);
	g_array_unref(info->variables);
	g_array_unref(info->locations);
}

GHashTable *container_table_new(void)
{
	return g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
}

void container_table_add(GHashTable *table, struct type *inner, struct type *outer, u64 offset)
{
	struct container container = { outer, offset };
	GArray *list = g_hash_table_lookup(table, inner);

	if (!list) {
		list = g_array_new(FALSE, FALSE, sizeof(container));
		g_hash_table_insert(table, inner, list);
	}
	g_array_append_val(list, container);
}

struct debug_set {
	struct name_indexes *indexes;
	GHashTable *for_code, *for_types; /* struct image -> struct debug_info, or NULL */
};

static void close_debug_info(void *pointer)
{
	struct debug_info *debug = pointer;

	if (debug)
		debug->ops->close(debug);
}

struct debug_set *debug_set_create(struct name_indexes *indexes)
{
	struct debug_set *set = g_new(struct debug_set, 1);

	set->indexes = indexes;
	set->for_code = g_hash_table_new_full(NULL, NULL, NULL, close_debug_info);
	set->for_types = g_hash_table_new_full(NULL, NULL, NULL, close_debug_info);
	return set;
}

void debug_set_destroy(struct debug_set *set)
{
	g_hash_table_destroy(set->for_code);
	g_hash_table_destroy(set->for_types);
	g_free(set);
}

static struct debug_info *find_or_open(struct debug_set *set, GHashTable *open, struct image *image)
{
	void *known;

	if (g_hash_table_lookup_extended(open, image, NULL, &known))
		return known;
	struct debug_info *debug = NULL;

	if (image_state(image) == IMAGE_HAS_DWARF)
		debug = dwarf_info_open(image, name_index_of(set->indexes, image));
	else if (image_state(image) == IMAGE_HAS_BTF)
		debug = btf_info_open(image);
	if (debug)
		debug->set = set;
	g_hash_table_insert(open, image, debug);
	return debug;
}

struct debug_info *debug_set_get(struct debug_set *set, struct image *image)
{
	return find_or_open(set, set->for_code, image);
}

struct debug_info *debug_set_for_types(struct debug_set *set, struct image *image)
{
	return image_state(image) == IMAGE_HAS_DWARF ? find_or_open(set, set->for_types, image)
						     : NULL;
}
