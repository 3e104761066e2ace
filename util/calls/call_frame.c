// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/calls/call_frame.h"

#include "util/base/hash.h"
#include "util/image/demangle.h"

struct code_point {
	struct image *image;
	u64 address;
	const char *name;
	bool is_anywhere; /* in the function that starts at @address */

	struct call_frame *frames;
	u32 frame_count, number;
};

struct code_points {
	struct session *session;
	GHashTable *set;
	GPtrArray *list;
	u32 frame_count;
};

static guint point_hash(const void *key)
{
	const struct code_point *point = key;

	return hash_mix((uintptr_t)point->image << 16, point->address);
}

static gboolean point_equal(const void *left, const void *right)
{
	const struct code_point *a = left, *b = right;

	return a->address == b->address && a->image == b->image && a->name == b->name &&
	       a->is_anywhere == b->is_anywhere;
}

static void point_free(void *data)
{
	struct code_point *point = data;

	g_free(point->frames);
	g_free(point);
}

struct code_points *code_points_create(struct session *session)
{
	struct code_points *points = g_new(struct code_points, 1);

	*points = (struct code_points){ session, g_hash_table_new(point_hash, point_equal),
					g_ptr_array_new_with_free_func(point_free) };
	return points;
}

void code_points_destroy(struct code_points *points)
{
	g_hash_table_unref(points->set);
	g_ptr_array_unref(points->list);
	g_free(points);
}

static struct code_point *intern(struct code_points *points, struct code_point key)
{
	struct code_point *point = g_hash_table_lookup(points->set, &key);

	if (!point) {
		key.number = points->list->len;
		point = g_memdup2(&key, sizeof(key));
		g_ptr_array_add(points->list, point);
		g_hash_table_add(points->set, point);
	}
	return point;
}

struct code_point *code_point_at(struct code_points *points, struct image *image, u64 address,
				 const char *name)
{
	return intern(points, (struct code_point){ image, address, name });
}

struct code_point *code_point_of_function(struct code_points *points, struct image *image,
					  const struct symbol *function)
{
	return intern(points, (struct code_point){ image, function->address, .is_anywhere = true });
}

u32 code_point_number(const struct code_point *point)
{
	return point->number;
}

struct code_point *code_point_numbered(const struct code_points *points, u32 number)
{
	return points->list->pdata[number];
}

/* The symbol's name, not DWARF's, so that the function is the one that `report -s sym` has. */
static const char *outer_name(struct session *session, const struct code_point *point)
{
	if (point->image && image_symbol_at(point->image, point->address))
		return session_symbol_at(session, point->image, point->address);
	if (point->name || !point->image)
		return point->name ?: session_symbol_at(session, NULL, 0);
	const char *dso = image_name(point->image);

	return *dso == '[' ? session_intern(session, dso) : session_printf(session, "[%s]", dso);
}

static const char *inlined_name(struct session *session, const struct source_frame *frame)
{
	g_autofree char *name = frame->function ? demangle(frame->function, false) : NULL;

	return name ? session_intern(session, name) : session_symbol_at(session, NULL, 0);
}

static void find_frames(struct code_points *points, struct code_point *point)
{
	struct session *session = points->session;
	size_t count = 0;
	const struct source_frame *found =
		point->image && !point->is_anywhere
			? source_frames_at(session->sources, point->image, point->address, &count)
			: NULL;

	point->frame_count = MAX(count, 1);
	point->frames = g_new(struct call_frame, point->frame_count);
	for (u32 i = 0; i < point->frame_count; i++) {
		struct source_line line = count ? found[i].line : (struct source_line){ 0 };
		bool is_inlined = i + 1 < count;

		point->frames[i] = (struct call_frame){
			.function = is_inlined ? inlined_name(session, &found[i])
					       : outer_name(session, point),
			.place = session_line_name(session, &line),
			.line = line,
			.image = point->image,
			.address = point->address,
			.number = points->frame_count++,
			.is_inlined = is_inlined,
		};
	}
}

void code_point_frames(struct code_points *points, struct code_point *point, GPtrArray *frames)
{
	if (!point->frames)
		find_frames(points, point);
	for (u32 i = 0; i < point->frame_count; i++)
		g_ptr_array_add(frames, &point->frames[i]);
}
