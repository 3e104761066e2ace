/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From the claims on a value to the one type that it has at an instruction. */
#pragma once

#include "util/flow/claim.h"

/* How an address lies in a claim's type. */
enum placement {
	PLACED_OUTSIDE,
	PLACED_NEIGHBOUR, /* in another element, if the pointer is into an array */
	PLACED_INSIDE,
};

struct candidate {
	struct pointer pointer;
	struct claim_source source;
	u32 distance; /* in instructions from its source */
	u8 rank;
	u8 placement;
	u8 rejection; /* 0, or the enum standing that says why it has no score */
	int score;
	struct type_span span; /* unless it is placed outside */
	struct span_match match;
};

#define MAX_CANDIDATES 24

struct candidates {
	struct candidate items[MAX_CANDIDATES];
	u32 count;
	struct value value;
	u32 at;
	enum reason reason; /* if nothing is chosen */
	enum decision decision;
	bool is_in_frame;
	bool wants_objects; /* only globals and variables in the frame, and each by itself */
	s64 frame_offset;
	struct type *inner; /* what the chosen type was widened from */
};

#define for_each_candidate(candidate, candidates)                                                  \
	for (typeof (&(candidates)->items[0])(candidate) = &(candidates)->items[0];                \
	     (candidate) < &(candidates)->items[(candidates)->count]; (candidate)++)

/* gather.c: fill @candidates with every claim that bears on @value at instruction @at. */
void candidates_gather(struct candidates *candidates, struct inference *inference,
		       struct value value, u32 at);
/* The same for the globals and the variables in the frame that @value may point into. */
void candidates_gather_objects(struct candidates *candidates, struct inference *inference,
			       struct value value, u32 at);
/* Add a candidate, in place of the weakest if there is no room. */
void candidates_add(struct candidates *candidates, struct pointer pointer,
		    const struct claim_source *source, enum rank rank, u32 distance);

/* globals.c: add the variable at an address of the image, a thread's block or another image. */
void candidates_add_global(struct candidates *candidates, struct inference *inference, u32 index,
			   s64 offset, u64 stride, bool is_percpu);

/* candidates.c: gather the claims on the @width bytes at @address, and score or reject each. */
void candidates_score(struct candidates *candidates, struct inference *inference,
		      struct value address, u32 at, u32 width);
/* The type of the @width bytes at @address, or NULL and @candidates->reason. */
const struct candidate *choose_access(struct candidates *candidates, struct inference *inference,
				      struct value address, u32 at, u32 width);
/* The type that @value points to or near, whatever is done with it; or NULL. */
const struct candidate *choose_pointer(struct candidates *candidates, struct inference *inference,
				       struct value value, u32 at);
/* objects.c: the global or the variable in the frame that @value points into, or NULL. */
const struct candidate *choose_object(struct candidates *candidates, struct inference *inference,
				      struct value value, u32 at);
/* Lower for a variable of an outer function, and then for one that is declared earlier. */
u64 source_seniority(const struct code *code, const struct claim_source *source);
/* placement.c: work out the placement, span and match of @candidate. */
void candidate_place(struct candidate *candidate, u32 width);

/* A struct that the function has a pointer to. */
struct mention {
	struct type *type;
	u32 scope;
	bool is_located; /* in a variable that has a place, for some of the code at least */
};

/* container.c */
const GArray *mentioned_types(struct inference *inference);
/* Make @candidate that of the one struct that holds its type and has a member there. */
bool candidate_find_container(struct candidate *candidate, struct inference *inference,
			      struct value address, u32 at, u32 width);
/* neighbour.c: whether reaching outside @candidate's type means another element of an array. */
bool candidate_has_neighbours(const struct candidate *candidate,
			      const struct candidates *candidates, struct inference *inference);

static inline bool scope_holds(const struct code *code, u32 scope, u32 at)
{
	return scope <= code->scopes[at] &&
	       code->scopes[at] < g_array_index(code->info->scopes, struct scope, scope).end;
}

static inline bool is_same_frame(const struct code *code, u32 scope, u32 at)
{
	const struct scope *scopes = (struct scope *)code->info->scopes->data;

	return scopes[scope].frame == scopes[code->scopes[at]].frame;
}
