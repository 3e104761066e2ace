/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The last stage: each instruction's answer. */
#pragma once

#include "util/flow/claim.h"
#include "util/flow/function.h"

/* Fill in the instructions and accesses of @function. */
void resolve_function(struct inference *inference, struct function *function);
/* What the word that @at loads or stores points to, which can tell the arms of a union apart. */
struct type *transferred_pointee(struct inference *inference, u32 at);

/* control_block.c: name the members of the struct that the kernel lays over skb->cb. */
void resolve_control_blocks(struct inference *inference, struct function *function);

/* results.c: which calls' results are returned, and the types that only shows. */
void resolve_results(struct inference *inference, const struct signature *signature,
		     struct function *function);

/* path_builder.c: where the pointers of its accesses, calls and returns came from. */
void resolve_paths(struct inference *inference, struct function *function);

/* skid.c: what an imprecise sample at each of them was waiting for. */
void resolve_skid(const struct cfg *cfg, struct function *function);
