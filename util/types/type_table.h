/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One type for all the copies that units and images have of it. */
#pragma once

#include "util/types/type.h"

struct type_table;

struct type_table *type_table_create(void);
void type_table_destroy(struct type_table *table);

/* The first type given that is the same as @type. Its members' types are not interned. */
struct type *type_table_intern(struct type_table *table, struct type *type);
