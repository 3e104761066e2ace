/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Code that serves several functions, which a linker or a compiler has folded into one. */
#pragma once

#include "util/flow/claim.h"

/* Whether what is at @address may have another type in one of the other functions. */
bool folding_leaves_in_doubt(const struct inference *inference, struct value address);
