/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The functions of one unit, inlined ones included, by address. libdw's dwarf_getscopes() is slow,
 * and loses its way in code that was inlined across files.
 */
#pragma once

#include "util/types/die.h"

struct code_scope {
	struct die die;
	struct code_scope *caller;   /* what it was inlined into, or NULL */
	struct scope_index *inlined; /* private */
};

struct scope_index;

struct scope_index *scope_index_create(const struct die *unit);
void scope_index_destroy(struct scope_index *index);

/* The innermost function at @address, or NULL. */
struct code_scope *scope_index_at(struct scope_index *index, u64 address);
