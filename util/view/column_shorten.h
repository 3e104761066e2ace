/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which part of a cell gives way, in each kind of column. */
#pragma once

#include "util/view/short_names.h"

#define CUT_MARK "..."
/* As a last resort, names are squeezed to this. */
#define NARROWEST_WIDTH 10

/* @text has been through short_names_spell(). Prose may stay wider. The caller frees the result. */
char *column_shorten(struct short_names *names, const struct column *column, const char *text,
		     int width);
