/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A C++ class's definition in a new order. Debug info lacks its methods and initialisers. */
#pragma once

#include "util/advise/advice.h"

/*
 * The source's own definition in the advised order, as printable lines. NULL if the source
 * is not at hand, or the class might then be constructed differently. The caller frees it.
 */
char *class_definition_of(const struct advice *advice);
