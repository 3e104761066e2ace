/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writing a bundle. */
#pragma once

#include "util/bundle/bundle.h"

/* Write to @fd, which may be a pipe, and count the bytes in *@size. */
bool bundle_write(const struct bundle *bundle, int fd, u64 *size, GError **error);
