/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a bundle keeps of a kernel or a module beside its files: the BTF, symbols and code that only
 * the running kernel has. It keeps no byte that the kernel can write after it has been built, other
 * than instructions and the tables that point at them.
 */
#pragma once

#include "util/image/bundled.h"

bool snapshot_export(struct image *image, struct bundle_image *entry, GError **error);
