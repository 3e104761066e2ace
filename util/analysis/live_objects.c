// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Allocators hand out neighbours in turn. Keeping the objects of each block of addresses together
 * saves most of the cache misses that one hash table of them all would have.
 */
#include "util/analysis/live_objects.h"

#define BLOCK_SIZE 1024
/* A block that empties is soon used again, so they are freed in bulk. */
#define SPARE_BLOCKS 1024

struct block {
	u32 count, capacity;
	struct live_object objects[]; /* by address */
};

void live_objects_clear(struct live_objects *objects)
{
	g_clear_pointer(&objects->blocks, g_hash_table_unref);
	g_clear_pointer(&objects->large, g_tree_destroy);
	*objects = (struct live_objects){};
}

static void *key_of(u64 address)
{
	return GSIZE_TO_POINTER(address / BLOCK_SIZE);
}

static struct block *block_of(const struct live_objects *objects, u64 address)
{
	return objects->blocks ? g_hash_table_lookup(objects->blocks, key_of(address)) : NULL;
}

/* How many of the block's objects start at or below @address. */
static u32 count_up_to(const struct block *block, u64 address)
{
	u32 count = block->count;

	while (count && block->objects[count - 1].address > address)
		count--;
	return count;
}

static struct live_object *last_in(struct block *block, u64 address)
{
	u32 count = block ? count_up_to(block, address) : 0;

	return count ? &block->objects[count - 1] : NULL;
}

struct live_object *live_objects_at(const struct live_objects *objects, u64 start)
{
	struct live_object *object = last_in(block_of(objects, start), start);

	return object && object->address == start ? object : NULL;
}

static struct live_object *last_large(const struct live_objects *objects, u64 address)
{
	GTreeNode *after = g_tree_upper_bound(objects->large, GSIZE_TO_POINTER(address));
	GTreeNode *node = after ? g_tree_node_previous(after) : g_tree_node_last(objects->large);

	return node ? live_objects_at(objects, GPOINTER_TO_SIZE(g_tree_node_key(node))) : NULL;
}

/* If objects overlap, because a free went unseen, only the one that starts nearest counts. */
struct live_object *live_objects_holding(const struct live_objects *objects, u64 address)
{
	if (!objects->count)
		return NULL;
	struct live_object *object = last_in(block_of(objects, address), address);

	object = object ?: last_in(block_of(objects, address - BLOCK_SIZE), address);
	object = object ?: last_large(objects, address);
	return object && address - object->address < object->size ? object : NULL;
}

static int compare_addresses(const void *a, const void *b)
{
	return (a > b) - (a < b);
}

/* The block for @address, with room for one more. */
static struct block *make_room(struct live_objects *objects, u64 address)
{
	struct block *old = block_of(objects, address);
	u32 count = old ? old->count : 0, capacity = count + count / 2 + 2;

	objects->empty_blocks -= old && !count;
	if (old && count < old->capacity)
		return old;
	struct block *block = g_malloc(sizeof(*block) + capacity * sizeof(*block->objects));

	*block = (struct block){ count, capacity };
	if (old)
		memcpy(block->objects, old->objects, count * sizeof(*block->objects));
	g_hash_table_insert(objects->blocks, key_of(address), block);
	return block;
}

void live_objects_add(struct live_objects *objects, const struct live_object *object)
{
	if (!objects->blocks) {
		objects->blocks = g_hash_table_new_full(NULL, NULL, NULL, g_free);
		objects->large = g_tree_new(compare_addresses);
	}
	struct block *block = make_room(objects, object->address);
	struct live_object *place = block->objects + count_up_to(block, object->address);

	memmove(place + 1, place, (block->objects + block->count++ - place) * sizeof(*place));
	*place = *object;
	objects->count++;
	if (object->size > BLOCK_SIZE)
		g_tree_insert(objects->large, GSIZE_TO_POINTER(object->address), NULL);
}

static gboolean is_empty(void *key, void *block, void *context)
{
	return !((const struct block *)block)->count;
}

void live_objects_remove(struct live_objects *objects, struct live_object *object)
{
	struct block *block = block_of(objects, object->address);

	if (object->size > BLOCK_SIZE)
		g_tree_remove(objects->large, GSIZE_TO_POINTER(object->address));
	memmove(object, object + 1, (block->objects + --block->count - object) * sizeof(*object));
	objects->count--;
	objects->empty_blocks += !block->count;
	if (objects->empty_blocks > SPARE_BLOCKS + g_hash_table_size(objects->blocks) / 2) {
		g_hash_table_foreach_remove(objects->blocks, is_empty, NULL);
		objects->empty_blocks = 0;
	}
}

void live_objects_foreach(const struct live_objects *objects,
			  void (*visit)(const struct live_object *object, void *context),
			  void *context)
{
	GHashTableIter iterator;
	struct block *block;

	if (!objects->count)
		return;
	g_hash_table_iter_init(&iterator, objects->blocks);
	while (g_hash_table_iter_next(&iterator, NULL, (void **)&block)) {
		for (u32 i = 0; i < block->count; i++)
			visit(&block->objects[i], context);
	}
}
