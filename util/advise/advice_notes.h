/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What to check before following advice, and what else would help. */
#pragma once

#include "util/advise/advice.h"
#include "util/advise/demand.h"

struct advice_grounds {
	const struct demand *demand;
	const struct arrangement *before, *after; /* the same unless it is reordered */
	const struct sharing *sharing;
	struct type *twin; /* a type that starts with the same members, or NULL */
	u32 header_chunks;
	/* A struct whose first members are the same, but too large to be taken for a header. */
	struct type *lookalike;
	u32 lookalike_members;
};

/* Fill the warnings, the notes and the split of @advice, whose other fields are set. */
void advice_add_notes(struct advice *advice, const struct advice_grounds *grounds);

/* The bytes that an allocation of @size takes: from kmalloc(), or from glibc's malloc(). */
u64 allocated_size(u64 size, bool in_kernel);

/* Append @name to a list of at most a few, of which it is number @index from 0. */
void name_list_add(GString *list, u32 index, const char *name);
