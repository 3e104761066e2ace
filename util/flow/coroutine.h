/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The types of the pointers that clang keeps, untyped, in a coroutine's frame. */
#pragma once

#include "util/flow/claim.h"

struct saved_pointer {
	s64 offset;	      /* in the coroutine's frame */
	struct type *pointee; /* NULL if its stores disagree */
	const char *name;
};

/* If @symbol is the body of a coroutine, the function that makes its frame; else NULL. */
const struct symbol *coroutine_ramp(struct image *image, const struct symbol *symbol);
/* Append to @saved what the ramp of @inference stores in the frame that @body resumes. */
void coroutine_read_ramp(struct inference *inference, const struct symbol *body, GArray *saved);
/* In a body, claim the pointers that are loaded from its frame. */
void coroutine_claim_saved(struct inference *inference);
