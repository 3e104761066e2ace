/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One owner's paths, types and code, for people. */
#pragma once

#include "util/report/owners.h"
#include "util/view/table.h"

/* "paths", "types" or "code". */
const char *owner_aspect_name(enum owner_aspect aspect);
/* A path, a type's member, or a function and its line. The caller frees it. */
char *owner_part_name(const struct owner_part *part);

/* The struct or union that has the owner, else the one that is touched most; or NULL. */
struct type *owner_record(const struct owner_use *use);

/*
 * @row is one of @uses, and @parts has its owner_parts() for each aspect. Items are struct
 * owner_part. The lighter paths and types are one level deeper, under a row that sums them.
 */
struct table *view_owner(struct histogram *uses, const struct histogram_row *row,
			 const struct metric *metric, GArray *const parts[ASPECT_COUNT]);
