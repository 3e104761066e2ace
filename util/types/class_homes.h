/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A compiler of C++ describes a class where it emits its vtable or a constructor, and may only
 * declare it elsewhere. The names of the member functions lead to that unit, so the symbol table
 * serves as an index of classes that every file has.
 */
#pragma once

#include "util/image/image.h"

/* A new array of the member functions of @image, for class_homes(). */
GArray *member_functions_index(struct image *image);

/*
 * A new array with the offset (u64) of each unit that has code of the class, the likeliest first.
 * @name is with its scope. All instances of a template, and what is nested in them, count as one.
 */
GArray *class_homes(struct image *image, const GArray *member_functions, const char *name);
