/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The slots of a frame that keep what belongs to the caller. */
#pragma once

#include "util/ssa/ssa.h"

/* Offsets from the CFA. */
struct saves {
	s64 offsets[REG_VECTOR + 1];
	u32 count;
};

void saves_find(struct saves *saves, const struct ssa *ssa);
/* Whether the return address or a register of the caller is kept at @offset. */
bool saves_hold(const struct saves *saves, s64 offset);
