/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Fill in inference->explanation, which is NULL unless someone has asked for it. */
#pragma once

#include "util/flow/candidates.h"

struct explanation *explanation_create(u32 instruction_count);

/* Note how @candidates led to @chosen, or to NULL, for an access of @width bytes. */
void explain_access(struct inference *inference, const struct candidates *candidates,
		    const struct candidate *chosen, u32 width);
