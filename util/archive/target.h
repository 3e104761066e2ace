/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a bundle is written. It gets its name only when it is whole. */
#pragma once

#include "util/base/draft.h"
#include "util/bundle/bundle.h"

struct bundle_target {
	const char *path; /* NULL for standard output */
	struct draft draft;
};

/* Fails at once if something is at @path that is not the user's own bundle. "-" is standard output.
 */
bool bundle_target_open(struct bundle_target *target, const char *path, GError **error);
/* Count the bytes in *@size. */
bool bundle_target_write(struct bundle_target *target, const struct bundle *bundle, u64 *size,
			 GError **error);
void bundle_target_close(struct bundle_target *target);
