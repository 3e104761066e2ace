/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Images and bundles. An image with an id takes its files from any bundle that has that id, and
 * then from this machine. One without has only what its own recording's bundle holds.
 */
#pragma once

#include "util/bundle/bundle.h"
#include "util/image/image_set.h"

/* Let the files of @bundle, which must outlive the set, be found. Call it before any is sought. */
void image_set_add_bundle(struct image_set *set, const struct bundle *bundle);
/* The mappings that follow are of another recording: that in @bundle, or with NULL a bare one. */
void image_set_begin_recording(struct image_set *set, const struct bundle *bundle);

/* The source file @path of @image, if a bundle of that build has it; else NULL. */
const struct bundle_file *bundled_source(const struct image *image, const char *path);

/* What follows is for the code that sees internal.h. */

/* A new array of the struct bundle_image that stand for @image. */
GPtrArray *bundled_entries(const struct image *image);
/* The first file in that @role among them, or NULL. */
const struct bundle_file *bundled_file(const struct image *image, enum bundle_role role);
/* NULL if it is not the ELF file that the manifest says. */
struct elf_file *bundled_elf_open(const struct bundle_file *file, GError **error);
