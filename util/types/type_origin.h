/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a type comes from: its image, and the files that were compiled with it. DWARF only. */
#pragma once

#include "util/image/image.h"
#include "util/types/type.h"

/* The image whose debug info has @type, or NULL. */
struct image *type_image(struct type *type);

/* The file that defines @type, with the compiler's folder before it; or NULL. Free it. */
char *type_source_path(struct type *type, int *line);

/* The line that declares the member of @record with this name, or 0. */
int type_member_line(struct type *record, const char *name);

/*
 * A new set of the paths of all files in the units that were compiled with the file that defines
 * @type. This reads every line table of the image.
 */
GHashTable *type_compiled_with(struct type *type);
