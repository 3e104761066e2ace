// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/report/histogram.h"

static guint row_hash(const void *key)
{
	const struct histogram_row *row = key;

	return key_values_hash(row->values, row->key_count);
}

static gboolean row_equal(const void *left, const void *right)
{
	const struct histogram_row *a = left, *b = right;

	return !memcmp(a->values, b->values, a->key_count * sizeof(a->values[0]));
}

static void row_free(void *data)
{
	struct histogram_row *row = data;

	g_clear_pointer(&row->parts, g_ptr_array_unref);
	g_free(row->inclusive);
	g_free(row);
}

static size_t row_size(const struct histogram *histogram)
{
	return sizeof(struct histogram_row) + histogram->keys.count * sizeof(struct key_value);
}

struct histogram *histogram_create(struct session *session, const struct sort_keys *keys)
{
	struct histogram *histogram = g_new(struct histogram, 1);

	*histogram = (struct histogram){
		.session = session,
		.keys = *keys,
		.rows = g_ptr_array_new_with_free_func(row_free),
		.totals = counters_create(&session->metrics),
		.index = g_hash_table_new(row_hash, row_equal),
	};
	histogram->probe = g_malloc0(row_size(histogram));
	histogram->probe->key_count = keys->count;
	return histogram;
}

void histogram_destroy(struct histogram *histogram)
{
	if (!histogram)
		return;
	g_hash_table_unref(histogram->index);
	g_ptr_array_unref(histogram->rows);
	histogram_destroy(histogram->finer);
	g_free(histogram->totals);
	g_free(histogram->probe);
	g_free(histogram);
}

static void add_hit(const struct hit *hit, void *context)
{
	histogram_add(context, hit);
}

struct histogram *histogram_of_session(struct session *session, const struct sort_keys *keys)
{
	struct histogram *histogram = histogram_create(session, keys);

	session_visit(session, add_hit, histogram);
	return histogram;
}

void histogram_unweigh(void *context)
{
	struct histogram *histogram = context;

	counters_unweigh(histogram->totals);
	for (guint i = 0; i < histogram->rows->len; i++) {
		struct histogram_row *row = histogram->rows->pdata[i];

		counters_unweigh(row->counters);
		row->hottest_weight = 0;
	}
}

struct histogram_row *histogram_row_of(struct histogram *histogram, const struct hit *hit)
{
	struct key_value values[SORT_MAX_KEYS];

	for (u32 i = 0; i < histogram->keys.count; i++)
		values[i] = histogram->keys.at[i]->value(histogram->session, hit);
	return histogram_row(histogram, values);
}

struct histogram_row *histogram_add(struct histogram *histogram, const struct hit *hit)
{
	struct histogram_row *row = histogram_row_of(histogram, hit);

	histogram_charge(histogram, row, hit);
	return row;
}

struct histogram_row *histogram_row(struct histogram *histogram, const struct key_value *values)
{
	size_t size = row_size(histogram);

	memcpy(histogram->probe->values, values, histogram->keys.count * sizeof(*values));
	struct histogram_row *row = g_hash_table_lookup(histogram->index, histogram->probe);

	if (row)
		return row;
	row = g_malloc0(size + histogram->session->metrics.counter_count * sizeof(u64));
	memcpy(row, histogram->probe, size);
	row->counters = (u64 *)&row->values[row->key_count];
	g_hash_table_add(histogram->index, row);
	g_ptr_array_add(histogram->rows, row);
	return row;
}

static bool same_variable(const struct access *a, const struct access *b)
{
	return a == b || (!g_strcmp0(a->variable, b->variable) &&
			  !g_strcmp0(a->source_member, b->source_member));
}

static void offer_hottest(struct histogram_row *row, struct site *site, u64 weight)
{
	/* Only a scalar goes by its variable. */
	if (row->hottest && site && !row->has_other_variables && site->target.type &&
	    !type_is_record(site->target.type))
		row->has_other_variables =
			!same_variable(row->hottest->target.access, site->target.access);
	if (!row->hottest || weight > row->hottest_weight) {
		row->hottest = site;
		row->hottest_weight = weight;
	}
}

void histogram_charge(struct histogram *histogram, struct histogram_row *row, const struct hit *hit)
{
	const struct metrics *metrics = &histogram->session->metrics;

	counters_add_hit(metrics, row->counters, hit);
	counters_add_hit(metrics, histogram->totals, hit);
	offer_hottest(row, hit->site, hit_amount(metrics, hit, COUNTER_WEIGHT));
	row->ops |= BIT(site_op(hit->site));
}

void histogram_include(struct histogram *histogram, struct histogram_row *row,
		       const struct hit *hit, u64 serial)
{
	const struct metrics *metrics = &histogram->session->metrics;

	if (row->last_included == serial)
		return;
	row->last_included = serial;
	if (!row->inclusive)
		row->inclusive = counters_create(metrics);
	counters_add_hit(metrics, row->inclusive, hit);
}

struct histogram *histogram_group(struct histogram *finer, u32 key_count)
{
	const struct metrics *metrics = &finer->session->metrics;
	struct sort_keys keys = finer->keys;

	keys.count = key_count;
	struct histogram *histogram = histogram_create(finer->session, &keys);

	histogram->finer = finer;
	counters_add(metrics, histogram->totals, finer->totals);
	for (guint i = 0; i < finer->rows->len; i++) {
		struct histogram_row *part = finer->rows->pdata[i];
		struct histogram_row *row = histogram_row(histogram, part->values);

		if (!row->parts)
			row->parts = g_ptr_array_new();
		g_ptr_array_add(row->parts, part);
		counters_add(metrics, row->counters, part->counters);
		offer_hottest(row, part->hottest, part->hottest_weight);
		row->ops |= part->ops;
		row->has_other_variables |= part->has_other_variables;
	}
	return histogram;
}

bool histogram_order_by(struct histogram_order *order, const struct sort_keys *keys,
			const struct metrics *metrics, const char *column, GError **error)
{
	int key = column ? sort_keys_find(keys, column) : -1;

	order->key = key >= 0 ? keys->at[key] : NULL;
	order->is_by_name = !g_strcmp0(column, "name");
	order->metric = metrics_find(metrics, key >= 0 || order->is_by_name ? NULL : column, error);
	return order->metric;
}

static const u64 *ordering_counters(const struct histogram_row *row,
				    const struct histogram_order *order)
{
	return order->is_inclusive && row->inclusive ? row->inclusive : row->counters;
}

struct sorting {
	const struct metrics *metrics;
	const struct histogram_order *order;
	int key; /* the place of the order's key, or -1 */
};

static int compare_costs(const struct sorting *sorting, const struct metric *metric,
			 const struct histogram_row *a, const struct histogram_row *b)
{
	const u64 *left = ordering_counters(a, sorting->order);
	const u64 *right = ordering_counters(b, sorting->order);

	if (metric->kind != METRIC_MEAN)
		return (left[metric->counter] < right[metric->counter]) -
		       (left[metric->counter] > right[metric->counter]);
	double first = metric_value(sorting->metrics, metric, left);
	double second = metric_value(sorting->metrics, metric, right);

	return (first < second) - (first > second);
}

static int compare_keys(const struct histogram_row *a, const struct histogram_row *b)
{
	int result = 0;

	for (u32 i = 0; !result && i < a->key_count; i++)
		result = key_value_compare(&a->values[i], &b->values[i]);
	return result;
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct histogram_row *a = *(void *const *)left, *b = *(void *const *)right;
	const struct sorting *sorting = context;
	int result = sorting->order->is_by_name ? compare_keys(a, b) : 0;

	if (sorting->key >= 0)
		result = key_value_compare(&a->values[sorting->key], &b->values[sorting->key]);
	if (!result)
		result = compare_costs(sorting, sorting->order->metric, a, b);
	if (!result)
		result = compare_costs(sorting, metrics_at(sorting->metrics, METRIC_INDEX_PERCENT),
				       a, b);
	if (!result)
		result = compare_keys(a, b);
	return sorting->order->is_reversed ? -result : result;
}

void histogram_sort_rows(const struct histogram *histogram, GPtrArray *rows,
			 const struct histogram_order *order)
{
	struct sorting sorting = {
		.metrics = &histogram->session->metrics,
		.order = order,
		.key = order->key ? sort_keys_find(&histogram->keys, order->key->name) : -1,
	};

	g_ptr_array_sort_with_data(rows, compare_rows, &sorting);
	for (guint i = 0; histogram->finer && i < rows->len; i++)
		histogram_sort_rows(histogram->finer,
				    ((struct histogram_row *)rows->pdata[i])->parts, order);
}

void histogram_sort(struct histogram *histogram, const struct histogram_order *order)
{
	histogram_sort_rows(histogram, histogram->rows, order);
}

bool histogram_shows(const struct histogram *histogram, const struct histogram_row *row,
		     const struct histogram_order *order)
{
	return metric_share(&histogram->session->metrics, order->metric,
			    ordering_counters(row, order)) >= order->percent_limit;
}
