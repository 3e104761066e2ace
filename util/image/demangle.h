/* SPDX-License-Identifier: GPL-2.0-or-later */
/* C++ and Rust names for people. Thread-safe; the caller frees each result with g_free(). */
#pragma once

#include <stdbool.h>

/* The name as in the source, or a copy of @name if it is not mangled. */
char *demangle(const char *name, bool with_parameters);

/*
 * Fit the printable name of a function or a type into @width columns. Parameter lists and template
 * arguments collapse first, the deepest before the rest; then leading scopes go; then the end.
 */
char *name_shorten(const char *name, int width);
