/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a new order of a definition's pieces asks of a reviewer. A plain move of one line is 1. */
#pragma once

#include "util/patch/rewrite.h"

#define PADDING_EFFORT 2

/* Of the move to @order[@at]. @is_hot has an entry for each piece. */
double effort_of_move(const struct body *body, const bool *is_hot, const struct placed_piece *order,
		      u32 at);
double effort_of_order(const struct body *body, const bool *is_hot,
		       const struct placed_piece *order);

/* Whether @order[@at] takes a comment along that may also be about the members that followed it. */
bool takes_heading_along(const struct body *body, const struct placed_piece *order, u32 at);
