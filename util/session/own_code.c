// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/session/own_code.h"

#include "util/base/hash.h"
#include "util/types/authorship.h"

/* A library that is deeper than this has work of its own, which no one line of a caller explains.
 */
#define MAX_LIBRARY_FRAMES 16

struct known_place {
	struct code_address place;
	bool is_library;
};

static guint place_hash(const void *key)
{
	const struct code_address *place = key;

	return hash_mix((uintptr_t)place->image, place->address);
}

static gboolean place_equal(const void *left, const void *right)
{
	return !memcmp(left, right, sizeof(struct code_address));
}

GHashTable *code_places_create(void)
{
	return g_hash_table_new_full(place_hash, place_equal, g_free, NULL);
}

/* A kernel uses no library, but its headers are one: atomic.h and list.h are in every profile. */
static bool is_own_file(struct image *image, const char *path)
{
	return image_kind(image) == IMAGE_USER ? !source_is_installed(path)
					       : !g_str_has_suffix(path, ".h");
}

static const struct source_line *find_own_line(struct session *session, struct code_address place)
{
	size_t count;
	const struct source_frame *frames =
		source_frames_at(session->sources, place.image, place.address, &count);

	for (size_t i = 0; i < count; i++) {
		const struct source_line *line = &frames[i].line;

		if (line->path && line->number && is_own_file(place.image, line->path))
			return line;
	}
	return NULL;
}

bool session_find_own_line(struct session *session, struct code_address place,
			   struct source_line *line)
{
	if (!place.image)
		return false;
	/* The innermost line is cheap, where the frames around it take an index of the whole unit.
	 */
	if (source_line_at(session->sources, place.image, place.address, line) && line->number &&
	    is_own_file(place.image, line->path))
		return true;
	const struct source_line *own = find_own_line(session, place);

	if (own)
		*line = *own;
	return own || source_line_at(session->sources, place.image, place.address, line);
}

const char *session_own_line(struct session *session, struct code_address place)
{
	struct source_line line;

	return session_find_own_line(session, place, &line) ? session_line_name(session, &line)
							    : session_intern(session, "");
}

/* Reading lines is slow, so they are read only for a function whose name is in such a scope. */
static bool has_library_name(const char *function)
{
	static const char *const scopes[] = { "std::", "__gnu_cxx::", "core::", "alloc::",
					      "hashbrown::" };

	for (size_t i = 0; i < G_N_ELEMENTS(scopes); i++) {
		if (strstr(function, scopes[i]))
			return true;
	}
	return false;
}

static bool is_library_code(struct session *session, struct code_address place)
{
	if (!place.image || image_kind(place.image) != IMAGE_USER)
		return false;
	if (image_is_runtime(place.image))
		return true;
	struct source_line line;

	/* The program's lambda may be inlined into a library's template, as std::thread's is. */
	return has_library_name(session_symbol_at(session, place.image, place.address)) &&
	       source_line_at(session->sources, place.image, place.address, &line) &&
	       !find_own_line(session, place);
}

static const struct known_place *know(struct session *session, struct code_address place)
{
	struct known_place *known = g_hash_table_lookup(session->code_places, &place);

	if (!known) {
		known = g_new(struct known_place, 1);
		*known = (struct known_place){ place, is_library_code(session, place) };
		g_hash_table_add(session->code_places, known);
	}
	return known;
}

void hit_find_own_call(struct session *session, struct hit *hit)
{
	const struct profile_sample *sample = hit->sample;
	struct site *site = hit->site;

	hit->own_call = NULL;
	if (!sample || !sample->callchain_length || site->is_own_code)
		return;
	site->is_own_code =
		!know(session, (struct code_address){ site->image, site->address })->is_library;
	const u64 *at = sample->callchain, *end = at + sample->callchain_length;

	at += *at >= PERF_CONTEXT_MAX;
	/* A chain that starts elsewhere was taken later than the sample. */
	if (site->is_own_code || at == end || *at++ != sample->ip)
		return;
	for (int depth = 0; at < end && *at < PERF_CONTEXT_MAX && depth < MAX_LIBRARY_FRAMES;
	     at++, depth++) {
		struct image_place found;

		if (!machine_find_code(hit->machine, hit->pid, false, *at - 1, &found))
			return;
		const struct known_place *known =
			know(session, (struct code_address){ found.image, found.address });

		if (!known->is_library) {
			hit->own_call = &known->place;
			return;
		}
	}
}
