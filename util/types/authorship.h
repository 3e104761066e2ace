/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whose source declares a type or a variable: the program's own, or a library's that it uses. */
#pragma once

#include "util/image/image.h"
#include "util/types/type.h"

/* What the debug info does not place, as all of BTF, counts as the program's own. */
bool type_is_own(struct type *type);
bool declaration_is_own(const struct declaration *declaration);
/* A quick test that reads no line table: whether the language itself provides @type. */
bool type_is_standard(struct type *type);

/* Whether @image is the C or C++ library, or the dynamic linker. */
bool image_is_runtime(struct image *image);
