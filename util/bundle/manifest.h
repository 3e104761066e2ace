/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The first member of a bundle, in JSON, and the limits that its writer and reader share. */
#pragma once

#include "util/bundle/bundle.h"

#define MANIFEST_NAME "datatype-prof-bundle.json"
#define MANIFEST_VERSION 1
#define MANIFEST_MAX_SIZE (16 << 20)

#define BUNDLE_MAX_FILES 65536
/* The files take at most this allowance, plus so many times the size of the bundle. */
#define BUNDLE_UNPACK_ALLOWANCE (64 << 20)
#define BUNDLE_UNPACK_RATIO 256

/* The caller frees it. */
char *manifest_format(const struct bundle *bundle);
/* Fill the empty @bundle, but for the places of its files. */
bool manifest_parse(struct bundle *bundle, const char *text, size_t size, GError **error);
