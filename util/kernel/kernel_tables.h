/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "util/image/image.h"

/* image_hidden_edges() for a kernel or a module. */
void kernel_edges_append(struct image *image, u64 start, u64 end, GArray *edges);
