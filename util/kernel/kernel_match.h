/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Holding a vmlinux or a module against a recording that has no build id for it. */
#pragma once

#include "util/image/internal.h"

/*
 * Why @file cannot be the one that was recorded, as a clause for the caller to free; or NULL. If it
 * can, *@is_shown says whether both the release and the size are known to agree.
 */
char *kernel_mismatch(struct image *image, const struct elf_file *file, bool *is_shown);
