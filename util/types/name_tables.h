/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The indexes that a file may have, which say where to look first. None need cover every unit, so
 * a name that is not in them may still be in the file.
 */
#pragma once

#include "util/image/dwarf_file.h"

/*
 * A new array of the offsets (u64) of units that define something by a name. .debug_names knows it
 * by its @own name or its linkage name, and .gdb_index by its @scoped name.
 */
GArray *units_by_name(struct dwarf_file *file, const char *own, const char *scoped);

/* Append those whose part of .debug_addr has @address, as clang's has for each of its variables. */
void units_by_address(struct dwarf_file *file, u64 address, GArray *units);
