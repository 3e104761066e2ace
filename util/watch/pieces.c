// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/watch/pieces.h"

#include <string.h>

#define MAX_LENGTH 8
/* Up to this many elements each get their own pieces, as they are often used very differently. */
#define SHORT_ARRAY 4
#define MAX_PIECES 8192

struct cutter {
	GArray *pieces;
	u64 size;		  /* of all that is to be cut */
	u32 longest;		  /* the type's alignment allows no more */
	struct watch_piece outer; /* the dimensions of the arrays that are being cut */
	u64 end;		  /* of the last piece; bit-fields share bytes */
};

static void add_piece(struct cutter *cutter, u64 offset, u32 length)
{
	struct watch_piece piece = cutter->outer;

	piece.offset = offset;
	piece.length = length;
	if (cutter->pieces->len < MAX_PIECES)
		g_array_append_val(cutter->pieces, piece);
}

static bool enter_array(struct cutter *cutter, u64 count, u64 stride)
{
	struct watch_piece *outer = &cutter->outer;

	if (count <= SHORT_ARRAY || outer->dimension_count == PIECE_MAX_DIMENSIONS)
		return false;
	outer->dimensions[outer->dimension_count++] = (struct piece_dimension){ count, stride };
	return true;
}

static void cut_bytes(struct cutter *cutter, u64 offset, u64 size)
{
	u64 end = offset + size;

	for (offset = MAX(offset, cutter->end); offset < end && cutter->pieces->len < MAX_PIECES;) {
		u32 length = cutter->longest;

		while (offset % length || length > end - offset)
			length /= 2;
		u64 count = length == cutter->longest ? (end - offset) / length : 1;
		bool is_long = enter_array(cutter, count, length);

		add_piece(cutter, offset, length);
		cutter->outer.dimension_count -= is_long;
		offset += is_long ? count * length : length;
	}
	cutter->end = MAX(cutter->end, end);
}

static void cut(struct cutter *cutter, struct type *type, u64 offset, u64 size)
{
	struct type *element = type_complete(type_element(type));
	size_t count;

	/* The arms of a union overlap, so it is watched as bytes and the code says which arm. */
	if (element->kind != TYPE_STRUCT || !element->size) {
		cut_bytes(cutter, offset, size);
		return;
	}
	const struct member *members = type_members(element, &count);
	u64 elements = size / element->size;
	bool is_long = enter_array(cutter, elements, element->size);
	u32 depth = cutter->outer.depth;

	cutter->outer.depth += size > MAX_LENGTH && size < cutter->size;
	for (u64 i = 0; i < (is_long ? 1 : elements) && cutter->pieces->len < MAX_PIECES; i++) {
		for (size_t j = 0; j < count; j++)
			cut(cutter, members[j].type, offset + i * element->size + members[j].offset,
			    members[j].size);
	}
	cutter->outer.depth = depth;
	cutter->outer.dimension_count -= is_long;
}

/* This looks inside base classes and anonymous members too, and adds to *@offset. */
static const struct member *find_member(struct type *type, const char *name, u64 *offset)
{
	struct type *record = type_complete(type_strip(type));
	size_t count = 0;
	const struct member *members = type_is_record(record) ? type_members(record, &count) : NULL;

	for (size_t i = 0; i < count; i++) {
		const struct member *found =
			members[i].name ? NULL : find_member(members[i].type, name, offset);

		if (found || !g_strcmp0(members[i].name, name)) {
			*offset += members[i].offset;
			return found ?: &members[i];
		}
	}
	return NULL;
}

GArray *pieces_of(struct type *type, const char *member)
{
	g_auto(GStrv) names = g_strsplit(member ?: "", ".", -1);
	struct cutter cutter = { .longest = CLAMP(type_alignment(type), 1, MAX_LENGTH) };
	u64 offset = 0, size = type_size(type);

	for (char **name = names; *name; name++) {
		const struct member *found = find_member(type, *name, &offset);

		if (!found)
			return NULL;
		type = found->type;
		size = found->size;
	}
	cutter.size = size;
	cutter.pieces = g_array_new(FALSE, FALSE, sizeof(struct watch_piece));
	cut(&cutter, type, offset, size);
	return cutter.pieces;
}

u64 piece_places(const struct watch_piece *piece)
{
	u64 places = 1;

	for (u32 i = 0; i < piece->dimension_count; i++)
		places *= piece->dimensions[i].count;
	return places;
}

u64 piece_offset_at(const struct watch_piece *piece, u64 number)
{
	u64 offset = piece->offset;

	for (u32 i = 0; i < piece->dimension_count; i++) {
		offset += number % piece->dimensions[i].count * piece->dimensions[i].stride;
		number /= piece->dimensions[i].count;
	}
	return offset;
}
