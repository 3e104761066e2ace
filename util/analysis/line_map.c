// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/analysis/line_map.h"

static double node_heat(const struct layout_node *node)
{
	return node->load_heat + node->store_heat;
}

/* A flexible array with samples gets one byte to show them in. */
static u64 node_end(const struct layout_node *node)
{
	return node->offset + (node->size ?: node_heat(node) > 0);
}

static bool is_array(const struct layout_node *node)
{
	return node->member && type_strip(node->member->type)->kind == TYPE_ARRAY;
}

static void paint(const struct layout *layout, const struct layout_node *node, u64 start,
		  struct line_heat *heat)
{
	u64 first = MAX(node->offset, start), end = MIN(node_end(node), start + CACHE_LINE_SIZE);

	if (node->children && !is_array(node)) {
		for (guint i = 0; i < node->children->len; i++)
			paint(layout, node->children->pdata[i], start, heat);
		return;
	}
	if (first >= end)
		return;
	u64 size = node_end(node) - node->offset;
	u64 access_size = is_array(node) ? type_size(type_element(node->member->type)) : size;
	double for_each_byte = percent_of(node_heat(node), node_heat(layout->root)) / (double)size;

	for (u64 offset = first; offset < end; offset++) {
		struct byte_heat *byte = &heat->bytes[offset - start];

		/* A hole in one arm of a union may be a member in another. The hottest arm shows.
		 */
		if (!byte->node || (node->member && (!byte->node->member ||
						     node_heat(node) > node_heat(byte->node))))
			byte->node = node;
		byte->percent += for_each_byte * (double)CLAMP(access_size, 1, size);
		heat->percent += for_each_byte;
	}
}

static u64 painted_end(const struct layout_node *node)
{
	u64 end = node_end(node);

	if (node->children && node->children->len && !is_array(node))
		end = MAX(end, painted_end(node->children->pdata[node->children->len - 1]));
	return end;
}

u64 line_map_count(const struct layout *layout)
{
	return (painted_end(layout->root) + CACHE_LINE_SIZE - 1) / CACHE_LINE_SIZE;
}

void line_map_read(const struct layout *layout, u64 line, struct line_heat *heat)
{
	*heat = (struct line_heat){ 0 };
	paint(layout, layout->root, line * CACHE_LINE_SIZE, heat);
}
