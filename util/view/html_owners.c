// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/view/cells.h"
#include "util/view/html_data.h"
#include "util/view/owner_view.h"

#define MAX_PARTS 6

/* The place of @type among the page's @types, or null. */
static json_t *type_index(GPtrArray *types, struct type *type)
{
	guint index;

	return type && g_ptr_array_find(types, type, &index) ? json_integer(index) : json_null();
}

static json_t *html_part(const struct owner_part *part, double whole, GPtrArray *types)
{
	g_autoptr(table_t) strings = table_create();
	g_autofree char *name = owner_part_name(part);

	return json_pack(
		"{sf ss so so}", "share", percent_of((double)part->weight, whole), "op",
		cell_of_ops(strings, part->ops).text, "name", json_printable(name), "type",
		type_index(types, part->aspect == ASPECT_TYPES ? part->target->type : NULL));
}

static json_t *html_holder(const struct owner_use *use, GPtrArray *types)
{
	struct type *record = use->target ? use->target->owner.record : NULL;

	if (!record || !g_ptr_array_find(types, record, NULL))
		return json_null();
	return json_pack("{so so}", "name", json_printable(type_display_name(record)), "type",
			 type_index(types, record));
}

json_t *html_owner(struct histogram *uses, const struct key_value *values,
		   const struct metric *metric, GPtrArray *types)
{
	struct owner_use use = owner_use_of(uses, values, metric);
	json_t *aspects = json_array();

	for (int aspect = 0; aspect < ASPECT_COUNT; aspect++) {
		g_autoptr(GArray) parts = owner_parts(uses, values, metric, aspect);
		guint shown = MIN(parts->len, MAX_PARTS);
		json_t *list = json_array();

		for (guint i = 0; i < shown; i++)
			json_array_append_new(list,
					      html_part(&g_array_index(parts, struct owner_part, i),
							(double)use.weight, types));
		json_array_append_new(aspects,
				      json_pack("{ss so si}", "title", owner_aspect_name(aspect),
						"parts", list, "rest", (int)(parts->len - shown)));
	}
	return json_pack("{so so}", "holder", html_holder(&use, types), "aspects", aspects);
}
