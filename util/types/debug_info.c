// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/types/debug_info.h"

#include "util/types/btf_info.h"
#include "util/types/dwarf_info.h"

void function_info_init(struct function_info *info)
{
	*info = (struct function_info){
		.ranges = g_array_new(FALSE, FALSE, sizeof(struct code_range)),
		.scopes = g_array_new(FALSE, FALSE, sizeof(struct scope)),
		.scope_ranges = g_array_new(FALSE, FALSE, sizeof(struct scope_range)),
		.variables = g_array_new(FALSE, FALSE, sizeof(struct variable)),
		.locations = g_array_new(FALSE, FALSE, sizeof(struct location)),
	};
}

void function_info_clear(struct function_info *info)
{
	g_array_set_size(info->ranges, 0);
	g_array_set_size(info->scopes, 0);
	g_array_set_size(info->scope_ranges, 0);
	g_array_set_size(info->variables, 0);
	g_array_set_size(info->locations, 0);
}

void function_info_deinit(struct function_info *info)
{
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

struct debug_info *debug_info_open(struct image *image, struct name_index *index)
{
	switch (image_state(image)) {
	case IMAGE_HAS_DWARF:
		return dwarf_info_open(image, index);
	case IMAGE_HAS_BTF:
		return btf_info_open(image);
	default:
		return NULL;
	}
}
