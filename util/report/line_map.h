/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A layout's heat, byte by byte, one cache line at a time. */
#pragma once

#include "util/report/layout.h"

struct byte_heat {
	/* The innermost node that the byte is in: a member, a choice, a hole, or else NULL. */
	const struct layout_node *node;
	/* The percentage of the type's heat that touches it. An array's elements share evenly. */
	double percent;
};

struct line_heat {
	struct byte_heat bytes[CACHE_LINE_SIZE];
	double percent; /* of the type's heat; a choice between lines is in none of them */
};

u64 line_map_count(const struct layout *layout);
void line_map_read(const struct layout *layout, u64 line, struct line_heat *heat);
