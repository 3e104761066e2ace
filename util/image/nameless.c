// SPDX-License-Identifier: GPL-2.0-or-later
/* Functions whose symbols were stripped. Their call frame information still says where they lie. */
#include "util/base/sorted.h"
#include "util/image/frames.h"
#include "util/image/internal.h"

static void load_nameless(struct image *image)
{
	const GArray *frames = image_frames(image);
	size_t count, next = 0;
	const struct symbol *named = image_symbols(image, &count);

	image->nameless = array_of(struct symbol);
	for (guint i = 0; i < frames->len; i++) {
		const struct fde *frame = &g_array_index(frames, struct fde, i);
		struct symbol symbol = { "", frame->start, frame->end - frame->start,
					 SYMBOL_FUNCTION, true };
		size_t size;

		while (next < count && named[next].address + named[next].size <= frame->start)
			next++;
		/* One FDE covers the whole PLT, whose stubs have names. */
		if ((next == count || named[next].address >= frame->end) &&
		    image_bytes(image, symbol.address, &size) && symbol.size <= size)
			g_array_append_val(image->nameless, symbol);
	}
}

const struct symbol *image_extent_at(struct image *image, u64 address)
{
	const struct symbol *symbol = image_symbol_at(image, address);

	if (symbol || image->kind != IMAGE_USER || image->is_refused || !image->binary)
		return symbol;
	image_once(image, &image->nameless_once, load_nameless);
	symbol = last_up_to(image->nameless, struct symbol, address, address);
	return symbol && address - symbol->address < symbol->size ? symbol : NULL;
}
