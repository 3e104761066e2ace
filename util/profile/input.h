/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a recording's bytes come from. They are read piece by piece, never mapped or held whole. */
#pragma once

#include <glib.h>

#include "util/base/cursor.h"

/* A file that can be read at any offset. */
struct input {
	char *name;
	int fd;
	u64 start, size; /* its bytes in that file */
	char *path;	 /* NULL if it is a temporary file */
};

/* How much of a stream is looked at before it is copied. */
#define INPUT_HEAD_SIZE 65536

/*
 * Open what the user named. A stream is copied to a temporary file; only its head is, unless
 * @is_wanted says that it looks like a recording.
 */
struct input *input_open(const char *path, bool (*is_wanted)(struct cursor head), GError **error);
/* Open a file that a recording leads to. */
struct input *input_open_regular(const char *path, GError **error);
/* An empty file with no name in any folder. */
struct input *input_create_temporary(const char *name, GError **error);
/* Some bytes of the file @fd, which stays the caller's. */
struct input *input_open_part(const char *name, int fd, u64 start, u64 size, GError **error);
/* Accepts NULL. */
void input_destroy(struct input *input);

bool input_append(struct input *input, const void *bytes, size_t size, GError **error);
/* Returns how many bytes could be read. */
size_t input_read(const struct input *input, u64 offset, void *bytes, size_t size);

/* The paths in @folder whose names match the regular expression @pattern, in natural order. */
GPtrArray *input_list_folder(const char *folder, const char *pattern);

/* A buffer that slides forward over an input. Starts as zeroes, with @input set. */
struct window {
	const struct input *input;
	u8 *bytes;
	u64 offset;
	size_t size, capacity;
};

void window_clear(struct window *window);
void window_fill(struct window *window, u64 offset, size_t size);

/* The bytes from @offset on: at least @size of them, unless the input ends first. */
static inline struct cursor window_at(struct window *window, u64 offset, size_t size)
{
	u64 skip = offset - window->offset;

	if (offset < window->offset || skip >= window->size || size > window->size - skip) {
		window_fill(window, offset, size);
		skip = 0;
	}
	return cursor_over(window->bytes + skip, window->size - skip);
}
