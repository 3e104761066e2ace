/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The option --max-stack, of the commands that show call chains. */
#pragma once

#include <unistd.h>

#include "tools/reader.h"
#include "util/base/error.h"

#define MAX_STACK_DEFAULT G_MININT
#define MAX_STACK_ON_TERMINAL 3

#define MAX_STACK_ENTRY(depth)                                                                     \
	{                                                                                          \
		"max-stack", 0, 0, G_OPTION_ARG_INT, depth,                                        \
			"Follow call chains through N functions; 0 is all the way", "N"            \
	}

/* Check @depth, and choose one if it is still MAX_STACK_DEFAULT. */
static inline bool max_stack_settle(int *depth, const struct reader *reader, GError **error)
{
	if (*depth == MAX_STACK_DEFAULT)
		*depth = reader->format == FORMAT_TEXT && isatty(STDOUT_FILENO)
				 ? MAX_STACK_ON_TERMINAL
				 : 0;
	return *depth >= 0 ||
	       error_usage(error, "--max-stack takes a number of functions, or 0 for all");
}
