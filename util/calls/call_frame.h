/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The places in the code that call stacks are made of, and the functions at each. */
#pragma once

#include "util/session/session.h"

/* A function at one of its lines. */
struct call_frame {
	const char *function; /* interned; "[libc.so.6]" for code without a symbol */
	const char *place;    /* interned: "walk.c:5", or "" */
	struct source_line line;
	struct image *image; /* or NULL */
	u64 address;
	u32 number;	 /* frames are counted from 0, as they are found */
	bool is_inlined; /* into the next frame */
};

/* An instruction. Its frames take reading DWARF, so they are found when first asked for. */
struct code_point;
struct code_points;

struct code_points *code_points_create(struct session *session);
void code_points_destroy(struct code_points *points);

/* Equal arguments give equal pointers. @name is interned or NULL, and serves if there is no symbol.
 */
struct code_point *code_point_at(struct code_points *points, struct image *image, u64 address,
				 const char *name);
/* Somewhere in @function: it has one frame, with no line. */
struct code_point *code_point_of_function(struct code_points *points, struct image *image,
					  const struct symbol *function);
/* Points are counted from 0, so that a stack can be kept in half the room. */
u32 code_point_number(const struct code_point *point);
struct code_point *code_point_numbered(const struct code_points *points, u32 number);
/* Append the point's struct call_frame to @frames, innermost first. There is at least one. */
void code_point_frames(struct code_points *points, struct code_point *point, GPtrArray *frames);

/* Innermost first. */
struct call_stack {
	const struct call_frame *const *frames;
	u32 count;
	u32 own_count; /* the first so many share the sampled instruction; at least 1 */
};
