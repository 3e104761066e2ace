/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Kernels and modules as images, and the questions that only they can answer. */
#pragma once

#include "util/image/image_set.h"

struct btf;

/* Fails if an option names something that is missing or of the wrong sort. */
struct image_set *image_set_create(const struct image_options *options, GError **error);
/* Fails if -k names another build than the recording's. Call it once the mappings are known. */
bool image_set_check_vmlinux(struct image_set *set, GError **error);

/*
 * Append the places that start in [@start, @end) where the running kernel may have other
 * instructions: alternatives, paravirt. Those are at @target, unless the kernel makes them up.
 */
void image_patches(struct image *image, u64 start, u64 end, GArray *patches);
/* Whether @address is in such a place. */
bool image_is_patched(struct image *image, u64 address);

/* The types of an image in state IMAGE_HAS_BTF. A module's are split from its kernel's. */
const struct btf *image_btf(struct image *image);
