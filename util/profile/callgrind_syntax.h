/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The words and numbers within a line of a callgrind file. */
#pragma once

#include "util/base/ints.h"

/* Which numbers start a line of costs, in this order. Without a "positions:" line, no address. */
struct position_format {
	bool has_address, has_block, has_line;
};

struct position {
	u64 address, block, line;
};

const char *callgrind_skip_blanks(const char *text);

/* These step *@text over what they take. */

/* Ends the word in place. NULL if there are no more. */
const char *callgrind_take_word(char **text);
/* Decimal, or hexadecimal after "0x". */
bool callgrind_take_number(const char **text, u64 *number);
/* Each part is absolute, or relative to what @position holds: "+N", "-N" or "*". */
bool callgrind_take_position(const char **text, const struct position_format *format,
			     struct position *position);

bool callgrind_parse_position_format(char *text, struct position_format *format);
/* Returns how many costs there are, or -1 if there are more than @limit or other things. */
int callgrind_parse_costs(const char *text, u64 *costs, u32 limit);

/* What one of valgrind's events counts, in words; @name itself if it is not known. */
const char *callgrind_describe_event(const char *name);
