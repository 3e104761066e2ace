// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/report/hottest_records.h"

#include "util/base/error.h"
#include "util/base/log.h"
#include "util/report/layout.h"
#include "util/session/type_search.h"

GPtrArray *hottest_records(struct session *session, const struct histogram_order *order)
{
	GPtrArray *types = g_ptr_array_new();
	struct sort_keys keys = { 0 };

	sort_keys_parse(&keys, "type", NULL);
	g_autoptr(histogram_t) histogram = histogram_of_session(session, &keys);

	histogram_sort(histogram, order);
	for (guint i = 0; i < histogram->rows->len; i++) {
		const struct histogram_row *row = histogram->rows->pdata[i];
		struct type *type = row->values[0].type;

		if (type && type_is_record(type) && histogram_shows(histogram, row, order))
			g_ptr_array_add(types, type);
	}
	return types;
}

struct type *hottest_record_named(struct session *session, const char *name, GError **error)
{
	g_autoptr(GPtrArray) types = type_search(session, name, error);
	const struct metric *metric = metrics_at(&session->metrics, METRIC_INDEX_PERCENT);
	struct type *hottest = NULL;
	u64 most = 0, count = 0;

	for (guint i = 0; types && i < types->len; i++) {
		if (!type_is_record(types->pdata[i]))
			continue;
		g_autoptr(layout_t) layout = layout_create(session, types->pdata[i], metric);

		if (!count++ || layout->containers->totals[metric->counter] > most) {
			hottest = layout->type;
			most = layout->containers->totals[metric->counter];
		}
	}
	if (types && !count)
		error_set(error, "'%s' is no struct or union", name);
	if (count > 1)
		log_note("%" PRIu64 " types answer to '%s'; taking the hottest, %s", count, name,
			 type_name(hottest));
	return hottest;
}
