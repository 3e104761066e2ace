/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What only kernels and modules need. util/kernel fills this table, and every set is made with it,
 * so that this folder need not know the one above it.
 */
#pragma once

#include "util/image/elf_file.h"
#include "util/image/image_set.h"

struct live_image;
struct symbol_table;

struct kernel_ops {
	/* Try the places where distributions and build trees keep the image's file. */
	void (*search)(struct image *image);
	/*
	 * Why @file cannot be the one that was recorded without a build id, as a clause for the
	 * caller to free; or NULL. Then *@is_shown says whether the release and the size both
	 * agree.
	 */
	char *(*mismatch)(struct image *image, const struct elf_file *file, bool *is_shown);
	bool (*has_btf)(struct image *image);
	/* Append the jump labels, fix-ups and warnings that start in [@start, @end). */
	void (*append_edges)(struct image *image, u64 start, u64 end, GArray *edges);
	/* Free what util/kernel has hung on the image. */
	void (*release)(struct image *image);

	/* Give addresses to an image whose files are relocatable. */
	void (*load_module)(struct image *image);
	/* False if the relocations are of an unknown kind. */
	bool (*relocate_debug_info)(struct elf_file *file);
	/* See image_module_text(). */
	bool (*module_text)(struct image *image, u64 *address, u64 *size);
	/* The release that a module was built for, for the caller to free; or NULL. */
	char *(*module_release)(const struct elf_file *file);

	/* The running kernel in the place of a file. util/kernel/live_kernel.h explains these. */
	struct live_image *(*live_open)(struct image *image);
	u16 (*live_machine)(const struct live_image *live);
	u8 *(*live_read)(const struct live_image *live, u64 address, u64 size);
	const u8 *(*live_piece_at)(const struct live_image *live, u64 address, size_t *size);
	void (*live_add_symbols)(const struct live_image *live, struct symbol_table *table);
	const struct symbol *(*live_import_at)(struct live_image *live, u64 address);
};
