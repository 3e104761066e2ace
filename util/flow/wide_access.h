/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The part of a vector's memory operand that an access is charged to. */
#pragma once

#include "util/flow/access.h"
#include "util/ssa/ssa.h"

/*
 * Set @access->used and @access->skipped for the instruction at @at, and narrow *@address and
 * *@width to the first bytes that are used. False if it is a load that serves nothing.
 */
bool access_narrow(struct access *access, const struct ssa *ssa, u32 at, struct value *address,
		   u32 *width);

/* Whether instruction @at loads a pair of registers, and not just to copy them. */
bool loads_two_values(const struct ssa *ssa, u32 at);

/* Whether the repeated @operand of instruction @at, which starts at @span, has just that member. */
bool repeats_in_one_member(const struct ssa *ssa, u32 at, const struct mem_operand *operand,
			   const struct type_span *span);
