/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Suggestions for a name that was not found. */
#pragma once

#include <glib.h>

/*
 * "; did you mean a, b or c?" with the nearest of the strings in @names, earlier ones first among
 * equals; or NULL if none is near. The caller frees it.
 */
char *near_names_hint(const char *wanted, const GPtrArray *names);
