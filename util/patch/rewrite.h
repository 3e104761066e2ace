/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The edits that put a definition's pieces in a new order, and mend what depends on it. */
#pragma once

#include "util/patch/inspection.h"

/* A piece in its new place. */
struct placed_piece {
	u32 piece;
	bool is_moved; /* those that are not must be in their old order */
	u32 padding;   /* bytes to put after it */
	u32 alignment; /* to ask for with alignas, or 0 */
};

/* @order has each piece once, and keeps the restraints. The result is the number of mends made. */
u32 rewrite(const struct inspection *inspection, const struct placed_piece *order,
	    struct edits *edits);

/* The definition as @edits leave it. The caller frees it. */
char *rewritten_definition(const struct body *body, struct edits *edits);

bool order_keeps(const struct placed_piece *order, const struct restraints *restraints);
