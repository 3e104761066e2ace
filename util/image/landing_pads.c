// SPDX-License-Identifier: GPL-2.0-or-later
/* Where exceptions land: the call-site tables in .gcc_except_table. */
#include <dwarf.h>

#include "util/base/sorted.h"
#include "util/image/frames.h"
#include "util/image/internal.h"
#include "util/image/leb128.h"

static void append_call_sites(struct image *image, const struct fde *frame, u64 start, u64 end,
			      GArray *edges)
{
	size_t size;
	const u8 *bytes = image_bytes(image, frame->exception_table, &size);
	struct cursor header = cursor_over(bytes, size);
	u64 bias = frame->exception_table - (uintptr_t)bytes;
	u8 encoding = cursor_u8(&header);
	u64 pads =
		encoding == DW_EH_PE_omit ? frame->start : cursor_encoded(&header, encoding, bias);

	if (cursor_u8(&header) != DW_EH_PE_omit)
		cursor_uleb(&header); /* the way to the table of types */
	encoding = cursor_u8(&header);
	size = cursor_uleb(&header);
	bytes = cursor_take(&header, size);
	if (header.overrun)
		return;
	for (struct cursor sites = cursor_over(bytes, size); cursor_left(&sites);) {
		struct hidden_edge edge = { .kind = EDGE_LANDING_PAD };

		edge.start = frame->start + cursor_encoded(&sites, encoding, bias);
		edge.end = edge.start + cursor_encoded(&sites, encoding, bias);
		u64 pad = cursor_encoded(&sites, encoding, bias);

		cursor_uleb(&sites); /* the action */
		edge.target = pads + pad;
		if (pad && !sites.overrun && edge.start >= start && edge.start < end &&
		    edge.start < edge.end && edge.end <= frame->end)
			g_array_append_val(edges, edge);
	}
}

void landing_pads_append(struct image *image, u64 start, u64 end, GArray *edges)
{
	const GArray *frames = image_frames(image);
	size_t rank = sorted_rank(frames, offsetof(struct fde, start), start);

	for (size_t i = rank ? rank - 1 : 0; i < frames->len; i++) {
		const struct fde *frame = &g_array_index(frames, struct fde, i);

		if (frame->start >= end)
			break;
		if (frame->exception_table && frame->end > start)
			append_call_sites(image, frame, start, end, edges);
	}
}
