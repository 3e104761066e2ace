/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Changes to source files, and the unified diff that makes them. */
#pragma once

#include "util/patch/lexer.h"

struct edits;

struct edits *edits_create(void);
void edits_destroy(struct edits *edits);
DEFINE_AUTOPTR(edits)

/* Replace the bytes from @start to @end. Insertions at one place keep the order they come in. */
void edits_add(struct edits *edits, struct source *source, u32 start, u32 end, const char *text);

/* Append the diff, with paths from @top. It fails if edits overlap, or a file is outside @top. */
bool edits_write_diff(struct edits *edits, const char *top, GString *diff, GError **error);

/* Append the bytes from @start to @end of @source as they are after the edits within them. */
void edits_write_range(struct edits *edits, const struct source *source, u32 start, u32 end,
		       GString *text);

/* @path from @top on, or all of it if it is not below @top. */
const char *path_below(const char *top, const char *path);
