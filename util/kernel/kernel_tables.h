/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "util/image/image.h"

/* image_hidden_edges() for a kernel or a module. */
void kernel_edges_append(struct image *image, u64 start, u64 end, GArray *edges);

struct table_copy {
	u64 address;
	GByteArray *bytes;
};

/*
 * A new array with a struct table_copy for each table that those edges come from. It has only the
 * entries that make sense, with zeroes between, since a running module's table has no known end.
 */
GArray *kernel_tables_copy(struct image *image);
