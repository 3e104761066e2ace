/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A unit's source files and lines. Before libdw 0.192 gives the name of one file it runs the unit's
 * whole line program and sorts the rows, which took a fifth of a report on a large C++ program.
 */
#pragma once

#include "util/types/die.h"

struct line_table;

/* Accepts NULL. */
void line_table_destroy(struct line_table *table);

/* The number after the last of the unit's files. */
u64 unit_file_count(struct die_unit *unit);
/* The name of a file with its folder, which may be relative; or NULL. It lasts with the unit. */
const char *unit_file_name(struct die_unit *unit, u64 number);
/* Such a @name with the compiler's folder before it, if that is needed. The caller frees it. */
char *unit_file_path(struct die_unit *unit, const char *name);

/* For a unit from die_unit_at(): the name of the file that the instruction at @address came from,
 * and its *@line; or NULL. */
const char *unit_line_at(struct die_unit *unit, u64 address, u32 *line);
