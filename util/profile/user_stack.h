/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a sample has in place of the user's part of its call chain. It takes the binaries to read.
 */
#pragma once

#include "util/base/cursor.h"
#include "util/image/unwind.h"

struct user_stack {
	struct stack_sample copy; /* --call-graph dwarf; has no registers otherwise */
	struct cursor calls;	  /* --call-graph lbr: struct perf_branch_entry, innermost first */
};
