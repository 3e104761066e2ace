// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/types/type_table.h"

struct type_table {
	GHashTable *by_id;
};

struct type_table *type_table_create(void)
{
	struct type_table *table = g_new(struct type_table, 1);

	table->by_id = g_hash_table_new(g_int64_hash, g_int64_equal);
	return table;
}

void type_table_destroy(struct type_table *table)
{
	if (!table)
		return;
	g_hash_table_destroy(table->by_id);
	g_free(table);
}

struct type *type_table_intern(struct type_table *table, struct type *type)
{
	u64 id = type_id(type);
	struct type *known = g_hash_table_lookup(table->by_id, &id);

	if (!known)
		g_hash_table_insert(table->by_id, &type->id, type);
	return known ?: type;
}
