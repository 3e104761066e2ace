// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/view/namesakes.h"

#include "util/session/display_name.h"

struct namesakes {
	GHashTable *by_name; /* -> GPtrArray of struct type */
};

struct namesakes *namesakes_create(void)
{
	struct namesakes *namesakes = g_new(struct namesakes, 1);

	namesakes->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
						   (GDestroyNotify)g_ptr_array_unref);
	return namesakes;
}

void namesakes_destroy(struct namesakes *namesakes)
{
	if (namesakes)
		g_hash_table_unref(namesakes->by_name);
	g_free(namesakes);
}

void namesakes_add(struct namesakes *namesakes, struct type *type)
{
	if (!type || !type_is_record(type))
		return;
	GPtrArray *types = g_hash_table_lookup(namesakes->by_name, type_display_name(type));

	if (!types) {
		types = g_ptr_array_new();
		g_hash_table_insert(namesakes->by_name, (char *)type_display_name(type), types);
	}
	if (!g_ptr_array_find(types, type, NULL))
		g_ptr_array_add(types, type);
}

static char *origin_of(struct type *type)
{
	const char *path;
	int line;

	if (!type_location(type, &path, &line))
		return g_strdup_printf("%" PRIu64 " bytes", type->size);
	g_autofree char *file = g_path_get_basename(path);

	return g_strdup_printf("%s:%d", file, line);
}

char *namesakes_mark(const struct namesakes *namesakes, struct type *type, const char *text)
{
	const GPtrArray *types =
		type ? g_hash_table_lookup(namesakes->by_name, type_display_name(type)) : NULL;
	u32 number = 1;

	if (!types || types->len < 2)
		return g_strdup(text);
	g_autofree char *origin = origin_of(type);

	/* Two builds of one definition have the same origin too. */
	for (guint i = 0; i < types->len && types->pdata[i] != type; i++) {
		g_autofree char *other = origin_of(types->pdata[i]);

		number += g_str_equal(origin, other);
	}
	return number > 1 ? g_strdup_printf("%s [%s, no. %u]", text, origin, number)
			  : g_strdup_printf("%s [%s]", text, origin);
}
