/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The entries of a DW_AT_location. libdw keeps every expression that it has parsed in a tree, which
 * costs a tenth of a kernel report's time, and up to 0.188 it gives up a whole list at an operation
 * that it does not know.
 */
#pragma once

#include "util/types/die.h"

#define LOCATION_MAX_OPS 32

struct location_list {
	/* The present entry. One that holds everywhere goes from 0 to UINT64_MAX. */
	u64 start, end;
	/* As far as they are understood. An entry value's number is the first operation inside. */
	Dwarf_Op ops[LOCATION_MAX_OPS];
	size_t count;

	struct die_attribute attribute;
	struct cursor entries;
	u64 base;
	ptrdiff_t position; /* libdw's */
};

/* False if @die has no attribute of this @name. */
bool location_list_open(struct location_list *list, const struct die *die, unsigned int name);
bool location_list_next(struct location_list *list);
