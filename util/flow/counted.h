/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Accesses whose index is the counter of a loop that runs a fixed number of times. */
#pragma once

#include "util/flow/candidates.h"

/* As choose_access(), but it also knows the values that such a counter takes. */
const struct candidate *choose_counted_access(struct candidates *candidates,
					      struct inference *inference, struct value address,
					      u32 at, u32 width);
