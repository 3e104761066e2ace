// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/advise/effort.h"

#define LINES_PER_MOVE 10
#define BLEMISH 0.25
#define SPLIT_EFFORT 8

/* Whether the piece after @piece follows at once, under a comment that may be about both. */
static bool is_within_paragraph(const struct body *body, u32 piece)
{
	const struct source_piece *first = body_piece(body, piece);

	if (piece + 1 == body->pieces->len || !first->has_fields || !first[1].has_fields ||
	    first[1].start != first->stop || body_has_comment_above(body, piece + 1))
		return false;
	while (piece && !body_has_comment_above(body, piece) &&
	       body_piece(body, piece)->start == body_piece(body, piece - 1)->stop)
		piece--;
	return body_has_comment_above(body, piece);
}

bool takes_heading_along(const struct body *body, const struct placed_piece *order, u32 at)
{
	u32 piece = order[at].piece;

	return order[at].is_moved && body_has_comment_above(body, piece) &&
	       is_within_paragraph(body, piece) &&
	       (at + 1 == body->pieces->len || order[at + 1].piece != piece + 1);
}

/*
 * A maintainer would rather see a hot member join another than a cold one go, a line move than a
 * page, and members that share a comment stay together.
 */
double effort_of_move(const struct body *body, const bool *is_hot, const struct placed_piece *order,
		      u32 at)
{
	const struct source_piece *piece = body_piece(body, order[at].piece);
	u32 before = order[at - !!at].piece;
	u32 lines = token_at(body->source, piece->end - 1)->line -
		    token_at(body->source, piece->first)->line;
	int blemishes = !is_hot[order[at].piece] + !is_hot[before] + piece->is_conditional +
			(piece->access != body_piece(body, before)->access);
	int splits = takes_heading_along(body, order, at) +
		     (at && !order[at - 1].is_moved && is_within_paragraph(body, before));

	return 1 + (double)lines / LINES_PER_MOVE + BLEMISH * blemishes + SPLIT_EFFORT * splits;
}

double effort_of_order(const struct body *body, const bool *is_hot,
		       const struct placed_piece *order)
{
	double effort = 0;

	for (u32 i = 0; i < body->pieces->len; i++)
		effort += (order[i].is_moved ? effort_of_move(body, is_hot, order, i) : 0) +
			  (order[i].padding ? PADDING_EFFORT : 0);
	return effort;
}
