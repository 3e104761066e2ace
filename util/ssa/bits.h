/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which bits of a word the code cares about, from the shifts and masks near its load or store. */
#pragma once

#include "util/ssa/ssa.h"

/* The bits of instruction @at's first memory operand that are used or changed; 0 if not known. */
u64 bits_used(const struct ssa *ssa, u32 at);
