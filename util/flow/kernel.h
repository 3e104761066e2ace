/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Kernel idioms that hide a type in a macro, the same way on every architecture. */
#pragma once

#include "util/flow/candidates.h"

/* Claim the types of "current" and of the array of struct page. */
void kernel_claim_bases(struct inference *inference);

/* If the word at @holder may be a pointer that is kept in an integer, say what to. */
bool kernel_tagged_pointer(const struct candidate *holder, struct pointer *pointer);

/* If @sum is known by its operands to point to a struct, say which. */
bool kernel_sum(struct inference *inference, const struct node *sum, struct pointer *pointer);

/* Whether @address is that of the running task's own stack protector value. */
bool kernel_is_canary(struct inference *inference, struct value address);
