/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The last stage: each instruction's answer. */
#pragma once

#include "util/flow/claim.h"
#include "util/flow/function.h"

/* Fill in the instructions and accesses of @function. */
void resolve_function(struct inference *inference, struct function *function);

/* results.c: which calls' results are returned, and the types that only shows. */
void resolve_results(struct inference *inference, const struct signature *signature,
		     struct function *function);

/* skid.c: what an imprecise sample at each of them was waiting for. */
void resolve_skid(const struct cfg *cfg, struct function *function);
