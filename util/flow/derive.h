/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "util/flow/candidates.h"

/* Work out again what follows for node @index from its operands. Returns whether that changed. */
bool derive_node(struct inference *inference, u32 index);

/* The source of a claim on a word that instruction @at loads from, or stores to, @holder. */
struct claim_source source_of_transfer(const struct candidate *holder, u32 at,
				       enum strength strength);
