// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/report/hottest_records.h"

GPtrArray *hottest_records(struct session *session, const struct histogram_order *order)
{
	GPtrArray *types = g_ptr_array_new();
	struct sort_keys keys = { 0 };

	sort_keys_parse(&keys, "type", NULL);
	g_autoptr(histogram_t) histogram = histogram_of_session(session, &keys, NULL);

	histogram_sort(histogram, order);
	for (guint i = 0; i < histogram->rows->len; i++) {
		const struct histogram_row *row = histogram->rows->pdata[i];
		struct type *type = row->values[0].type;

		if (type && type_is_record(type) && histogram_shows(histogram, row, order))
			g_ptr_array_add(types, type);
	}
	return types;
}
