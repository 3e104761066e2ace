/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which programs and libraries have been in one process together. */
#pragma once

#include "util/image/image_set.h"

/* The images that a process has loaded so far. Processes that load the same ones share it. */
struct load_order;

/* The order that follows when @image is loaded after @before, which is NULL for the first. */
struct load_order *load_order_add(struct load_order *before, struct image *image);
/* For the image set's table of them. */
GHashTable *load_order_table_new(void);

/*
 * A new array of the other images that some process has mapped along with @image, in the set's
 * order. Callgrind tells of no mappings, so all of its objects count as one process. Thread-safe
 * while no mappings are added.
 */
GPtrArray *image_companions(struct image *image);
