/* SPDX-License-Identifier: GPL-2.0-or-later */
/* /tmp/perf-PID.map, where a JIT compiler lists the functions that it has made. */
#pragma once

#include "util/image/image_set.h"
#include "util/image/symbol_table.h"

/* The image of all of that process's generated code, at run-time addresses; NULL with no map. */
struct image *jit_map_image(struct image_set *set, u32 pid);
void jit_map_add_symbols(struct symbol_table *table, const struct image *image);
