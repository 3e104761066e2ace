/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Debug info from BTF: types, prototypes and some globals, but nothing on local variables. */
#pragma once

#include "util/types/debug_info.h"

struct debug_info *btf_info_open(struct image *image);
