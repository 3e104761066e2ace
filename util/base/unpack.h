/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Files that xz, zstd or gzip has compressed, as kernel modules often are. */
#pragma once

#include <glib.h>

#include "util/base/ints.h"

/* The contents, or NULL if @bytes are in none of these formats, damaged, or over 1 GiB inside. */
GByteArray *unpack(const u8 *bytes, size_t size);
