/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The running kernel, or one of its modules, in the place of a file. Such an image's addresses are
 * those of this boot, which need not be the recording's. A bundle's snapshot of it serves as well.
 */
#pragma once

#include "util/image/internal.h"

struct kallsyms;
struct live_image;

/*
 * Add the image's sections, and say in its @unusable_reason what is not to be had. A kernel that is
 * not running still gets symbols if perf's cache has its kallsyms. NULL if there is nothing.
 */
struct live_image *live_image_open(struct image *image);
/* Accepts NULL. */
void live_image_destroy(struct live_image *live);

/* The ELF machine, or 0 if the code cannot be read. */
u16 live_image_machine(const struct live_image *live);
/* Where a module's code starts, and the size of all of its memory. */
void live_image_extent(const struct live_image *live, u64 *address, u64 *size);
/* A copy for the caller to free, or NULL. */
u8 *live_image_read(const struct live_image *live, u64 address, u64 size);
/* image_bytes() for a section that a bundle has pieces of. */
const u8 *live_image_piece_at(const struct live_image *live, u64 address, size_t *size);

const struct kallsyms *live_image_kallsyms(const struct live_image *live);
void live_image_add_symbols(const struct live_image *live, struct symbol_table *table);
/* What the rest of the kernel has at @address, as a SYMBOL_IMPORT; or NULL. */
const struct symbol *live_image_import_at(struct live_image *live, u64 address);
