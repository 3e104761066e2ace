/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The fewest moves of a definition's pieces that give most of the gain. */
#pragma once

#include "util/advise/demand.h"
#include "util/patch/rewrite.h"

struct move_limits {
	const struct restraints *restraints;
	u32 max_moves; /* added padding counts as one */
	u64 max_size;  /* unless padding ends a fight */
	bool pads_end; /* neighbours fight, so objects must be kept a line apart */
};

struct moves {
	struct placed_piece *order; /* one for each piece */
	u32 count;		    /* of moves */
	struct arrangement *arrangement;
	struct measure measure;
	double cost;
};

/* NULL if no order within the limits is clearly better than the present one. */
struct moves *moves_find(const struct demand *demand, const struct body *body,
			 const struct move_limits *limits);
void moves_destroy(struct moves *moves);
DEFINE_AUTOPTR(moves)
