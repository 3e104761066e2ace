/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From an address to its source line and its inlined callers, and from a line to its text. */
#pragma once

#include "util/image/image.h"

/* Open debug files and cached answers, for any number of images. For one thread at a time. */
struct source_map;

struct source_map *source_map_create(void);
/* Destroy it before the images. Accepts NULL. */
void source_map_destroy(struct source_map *map);

/* Strings live as long as the map, and equal strings are equal pointers. */
struct source_line {
	const char *path; /* with the compiler's folder before it, if that is known; or NULL */
	u32 number;	  /* from 1; 0 if it is not known */
};

struct source_frame {
	const char *function; /* as linked if DWARF says, so perhaps mangled; or NULL */
	struct source_line line;
	bool returns_void_pointer;
};

/* The line that the instruction at @address came from. False if there is none. */
bool source_line_at(struct source_map *map, struct image *image, u64 address,
		    struct source_line *line);

/*
 * The frames at @address, innermost first: each but the last was inlined into the next, whose line
 * is that of the call. Without DWARF, @count is 0. They live as long as the map.
 */
const struct source_frame *source_frames_at(struct source_map *map, struct image *image,
					    u64 address, size_t *count);

/*
 * The text of a line of one of @image's sources, without its ending, or NULL. The file is looked
 * for under --symfs too. The text is as in the file: pass it through text_printable().
 */
const char *source_text(struct source_map *map, struct image *image,
			const struct source_line *line);

/* All of such a file, from the image's bundle if that has it; or NULL. */
GBytes *source_file_read(struct image *image, const char *path);

/* Whether @path, or NULL, is where compilers and package managers keep other people's source. */
bool source_is_installed(const char *path);
