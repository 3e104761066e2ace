/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "util/image/image.h"

/* Try each place where the file of a kernel or a module may be. */
void kernel_search(struct image *image);
