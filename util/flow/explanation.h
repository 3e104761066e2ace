/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Why each access of a function got its answer: the claims on it, and how they were judged. */
#pragma once

#include "util/base/cleanup.h"
#include "util/types/member_path.h"

/* What made a claim. */
enum origin {
	ORIGIN_LOCATION,  /* the debug info places a variable there */
	ORIGIN_PARAMETER, /* the function's own prototype */
	ORIGIN_RETURN,	  /* the function returns the value */
	ORIGIN_ARGUMENT,  /* the value is passed to a call */
	ORIGIN_RESULT,	  /* of a call */
	ORIGIN_LOAD,
	ORIGIN_STORE,
	ORIGIN_JOIN,
	ORIGIN_LATER_VALUE, /* a value that is made from this one has the claim */
	ORIGIN_GLOBAL,
	ORIGIN_VIRTUAL_BASE,
	ORIGIN_COROUTINE,
	ORIGIN_KERNEL, /* see kernel.h */
	ORIGIN_COUNT,
};

/* How far a claim can be trusted at one instruction. Its score starts from this number. */
enum rank {
	RANK_NONE,
	RANK_HINT,
	RANK_ELSEWHERE, /* made in a branch that this instruction is not in */
	RANK_LATER,	/* made in code that can only be reached through here */
	RANK_EARLIER,	/* made in this basic block, or on every way to it */
	RANK_DEFINITION,
	RANK_OUTER_VARIABLE, /* of a function that this code is inlined into */
	RANK_OUTER_LOCATED,  /* and the debug info places it there at this very instruction */
	RANK_OWN_VARIABLE,
	RANK_OWN_LOCATED,
	RANK_COUNT,
};

/* What became of one claim. Those from STANDING_OUTSIDE on are rejected, and have no score. */
enum standing {
	STANDING_CHOSEN,
	STANDING_TOP_SCORE, /* and yet not the answer */
	STANDING_LOWER_SCORE,
	STANDING_OUTSIDE,
	STANDING_MISFIT,
	STANDING_OVERRUN,
	STANDING_CAST_BUFFER,
	STANDING_COUNT,
};

/* The rule that had the last word on an access. */
enum decision {
	DECISION_BY_ADDRESS, /* as for the canary: no claim was looked at */
	DECISION_BEST_SCORE,
	DECISION_LAST_VARIABLE,
	DECISION_NEAREST,
	DECISION_WIDENED,
	DECISION_NEIGHBOUR,
	DECISION_CONTAINER,
	DECISION_FOOTPRINT,
	DECISION_COPY,
	DECISION_ALTERNATIVES,
	DECISION_COUNTED,
	DECISION_CONTROL_BLOCK,
	/* The rest give no type. */
	DECISION_NO_CLAIM,
	DECISION_ALL_REJECTED,
	DECISION_TIED,
	DECISION_CONTRADICTED,
	DECISION_RECAST,
	DECISION_LOOSE_HINT,
	DECISION_SCALAR_OR_MEMBER,
	DECISION_REFUTED,
	DECISION_FOLDED,
	DECISION_REPEATED,
	DECISION_REUSED_SLOT,
	DECISION_COUNT,
};

/* What an address is, once its constant and its index are taken off. */
enum address_base {
	BASE_IS_COMPUTED,
	BASE_IS_ARGUMENT,
	BASE_IS_LOADED,
	BASE_IS_RESULT,
	BASE_IS_JOINED,
	BASE_IS_FRAME,
	BASE_IS_FIXED, /* an address in an image, or one that the thread or the CPU gives */
	BASE_IS_COUNT,
};

struct explained_claim {
	/* The access is @offset bytes, and any multiple of @stride, from the start of a @type. */
	struct type *type;
	s64 offset;
	u64 stride;
	bool is_vtable; /* or rather, from the start of its vtable */
	char *name;	/* the variable, member or callee that it comes from, or "" */
	u64 address;	/* of the instruction that makes it, or from which a location holds */
	bool has_score;
	int score;
	u8 origin;   /* enum origin */
	u8 rank;     /* enum rank */
	u8 fit;	     /* enum fit */
	u8 standing; /* enum standing */
};

struct explained_access {
	struct explained_claim *claims; /* the chosen one first, then by falling score */
	u32 claim_count;
	u64 base_address; /* of the instruction that makes the base, or 0 */
	u8 base;	  /* enum address_base */
	u8 decision;	  /* enum decision */
};

struct explanation {
	struct explained_access *accesses; /* one for each instruction of the function */
	u32 count;
};

void explanation_destroy(struct explanation *explanation);
DEFINE_AUTOPTR(explanation)
