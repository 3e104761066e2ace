// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/image/companions.h"

#include "util/image/internal.h"

struct load_order {
	struct load_order *before;
	struct image *image;
};

static guint hash_order(const void *key)
{
	const struct load_order *order = key;

	return g_direct_hash(order->before) * 31 + order->image->index;
}

static gboolean is_same_order(const void *left, const void *right)
{
	const struct load_order *a = left, *b = right;

	return a->before == b->before && a->image == b->image;
}

GHashTable *load_order_table_new(void)
{
	return g_hash_table_new_full(hash_order, is_same_order, g_free, NULL);
}

static bool has_loaded(const struct load_order *order, const struct image *image)
{
	while (order && order->image != image)
		order = order->before;
	return order;
}

struct load_order *load_order_add(struct load_order *before, struct image *image)
{
	struct load_order key = { before, image };
	struct load_order *order = g_hash_table_lookup(image->set->load_orders, &key);

	if (order || image->is_generated || has_loaded(before, image))
		return order ?: before;
	order = g_memdup2(&key, sizeof(key));
	g_hash_table_add(image->set->load_orders, order);
	image->was_mapped = true;
	return order;
}

GPtrArray *image_companions(struct image *image)
{
	const GPtrArray *images = image->set->images;
	g_autofree bool *is_companion = g_new0(bool, images->len);
	GPtrArray *companions = g_ptr_array_new();
	GHashTableIter orders;
	void *key;

	g_hash_table_iter_init(&orders, image->set->load_orders);
	while (g_hash_table_iter_next(&orders, &key, NULL)) {
		if (!has_loaded(key, image))
			continue;
		for (const struct load_order *order = key; order; order = order->before)
			is_companion[order->image->index] = true;
	}
	for (size_t i = 0; image->kind == IMAGE_USER && i < images->len; i++) {
		struct image *other = images->pdata[i];

		if (other != image && other->kind == IMAGE_USER && !other->is_generated &&
		    (is_companion[i] || (!image->was_mapped && !other->was_mapped)))
			g_ptr_array_add(companions, other);
	}
	return companions;
}
