/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The dynamic symbols of the loaded objects. dlsym() cannot serve: it takes the loader's lock, and
 * it frees the message that the program has yet to fetch with dlerror(). These take no lock, so
 * call them only while the process is starting and has one thread.
 */
#pragma once

#include <link.h>

#include "util/preload/system.h"

/* The executable. The others follow in the order in which the loader searches them. */
const struct link_map *first_object(void);
const struct link_map *own_object(void);

/* The value of a tag in the dynamic section, or 0; and the same for one that is an address. */
uintptr_t object_number(const struct link_map *object, int64_t tag);
void *object_table(const struct link_map *object, int64_t tag);

/* Its definition of @name, or NULL. Of several versions it is the default one. */
Elf64_Sym *object_definition(const struct link_map *object, const char *name);
bool object_imports(const struct link_map *object, const char *name);

/* The first object from @start on that defines @name, or NULL. */
const struct link_map *find_definer(const struct link_map *start, const char *name);
/* The first function of that name, or NULL. */
void *any_function(const char *name);
/* The function that @name would be without this library, or NULL. */
void *next_function(const char *name);
