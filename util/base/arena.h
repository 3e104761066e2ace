/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Memory for many small things that are all freed together. */
#pragma once

#include <glib.h>
#include <obstack.h>
#include <string.h>

#define obstack_chunk_alloc g_malloc
#define obstack_chunk_free g_free

static inline void arena_init(struct obstack *arena)
{
	obstack_begin(arena, 1 << 16);
}

static inline void arena_deinit(struct obstack *arena)
{
	obstack_free(arena, NULL);
}

static inline void *arena_zeroed(struct obstack *arena, size_t size)
{
	void *bytes = obstack_alloc(arena, size);

	/* GLib aborts when memory runs out, which static analysers cannot see. */
	if (!bytes)
		__builtin_unreachable();
	return memset(bytes, 0, size);
}

static inline void *arena_copy(struct obstack *arena, const void *bytes, size_t size)
{
	return size ? obstack_copy(arena, bytes, size) : NULL;
}

static inline const char *arena_string(struct obstack *arena, const char *text)
{
	return arena_copy(arena, text, strlen(text) + 1);
}

#define arena_new(arena, type) ((type *)arena_zeroed(arena, sizeof(type)))
