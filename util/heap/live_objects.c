// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A table laid out like the addresses themselves, so that it is as kind to the cache as the program
 * was. One hash table of all objects takes twice the time and twice the memory.
 */
#include "util/heap/live_objects.h"

/* No two objects start within the same so many bytes. */
#define GRAIN ((u64)8)
#define BLOCK_SIZE (64 * GRAIN)
#define REGION_BLOCKS 256
#define REGION_SIZE (REGION_BLOCKS * BLOCK_SIZE)
/* A region that empties is often used again, so they are freed in bulk. */
#define SPARE_REGIONS 256

/* A freed object keeps its slot, so a free moves nothing, nor does the next use of its address. */
struct block {
	u64 starts;		     /* a bit for each grain that a live object starts in */
	u64 slots;		     /* those, and some where one did */
	struct live_object *objects; /* one for each bit of @slots */
};

struct region {
	u64 number, count;
	struct block blocks[REGION_BLOCKS];
};

void live_objects_clear(struct live_objects *objects)
{
	g_clear_pointer(&objects->arrays, g_ptr_array_unref);
	g_clear_pointer(&objects->regions, g_hash_table_unref);
	g_clear_pointer(&objects->large, g_tree_destroy);
	*objects = (struct live_objects){};
}

static struct region *region_of(struct live_objects *objects, u64 address)
{
	u64 number = address / REGION_SIZE;
	struct region **recent = &objects->recent[number % G_N_ELEMENTS(objects->recent)];

	if (objects->regions && (!*recent || (*recent)->number != number))
		*recent = g_hash_table_lookup(objects->regions, GSIZE_TO_POINTER(number));
	return *recent;
}

static struct block *block_in(struct region *region, u64 address)
{
	return &region->blocks[address / BLOCK_SIZE % REGION_BLOCKS];
}

static u64 bit_of(u64 address)
{
	return BIT(address % BLOCK_SIZE / GRAIN);
}

/* Where the CPU may lack the instruction, __builtin_popcountll() is a call into libgcc. */
static size_t count_bits(u64 bits)
{
	bits -= bits >> 1 & 0x5555555555555555;
	bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333);
	return ((bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56;
}

static struct live_object *slot_of(const struct block *block, u64 bit)
{
	return &block->objects[count_bits(block->slots & (bit - 1))];
}

/* The last object of @address's block that starts in its grain or below. */
static struct live_object *last_in_block(struct live_objects *objects, u64 address)
{
	struct region *region = region_of(objects, address);
	struct block *block = region ? block_in(region, address) : NULL;
	u64 starts = block ? block->starts & (2 * bit_of(address) - 1) : 0;

	return starts ? slot_of(block, BIT(63 - __builtin_clzll(starts))) : NULL;
}

struct live_object *live_objects_at(struct live_objects *objects, u64 start)
{
	struct region *region = region_of(objects, start);
	struct block *block = region ? block_in(region, start) : NULL;

	return block && block->starts & bit_of(start) ? slot_of(block, bit_of(start)) : NULL;
}

void live_objects_prefetch(struct live_objects *objects, u64 start, bool is_second)
{
	struct region *region = region_of(objects, start);
	struct block *block = region ? block_in(region, start) : NULL;

	if (block && !is_second)
		__builtin_prefetch(block);
	else if (block && block->slots)
		__builtin_prefetch(slot_of(block, bit_of(start)));
}

static struct live_object *last_large(struct live_objects *objects, u64 address)
{
	GTreeNode *after = g_tree_upper_bound(objects->large, GSIZE_TO_POINTER(address));
	GTreeNode *node = after ? g_tree_node_previous(after) : g_tree_node_last(objects->large);

	return node ? live_objects_at(objects, GPOINTER_TO_SIZE(g_tree_node_key(node))) : NULL;
}

/* If objects overlap, because a free went unseen, only the one that starts nearest counts. */
struct live_object *live_objects_holding(struct live_objects *objects, u64 address)
{
	if (!objects->count)
		return NULL;
	struct live_object *object = last_in_block(objects, address);

	object = object ?: last_in_block(objects, address - address % BLOCK_SIZE - 1);
	object = object ?: last_large(objects, address);
	return object && address - object->address < object->size ? object : NULL;
}

static int compare_addresses(const void *a, const void *b)
{
	return (a > b) - (a < b);
}

static struct region *add_region(struct live_objects *objects, u64 address)
{
	struct region *region = g_new0(struct region, 1);

	if (!objects->regions) {
		objects->regions = g_hash_table_new_full(NULL, NULL, NULL, g_free);
		objects->arrays = g_ptr_array_new_with_free_func(g_free);
		objects->large = g_tree_new(compare_addresses);
	}
	region->number = address / REGION_SIZE;
	g_hash_table_insert(objects->regions, GSIZE_TO_POINTER(region->number), region);
	objects->empty_regions++;
	return region;
}

/* The array for @count objects has room for 4 << this many. */
static int order_of(size_t count)
{
	return count <= 4 ? 0 : 62 - __builtin_clzll(count - 1);
}

/* Move the block to the size of array that @count objects take. realloc() is too slow. */
static void refit(struct live_objects *objects, struct block *block, size_t old_count, size_t count)
{
	int old_order = order_of(old_count), order = order_of(count);
	struct live_object *old = block->objects;
	void **spare = &objects->spare_arrays[order];

	if (old_count && count && order == old_order)
		return;
	block->objects = count ? *spare : NULL;
	if (block->objects)
		memcpy(spare, block->objects, sizeof(*spare));
	else if (count)
		g_ptr_array_add(objects->arrays,
				block->objects = g_new(struct live_object, 4 << order));
	if (!old_count)
		return;
	if (count)
		memcpy(block->objects, old, MIN(old_count, count) * sizeof(*old));
	memcpy(old, &objects->spare_arrays[old_order], sizeof(*spare));
	objects->spare_arrays[old_order] = old;
}

static void drop_freed_slots(struct block *block)
{
	struct live_object *kept = block->objects;

	for (u64 rest = block->starts; rest; rest &= rest - 1)
		*kept++ = *slot_of(block, rest & -rest);
	block->slots = block->starts;
}

static void add_slot(struct live_objects *objects, struct block *block, u64 bit)
{
	size_t old_count = count_bits(block->slots), count = count_bits(block->starts);

	if (count < old_count)
		drop_freed_slots(block);
	refit(objects, block, old_count, count + 1);
	struct live_object *slot = slot_of(block, bit);

	if (bit < block->slots)
		memmove(slot + 1, slot, (block->objects + count - slot) * sizeof(*slot));
	block->slots |= bit;
}

void live_objects_add(struct live_objects *objects, const struct live_object *object)
{
	u64 address = object->address, bit = bit_of(address);
	struct region *region = region_of(objects, address) ?: add_region(objects, address);
	struct block *block = block_in(region, address);

	if (!(block->slots & bit))
		add_slot(objects, block, bit);
	*slot_of(block, bit) = *object;
	block->starts |= bit;
	objects->count++;
	objects->empty_regions -= !region->count++;
	if (object->size > BLOCK_SIZE)
		g_tree_insert(objects->large, GSIZE_TO_POINTER(address), NULL);
}

static gboolean is_empty(void *key, void *region, void *context)
{
	return !((const struct region *)region)->count;
}

void live_objects_remove(struct live_objects *objects, struct live_object *object)
{
	struct region *region = region_of(objects, object->address);
	struct block *block = block_in(region, object->address);

	if (object->size > BLOCK_SIZE)
		g_tree_remove(objects->large, GSIZE_TO_POINTER(object->address));
	block->starts &= ~bit_of(object->address);
	if (!block->starts) {
		refit(objects, block, count_bits(block->slots), 0);
		block->slots = 0;
	}
	objects->count--;
	objects->empty_regions += !--region->count;
	if (objects->empty_regions > SPARE_REGIONS + g_hash_table_size(objects->regions) / 2) {
		g_hash_table_foreach_remove(objects->regions, is_empty, NULL);
		memset(objects->recent, 0, sizeof(objects->recent));
		objects->empty_regions = 0;
	}
}

void live_objects_foreach(const struct live_objects *objects,
			  void (*visit)(const struct live_object *object, void *context),
			  void *context)
{
	GHashTableIter iterator;
	struct region *region;

	if (!objects->count)
		return;
	g_hash_table_iter_init(&iterator, objects->regions);
	while (g_hash_table_iter_next(&iterator, NULL, (void **)&region)) {
		for (struct block *block = region->blocks; block < region->blocks + REGION_BLOCKS;
		     block++) {
			for (u64 rest = block->starts; rest; rest &= rest - 1)
				visit(slot_of(block, rest & -rest), context);
		}
	}
}
