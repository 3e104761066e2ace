// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/advise/places.h"

/* No order of members brings an array longer than this into few lines. */
#define MAX_COMPACT_ARRAY 256

/* The steps of a path that hold whichever of its alternatives is true. */
static u32 certain_depth(const GArray *paths, const struct member_path *path)
{
	u32 depth = path->depth;

	for (guint i = 0; i < paths->len; i++) {
		const struct member_path *other = &g_array_index(paths, struct member_path, i);

		for (u32 j = 0; other->group == path->group && j < MIN(depth, other->depth); j++) {
			if (other->steps[j].member != path->steps[j].member &&
			    path->steps[j].record->kind == TYPE_UNION)
				depth = j + 1;
		}
	}
	return depth;
}

static struct place place_of_step(const struct type_span *span, const struct member_path *path,
				  u32 depth)
{
	const struct member_step *step = &path->steps[depth];
	const struct member *member = step->member;
	size_t count;
	struct place place = {
		.record = step->record,
		.member = member - type_members(step->record, &count),
		.has_start = !path->group && !span_is_choice(span),
		.distance = step->offset,
	};
	u64 start = step->offset, end = start + (span->width ?: 1);

	for (u32 i = depth; span->is_indexed && i < path->depth; i++) {
		const struct member *array = path->steps[i].member;

		if (type_strip(array->type)->kind != TYPE_ARRAY)
			continue;
		place.has_start = false;
		if (!array->size || array->size > MAX_COMPACT_ARRAY)
			return place;
		start = step->offset - MIN(step->offset, path->steps[i].offset) + array->offset;
		end = start + array->size;
		break;
	}
	start = MAX(start, member->offset);
	end = MIN(end, member->offset + member->size);
	if (start < end && end - member->offset <= UINT32_MAX) {
		place.offset = start - member->offset;
		place.width = end - start;
	}
	return place;
}

/* Whether each alternative to @path leads through @record, and through @member if one is given. */
static bool all_pass(const GArray *paths, const struct member_path *path, const struct type *record,
		     const struct member *member)
{
	for (guint i = 0; i < paths->len; i++) {
		const struct member_path *other = &g_array_index(paths, struct member_path, i);
		bool passes = other->group != path->group;

		for (u32 j = 0; !passes && j < other->depth; j++)
			passes = other->steps[j].record == record &&
				 (!member || other->steps[j].member == member);
		if (!passes)
			return false;
	}
	return true;
}

static void add_place(GArray *places, struct place place)
{
	for (guint i = 0; i < places->len; i++) {
		const struct place *other = &g_array_index(places, struct place, i);

		if (other->record == place.record && other->member == place.member)
			return;
		place.is_first &= other->record != place.record;
	}
	g_array_append_val(places, place);
}

static const struct member *leaf_of(const struct member_path *path)
{
	return path->steps[path->depth - 1].member;
}

/* A bit-field is loaded by the word, which may reach into a neighbour that is not wanted. */
static bool is_grazed(const struct type_span *span, const GArray *paths,
		      const struct member_path *path)
{
	bool has_bit_field = false;

	for (guint i = 0; i < paths->len; i++)
		has_bit_field |=
			leaf_of(&g_array_index(paths, struct member_path, i))->bit_size > 0;
	return has_bit_field && !leaf_of(path)->bit_size &&
	       path->group != g_array_index(paths, struct member_path, 0).group &&
	       place_of_step(span, path, path->depth - 1).width < leaf_of(path)->size;
}

GArray *span_places(const struct type_span *span)
{
	GArray *places = g_array_new(FALSE, FALSE, sizeof(struct place));
	g_autoptr(GArray) paths = span_members(span);

	for (guint i = 0; i < paths->len; i++) {
		const struct member_path *path = &g_array_index(paths, struct member_path, i);
		u32 certain = is_grazed(span, paths, path) ? 0 : certain_depth(paths, path);

		for (u32 depth = 0; depth < certain; depth++) {
			struct place place = place_of_step(span, path, depth);

			place.is_first = all_pass(paths, path, place.record, NULL);
			place.is_undecided =
				!all_pass(paths, path, place.record, path->steps[depth].member);
			add_place(places, place);
		}
	}
	return places;
}
