// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/report/line_map.h"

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

/* Show @percent in the bytes of @where, as @node's. Returns how many of them are in the line. */
static u64 paint_bytes(const struct layout_node *node, const struct layout_node *where,
		       double percent, u64 start, struct line_heat *heat)
{
	u64 first = MAX(where->offset, start), end = MIN(node_end(where), start + CACHE_LINE_SIZE);

	for (u64 offset = first; offset < end; offset++) {
		struct byte_heat *byte = &heat->bytes[offset - start];

		/* A hole in one arm of a union may be a member in another. The hottest shows. */
		if (!byte->node ||
		    (!layout_node_is_hole(node) &&
		     (layout_node_is_hole(byte->node) || node_heat(node) > node_heat(byte->node))))
			byte->node = node;
		byte->percent += percent;
	}
	return first < end ? end - first : 0;
}

/* The bytes between its alternatives stay cold, and a line counts it only if it holds them all. */
static void paint_scattered(const struct layout_node *choice, double percent, u64 start,
			    struct line_heat *heat)
{
	struct line_heat own = { 0 };

	/* Alternatives may overlap, as bit-fields do, but a byte gets the heat once. */
	for (guint i = 0; i < choice->alternatives->len; i++)
		paint_bytes(choice, choice->alternatives->pdata[i], 0, start, &own);
	for (u64 i = 0; i < CACHE_LINE_SIZE; i++) {
		if (own.bytes[i].node)
			paint_bytes(choice, &(struct layout_node){ .offset = start + i, .size = 1 },
				    percent, start, heat);
	}
	if (choice->offset >= start && node_end(choice) <= start + CACHE_LINE_SIZE)
		heat->percent += percent;
}

static void paint(const struct layout *layout, const struct layout_node *node, u64 start,
		  struct line_heat *heat)
{
	if (node->children && !is_array(node)) {
		for (guint i = 0; i < node->children->len; i++)
			paint(layout, node->children->pdata[i], start, heat);
		return;
	}
	if (MAX(node->offset, start) >= MIN(node_end(node), start + CACHE_LINE_SIZE))
		return;
	double percent = percent_of(node_heat(node), node_heat(layout->root));

	if (!layout_node_has_offset(node)) {
		paint_scattered(node, percent, start, heat);
		return;
	}
	u64 size = node_end(node) - node->offset;
	u64 access_size = is_array(node) ? type_size(type_element(node->member->type)) : size;
	double for_each_byte = percent / (double)size;
	u64 painted = paint_bytes(node, node, for_each_byte * (double)CLAMP(access_size, 1, size),
				  start, heat);

	heat->percent += for_each_byte * (double)painted;
}

static u64 painted_end(const struct layout_node *node)
{
	u64 end = node_end(node);

	for (guint i = node->children && !is_array(node) ? node->children->len : 0; i--;) {
		const struct layout_node *child = node->children->pdata[i];

		if (!child->alternatives)
			return MAX(end, painted_end(child));
		end = MAX(end, node_end(child));
	}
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
